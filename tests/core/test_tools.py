import pytest

from errands.core.errors import ToolError
from errands.core.tools import Tool

CLAIM = {"type": "object", "properties": {"value": {"type": ["string", "number", "boolean"]}}, "required": ["value"]}
SCHEMA = {
    "type": "object",
    "properties": {
        "text": {"type": "string", "maxLength": 10},
        "sort": {"type": "string", "enum": ["up", "down"]},
        "count": {"type": "integer", "minimum": 1, "maximum": 100},
        "price": {"type": "number"},
        "flag": {"type": "boolean"},
        "ids": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 2},
        "claim": CLAIM,
    },
    "additionalProperties": False,
}
TOOL = Tool("try", "Try it.", SCHEMA)


def test_a_tool_is_described_as_an_openai_function():
    assert TOOL.spec() == {
        "type": "function",
        "function": {"name": "try", "description": "Try it.", "parameters": SCHEMA},
    }


@pytest.mark.parametrize(
    ("key", "given", "meant"),
    [
        ("count", "5", 5),
        ("count", 5.0, 5),
        ("count", " 100 ", 100),
        ("price", "79.95", 79.95),
        ("price", 80, 80.0),
        ("text", 123, "123"),
        ("text", 123.0, "123"),
        ("text", "", ""),
        ("text", "null", "null"),
        ("text", "x" * 10, "x" * 10),
        ("sort", " DOWN ", "down"),
        ("flag", "True", True),
        ("flag", "no", False),
        ("flag", 0, False),
        ("ids", "a", ["a"]),
        ("ids", [1, "b"], ["1", "b"]),
        ("ids", '["a", "b"]', ["a", "b"]),
        ("ids", "[a", ["[a"]),
        ("claim", '{"value": 1}', {"value": 1}),
        ("claim", {"value": False, "note": "x"}, {"value": False}),
        ("claim", {"value": ["a", "b"]}, {"value": "a, b"}),
    ],
)
def test_harmless_slips_are_mended(key, given, meant):
    checked = TOOL.check({key: given})
    assert checked == {key: meant}
    assert type(checked[key]) is type(meant)


@pytest.mark.parametrize("blank", [None, "", "null", "None"])
def test_an_option_left_blank_is_left_out(blank):
    assert TOOL.check(dict.fromkeys(["sort", "count", "price", "flag", "ids", "claim"], blank)) == {}


def test_a_null_is_left_out_even_under_an_unknown_name():
    assert TOOL.check({"text": None, "colour": None}) == {}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ({"colour": "red"}, "`try` has no argument `colour`. It takes: text, sort, count"),
        ({"text": True}, "`text` must be a string."),
        ({"text": ["a"]}, "`text` must be a string."),
        ({"text": "x" * 11}, "`text` has 11 characters, and the limit is 10."),
        ({"sort": "left"}, "`sort` must be one of: up, down."),
        ({"count": 1.5}, "`count` must be a whole number."),
        ({"count": 0}, "`count` must be at least 1."),
        ({"count": 101}, "`count` must be at most 100."),
        ({"count": True}, "`count` must be a number."),
        ({"price": "cheap"}, "`price` must be a number."),
        ({"price": "nan"}, "`price` must be a number."),
        ({"price": "inf"}, "`price` must be a number."),
        ({"price": 10**400}, "`price` must be a number."),
        ({"flag": "maybe"}, "`flag` must be true or false."),
        ({"ids": []}, "`ids` needs at least 1 item."),
        ({"ids": ["a", "b", "c"]}, "`ids` takes at most 2 items, not 3."),
        ({"ids": [None]}, "`ids` must be a string."),
        ({"claim": "because"}, "`claim` must be an object."),
        ({"claim": {}}, "`claim` needs `value`."),
        ({"claim": {"value": None}}, "`claim` needs `value`."),
        ({"claim": {"value": {"amount": 5}}}, "`value` must be a single string, number or boolean."),
        ({"claim": '{"value":' + "[" * 200 + "]" * 200 + "}"}, "`value` must be a single string"),
    ],
)
def test_any_other_fault_says_how_to_mend_it(args, message):
    with pytest.raises(ToolError) as error:
        TOOL.check(args)
    assert str(error.value).startswith(message)
