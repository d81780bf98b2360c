"""Taking a private copy of an agent's request, and checking its shape."""

import gc
from typing import Any

from errands.core.codec import JsonObject
from errands.models.errors import RequestError
from errands.models.lenient_json import json_copy, json_text, read_json

LISTS = ("messages", "tools")  # What one request of a conversation mostly shares with the next.
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_MAX_DEPTH = 100


class RequestReader:
    """Reads one caller's requests. Messages and tools that are all sent again unchanged keep their copies."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[bytes, list[JsonObject]]] = {}  # Each list's JSON without its `]`, and its copy.

    def read(self, request: JsonObject) -> JsonObject:
        """Nobody may change the copy. Some servers answer a malformed request with 500, so it is checked here."""
        try:
            texts = {name: json_text(items) for name in LISTS if isinstance(items := request.get(name), list | tuple)}
            copy: JsonObject = json_copy(request | dict.fromkeys(texts))
            known: dict[str, list[JsonObject]] = {}
            for name, text in texts.items():
                known[name], copy[name] = self._known_and_new(name, text)
        except ValueError as error:
            raise RequestError(f"the request cannot be written as JSON: {error}") from None
        _check(copy, len(known.get("messages", ())))
        for name, text in texts.items():
            copy[name] = known[name] + copy[name]
            self._last[name] = text[:-1], copy[name]
        return {name: value for name, value in copy.items() if (value if name == "tools" else value is not None)}

    def _known_and_new(self, name: str, text: bytes) -> tuple[list[JsonObject], list[Any]]:
        """Only the JSON shows every edit: to Python, 1 equals true, and the order of keys does not count."""
        start, known = self._last.get(name, (b"[", []))
        if not text.startswith(start):
            return [], read_json(text)
        return known, read_json(b"[" + text[len(start) :].removeprefix(b","))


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
