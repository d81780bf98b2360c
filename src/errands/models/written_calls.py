"""Tool calls that a model wrote as JSON, as Python or in a chat template's markup, and its server left as text."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.models.lenient_json import json_copy, read_json

_MAX_CALLS = 200
_BEFORE_JSON = re.compile(r"\s*(?:```\w*\s*)?(?=\{)")
_SPACE = re.compile(r"\s*(?:```\s*)?")
_BARE_KEY = re.compile(r"([{,]\s*)([\w.-]+)\s*:")
_NAME = re.compile(r"\s*([\w.-]+)(?::\w+)?")
_NAMESPACE = re.compile(r"\A(?:functions?|tools?|default_api)\.")
_decoder = json.JSONDecoder(strict=False)

Tools = Mapping[str, JsonObject]  # The offered functions, by name.


class WrittenCall(NamedTuple):
    """A tool call, and where it stands in a reply's text."""

    name: str
    arguments: object
    start: int
    stop: int


@cache
def pattern(name: str) -> re.Pattern[str]:
    """One entry of markup.toml."""
    listed = load_data(__file__, "markup.toml", dict[str, str | list[str]])[name]
    return re.compile(listed if isinstance(listed, str) else "|".join(listed), re.DOTALL)


def marked_up_calls(text: str, start: int, tools: Tools) -> Iterator[WrittenCall]:
    """The calls of offered tools from `start` on. One that was cut off is not completed by guessing."""
    for _ in range(_MAX_CALLS):
        if not (opening := pattern("openings").search(text, start)):
            return
        name, start = offered_name(_group(opening), tools), opening.end()
        if read := _arguments(text, start, tools.get(name, {})):
            arguments, start = read
            if name in tools:
                yield WrittenCall(name, arguments, opening.start(), start)


def python_calls(text: str, start: int, tools: Tools) -> Iterator[WrittenCall]:
    """Calls such as `[search(query="kettle")]`. They are parsed, and never run."""
    for found in pattern("python").finditer(text[start:]):
        try:
            statements = ast.parse(_group(found).strip()).body
            values = [each.value if isinstance(each, ast.Expr) else each for each in statements]
            nodes = [node for value in values for node in (value.elts if isinstance(value, ast.List) else [value])]
            calls = [_python_call(node, tools) for node in nodes]
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            continue
        yield from (WrittenCall(*call, start + found.start(), start + found.end()) for call in calls)


def without_markup(name: str, arguments: str, tools: Tools) -> tuple[str, object]:
    """The name and arguments of a call that the server parsed, rid of markup that it left in them."""
    if name not in tools:
        bare = pattern("wrapping").sub(" ", name)
        # The whole call may have been taken for its name.
        for text in (name, f"<tool_call>{bare.strip()}</tool_call>", bare):
            if whole := next(marked_up_calls(text, 0, tools), None) or next(python_calls(text, 0, tools), None):
                has_arguments = isinstance(whole.arguments, dict) and whole.arguments
                return whole.name, whole.arguments if has_arguments else _mended(arguments, tools[whole.name])
        if not (found := _NAME.match(bare)) or offered_name(found[1], tools) not in tools:
            return name, arguments
        if not re.match(r'\s*\Z|[<>\["\']|  ?(commentary|analysis|json)', bare[found.end() :]):
            return name, arguments  # More words follow, so it names something else.
        name = offered_name(found[1], tools)
    return name, _mended(arguments, tools[name])


def offered_name(name: str, tools: Tools) -> str:
    """The name without the namespace that some templates put before it."""
    return name if name in tools else _NAMESPACE.sub("", name)


def schema_field(tool: JsonObject, field: str, kind: type) -> Any:
    """A field of a tool's parameters, or an empty one of that kind."""
    value = parameters.get(field) if isinstance(parameters := tool.get("parameters"), dict) else None
    return value if isinstance(value, kind) else kind()


def _group(found: re.Match[str]) -> str:
    return found[found.lastindex or 0]


