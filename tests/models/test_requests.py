import copy
import itertools
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from errands.models.errors import RequestError
from errands.models.memo import Memo
from errands.models.request_reader import RequestReader
from errands.models.requests import conform
from tests.support.endpoint import error, reply, say, tool_call

USER = {"role": "user", "content": "Hello"}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}


def complaint(messages):
    """What the strictest endpoints hold against a conversation."""
    if any(message["role"] in ("system", "developer") for message in messages[1:]):
        return "one system message, at the start"
    if not any(message["role"] == "user" for message in messages):
        return "no user message"
    waiting = []
    for message in messages:
        if message["role"] != "user" and "image_url" in json.dumps(message.get("content")):
            return "image outside a user message"
        if message["role"] == "tool" and waiting and message["tool_call_id"] == waiting.pop(0):
            continue
        if waiting or message["role"] == "tool":
            return "calls and results do not match"
        if message["role"] == "assistant" and not message.get("tool_calls", message.get("content")):
            return "empty assistant message"
        for call in message.get("tool_calls", ()):
            waiting.append(call["id"])
            try:
                json.loads(call["function"]["arguments"]).items()
            except (ValueError, TypeError, AttributeError):
                return "Failed to parse tool call arguments as JSON"
    return "a call has no result" if waiting else None


@pytest.fixture
def sent(serve, connect):
    """Sends a conversation to a strict endpoint, and returns it as it arrived."""
    server = serve(lambda body: error(400, text) if (text := complaint(body["messages"])) else say("Hi"))
    client = connect(server.endpoint)

    def send(*messages):
        client(messages)
        return server.bodies[-1]["messages"]

    return send


def asks(*tool_calls):
    return {"role": "assistant", "content": None, "tool_calls": list(tool_calls)}


def result(call, content="ok"):
    return {"role": "tool", "tool_call_id": call["id"], "content": content}


