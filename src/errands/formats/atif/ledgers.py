"""A ledger as ATIF steps, and back: one step for each group of calls."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import msgspec

from errands.core.codec import decode, encode
from errands.core.ledger import CLOSING, Entry, Ledger
from errands.formats.atif.model import OURS, AtifStep, AtifToolCall, CallResult, Observation, ours
from errands.formats.foreign import items_of, name_of

SAID = "user_message"  # The kind of event, in an imported ledger, that holds what the user said after a call.
_CLOSED = "The episode is over. This is what it left behind."


def ledger_steps(ledger: Ledger) -> Iterator[AtifStep]:
    for _, group in groupby(ledger, lambda entry: entry.group):
        entries = list(group)
        seen = [bytes(entry.observation).decode() for entry in entries]
        if [entry.name for entry in entries] == [CLOSING] and entries[0] is ledger[-1] and not entries[0].args:
            left = Observation([CallResult(content=seen[0])])
            yield AtifStep(source="system", message=_CLOSED, observation=left, extra={OURS: {CLOSING: True}})
            continue
        calls = [_call(entry) for entry in entries]
        results = [
            CallResult(source_call_id=call.tool_call_id, content=text) for call, text in zip(calls, seen, strict=True)
        ]
        yield AtifStep(source="agent", message="", tool_calls=calls, observation=Observation(results))


def ledger_of(steps: Iterable[AtifStep]) -> tuple[Entry[Any], ...]:
    """An entry for each tool call. One that has no result gets an empty observation."""
    entries: list[Entry[Any]] = []
    for step in steps:
        group = entries[-1].group + 1 if entries else 1
        if ours(step).get(CLOSING) and step.results:
            entries.append(Entry(len(entries) + 1, group, CLOSING, {}, _observation(step.results[0].content)))
        for call in () if step.is_copied_context else step.tool_calls:
            seen = "\n".join(each.content for each in step.results if each.source_call_id == call.tool_call_id)
            events, fault = tuple(items_of(ours(call).get("events"))), name_of(ours(call).get("fault"))
            entries.append(
                Entry(len(entries) + 1, group, call.function_name, call.arguments, _observation(seen), events, fault)
            )
    return tuple(entries)


def with_replies(ledger: Ledger, steps: Iterable[AtifStep]) -> tuple[Entry[Any], ...]:
    """The ledger of these steps, with each later message of the user's as an event of the call before it."""
    entries, done = list(ledger), 0
    for step in (each for each in steps if not each.is_copied_context):
        done += len(step.tool_calls)
        if step.source == "user" and done:
            events = (*entries[done - 1].events, {"kind": SAID, "content": step.message})
            entries[done - 1] = msgspec.structs.replace(entries[done - 1], events=events)
    return tuple(entries)


def _call(entry: Entry[Any]) -> AtifToolCall:
    hidden = {name: value for name, value in (("events", entry.events), ("fault", entry.fault)) if value}
    extra = {OURS: hidden} if hidden else None
    call_id = f"call{entry.step:05}"  # Nine letters and digits, which every provider accepts.
    return AtifToolCall(tool_call_id=call_id, function_name=entry.name, arguments=entry.args, extra=extra)


def _observation(content: str) -> msgspec.Raw:
    """An observation is a JSON object on one line. Any other result becomes the `output` of one."""
    try:
        if isinstance(decode(content), dict):
            return msgspec.Raw(msgspec.json.format(content.encode(), indent=-1))
    except (msgspec.DecodeError, RecursionError):
        pass
    return msgspec.Raw(encode({"output": content} if content else {}))
