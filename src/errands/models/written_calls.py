"""Finding tool calls that a model wrote as text, because its server did not parse them."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from errands.core.codec import JsonObject
from errands.models.markup import Written, marked_up_calls, offered_name, pattern, python_calls, schema_field
from errands.models.wire import json_copy

_THINKING = re.compile(
    r"\A.*</think>|\A\s*<think>.*|\A\s*<\|channel\|>analysis<\|message\|>.*?(?:<\|end\|>|\Z)", re.DOTALL
)
_OBJECT_START = re.compile(r'\{\s*"')
_ARGUMENTS = ("arguments", "args", "parameters", "input")
_MAX_OBJECTS = 200
_decoder = json.JSONDecoder(strict=False)


class _Found(NamedTuple):
    value: JsonObject
    start: int
    stop: int


def offered_tools(request: JsonObject) -> dict[str, JsonObject]:
    """The functions that a request offers, by name."""
    return {tool["function"]["name"]: tool["function"] for tool in request.get("tools", ()) if "function" in tool}


def find_written_calls(content: str, request: JsonObject) -> tuple[list[Written], str]:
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


def _objects(content: str, start: int) -> Iterator[_Found]:
    """Each outermost JSON object. What lies inside a broken one is not a call, so the search skips to the next tag."""
    for _ in range(_MAX_OBJECTS):
        opening = _OBJECT_START.search(content, start)
        if not opening:
            return
        try:
            value, start = _decoder.raw_decode(content, opening.start())
            yield _Found(json_copy(value), opening.start(), start)
        except (ValueError, RecursionError):
            start = tag.end() if (tag := pattern("wrapping").search(content, opening.end())) else len(content)


def _named(found: _Found) -> Iterator[Written]:
    value, start, stop = found
    for item in value["tool_calls"] if isinstance(value.get("tool_calls"), list) else [value]:
        call = item["function"] if isinstance(item, dict) and isinstance(item.get("function"), dict) else item
        if isinstance(call, dict) and isinstance(
            name := call.get("name") or call.get("tool") or call.get("tool_name"), str
        ):
            key = next((key for key in _ARGUMENTS if key in call), None)
            if key or len(call) == 1:
                yield Written(name, call[key] if key else {}, start, stop)


def _bare(objects: list[_Found], tools: dict[str, JsonObject], request: JsonObject) -> list[Written]:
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
    return [Written(names[0], value, start, stop)] if len(names) == 1 else []


def _called(request: JsonObject) -> set[str]:
    calls = (call for message in request["messages"] for call in message.get("tool_calls") or ())
    return {call["function"]["name"] for call in calls if "function" in call}


def _fits(value: JsonObject, tool: JsonObject) -> bool:
    required = set(map(str, schema_field(tool, "required", list)))
    return required <= value.keys() <= schema_field(tool, "properties", dict).keys()


def _remainder(content: str, calls: list[Written]) -> str:
    starts, stops = [call.start for call in calls], [call.stop for call in calls]
    gaps = (
        pattern("wrapping").sub("", content[a:b]) for a, b in zip([0, *stops], [*starts, len(content)], strict=True)
    )
    return "\n".join(text for gap in gaps if (text := gap.strip("[], \n")))
