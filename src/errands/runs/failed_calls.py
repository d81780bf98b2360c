"""Finding out that most of a run's tool calls were answered with an error, which explains its score."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from errands.core.codec import JsonObject, decode
from errands.core.errors import InputError
from errands.core.ledger import CLOSING, Entry
from errands.runs.records import Attempt, Result

_AttemptOf = Callable[[Result], Attempt | None]
_NAME = re.compile("`[^`]*`")  # Errors that differ only in the id or the name that they quote are one error.
_SHOWN = 300


def with_failed_calls(report: JsonObject, results: Iterable[Result], attempt_of: _AttemptOf) -> JsonObject:
    """A run that mostly passed needs no such explanation, and its ledgers are not read."""
    mostly_passed = "gate" in report and 2 * report["gate"]["passed"] > report["episodes"]
    return report | {"failed_calls": None if mostly_passed else _failed_calls(results, attempt_of)}


def _failed_calls(results: Iterable[Result], attempt_of: _AttemptOf) -> JsonObject | None:
    """The counts and the commonest error, if at least half of the calls failed. `results` is read twice."""
    most = sum(result.calls for result in results)
    worked, counts, examples = 0, Counter[str](), dict[str, str]()
    for entry in _calls(results, attempt_of):
        if error := _error(entry):
            kind = _NAME.sub("``", error)
            counts[kind] += 1
            examples.setdefault(kind, error)
        elif 2 * (worked := worked + 1) > most:
            return None
    if not counts or counts.total() < worked:
        return None
    kind, times = counts.most_common(1)[0]
    return {"failed": counts.total(), "calls": counts.total() + worked, "commonest": examples[kind], "times": times}


def _calls(results: Iterable[Result], attempt_of: _AttemptOf) -> Iterator[Entry[Any]]:
    for result in results:
        with suppress(InputError):  # The scores are worth reporting without a ledger that has been damaged.
            attempt = attempt_of(result)
            yield from (entry for entry in (attempt.ledger if attempt else ()) if entry.name != CLOSING)


def _error(entry: Entry[Any]) -> str:
    seen = decode(entry.observation) if b'"error"' in bytes(entry.observation) else None
    return str(seen.get("error") or "")[:_SHOWN] if isinstance(seen, dict) else ""
