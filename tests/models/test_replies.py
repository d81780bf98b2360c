import json

import pytest

from errands.models.replies import reasoning_of
from tests.support.counter import ORDER, SEARCH
from tests.support.endpoint import Answer, calls, reply, say, tool_call

HELLO = [{"role": "user", "content": "Hello"}]
TOOLS = [SEARCH.spec(), ORDER.spec()]
CALL = '{"name": "search", "arguments": {"query": "kettle"}}'
KETTLE = ("search", {"query": "kettle"})


@pytest.fixture
def read(serve, connect):
    """The assistant message that an agent gets when the endpoint gives this answer."""
    return lambda answer, messages=HELLO, **options: connect(serve(answer).endpoint)(messages, **options)


def made(message):
    functions = [call["function"] for call in message.get("tool_calls", ())]
    return [(function["name"], json.loads(function["arguments"])) for function in functions]


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"```json\n{CALL}\n```",
        f"[TOOL_CALLS][{CALL}]",
        '<|python_tag|>{"name": "search", "parameters": {"query": "kettle"}}',
        json.dumps({"tool_calls": [tool_call(*KETTLE)]}),
        '<function=search>{"query": "kettle"}</function>',
        "<tool_call><function=search>\n<parameter=query>\nkettle\n</parameter>\n</function></tool_call>",
        '{"query": "kettle"}',
    ],
)
def test_a_call_written_as_text_becomes_a_call(read, text):
    message = read(say(text), tools=TOOLS)
    assert (made(message), message["content"]) == ([KETTLE], None)


def test_several_written_calls_keep_their_order_and_the_words_around_them(read):
    text = f'Not {{"this": ...}}. <tool_call>{CALL}</tool_call><tool_call>{{"name": "order"}}</tool_call>'
    message = read(say(text), tools=TOOLS)
    assert (made(message), message["content"]) == ([KETTLE, ("order", {})], 'Not {"this": ...}.')


def test_a_tagged_parameter_takes_the_type_of_its_schema(read):
    schema = {"properties": {"code": {"type": "string"}, "count": {"type": "integer"}}}
    text = "<function=f><parameter=code>12</parameter><parameter=count>12</parameter></function>"
    message = read(say(text), tools=[{"type": "function", "function": {"name": "f", "parameters": schema}}])
    assert made(message) == [("f", {"code": "12", "count": 12})]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CALL, {}),
        (CALL, {"tools": TOOLS, "tool_choice": "none"}),
        (CALL.replace("search", "steal"), {"tools": TOOLS}),
        (f"<think>I might send {CALL}</think>Which kettle?", {"tools": TOOLS}),
        (f'{{"plan": [{CALL}, ', {"tools": TOOLS}),
        ('{"name": "search", "price": 3}', {"tools": TOOLS}),
        ('{"query": "kettle"}', {"tools": TOOLS, "response_format": {"type": "json_object"}}),
    ],
)
def test_text_that_only_looks_like_a_call_stays_text(read, text, options):
    assert read(say(text), **options) == {"role": "assistant", "content": text}


def test_json_after_a_tool_was_used_is_an_answer_unless_the_tool_is_asked_for(read):
    earlier = [*HELLO, {"role": "assistant", "tool_calls": [tool_call(*KETTLE)]}]
    answer = say('Here it is: {"query": "kettle"}')
    assert made(read(answer, earlier, tools=TOOLS)) == []
    for choice in ("required", {"type": "function", "function": {"name": "search"}}):
        assert made(read(answer, earlier, tools=TOOLS, tool_choice=choice)) == [KETTLE]


def test_calls_get_distinct_ids_and_arguments_as_text(read):
    call = {"function": {"name": "search", "arguments": {"query": "kettle"}}}
    message = read(calls(call, {**call, "id": "same"}, {**call, "id": "same"}))
    assert made(message) == [KETTLE] * 3
    assert len({call["id"] for call in message["tool_calls"]}) == 3


def test_a_call_that_was_cut_off_is_not_completed_by_guessing(read):
    cut = tool_call("order", '{"product": "kettle-1')
    assert read(reply({"content": "", "tool_calls": [cut]}, "length"))["tool_calls"] == [cut]


def test_a_reply_that_spent_its_tokens_on_reasoning_is_not_paid_for_again(read):
    answers = [say("second"), reply({"content": None, "reasoning": "Hm"}, "length")]
    assert read(lambda body: answers.pop())["reasoning"] == "Hm"


@pytest.mark.parametrize(
    ("answer", "content"),
    [
        (say([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}], tool_calls=[]), "ab"),
        (Answer([say("in a list").body]), "in a list"),
        (Answer(b'\n {"choices": [{"message": {"content": "a\\ud83d"}}], "x": NaN}'), "a?"),
        (Answer(b'{"choices": [{"message": {"content": "a\xff"}}], "error": null}'), "a\ufffd"),
    ],
)
def test_odd_but_readable_responses_are_read(read, answer, content):
    assert read(answer) == {"role": "assistant", "content": content}


@pytest.mark.parametrize(
    "fields", [{"reasoning": "why"}, {"reasoning_content": "why"}, {"content": "<think>why</think>"}]
)
def test_reasoning_is_found_wherever_it_is_put(fields):
    assert reasoning_of({"content": "Hi", **fields}) == "why"
    assert reasoning_of({"content": "Hi"}) is None