def _arguments(text: str, start: int, tool: JsonObject) -> tuple[object, int] | None:
    """The arguments that begin at `start`, and where the call ends. Broken ones come as their text."""
    value, stop = _json_object(text, start) or _tagged(text, start, tool)
    if closing := pattern("closing").match(text, _after_space(text, stop)):
        return value, closing.end()
    if stop > start and _BEFORE_JSON.match(
        text, start
    ):  # Whole JSON needs no closing tag, and some templates have none.
        return value, stop
    closing, following = pattern("closing").search(text, start), pattern("openings").search(text, start)
    if not closing or (following and following.start() < closing.start()):
        return None
    body = text[start : closing.start()].strip()
    return _gemma_object(body) or body, closing.end()


def _after_space(text: str, start: int) -> int:
    return found.end() if (found := _SPACE.match(text, start)) else start


def _json_object(text: str, start: int) -> tuple[JsonObject, int] | None:
    if not (before := _BEFORE_JSON.match(text, start)):
        return None
    try:
        value, stop = _decoder.raw_decode(text, before.end())
        return json_copy(value), stop
    except (ValueError, RecursionError):
        return None


def _tagged(text: str, start: int, tool: JsonObject) -> tuple[JsonObject, int]:
    """Arguments that each have a tag of their own."""
    values = {}
    while opening := pattern("argument_openings").match(text, _after_space(text, start)):
        closing = pattern("argument_closing").search(text, opening.end())
        if not closing or pattern("argument_openings").search(text, opening.end(), closing.start()):
            break
        value = text[opening.end() : closing.start()].removeprefix("\n").removesuffix("\n")
        values[_group(opening)], start = _typed(value, _group(opening), tool), closing.end()
    return values, start


def _typed(text: str, key: str, tool: JsonObject) -> object:
    schema = schema_field(tool, "properties", dict).get(key)
    kinds = schema.get("type") if isinstance(schema, dict) else "string"
    if kinds == "string" or (isinstance(kinds, list) and "string" in kinds and text != "null"):
        return text
    try:
        return read_json({"True": "true", "False": "false", "None": "null"}.get(text.strip(), text).encode())
    except ValueError:
        return text


def _gemma_object(text: str) -> JsonObject | None:
    """Like JSON, but with bare keys and quotation marks of its own."""
    parts = enumerate(pattern("quote").split(text))
    as_json = "".join(json.dumps(part) if place % 2 else _BARE_KEY.sub(r'\1"\2":', part) for place, part in parts)
    read = _json_object(as_json, 0)
    return read[0] if read and read[1] == len(as_json) else None


def _python_call(node: ast.AST, tools: Tools) -> tuple[str, JsonObject]:
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "print" and len(node.args) == 1:
        node = node.args[0]
    if (
        not isinstance(node, ast.Call)
        or node.args
        or (name := offered_name(ast.unparse(node.func), tools)) not in tools
    ):
        raise ValueError("it is not a call of an offered tool, with named arguments")
    return name, json_copy({str(each.arg): ast.literal_eval(_JsonWords().visit(each.value)) for each in node.keywords})


class _JsonWords(ast.NodeTransformer):
    """Models write JSON's true, false and null in Python too."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(json.loads(node.id))


def _mended(arguments: str, tool: JsonObject) -> object:
    """The arguments as they came, unless markup stands around them or at the edge of a key or a value."""
    opening = pattern("wrapping").match(arguments)
    start = opening.end() if opening else 0
    value, stop = _json_object(arguments, start) or _tagged(arguments, start, tool)
    after = pattern("wrapping").sub("", pattern("closing").sub("", arguments[stop:]))
    if stop == start or after.strip():
        return arguments
    known = schema_field(tool, "properties", dict)
    mended = {}
    for key, item in value.items():
        bare = key if key in known else re.sub(r"<parameter=|</?\w+>|>", "", key).strip()
        key = bare if bare in known and bare not in value else key
        mended[key] = _without_closing(item, key, tool) if isinstance(item, str) else item
    is_untouched = mended == value and arguments.lstrip().startswith("{") and not arguments[stop:].strip()
    return arguments if is_untouched else mended


def _without_closing(text: str, key: str, tool: JsonObject) -> object:
    """A closing tag at a value's end is leftover markup only if the value holds no other tag, as a document would."""
    closing = pattern("argument_closing").search(text)
    if not closing or "<" in text[: closing.start()] or pattern("closing").sub("", text[closing.end() :]).strip():
        return text
    return _typed(text[: closing.start()].strip("\n"), key, tool)


