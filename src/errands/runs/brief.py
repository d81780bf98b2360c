"""Results without their sentences. Most episodes of a long run end alike, so work on a verdict is done once for all."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import copy
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

from msgspec import Raw
from msgspec.json import Decoder
from msgspec.structs import asdict, force_setattr, replace

from errands.core.kind import Kind
from errands.core.storage import parse
from errands.core.verdict import Verdict
from errands.runs.lines import whole_lines
from errands.runs.records import Job, Result
from errands.runs.standing import Lost, as_lost, decoded, written

_NO_SENTENCES: dict[str, Any] = {"reasons": {}, "remarks": {}, "steps": {}}
_decode_checks = Decoder(dict[str, bool]).decode


class BriefVerdict(Verdict, frozen=True, kw_only=True, eq=False, gc=False):
    """A verdict with no reasons, remarks or steps. Results that share one have the same family and error too."""

    cause: str | None  # A kind may tell it from the reasons.


class BriefResult(Result, frozen=True, kw_only=True, gc=False):
    verdict: BriefVerdict
    place: int = 0  # Where its line starts in the file of verdicts.


class _LineVerdict(Verdict, frozen=True, kw_only=True, gc=False):
    checks: Raw = Raw(b"{}")  # type: ignore[assignment]  # Most of a verdict, and the same in many.


class _Line(BriefResult, frozen=True, kw_only=True, gc=False):
    """A line of the file, until its verdict is swapped for a brief one."""

    verdict: _LineVerdict  # type: ignore[assignment]


def _sharer(kind: Kind) -> Callable[[Result, Hashable], BriefVerdict]:
    """A function that gives one and the same object for results that ended alike. It takes a key for the checks."""
    shared: dict[Hashable, BriefVerdict] = {}
    cause_of, is_by_task = kind.cause, kind.scoring is not None  # Its own scoring may look at more than the verdict.

    def share(result: Result, checks: Hashable) -> BriefVerdict:
        verdict = result.verdict
        cause = cause_of(verdict)
        key = (
            checks,
            is_by_task and result.job,
            result.family,
            result.error,
            cause,
            verdict.outcome,
            verdict.correct,
            verdict.reward,
            verdict.failure,
            verdict.untriggered,
            verdict.advisory,
            tuple(verdict.metrics.items()) if verdict.metrics else None,
        )
        if (found := shared.get(key)) is None:
            found = shared[key] = BriefVerdict(**asdict(verdict) | _NO_SENTENCES, cause=cause)
        return found

    return share


def briefly(kind: Kind, results: Iterable[Result]) -> list[BriefResult]:
    share = _sharer(kind)

    def brief(result: Result) -> BriefResult:
        checks = result.verdict.checks
        fields: dict[str, Any] = asdict(result) | {"verdict": share(result, (*checks, *checks.values()))}
        return BriefResult(**fields)

    return [each if isinstance(each, BriefResult) else brief(each) for each in results]


def _read(path: Path, kind: Kind) -> list[BriefResult]:
    """Nothing else has seen the results that are changed in place here. Copies would cost as much as the decoding."""
    results, share, known = list[BriefResult](), _sharer(kind), dict[bytes, dict[str, bool]]()
    decode = Decoder(_Line).decode
    for place, line in whole_lines(path):
        try:
            result = decode(line)
            if (checks := known.get(text := bytes(result.verdict.checks))) is None:
                checks = known[text] = _decode_checks(text)
        except (ValueError, RecursionError):
            parse(line, Result, f"{path}, line {len(results) + 1}")  # It says what is wrong.
            raise
        force_setattr(result.verdict, "checks", checks)
        force_setattr(result, "verdict", share(result, text))
        force_setattr(result, "place", place)
        results.append(result)
    return results


def _read_amended(path: Path, kind: Kind, amend: Callable[[Result], Result]) -> list[BriefResult]:
    lines = list(written(path))
    results = briefly(kind, (amend(result) for _, result in lines))
    return [replace(result, place=place) for result, (place, _) in zip(results, lines, strict=True)]


def _last_of_each(history: list[BriefResult]) -> list[BriefResult]:
    ordered = sorted(history, key=attrgetter("repeat"))
    ordered.sort(key=attrgetter("task_id"))
    earlier = [one for one, other in pairwise(ordered) if one.task_id != other.task_id or one.repeat != other.repeat]
    return earlier + ordered[-1:]


class BriefResults:
    """A file of verdicts as it was when this was made, read in one pass and held in about 300 bytes an episode."""

    def __init__(self, path: Path, kind: Kind, amend: Callable[[Result], Result] | None = None) -> None:
        self._path, self._kind, self._amend = path, kind, amend
        # Every attempt's, as written.
        self.history = _read_amended(path, kind, amend) if amend else _read(path, kind)
        self.standing = _last_of_each(self.history)  # In the order of task id and repeat.

    def without(self, lost: Lost) -> Self:
        """With those results unscored whose ledgers are lost."""
        if not lost:
            return self
        intact = copy(self)
        marked = (_lost(each) if (each.job, each.offset) in lost else each for each in self.standing)
        intact.standing = briefly(self._kind, marked)
        return intact

    def of_task(self, task_id: str) -> list[BriefResult]:
        start, stop = (
            bisect(self.standing, task_id, key=attrgetter("task_id")) for bisect in (bisect_left, bisect_right)
        )
        return self.standing[start:stop]

    def find(self, job: Job) -> BriefResult | None:
        return next((each for each in self.of_task(job.task_id) if each.repeat == job.repeat), None)

    def in_full(self, results: Iterable[BriefResult]) -> Iterator[Result]:
        """Each as its line has it. One is left out if the file has been written anew, and it is no longer there."""
        with self._path.open("rb") as file:
            for brief in results:
                file.seek(brief.place)
                if (result := decoded(file.readline(), Result)) and result.job == brief.job:
                    yield self._amend(result) if self._amend else result


def _lost(result: BriefResult) -> Result:
    return as_lost(Result(**{name: getattr(result, name) for name in Result.__struct_fields__}))
