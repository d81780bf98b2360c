"""Tools: how they are described to an agent, and how its arguments are checked."""

import inspect
import math
from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec

from errands.core.codec import JsonObject, decode, encode
from errands.core.errors import InputError, ToolError


class Tool(msgspec.Struct, frozen=True):
    """A function that an agent may call. `parameters` is a JSON Schema for an object."""

    name: str
    description: str
    parameters: JsonObject
    listed: bool = True  # If not, it is for a harness's bookkeeping: it works, but no model is offered it.
    unlisted_arguments: tuple[str, ...] = ()
    irreversible: bool = False
    # Set on the tool that takes a model's plain reply, as its first required argument: the field of its observation
    # that holds the person's answer.
    answer: str | None = None

    def spec(self) -> JsonObject:
        """The tool as an OpenAI function spec."""
        parameters = self.parameters
        if self.unlisted_arguments:
            shown = {
                name: each for name, each in parameters["properties"].items() if name not in self.unlisted_arguments
            }
            parameters = parameters | {"properties": shown}
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def user_turn(self, observation: JsonObject) -> str:
        """What follows a plain reply: the person's answer, and then as JSON whatever else the call brought."""
        rest = dict(observation)
        answer = str(rest.pop(str(self.answer), ""))
        return f"{answer}\n\n{encode(rest).decode()}".lstrip() if rest or not answer else answer

    def check(self, args: JsonObject) -> JsonObject:
        """The arguments with harmless slips mended and nulls left out. Raises ToolError for any other fault."""
        return _object(args, self.parameters, self.name)


def described_tool(
    name: str, description: str, properties: JsonObject | None = None, required: Sequence[str] = (), **more: Any
) -> Tool:
    """A tool that takes these arguments and no others, as a data file describes it."""
    schema = {"type": "object", "properties": properties or {}, "required": [*required], "additionalProperties": False}
    return Tool(name, description, schema, **more)


def tool_from_function(
    name: str, method: Callable[..., object], *, irreversible: bool, answer: str | None = None
) -> Tool:
    """A method as a tool. An argument may be annotated with its description: `Annotated[int, "From 9 to 16."]`."""
    if not (description := inspect.getdoc(method)):
        raise InputError(f"the tool {name} has no docstring; say in one what it does, since the agent reads it")
    hints = get_type_hints(method, include_extras=True)
    _, *parameters = inspect.signature(method).parameters.values()
    properties = {each.name: _schema(hints.get(each.name), f"`{each.name}` of the tool {name}") for each in parameters}
    required = [each.name for each in parameters if each.default is each.empty]
    if answer and [properties[each]["type"] for each in required] != ["string"]:
        raise InputError(f"the tool {name} takes plain replies, so it must need one argument, a str; correct it")
    return described_tool(name, description, properties, required, irreversible=irreversible, answer=answer)


