"""Giving a model its reasoning back, when the agent has left it out of the conversation."""

import json
from functools import partial

from errands.core.codec import JsonObject, plain
from errands.models.apis.chat import LAYOUTS, picked, text_of
from errands.models.memo import Memo

_FIELDS = ("reasoning_content", "reasoning_details", *LAYOUTS)
_SIGNATURE = "extra_content"  # Gemini's, on a tool call.


class ReasoningMemory:
    """The reasoning that came with one model's replies in one episode."""

    def __init__(self) -> None:
        self._replies: dict[str, JsonObject] = {}
        self._sought: set[str] = set()
        self._restore = partial(_restored, self._replies, self._sought)  # A method in the memo would make a cycle.
        self._memo = Memo()

    def add(self, reply: JsonObject) -> None:
        if picked(reply, *_FIELDS) or any(_SIGNATURE in call for call in reply.get("tool_calls") or ()):
            self._replies[identity := _identity(reply)] = plain(reply)  # The caller may change its own.
            if identity in self._sought:  # An earlier message looks the same, and now gets this one's reasoning.
                self._memo = Memo()

    def restored(self, messages: list[JsonObject]) -> list[JsonObject]:
        """The messages, with what each of the model's own has lost."""
        return self._memo.each(self._restore, messages) if self._replies else messages


def _restored(replies: dict[str, JsonObject], sought: set[str], message: JsonObject) -> JsonObject:
    if message["role"] != "assistant" or any(name in message for name in LAYOUTS):
        return message
    sought.add(identity := _identity(message))
    if not (reply := replies.get(identity)):
        return message
    pairs = zip(message.get("tool_calls") or (), reply.get("tool_calls") or (), strict=True)
    calls = [call | picked(original, _SIGNATURE) for call, original in pairs]
    return message | picked(reply, *_FIELDS) | ({"tool_calls": calls} if calls else {})


def _identity(message: JsonObject) -> str:
    """What stays of a reply in any SDK's form of it. Some servers use the same ids again in each turn."""
    calls = [[call.get("id"), _arguments(call.get("function") or {})] for call in message.get("tool_calls") or ()]
    return json.dumps(calls or text_of(message.get("content")).strip(), sort_keys=True)


def _arguments(function: JsonObject) -> object:
    try:
        return json.loads(function["arguments"])
    except (KeyError, TypeError, ValueError, RecursionError):
        return None
