"""Taking a private copy of an agent's request, and checking its shape."""

import gc
from typing import Any

from errands.core.codec import JsonObject
from errands.models.errors import RequestError
from errands.models.lenient_json import json_copy
from errands.models.memo import shared_start

LISTS = ("messages", "tools")  # What one request of a conversation mostly shares with the next.
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_MAX_DEPTH = 100


class RequestReader:
    """Reads one caller's requests. A message or a tool that is sent again unchanged keeps the copy that it has."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[list[Any], list[JsonObject]]] = {}  # Each list as it was given, and its copy.

    def read(self, request: JsonObject) -> JsonObject:
        """Nobody may change the copy. Some servers answer a malformed request with 500, so it is checked here."""
        given = {name: list(items) for name in LISTS if isinstance(items := request.get(name), list | tuple)}
        try:
            known = {name: self._known(name, items) for name, items in given.items()}
            copy: JsonObject = json_copy(request | {name: items[len(known[name]) :] for name, items in given.items()})
        except ValueError as error:
            raise RequestError(f"the request cannot be written as JSON: {error}") from None
        _check(copy, len(known.get("messages", ())))
        for name, items in given.items():
            copy[name] = known[name] + copy[name]
            self._last[name] = items, copy[name]
        return {name: value for name, value in copy.items() if (value if name == "tools" else value is not None)}

    def _known(self, name: str, items: list[Any]) -> list[JsonObject]:
        """The copies of the first items. An agent may have edited one in place, so they are compared too."""
        before, copies = self._last.get(name, ([], []))
        known = copies[: shared_start(before, items)]
        return known if known == items[: len(known)] else []


def _check(request: JsonObject, earlier: int) -> None:
    """The request lacks its `earlier` first messages, which have been checked."""
    if _too_deep(request):
        raise RequestError(f"the request is nested more than {_MAX_DEPTH} levels deep")
    messages = request.get("messages")
    if not isinstance(messages, list) or not (messages or earlier):
        raise RequestError("`messages` must be a list of at least one message")
    for index, message in enumerate(messages, earlier):
        if not isinstance(message, dict) or message.get("role") not in _ROLES:
            raise RequestError(f"messages[{index}] must be an object whose `role` is system, user, assistant or tool")
        calls = message.get("tool_calls")
        if calls and not (message["role"] == "assistant" and _are_named_functions(calls)):
            raise RequestError(f"messages[{index}].tool_calls must be an assistant's calls, each with `function.name`")
    if not _are_named_functions(request.get("tools") or []):
        raise RequestError('`tools` must be a list of {"type": "function", "function": {"name": ...}}')


def _too_deep(request: JsonObject) -> bool:
    """What only just fits the stack here could not be read back from a track."""
    level: list[object] = [request]
    for _ in range(_MAX_DEPTH):
        # The items of every list and object in the level. A loop over them here took a tenth of a call's time.
        if not (level := gc.get_referents(*level)):
            return False
    return any(isinstance(each, dict | list) for each in level)


def _are_named_functions(items: object) -> bool:
    return isinstance(items, list) and all(isinstance(item, dict) and _is_named(item) for item in items)


def _is_named(item: JsonObject) -> bool:
    if "function" not in item:  # Providers have tools of other types too, and those are theirs to check.
        return item.get("type") not in (None, "function")
    return isinstance(item["function"], dict) and isinstance(item["function"].get("name"), str)
