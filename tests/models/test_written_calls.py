"""Tool calls in the markup of chat templates."""

import json

import pytest

from errands.models.replies import read_response
from tests.support.endpoint import calls, say, tool_call

PROPERTIES = {"query": {"type": "string"}, "cheap": {"type": "boolean"}}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"properties": PROPERTIES}}}
    for name in ("search", "browse")
]
ARGUMENTS = {"query": "12", "cheap": True}
JSON = json.dumps(ARGUMENTS)
KEYED = "<arg_key>query</arg_key>\n<arg_value>12</arg_value>\n<arg_key>cheap</arg_key><arg_value>true</arg_value>"
NAMED = '<{0}parameter name="query" string="true">12</{0}parameter>\n<{0}parameter name="cheap">true</{0}parameter>'
BAR = "\N{FULLWIDTH VERTICAL LINE}"
DSML = f"{BAR}DSML{BAR}"


def token(words):
    return f"<{BAR}{words.replace(' ', '▁')}{BAR}>"


def read(answer):
    message = read_response(answer.body, {"messages": [], "tools": TOOLS})["choices"][0]["message"]
    return message["content"], [tuple(call["function"].values()) for call in message.get("tool_calls", ())]


def made(answer):
    return [(name, json.loads(arguments)) for name, arguments in read(answer)[1]]


MARKUPS = [
    f"<tool_call>search\n{KEYED}\n</tool_call>",
    f"<tool_call>search{JSON}</tool_call>",
    "<seed:tool_call><function=search><parameter=query>12</parameter><parameter=cheap>True</parameter></function>"
    "</seed:tool_call>",
    "<tool_call><function=search><parameter=query>12</parameter><parameter=cheap>true</parameter></tool_call>",
    f'<minimax:tool_call>\n<invoke name="search">\n{NAMED.format("")}\n</invoke>\n</minimax:tool_call>',
    f'<{DSML}function_calls><{DSML}invoke name="search">{NAMED.format(DSML)}</{DSML}invoke></{DSML}function_calls>',
    f"{token('tool call begin')}function{token('tool sep')}search\n```json\n{JSON}\n```{token('tool call end')}",
    f"{token('tool calls begin')}{token('tool call begin')}search{token('tool sep')}{JSON}{token('tool call end')}",
    f"<|tool_calls_section_begin|><|tool_call_begin|>functions.search:0<|tool_call_argument_begin|>{JSON}"
    "<|tool_call_end|><|tool_calls_section_end|>",
    f"<|start|>assistant<|channel|>commentary to=functions.search <|constrain|>json<|message|>{JSON}<|call|>",
    f"<|start|>assistant to=functions.search<|channel|>commentary json<|message|>{JSON}",
    f"[TOOL_CALLS]search[ARGS]{JSON}",
    f"[TOOL_CALLS]search[CALL_ID]a1b2c3d4e[ARGS]{JSON}",
    '<|tool_call>call:search{query:<|"|>12<|"|>,cheap:true}<tool_call|>',
    "<start_function_call>call:search{query:<escape>12<escape>,cheap:true}<end_function_call>",
    '<|tool_call_start|>[search(query="12", cheap=True)]<|tool_call_end|>',
    '```tool_code\nprint(default_api.search(query="12", cheap=true))\n```',
    f'<|START_ACTION|>[{{"tool_call_id": "0", "tool_name": "search", "parameters": {JSON}}}]<|END_ACTION|>',
    f'<tool_call>{{"name": "functions.search", "arguments": {JSON}}}</tool_call>',
]


@pytest.mark.parametrize("text", MARKUPS)
def test_calls_in_a_templates_markup_are_made_and_the_words_around_them_kept(text):
    answer = say(f"Looking.\n{text}\n{text.replace('search', 'browse')}")
    assert (read(answer)[0], made(answer)) == ("Looking.", [("search", ARGUMENTS), ("browse", ARGUMENTS)])


@pytest.mark.parametrize("text", MARKUPS)
def test_markup_that_is_mulled_over_cut_off_or_for_another_tool_is_no_call(text):
    for other in (f"<think>{text}</think>Hm.", text[: text.index("cheap")], text.replace("search", "steal")):
        assert read(say(other)) == (other, [])


def test_python_is_a_call_only_as_a_whole_reply_of_plain_values():
    assert made(say('[search(query="a"), browse()]')) == [("search", {"query": "a"}), ("browse", {})]
    assert made(say('I could try search(query="a")')) == made(say("search(query=open('a').read())")) == []


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("search<|channel|>commentary", JSON),
        ("functions.search", JSON),
        ("functions.search:3", JSON),
        ("<tool_call>search\n", JSON),
        ("search</arg_value>", JSON),
        ("[TOOL_CALLS]search[ARGS]", JSON),
        (f"search\n{KEYED}", "{}"),
        (f"search{JSON}", ""),
        ("search", f"{JSON}<|call|>"),
        ("search", f"{JSON}\n</tool_call>"),
        ("search", f"```json\n{JSON}\n```"),
        ("search", KEYED),
        ("search", {"<arg_key>query": "12</arg_value>", "cheap": "true\n</parameter>\n</function>"}),
    ],
)
def test_remains_of_markup_are_taken_off_a_call(name, arguments):
    assert made(calls(tool_call(name, arguments))) == [("search", ARGUMENTS)]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("search_all", JSON),
        ("search the web", JSON),
        ("search", f"{JSON} and more"),
        ("search", '{"query":  "<parameter>a</parameter>"}'),
        ("search", json.dumps({"query": MARKUPS[0]})),
    ],
)
def test_a_call_without_remains_stays_as_it_came(name, arguments):
    assert read(calls(tool_call(name, arguments)))[1] == [(name, arguments)]
