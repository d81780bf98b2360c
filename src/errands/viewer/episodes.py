"""A run's episodes as a list to filter, sort and page through. A page's work does not grow with the run."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Self, TypeAlias

import msgspec

from errands.core.errors import unknown
from errands.core.kind import Kind
from errands.runs.records import Job, Result
from errands.runs.run import Run

Tag: TypeAlias = tuple[str, str]  # A field of a selection, and a value that an episode has for it.
_FILTERS = ("status", "failure", "check", "family", "group", "error")
_NO_RANK = float("inf")
_A_PASS = 1e-9  # A pass that earned 0 is still better than a fail.


class EpisodeRow(msgspec.Struct, frozen=True, gc=False):
    """What the list keeps in memory of an episode, to filter and sort by."""

    job: Job
    rank: float  # The lower, the sooner it deserves a look.
    calls: int
    seconds: float
    tags: frozenset[Tag]


SORTS: dict[str, Callable[[EpisodeRow], Any]] = {
    "worst": lambda row: (row.rank, row.job),
    "best": lambda row: (row.rank == _NO_RANK, -row.rank, row.job),
    "task": lambda row: row.job,
    "calls": lambda row: (-row.calls, row.job),
    "seconds": lambda row: (-row.seconds, row.job),
}


@dataclass(frozen=True)
class Selection:
    """Which episodes are listed, and in what order. Its fields are those of the list's address."""

    status: str | None = None
    failure: str | None = None
    check: str | None = None  # One that was failed.
    family: str | None = None
    group: str | None = None  # A breakdown of the score and its value: "domain_tag:Work".
    error: str | None = None
    q: str | None = None  # Words of the request, the task's id or family, or what went wrong.
    sort: str | None = None
    # In place of all those, a comparison's list of tasks: the keys of its two runs, and which tasks it shows.
    baseline: str | None = None
    candidate: str | None = None
    show: str | None = None

    @property
    def query(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}

    @property
    def tags(self) -> frozenset[Tag]:
        return frozenset((name, value) for name, value in self.query.items() if name in _FILTERS)

    @property
    def words(self) -> list[str]:
        return (self.q or "").casefold().split()

    @property
    def order(self) -> Callable[[EpisodeRow], Any]:
        if self.sort and self.sort not in SORTS:
            raise unknown("order", self.sort, SORTS)
        return SORTS[self.sort or "worst"]

    def but(self, **changes: str | None) -> Self:
        return replace(self, **changes)


class Episodes:
    """An index of a run's episodes, as they were when it was built."""

    def __init__(self, run: Run, searchable: Callable[[], Mapping[str, str]]) -> None:
        """`searchable` gives each task's words, case-folded, once somebody searches."""
        self._searchable, self._kind, self.standing = searchable, run.kind, run.standing()
        shared: dict[frozenset[Tag], frozenset[Tag]] = {}
        self._rows: dict[Job, EpisodeRow] = {}
        for result in self.standing:
            tags = frozenset(_tags(run, result))
            row = EpisodeRow(result.job, _rank(result), result.calls, result.seconds, shared.setdefault(tags, tags))
            self._rows[row.job] = row
        self._worst_first = sorted(self._rows.values(), key=SORTS["worst"])
        self._tagged: defaultdict[Tag, list[EpisodeRow]] = defaultdict(list)
        for row in self._worst_first:
            for tag in row.tags:
                self._tagged[tag].append(row)
        self.select = lru_cache(maxsize=32)(self._select)

    def __len__(self) -> int:
        return len(self._rows)

    def counts(self, field: str) -> dict[str, int]:
        """How many episodes have each value of a field, commonest first."""
        found = ((value, len(rows)) for (name, value), rows in self._tagged.items() if name == field)
        return dict(sorted(found, key=lambda each: (-each[1], each[0])))

    def place_of(self, job: Job, selection: Selection) -> int | None:
        """Where an episode is in a selection, from 0."""
        if (row := self._rows.get(job)) is None:
            return None
        rows = self.select(selection)
        place = bisect_left(rows, selection.order(row), key=selection.order)
        return place if rows[place : place + 1] == [row] else None

    def _select(self, selection: Selection) -> Sequence[EpisodeRow]:
        tags = selection.tags
        rows = min((self._tagged.get(tag, []) for tag in tags), key=len, default=self._worst_first)
        if len(tags) > 1:
            rows = [row for row in rows if tags <= row.tags]
        for word in selection.words:
            tasks, results = self._searchable(), self._result_texts
            rows = [row for row in rows if word in results[row.job] or word in tasks.get(row.job.task_id, "")]
        return rows if selection.order is SORTS["worst"] else sorted(rows, key=selection.order)

    @cached_property
    def _result_texts(self) -> dict[Job, str]:
        """What the pages say of each episode's result, case-folded. It is read once somebody searches."""
        return {result.job: " ".join(_said_of(self._kind, result)).casefold() for result in self.standing}


def reasons_of(kind: Kind, result: Result) -> dict[str, str]:
    """All that went wrong, as the pages word it, by check. The episode's error is under the empty name."""
    found = {**result.verdict.remarks, **result.verdict.reasons, "": result.error or ""}
    return {name: kind.plain_reason(reason) for name, reason in found.items() if reason}


def _said_of(kind: Kind, result: Result) -> Iterator[str]:
    yield from (result.task_id, result.family, *chain.from_iterable(reasons_of(kind, result).items()))
    if cause := kind.cause(result.verdict):
        yield kind.wording.failure(cause).meaning


def status_of(run: Run, result: Result) -> str:
    """A key of `statuses.toml`."""
    if result.verdict.outcome != "completed":
        return "agent_error" if result.is_scored else "unscored"
    return run.scoring.status(result)


def _rank(result: Result) -> float:
    verdict = result.verdict
    if verdict.reward is None:
        return _NO_RANK if verdict.correct is None else float(verdict.correct)
    return verdict.reward + _A_PASS * bool(verdict.correct)


def _tags(run: Run, result: Result) -> Iterator[Tag]:
    yield "status", status_of(run, result)
    yield "family", result.family
    yield from (("failure", name) for name in (result.verdict.failure, run.kind.cause(result.verdict)) if name)
    if result.error:
        yield "error", result.error
    yield from run.scoring.tags(result)
