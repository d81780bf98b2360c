"""An episode's model calls. Each shows only what was new in its request."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from errands.core.codec import JsonObject
from errands.core.kind import Kind
from errands.core.ledger import Ledger
from errands.models.replies import reasoning_of
from errands.models.track import Copy, Inference, New, Splice, Track
from errands.runs.recorded import GENERIC
from errands.viewer.prose import Clip, clip

_MOST_MESSAGES = 40  # Of one call.


class ToolCall(NamedTuple):
    name: str
    arguments: object


class Message(NamedTuple):
    role: str
    text: Clip
    reasoning: Clip
    calls: list[ToolCall]
    is_part: bool = False  # It is an earlier message with this text in the place of some of its own.


class ModelCall(NamedTuple):
    number: int
    record: Inference
    repeated: int  # Messages that earlier calls had too.
    left_out: int
    messages: list[Message]
    reply: Message | None


def model_call(number: int, record: Inference) -> ModelCall:
    new = [piece for piece in record.messages if not isinstance(piece, Copy)]
    repeated = sum(piece.stop - piece.start for piece in record.messages if isinstance(piece, Copy))
    shown = [_message(piece.value, isinstance(piece, Splice)) for piece in new[-_MOST_MESSAGES:]]
    reply = _message(record.reply) if record.reply else None
    return ModelCall(number, record, repeated, len(new) - len(shown), shown, reply)


def remarks_by_step(ledger: Ledger, track: Track, kind: Kind) -> dict[int | None, list[JsonObject]]:
    """What the agent's model said or thought just before each step, and under None what it said after the last.

    Nothing in a run ties a model's call to a step, so they are paired by the tool's name and arguments, in order.
    With a workspace, what goes with no step is left out: it belongs to other conversations, such as the verifier's.
    """
    steps: defaultdict[bytes, list[int]] = defaultdict(list)
    for entry in reversed(ledger if track else ()):
        steps[_signature(ToolCall(entry.name, entry.args))].append(entry.step)
    found: dict[int | None, list[JsonObject]] = {}
    waiting, last = list[JsonObject](), -1
    for number, record in enumerate(each for each in track if each.role == "agent"):
        if kind.name == GENERIC and number:
            new = (piece.value for piece in record.messages if isinstance(piece, New))
            waiting += (message for message in new if message.get("role") == "user")
        if (reply := record.reply) and (reply.get("content") or reasoning_of(reply)):
            waiting.append(reply)
        for call in _calls(record.reply or {}):
            ahead = steps[_signature(call)]
            while ahead and ahead[-1] <= last:
                ahead.pop()
            if ahead:
                last = ahead.pop()
                found[last], waiting = waiting, []
        if kind.delivers_files:
            waiting = []
    return found | {None: waiting}


def messages_of(said: Sequence[JsonObject]) -> list[Message]:
    return [_message(each) for each in said[-_MOST_MESSAGES:]]


def _message(message: JsonObject, is_part: bool = False) -> Message:
    text = _text(message.get("content"))
    reasoning = reasoning_of(message) if message.get("role") == "assistant" else None
    if reasoning and "</think>" in text:
        text = text.partition("</think>")[2]
    return Message(str(message.get("role", "")), clip(text.strip()), clip(reasoning or ""), [*_calls(message)], is_part)


def _text(content: object) -> str:
    """A picture is named, and never loaded: its address could be anywhere."""
    if isinstance(content, list):
        return "\n".join(map(_text, content))
    if isinstance(content, dict) and isinstance(kind := content.get("type"), str):
        return str(content.get("text", f"[{kind}]"))
    return "" if content is None else content if isinstance(content, str) else clip(content).text


def _calls(message: JsonObject) -> Iterator[ToolCall]:
    calls = message.get("tool_calls")
    for call in calls if isinstance(calls, list) else ():
        if isinstance(call, dict) and isinstance(function := call.get("function"), dict):
            arguments = function.get("arguments") or {}
            with suppress(ValueError, RecursionError):
                arguments = msgspec.json.decode(arguments) if isinstance(arguments, str) else arguments
            yield ToolCall(str(function.get("name")), arguments)


def _signature(call: ToolCall) -> bytes:
    return msgspec.json.encode(call, order="sorted")
