"""Doing without the parameters that an endpoint rejects."""

import re
from typing import NamedTuple

from errands.core.codec import JsonObject, encode
from errands.models.faults import Fault

_ESSENTIAL = {"model", "messages", "tools", "role", "content", "tool_calls", "tool_call_id"}
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_COUNTS_THE_REPLY = re.compile(
    r"max_?(completion|output|new)?_?tokens|\d+ (in|for) the (completion|output)|(completion|output) tokens",
    re.IGNORECASE,
)


class Change(NamedTuple):
    """Drop or rename a parameter, or drop a field from every message."""

    name: str
    value: bytes | None  # Tied to one value, so that one agent's `temperature=99` does not take another's 0.2 away.
    new_name: str | None = None

    def apply(self, request: JsonObject) -> JsonObject:
        if self.value is None:
            return {**request, "messages": [_without(message, self.name) for message in request["messages"]]}
        if self.name not in request or encode(request[self.name]) != self.value:
            return request
        return _without(request, self.name) | ({self.new_name: request[self.name]} if self.new_name else {})

    def __str__(self) -> str:
        return f"with {self.new_name} for {self.name}" if self.new_name else f"without {self.name}"


def find_change(request: JsonObject, fault: Fault, made: list[Change]) -> Change | None:
    """The change that the fault asks for, after those already `made` to this request."""
    if fault.kind == "overflow" and _COUNTS_THE_REPLY.search(fault.text):
        # The room kept for the reply counts against the context, and may be all that does not fit.
        return _without_limit(request)
    if fault.kind != "request":
        return None
    names = {*request, *(field for message in request["messages"] for field in message)} - _ESSENTIAL
    name = fault.parameter if fault.parameter in names else _first_named(names, fault.text)
    if name is None:
        # The limit may be called too large under another name than the one that it was sent by.
        return _without_limit(request) if _COUNTS_THE_REPLY.search(f"{fault.parameter} {fault.text}") else None
    if name not in request:
        return Change(name, None)
    renamed_before = any(change.new_name for change in made)
    return Change(name, encode(request[name]), None if renamed_before else _OTHER_NAME.get(name))


def _without_limit(request: JsonObject) -> Change | None:
    return next((Change(name, encode(request[name])) for name in _OTHER_NAME if name in request), None)


def _first_named(names: set[str], text: str) -> str | None:
    places = {name: found.start() for name in names if (found := re.search(_mention(name), text))}
    return min(places, key=places.__getitem__, default=None)


def _mention(name: str) -> str:
    """`user`, `stop` and `name` are also plain words, so a short name counts only where it is marked as one."""
    if len(name) > 4:
        return rf"\b{re.escape(name)}\b"
    return rf"""(?:['"`]|(?:parameter|argument|supplied):? ){re.escape(name)}\b"""


def _without(fields: JsonObject, name: str) -> JsonObject:
    return {key: value for key, value in fields.items() if key != name}
