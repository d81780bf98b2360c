from decimal import Decimal
from types import SimpleNamespace

import pytest

from errands.core.calls import Call, make_call, unpack_tool_call
from errands.core.codec import encode

LIMIT = 64 * 1024


def nested(levels):
    return '{"a":' * levels + "1" + "}" * levels


def circle():
    loop = {}
    loop["self"] = loop
    return loop


@pytest.mark.parametrize("arguments", [{"k": 5}, '{"k": 5}', ' {"k":5}\n', {"k": Decimal(5)}])
def test_arguments_come_as_an_object_or_as_its_json(arguments):
    assert make_call("search", arguments, LIMIT) == Call("search", {"k": 5})


@pytest.mark.parametrize("arguments", [None, "", "  ", "null", "{}", {}])
def test_a_call_may_have_no_arguments(arguments):
    assert make_call("inspect_cart", arguments, LIMIT) == Call("inspect_cart", {})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('{"query": ', "not valid JSON"),
        ("{'query': 'mug'}", "not valid JSON"),
        ('{"k": 1e999}', "not valid JSON"),
        ('{"query": "\\ud800"}', "not valid JSON"),
        ({"query": "\ud800"}, "not valid JSON"),
        ({"query": object()}, "not valid JSON"),
        ({"k": Decimal("NaN")}, "not valid JSON"),
        ({"k": 10**5000}, "not valid JSON"),
        ("[1]", "one JSON object"),
        (7, "one JSON object"),
        (nested(33), "32 levels"),
        ("[" * 30_000 + "]" * 30_000, "32 levels"),
        (circle(), "32 levels"),
        ({"query": "x" * LIMIT}, "larger than 64 KB"),
        ({"query": "\u00e9" * (LIMIT // 2)}, "larger than 64 KB"),
    ],
    ids=range(15),
)
def test_arguments_that_cannot_be_read_become_a_fault_that_can_be_recorded(arguments, cause):
    call = make_call("search", arguments, LIMIT)
    assert cause in call.fault
    assert call.args == {}
    assert len(encode(call)) < 500


def test_the_limits_themselves_are_allowed():
    assert make_call("search", nested(32), LIMIT).fault is None
    assert make_call("search", '{"q":"' + "x" * (LIMIT - 8) + '"}', LIMIT).fault is None


def test_brackets_in_text_are_not_nesting():
    assert make_call("search", {"query": "[{" * 100}, LIMIT).fault is None


@pytest.mark.parametrize(
    ("name", "label"), [(None, ""), (5, ""), ("x" * 500, "x" * 100), ("a\ud800", "a?")], ids=range(4)
)
def test_any_name_can_be_recorded(name, label):
    assert make_call(name, {}, LIMIT).name == label


def test_a_call_shares_nothing_with_its_caller():
    arguments = {"product_ids": ["a"]}
    call = make_call("compare", arguments, LIMIT)
    arguments["product_ids"].append("b")
    assert call.args == {"product_ids": ["a"]}


@pytest.mark.parametrize(
    ("tool_call", "parts"),
    [
        ({"id": "c1", "function": {"name": "view", "arguments": "{}"}}, ("c1", "view", "{}")),
        (SimpleNamespace(id="c1", function=SimpleNamespace(name="view", arguments="{}")), ("c1", "view", "{}")),
        ({"name": "view", "args": {"a": 1}}, (None, "view", {"a": 1})),
        (42, (None, None, None)),
    ],
)
def test_a_tool_call_is_unpacked_from_any_of_its_shapes(tool_call, parts):
    assert unpack_tool_call(tool_call) == parts