def portable_schema(schema: Any) -> Any:
    """The same schema with `anyOf` for each list of types, which Gemini and many chat templates refuse."""
    if isinstance(schema, list):
        return [portable_schema(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    mended = {}
    for key, value in schema.items():
        if key in _SCHEMAS_BY_NAME and isinstance(value, dict):
            mended[key] = {name: portable_schema(each) for name, each in value.items()}
        else:
            mended[key] = portable_schema(value) if key in _INNER_SCHEMAS else value
    if not isinstance(kinds := mended.get("type"), list) or "anyOf" in mended:
        return mended
    notes = {key: mended.pop(key) for key in _NOTES if key in mended}
    return notes | {"anyOf": [{"type": kind} if kind == "null" else mended | {"type": kind} for kind in kinds]}


def _schema(hint: Any, place: str) -> JsonObject:
    origin, inner = get_origin(hint) or hint, [each for each in get_args(hint) if each is not NoneType]
    if origin is Annotated:
        return _schema(inner[0], place) | ({"description": inner[1]} if isinstance(inner[1], str) else {})
    if origin in (Union, UnionType) and len(inner) == 1:
        return _schema(inner[0], place)
    if origin is Literal and all(isinstance(each, str) for each in inner):
        return {"type": "string", "enum": inner}
    if origin is list and inner:
        return {"type": "array", "items": _schema(inner[0], place)}
    if origin not in _JSON_TYPES:
        raise InputError(f"{place} needs an annotation: str, int, float, bool, dict, list[...] or Literal[...]")
    return {"type": _JSON_TYPES[origin]}


def _check(value: object, schema: JsonObject, name: str) -> object:
    kind = schema.get("type") or [each["type"] for each in schema.get("anyOf", ())]
    if isinstance(kind, str):
        return _READERS[kind](value, schema, name)
    return _scalar(value, name) if kind and _SCALARS.issuperset(kind) else value


def _object(value: object, schema: JsonObject, name: str) -> JsonObject:
    if not isinstance(value, dict) and not isinstance(value := _unquoted(value), dict):
        raise ToolError(f"`{name}` must be an object.")
    if (properties := schema.get("properties")) is None:
        return value
    checked: JsonObject = {}
    for key, item in value.items():
        if item is None:
            continue
        if (own := properties.get(key)) is not None:
            if own == _ANY_TEXT and isinstance(item, str):  # An id: by far the commonest argument.
                checked[key] = item
            elif item not in _BLANKS or not _is_left_blank(item, own):
                checked[key] = _check(item, own, key)
        elif schema.get("additionalProperties") is False:
            raise ToolError(f"`{name}` has no argument `{key[:50]}`. It takes: {', '.join(properties) or 'nothing'}.")
    for key in schema.get("required", ()):
        if key not in checked:
            raise ToolError(f"`{name}` needs `{key}`.")
    return checked


def _is_left_blank(blank: object, schema: JsonObject) -> bool:
    """Some models fill in every argument, and write "" or "null" for those that they do not mean."""
    return (schema.get("type") in _NOT_TEXT or "enum" in schema) and blank not in schema.get("enum", ())


def _scalar(value: object, name: str) -> object:
    """A list of plain values stands for the text that lists them."""
    if any(isinstance(each, dict | list) for each in (value if isinstance(value, list) else [value])):
        raise ToolError(f"`{name}` must be a single string, number or boolean.")
    return ", ".join(map(str, value)) if isinstance(value, list) else value


def _array(value: object, schema: JsonObject, name: str) -> list[object]:
    value = _unquoted(value)
    items = value if isinstance(value, list) else [value]
    if len(items) < schema.get("minItems", 0):
        raise ToolError(f"`{name}` needs at least {schema['minItems']} item.")
    if len(items) > schema.get("maxItems", math.inf):
        raise ToolError(f"`{name}` takes at most {schema['maxItems']} items, not {len(items)}. Split the call.")
    is_text = schema.get("items") == _ANY_TEXT
    return [item if is_text and isinstance(item, str) else _check(item, schema["items"], name) for item in items]


def _string(value: object, schema: JsonObject, name: str) -> str:
    if not isinstance(value, str):
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise ToolError(f"`{name}` must be a string.")
        value = str(value).removesuffix(".0")
    if "maxLength" in schema and len(value) > schema["maxLength"]:
        raise ToolError(f"`{name}` has {len(value)} characters, and the limit is {schema['maxLength']}. Shorten it.")
    if "enum" not in schema or value in schema["enum"]:
        return value
    if (member := next((each for each in schema["enum"] if each.lower() == value.strip().lower()), None)) is None:
        raise ToolError(f"`{name}` must be one of: {', '.join(schema['enum'])}.")
    return str(member)


def _number(value: object, schema: JsonObject, name: str) -> float:
    try:
        number = float(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ToolError(f"`{name}` must be a number.")
    if number < schema.get("minimum", -math.inf):
        raise ToolError(f"`{name}` must be at least {schema['minimum']}.")
    if number > schema.get("maximum", math.inf):
        raise ToolError(f"`{name}` must be at most {schema['maximum']}.")
    return number


def _integer(value: object, schema: JsonObject, name: str) -> int:
    number = _number(value, schema, name)
    if not number.is_integer():
        raise ToolError(f"`{name}` must be a whole number.")
    return int(number)


def _boolean(value: object, schema: JsonObject, name: str) -> bool:
    truth = _TRUTH.get(str(value).strip().lower())
    if truth is None:
        raise ToolError(f"`{name}` must be true or false.")
    return truth


def _unquoted(value: object) -> object:
    """Small models often send a list or an object as a string of JSON."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            return decode(value)
        except (msgspec.DecodeError, RecursionError):
            return value
    return value


_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object"}
_SCHEMAS_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_INNER_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_NOTES = ("title", "description", "default")
_ANY_TEXT = {"type": "string"}
_BLANKS = ("", "null", "None")
_NOT_TEXT = ("object", "array", "number", "integer", "boolean")
_SCALARS = frozenset({"string", "number", "integer", "boolean"})
_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_READERS: dict[str, Callable[[object, JsonObject, str], Any]] = {
    "object": _object,
    "array": _array,
    "string": _string,
    "number": _number,
    "integer": _integer,
    "boolean": _boolean,
}