def test_a_reply_goes_back_with_its_unknown_fields_intact(serve, connect, sent):
    call = tool_call("search", {}) | {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    message = {"content": None, "reasoning_content": "", "reasoning": "why", "tool_calls": [call]}
    answer = connect(serve(reply(message)).endpoint)([USER])
    assert sent(USER, answer, result(call))[1] == {"role": "assistant", **message}


def test_system_messages_become_one_and_a_late_one_keeps_its_place(sent):
    system = [{"role": role, "content": text} for role, text in [("system", "A"), ("developer", "B"), ("system", "C")]]
    assert sent(*system[:2], USER, system[2]) == [
        {"role": "system", "content": "A\n\nB"},
        USER,
        {"role": "user", "content": "C"},
    ]


def test_a_conversation_without_a_user_message_gets_one(sent):
    assert [message["role"] for message in sent({"role": "system", "content": "A"})] == ["system", "user"]


def test_an_image_in_a_result_moves_to_a_user_message_after_all_the_results(sent):
    first, second = tool_call("view", {}), tool_call("view", {})
    arrived = sent(USER, asks(first, second), result(first, [IMAGE]), result(second))
    assert arrived[3:] == [result(second), {"role": "user", "content": [IMAGE]}]


def test_every_call_gets_a_result_and_no_result_is_lost(sent):
    first, second, gone = (tool_call("search", {}) for _ in range(3))
    arrived = sent(USER, result(gone, "old news"), asks(first, second), USER, result(second, "late"))
    assert "old news" in json.dumps(arrived[1])
    assert "not carried out" in arrived[3]["content"]
    assert arrived[4:] == [result(second, "late"), USER]


@pytest.mark.parametrize(
    ("broken", "mended"),
    [("{'query': 'kettle',}", {"query": "kettle"}), ('{"query": "ket', {"query": "ket"}), ("", {}), ("[" * 5000, {})],
    ids=["quotes", "cut off", "empty", "deep"],
)
def test_broken_arguments_are_mended_before_they_go_back(sent, broken, mended):
    call = tool_call("search", broken)
    assert json.loads(sent(USER, asks(call), result(call))[1]["tool_calls"][0]["function"]["arguments"]) == mended
    assert call["function"]["arguments"] == broken


def test_an_sdks_message_can_be_sent_as_it_is_or_dumped(sent):
    from openai.types.chat import ChatCompletionMessage

    message = ChatCompletionMessage(role="assistant", content="Hi")
    assert sent(USER, message, USER, message.model_dump(), USER)[1::2] == [{"role": "assistant", "content": "Hi"}] * 2


def test_a_result_that_is_not_text_is_sent_as_json(sent):
    call = tool_call("search", {})
    assert sent(USER, asks(call), result(call, [{"type": "kettle"}]))[2]["content"] == '[{"type":"kettle"}]'


def test_half_an_emoji_does_not_stop_a_request(sent):
    assert sent({"role": "user", "content": "a\ud83d"}) == [{"role": "user", "content": "a?"}]


@pytest.mark.parametrize(
    ("messages", "options", "words"),
    [
        ("Hello", {}, "must be a list"),
        ([], {}, "at least one"),
        ([USER, {"content": "x"}], {}, r"messages\[1\]"),
        ([{"role": "assistant", "tool_calls": [{"id": "1"}]}], {}, "tool_calls"),
        ([USER], {"tools": [{"name": "search"}]}, "`tools`"),
        ([USER], {"temperature": object()}, "not JSON"),
        ([USER], {"metadata": json.loads("[" * 200 + "]" * 200)}, "nested"),
        ([USER], {"model": "another"}, "cannot name another"),
    ],
)
def test_a_malformed_request_is_the_agents_error_and_is_never_sent(serve, connect, messages, options, words):
    server = serve(say("Hi"))
    with pytest.raises(RequestError, match=words):
        connect(server.endpoint)(messages, **options)
    assert server.requests == []


IDS = st.sampled_from("abc")
CONTENT = st.sampled_from([None, "", "text", [], [IMAGE], [{"type": "text", "text": "x"}, IMAGE], {"a": 1}, 3])
FUNCTION = st.fixed_dictionaries({"name": st.just("f"), "arguments": st.text(max_size=8) | st.just({"a": 1})})
CALLS = st.lists(st.fixed_dictionaries({"id": IDS, "function": FUNCTION}), max_size=3)
MESSAGES = st.one_of(
    st.fixed_dictionaries({"role": st.sampled_from(["system", "developer", "user"]), "content": CONTENT}),
    st.fixed_dictionaries({"role": st.just("assistant"), "content": CONTENT}, optional={"tool_calls": CALLS}),
    st.fixed_dictionaries({"role": st.just("tool"), "tool_call_id": IDS, "content": CONTENT}),
)


@settings(max_examples=50)
@given(st.lists(MESSAGES, min_size=1, max_size=7))
def test_any_conversation_comes_out_acceptable_and_the_original_is_untouched(messages):
    request = RequestReader().read({"messages": messages})
    before = copy.deepcopy(request)
    assert complaint(conform(request, Memo())["messages"]) is None
    assert request == before


def test_no_shape_of_request_can_pass_for_a_defect_in_the_client():
    calls = [[tool_call("f", {})], [{"type": "custom"}], [{"function": {"name": "f"}, "id": []}], [{"function": 1}]]
    odd = [None, 1, "x", {}, {"type": []}, [None], [[]], [{"type": []}], [IMAGE], *calls]
    accepted = 0
    for role, content, tool_calls in itertools.product(["system", "user", "assistant", "tool", []], odd, odd):
        message = {"role": role, "content": content, "tool_calls": tool_calls, "tool_call_id": content}
        with suppress(RequestError):
            accepted += bool(conform(RequestReader().read({"messages": [message, message]}), Memo()))
    assert accepted > 100
