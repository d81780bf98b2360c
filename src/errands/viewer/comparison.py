"""Two runs compared task by task, and a task's two episodes side by side."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from errands.core.codec import decode
from errands.core.errors import unknown
from errands.core.ledger import Ledger
from errands.runs.brief import BriefResult, BriefVerdict
from errands.runs.compare import compare_two
from errands.runs.records import Job
from errands.runs.statistics import without_noise
from errands.viewer.addresses import Neighbours, address, page_with, row_id
from errands.viewer.kind_pages import pages_of
from errands.viewer.opened import OpenedRun
from errands.viewer.record import Record
from errands.viewer.timeline import STEPS_A_PAGE, Step, Timeline

BASELINE, CANDIDATE = 0, 1  # The sides of a comparison.


class Side(NamedTuple):
    """How one run did at one task."""

    job: Job  # The episode that shows the difference: its best if this run did better, or else its worst.
    score: float
    passed: int
    tries: int
    failure: str | None  # What went wrong in its worst episode, in words.


class Pair(NamedTuple):
    """A task that both runs have scored. Each may have its own id for it."""

    number: int  # Its place among all such tasks.
    family: str
    a: Side
    b: Side

    @property
    def jobs(self) -> tuple[Job, Job]:
        return self.a.job, self.b.job


class FamilyGap(NamedTuple):
    name: str
    tasks: int
    a: float
    b: float


class Comparison:
    """The second run against the first. The statistics are those of `errands compare`."""

    def __init__(self, a: OpenedRun, b: OpenedRun) -> None:
        (ours, our_check), (theirs, their_check) = a.intact(), b.intact()
        self.is_checked, self._results = bool(our_check and their_check), (ours, theirs)
        self.document, self._paired = compare_two(a.run, b.run, (ours.standing, theirs.standing))
        self.pair, self.kind, self._measure = self.document["pairs"][0], a.kind, a.run.scoring.measures[0]
        ids, scores, gaps = self._paired
        sizes = {gap: -abs(without_noise(gap)) for gap in set(gaps)}
        numbers = sorted(range(len(gaps)), key=ids[CANDIDATE].__getitem__)
        changed = sorted(filter(gaps.__getitem__, numbers), key=lambda number: sizes[gaps[number]])
        lost, won = [each for each in changed if gaps[each] < 0], [each for each in changed if gaps[each] > 0]
        # Each list has the numbers of its tasks. Only those that a page shows are made into pairs.
        self.tasks = {
            "changed": lost + won,
            "lost": lost,
            "won": won,
            "tied": [each for each in numbers if not gaps[each]],
        }
        families = {result.task_id: result.family for result in reversed(ours.standing)}
        by_family: defaultdict[str, list[int]] = defaultdict(list)
        for number, task_id in enumerate(ids[BASELINE]):
            by_family[families[task_id]].append(number)
        self.families = [
            FamilyGap(name, len(group), *(fmean([side[number] for number in group]) for side in scores))
            for name, group in sorted(by_family.items())
        ]

    def pair_at(self, number: int) -> Pair:
        tries = [
            [each for each in results.of_task(ids[number]) if each.is_scored and each.has_verdict]
            for results, ids in zip(self._results, self._paired.ids, strict=True)
        ]
        gap = self._paired.gaps[number]
        return Pair(
            number,
            tries[BASELINE][0].family,
            self._side(tries[BASELINE], gap < 0),
            self._side(tries[CANDIDATE], gap > 0),
        )

    def pair_of(self, task_id: str, side: int) -> Pair | None:
        ids = self._paired.ids[side]
        return self.pair_at(ids.index(task_id)) if task_id in ids else None

    def _side(self, results: list[BriefResult], is_better: bool) -> Side:
        read = self._measure.read
        worst = min(results, key=read)
        shown = max(results, key=read) if is_better else worst
        passed = sum(bool(result.verdict.correct) for result in results)
        return Side(shown.job, fmean(map(read, results)), passed, len(results), self._failure(worst.verdict))

    def _failure(self, verdict: BriefVerdict) -> str | None:
        if verdict.outcome == "agent_error":  # A kind words the same failure for an agent that chose to stop.
            return "It crashed or ran out of time"
        return verdict.cause and self.kind.wording.failure(verdict.cause).meaning


class ComparedTasks:
    """One of a comparison's lists of tasks, and the addresses that keep a reader within it."""

    def __init__(self, a: OpenedRun, b: OpenedRun, comparison: Comparison, show: str) -> None:
        if show not in comparison.tasks:
            raise unknown("choice of tasks", show, comparison.tasks)
        self.runs, self.comparison, self.show, self.numbers = (a, b), comparison, show, comparison.tasks[show]

    def at(self, view: str = "", /, **query: object) -> str:
        return address(f"/compare/{view}".rstrip("/"), run=[each.key for each in self.runs], show=self.show, **query)

    def with_names(self, warning: str) -> str:
        """The terminal calls a run by its path, which a page does not give away."""
        for opened in self.runs:
            if opened.run.label.endswith(opened.name):
                warning = warning.replace(opened.run.label, opened.name)
        is_named = warning.startswith(tuple(f"{opened.name} " for opened in self.runs))
        return warning if is_named else warning[:1].upper() + warning[1:]

    def side_by_side_at(self, pair: Pair) -> str:
        return self.at("task", task=pair.b.job.task_id)

    def episode_at(self, pair: Pair, side: int, step: int | None = None) -> str:
        job, (a, b) = pair.jobs[side], self.runs
        within = {"baseline": a.key, "candidate": b.key, "show": self.show}
        page = self.runs[side].at("episode", task=job.task_id, repeat=job.repeat or None, step=step, **within)
        return f"{page}#step-{step}" if step else page

    def neighbours(self, pair: Pair, address_of: Callable[[Pair], str]) -> Neighbours:
        place = self.numbers.index(pair.number) if pair.number in self.numbers else None
        up = f"{self.at(page=page_with(place))}#{row_id(pair.b.job.task_id)}"
        return Neighbours.within(self.numbers, place, up, lambda number: address_of(self.comparison.pair_at(number)))


class Branch(NamedTuple):
    """One of two episodes, from where they part."""

    record: Record
    variables: dict[str, object]  # Those of its own page, with which its kind draws a step.
    steps: list[Step]
    later: Ledger  # What does not fit on the page.


class SideBySide:
    """A task's two episodes: the steps that they share, and then each one's own."""

    def __init__(self, a: Record, b: Record) -> None:
        self.alike = _steps_alike(a.ledger, b.ledger)
        stop = self.alike + STEPS_A_PAGE
        views = [pages_of(record.opened.kind).episode(record, None) for record in (a, b)]
        timelines = [
            own if isinstance(own := view.get("timeline"), Timeline) else Timeline(record, {}, record.findings, None)
            for record, view in zip((a, b), views, strict=True)
        ]
        self.shared = timelines[BASELINE].between(self.alike - STEPS_A_PAGE, self.alike)
        self.branches = [
            Branch(record, view, timeline.between(self.alike, stop), record.ledger[stop:])
            for record, view, timeline in zip((a, b), views, timelines, strict=True)
        ]


def _steps_alike(a: Ledger, b: Ledger) -> int:
    """How many steps, from the first, have the same call, sent in the same group, with the same result."""
    for place, (ours, theirs) in enumerate(zip(a, b, strict=False)):
        is_same_call = (ours.name, ours.args, ours.group) == (theirs.name, theirs.args, theirs.group)
        if not is_same_call or decode(ours.observation) != decode(theirs.observation):
            return place
    return min(len(a), len(b))
