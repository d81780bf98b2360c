"""Work that is kept from one request of a conversation to the next changes nothing that is sent or stored."""

import copy
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from errands.core.codec import encode
from errands.models.endpoints import Endpoint
from errands.models.errors import RequestError
from errands.models.memo import Memo
from errands.models.negotiation import Dialect, Negotiation
from errands.models.reasoning import ReasoningMemory
from errands.models.recorder import Recorder
from errands.models.request_reader import RequestReader
from errands.models.requests import Change
from errands.models.track import rebuild_requests
from tests.models.test_requests import MESSAGES
from tests.support.counter import SEARCH
from tests.support.endpoint import reply, say

USER = {"role": "user", "content": "Hello"}
DIALECTS = {
    "chat": Dialect("chat"),
    "chat with reasoning": Dialect("chat", changes={"chat": (Change("name", None),)}, wants_reasoning=True),
    "responses": Dialect("responses"),
    "messages": Dialect("messages"),
}
EDITS = st.sampled_from(["none", "none", "none", "in place", "replaced", "dropped", "tool"])


def sent(dialect, request, memory, memo):
    return Negotiation(Endpoint("m", "http://127.0.0.1/v1"), dialect, request, None, memory, memo).encoded()


def remembering(replies):
    memory = ReasoningMemory()
    for each in replies:
        memory.add(each)
    return memory


@pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)
@settings(max_examples=25)
@given(st.lists(st.tuples(EDITS, st.booleans(), st.lists(MESSAGES, max_size=3)), max_size=5))
def test_a_request_is_sent_as_it_would_be_if_it_were_the_first(dialect, turns):
    messages, tools, replies = [dict(USER)], [copy.deepcopy(SEARCH.spec())], []
    reader, memo, memory = RequestReader(), Memo(), ReasoningMemory()
    for number, (edit, answered, added) in enumerate(turns):
        middle = len(messages) // 2
        if edit == "in place":
            messages[middle]["content"] = f"edit {number}"
        elif edit == "replaced":
            messages[middle] = dict(reversed(messages[middle].items()))
        elif edit == "dropped":
            del messages[1 : middle + 1]
        elif edit == "tool":
            tools[0]["function"]["description"] = f"edit {number}"
        if answered:
            messages.append({"role": "assistant", "content": "The same.", "name": "bot"})
            replies.append(messages[-1] | {"reasoning_content": f"thought {number}"})
            memory.add(replies[-1])
        messages += copy.deepcopy(added)
        request = {"messages": messages, "tools": tools}
        kept, fresh = reader.read(request), RequestReader().read(request)
        assert sent(dialect, kept, memory, memo) == sent(dialect, fresh, remembering(replies), Memo())
        assert encode(kept) == encode(fresh)


def test_a_growing_conversation_has_each_message_worked_on_once():
    memo, singly, in_rounds, messages = Memo(), [], [], [USER]

    def note(part):
        in_rounds.extend(part)
        return part[:]

    for number in range(5):
        messages += [{"role": "assistant", "content": number}, {"role": "user", "content": number}]
        memo.each(singly.append, messages)
        assert memo.by_round(note, messages) == messages
    assert singly == in_rounds == messages


def test_the_record_has_each_request_as_it_was_and_no_key(serve, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-live-0123456789abcdef")
    recorder, messages = Recorder(), [{"role": "user", "content": f"one {key}"}]
    chat = recorder.chat(connect(serve(say("Hi"), key=key).endpoint))
    messages += [chat(messages), USER]
    chat(messages)
    messages[0]["content"] = f"two {key}"
    chat(messages)
    firsts = [request["messages"][0]["content"] for request in rebuild_requests(recorder.track)]
    assert firsts == ["one [key]", "one [key]", "two [key]"]


LOOK_ALIKES = {
    "true for 1": lambda fields: fields.update(a=True),
    "1.0 for 1": lambda fields: fields.update(a=1.0),
    "another order": lambda fields: fields.update(a=fields.pop("a")),
}


@pytest.mark.parametrize("edit", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_an_edit_that_python_takes_for_equal_is_sent_and_recorded(serve, connect, edit):
    fields, server, recorder = {"a": 1, "b": 2}, serve(say("Hi")), Recorder()
    messages = [{"role": "user", "content": [{"type": "text", "text": "Hi", "more": fields}]}]
    tools = [{"type": "function", "function": {"name": "f", "parameters": {"default": fields}}}]
    chat = recorder.chat(connect(server.endpoint))
    chat(messages, tools=tools)
    edit(fields)
    chat(messages, tools=tools)
    for request in (server.bodies[-1], list(rebuild_requests(recorder.track))[-1]):
        assert encode([request["messages"], request["tools"]]) == encode([messages, tools])


def test_threads_that_share_a_model_and_a_message_each_send_their_own_conversation(serve, connect):
    server, recorder = serve(say("Hi")), Recorder()
    chat = recorder.chat(connect(server.endpoint))

    def converse(name):
        messages, passed = [USER], []
        for turn in range(10):
            messages += [{"role": "assistant", "content": "Yes?"}, {"role": "user", "content": f"{name} {turn}"}]
            chat(messages)
            passed.append(encode(messages))
        return passed

    with ThreadPoolExecutor(4) as threads:
        passed = sorted(each for some in threads.map(converse, "abcd") for each in some)
    for requests in (server.bodies, rebuild_requests(recorder.track)):
        assert sorted(encode(request["messages"]) for request in requests) == passed


def test_what_is_kept_goes_with_its_episode_and_does_not_wait_for_the_collector(serve, connect):
    client = connect(serve(reply({"content": "Hi", "reasoning_details": [{"text": "Hm."}]})).endpoint)
    client._dialect.wants_reasoning = True
    gc.disable()
    try:
        others = weakref.WeakSet(each for each in gc.get_objects() if type(each) is Memo)
        chat = Recorder().chat(client)
        chat([USER, chat([USER]), USER])
        del chat
        assert not [each for each in gc.get_objects() if type(each) is Memo and each not in others]
    finally:
        gc.enable()


def test_a_bad_message_is_named_by_its_place_in_the_whole_conversation():
    reader = RequestReader()
    reader.read({"messages": [USER, USER]})
    with pytest.raises(RequestError, match=r"messages\[2\]"):
        reader.read({"messages": [USER, USER, {"role": "nobody"}]})
