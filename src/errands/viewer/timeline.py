"""An episode's steps and model calls, arranged for its pages. A model call shows only what was new in its request."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from errands.core.codec import JsonObject, decode
from errands.core.kind import Kind
from errands.core.ledger import Entry, Ledger
from errands.models.replies import reasoning_of
from errands.models.track import Copy, Inference, New, Splice, Track
from errands.runs.recorded import GENERIC
from errands.viewer.addresses import Page
from errands.viewer.prose import Clip, brief, clip
from errands.viewer.record import Finding, Record

_MOST_MESSAGES = 40  # Of one call.
STEPS_A_PAGE = 100
_CELLS = 100
_MOST_FIELDS = 12
_FAILED = re.compile(rb'\{("exit_code":-?\d+,)?"error":"')  # Quicker than to decode each of a long episode's results.
_LOUDEST_FIRST = ("bad", "warn", "voice", "accent", "good", "")


class RequestedCall(NamedTuple):
    name: str
    arguments: object


class ModelMessage(NamedTuple):
    role: str
    text: Clip
    reasoning: Clip
    calls: list[RequestedCall]
    is_part: bool = False  # It is an earlier message with this text in the place of some of its own.


class ModelCall(NamedTuple):
    number: int
    record: Inference
    repeated: int  # Messages that earlier calls had too.
    left_out: int
    messages: list[ModelMessage]
    reply: ModelMessage | None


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
        steps[_signature(RequestedCall(entry.name, entry.args))].append(entry.step)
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


def messages_of(said: Sequence[JsonObject]) -> list[ModelMessage]:
    return [_message(each) for each in said[-_MOST_MESSAGES:]]


def _message(message: JsonObject, is_part: bool = False) -> ModelMessage:
    text = _text(message.get("content"))
    reasoning = reasoning_of(message) if message.get("role") == "assistant" else None
    if reasoning and "</think>" in text:
        text = text.partition("</think>")[2]
    return ModelMessage(
        str(message.get("role", "")), clip(text.strip()), clip(reasoning or ""), [*_calls(message)], is_part
    )


def _text(content: object) -> str:
    """A picture is named, and never loaded: its address could be anywhere."""
    if isinstance(content, list):
        return "\n".join(map(_text, content))
    if isinstance(content, dict) and isinstance(kind := content.get("type"), str):
        return str(content.get("text", f"[{kind}]"))
    return "" if content is None else content if isinstance(content, str) else clip(content).text


def _calls(message: JsonObject) -> Iterator[RequestedCall]:
    calls = message.get("tool_calls")
    for call in calls if isinstance(calls, list) else ():
        if isinstance(call, dict) and isinstance(function := call.get("function"), dict):
            arguments = function.get("arguments") or {}
            with suppress(ValueError, RecursionError):
                arguments = msgspec.json.decode(arguments) if isinstance(arguments, str) else arguments
            yield RequestedCall(str(function.get("name")), arguments)


def _signature(call: RequestedCall) -> bytes:
    return msgspec.json.encode(call, order="sorted")


class Step(NamedTuple):
    entry: Entry[Any]
    tone: str
    is_batched: bool  # It was sent with the one before, so without sight of that one's result.
    gist: str
    error: str
    outcome: str
    args: list[tuple[str, Clip]]
    result: list[tuple[str, Clip]]
    remarks: list[ModelMessage]
    findings: list[Finding]

    @property
    def number(self) -> int:
        return self.entry.step


class Cell(NamedTuple):
    """One step of the strip, or in a long episode the most notable of several."""

    step: int
    name: str
    tone: str


class Timeline:
    """One page of an episode's steps, and a coloured strip that shows all of them."""

    def __init__(self, record: Record, tones: Mapping[int, str], findings: list[Finding], step: int | None) -> None:
        """The page is the one that has `step`. `tones` colours the steps that mean something in this kind of errand."""
        self._ledger, self._findings = record.ledger, findings
        errors = {entry.step: "warn" for entry in record.ledger if _FAILED.match(memoryview(entry.observation))}
        self._tones = {**tones, **errors} | {each.step: "bad" for each in findings if each.step and each.is_fatal}
        self._remarks = remarks_by_step(record.ledger, record.inference, record.opened.kind)
        place = bisect_left(record.ledger, step or 0, key=lambda entry: entry.step)
        self.page = Page[Entry[Any]].of(record.ledger, place // STEPS_A_PAGE + 1, STEPS_A_PAGE)
        self.last_words = messages_of(self._remarks[None]) if self.page.number == self.page.pages else []

    @cached_property
    def steps(self) -> list[Step]:
        return self.between(self.page.start, self.page.start + STEPS_A_PAGE)

    def between(self, start: int, stop: int) -> list[Step]:
        """The steps at those places of the ledger, from 0, whatever the page."""
        return [self._step(place) for place in range(max(start, 0), min(stop, len(self._ledger)))]

    def shows(self, step: int) -> bool:
        return bool(self.steps) and self.steps[0].number <= step <= self.steps[-1].number

    def first_step_of(self, page: int) -> int:
        return self._ledger[(page - 1) * STEPS_A_PAGE].step

    @property
    def strip(self) -> list[Cell]:
        cells = [Cell(entry.step, entry.name, self._tones.get(entry.step, "")) for entry in self._ledger]
        size = -(-len(cells) // _CELLS) or 1
        stretches = (cells[start : start + size] for start in range(0, len(cells), size))
        return [min(stretch, key=lambda cell: _LOUDEST_FIRST.index(cell.tone)) for stretch in stretches]

    def _step(self, place: int) -> Step:
        entry = self._ledger[place]
        seen = decode(entry.observation)  # An archive's need not be an object.
        error = seen.get("error") if isinstance(seen, dict) else None
        return Step(
            entry,
            self._tones.get(entry.step, ""),
            place > 0 and self._ledger[place - 1].group == entry.group,
            gist_of(entry.args),
            brief(error, 600) if error else "",
            _last_line(seen.get("output")) if error else outcome_of(seen),
            fields_of(entry.args),
            fields_of(seen),
            messages_of(self._remarks.get(entry.step, ())),
            [each for each in self._findings if each.step == entry.step],
        )


def gist_of(args: object) -> str:
    """Arguments in one line. A lone one needs no name."""
    if not isinstance(args, dict):
        return "" if args is None else brief(args)
    return brief(*args.values()) if len(args) == 1 else _named(args)


def outcome_of(seen: object) -> str:
    """A result in one line: a list of records is counted, and what is empty is left out."""
    if not isinstance(seen, dict):
        return gist_of(seen)
    counted = {
        name: len(value) if isinstance(value, list) and any(isinstance(each, dict) for each in value[:1]) else value
        for name, value in seen.items()
        if value not in ("", [], None)
    }
    return gist_of(counted) if all(isinstance(value, str) for value in counted.values()) else _named(counted)


def _last_line(output: object) -> str:
    """A traceback ends with its cause."""
    return brief(output.strip().rpartition("\n")[2]) if isinstance(output, str) else ""


def _named(values: Mapping[str, object]) -> str:
    return brief(" \u00b7 ".join(f"{name}: {brief(value, 80)}" for name, value in islice(values.items(), _MOST_FIELDS)))


def fields_of(value: object) -> list[tuple[str, Clip]]:
    """Field by field, so that code and output have their line breaks."""
    if isinstance(value, dict) and len(value) <= _MOST_FIELDS:
        return [(name, clip(each)) for name, each in value.items()]
    return [] if value is None else [("", clip(value))]
