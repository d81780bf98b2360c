"""A run's episodes as a list to filter, sort and page through. Each selection is worked out once."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from operator import attrgetter
from typing import Self, TypeAlias

from errands.core.errors import unknown
from errands.core.kind import Kind
from errands.runs.brief import BriefResult, BriefResults, BriefVerdict
from errands.runs.records import Job, Result
from errands.runs.run import Run

Tag: TypeAlias = tuple[str, str]  # A field of a selection, and a value that an episode has for it.
_FILTERS = ("status", "failure", "check", "family", "group", "error")
_NO_RANK = float("inf")
_A_PASS = 1e-9  # A pass that earned 0 is still better than a fail.


def _rank(result: Result) -> float:
    """The lower, the sooner it deserves a look."""
    verdict = result.verdict
    if verdict.reward is None:
        return _NO_RANK if verdict.correct is None else float(verdict.correct)
    return verdict.reward + _A_PASS if verdict.correct else verdict.reward


# Episodes that tie are in the order of task and repeat.
SORTS: dict[str, Callable[[Result], float]] = {
    "worst": _rank,
    "best": lambda result: _NO_RANK if (rank := _rank(result)) == _NO_RANK else -rank,
    "task": lambda result: 0,
    "calls": lambda result: -result.calls,
    "seconds": lambda result: -result.seconds,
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
    def order(self) -> Callable[[Result], float]:
        if self.sort and self.sort not in SORTS:
            raise unknown("order", self.sort, SORTS)
        return SORTS[self.sort or "worst"]

    def but(self, **changes: str | None) -> Self:
        return replace(self, **changes)


class Episodes:
    """An index of a run's episodes, as they were when it was built."""

    def __init__(self, run: Run, results: BriefResults, searchable: Callable[[], Mapping[str, str]]) -> None:
        """`searchable` gives each task's words, case-folded, once somebody searches."""
        self._run, self._results, self._searchable = run, results, searchable
        self.select, self.in_full = lru_cache(maxsize=32)(self._select), results.in_full

    def __len__(self) -> int:
        return len(self._results.standing)

    def of_job(self, job: Job) -> Result | None:
        brief = self._results.find(job)
        return brief and next(self.in_full([brief]), None)

    def counts(self, field: str) -> dict[str, int]:
        """How many episodes have each value of a field, commonest first."""
        found = ((value, episodes) for (name, value), episodes in self._tag_counts.items() if name == field)
        return dict(sorted(found, key=lambda each: (-each[1], each[0])))

    def place_of(self, job: Job, selection: Selection) -> int | None:
        """Where an episode is in a selection, from 0."""
        if (row := self._results.find(job)) is None:
            return None
        rows, order = self.select(selection), selection.order
        place = bisect_left(rows, (order(row), job), key=lambda each: (order(each), each.job))
        return place if rows[place : place + 1] == [row] else None

    def _select(self, selection: Selection) -> Sequence[BriefResult]:
        rows = self._results.standing
        if tags := selection.tags:
            wanted = {verdict for verdict, own in self._tags.items() if tags <= own}
            rows = [row for row in rows if row.verdict in wanted]
        for word in selection.words:
            tasks, results = self._searchable(), self._result_texts
            rows = [row for row in rows if word in results.get(row.job, "") or word in tasks.get(row.task_id, "")]
        return sorted(rows, key=selection.order)

    @cached_property
    def _tags(self) -> dict[BriefVerdict, frozenset[Tag]]:
        """Episodes that share a verdict have the same tags."""
        examples = {result.verdict: result for result in self._results.standing}
        shared: dict[frozenset[Tag], frozenset[Tag]] = {}
        found = ((verdict, frozenset(_tags(self._run, result))) for verdict, result in examples.items())
        return {verdict: shared.setdefault(tags, tags) for verdict, tags in found}

    @cached_property
    def _tag_counts(self) -> Counter[Tag]:
        counts = Counter[Tag]()
        for verdict, episodes in Counter(map(attrgetter("verdict"), self._results.standing)).items():
            counts.update(dict.fromkeys(self._tags[verdict], episodes))
        return counts

    @cached_property
    def _result_texts(self) -> dict[Job, str]:
        """What the pages say of each episode's result, case-folded. It is read once somebody searches."""
        results = self.in_full(self._results.standing)
        return {result.job: " ".join(_said_of(self._run.kind, result)).casefold() for result in results}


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


def _tags(run: Run, result: BriefResult) -> Iterator[Tag]:
    yield "status", status_of(run, result)
    yield "family", result.family
    yield from (("failure", name) for name in (result.verdict.failure, result.verdict.cause) if name)
    if result.error:
        yield "error", result.error
    yield from run.scoring.tags(result)