_THINKING = re.compile(
    r"\A.*</think>|\A\s*<think>.*|\A\s*<\|channel\|>analysis<\|message\|>.*?(?:<\|end\|>|\Z)", re.DOTALL
)
_OBJECT_START = re.compile(r'\{\s*"')
_ARGUMENTS = ("arguments", "args", "parameters", "input")
_MAX_OBJECTS = 200


class _FoundObject(NamedTuple):
    value: JsonObject
    start: int
    stop: int


def offered_tools(request: JsonObject) -> dict[str, JsonObject]:
    """The functions that a request offers, by name."""
    return {tool["function"]["name"]: tool["function"] for tool in request.get("tools", ()) if "function" in tool}


def find_written_calls(content: str, request: JsonObject) -> tuple[list[WrittenCall], str]:
    """The calls of offered tools that the content holds, and the content without them."""
    tools = offered_tools(request)
    if not tools or request.get("tool_choice") == "none":
        return [], content
    start = thought.end() if (thought := _THINKING.match(content)) else 0  # A call that is only mulled over is none.
    objects = list(_objects(content, start))
    marked_up = list(marked_up_calls(content, start, tools)) or list(python_calls(content, start, tools))
    # Markup inside a JSON string is only quoted.
    calls = [call for call in marked_up if not any(each.start < call.start < each.stop for each in objects)]
    if not calls:
        named = (call._replace(name=offered_name(call.name, tools)) for found in objects for call in _named(found))
        calls = [call for call in named if call.name in tools]
    if not calls and not pattern("openings").search(content, start):
        calls = _bare(objects, tools, request)
    return calls, _remainder(content, calls) if calls else content


def _objects(content: str, start: int) -> Iterator[_FoundObject]:
    """Each outermost JSON object. What lies inside a broken one is not a call, so the search skips to the next tag."""
    for _ in range(_MAX_OBJECTS):
        opening = _OBJECT_START.search(content, start)
        if not opening:
            return
        try:
            value, start = _decoder.raw_decode(content, opening.start())
            yield _FoundObject(json_copy(value), opening.start(), start)
        except (ValueError, RecursionError):
            start = tag.end() if (tag := pattern("wrapping").search(content, opening.end())) else len(content)


def _named(found: _FoundObject) -> Iterator[WrittenCall]:
    value, start, stop = found
    for item in value["tool_calls"] if isinstance(value.get("tool_calls"), list) else [value]:
        call = item["function"] if isinstance(item, dict) and isinstance(item.get("function"), dict) else item
        if isinstance(call, dict) and isinstance(
            name := call.get("name") or call.get("tool") or call.get("tool_name"), str
        ):
            key = next((key for key in _ARGUMENTS if key in call), None)
            if key or len(call) == 1:
                yield WrittenCall(name, call[key] if key else {}, start, stop)


def _bare(objects: list[_FoundObject], tools: dict[str, JsonObject], request: JsonObject) -> list[WrittenCall]:
    """An object with no name is the arguments of the one tool that it fits."""
    if not objects or "response_format" in request:
        return []
    value, start, stop = objects[-1]
    choice = request.get("tool_choice")
    if isinstance(choice, dict):
        names = [name for name in tools if choice.get("function") == {"name": name}]
    else:
        # After a tool has been called, JSON with its keys is more likely a report of the result.
        used = set() if choice == "required" else _called(request)
        names = [name for name, tool in tools.items() if name not in used and _fits(value, tool)]
    return [WrittenCall(names[0], value, start, stop)] if len(names) == 1 else []


def _called(request: JsonObject) -> set[str]:
    calls = (call for message in request["messages"] for call in message.get("tool_calls") or ())
    return {call["function"]["name"] for call in calls if "function" in call}


def _fits(value: JsonObject, tool: JsonObject) -> bool:
    required = set(map(str, schema_field(tool, "required", list)))
    return required <= value.keys() <= schema_field(tool, "properties", dict).keys()


def _remainder(content: str, calls: list[WrittenCall]) -> str:
    starts, stops = [call.start for call in calls], [call.stop for call in calls]
    gaps = (
        pattern("wrapping").sub("", content[a:b]) for a, b in zip([0, *stops], [*starts, len(content)], strict=True)
    )
    return "\n".join(text for gap in gaps if (text := gap.strip("[], \n")))
