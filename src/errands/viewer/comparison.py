"""Two runs compared task by task, and a task's two episodes side by side."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from errands.core.codec import decode
from errands.core.errors import unknown
from errands.core.ledger import Ledger
from errands.runs.compare import compare_two
from errands.runs.records import Job, Result
from errands.runs.run import Run
from errands.runs.statistics import without_noise
from errands.viewer.addresses import Neighbours, address, page_with, row_id
from errands.viewer.library import OpenedRun
from errands.viewer.record import Record
from errands.viewer.timeline import STEPS_A_PAGE, Step, Timeline

BASELINE, CANDIDATE = 0, 1  # The sides of a comparison.


class Side(NamedTuple):
    """How one run did at one task."""

    job: Job  # The episode that shows the difference: its best if this run did better, or else its worst.
    score: float
    passed: int
    tries: int
    failure: str | None


class Pair(NamedTuple):
    """A task that both runs have scored. Each may have its own id for it."""

    family: str
    a: Side
    b: Side

    @property
    def gap(self) -> float:
        return without_noise(self.b.score - self.a.score)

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

    def __init__(self, a: Run, b: Run) -> None:
        self.document, paired = compare_two(a, b)
        self.pair, self.kind, self._measure = self.document["pairs"][0], a.kind, a.scoring.measures[0]
        pairs = [Pair(ours[0].family, self._side(ours, theirs), self._side(theirs, ours)) for ours, theirs in paired]
        pairs.sort(key=lambda pair: (-abs(pair.gap), pair.b.job))
        lost, won = [pair for pair in pairs if pair.gap < 0], [pair for pair in pairs if pair.gap > 0]
        self.tasks = {"changed": lost + won, "lost": lost, "won": won, "tied": [each for each in pairs if not each.gap]}
        self.by_task = [{pair.jobs[side].task_id: pair for pair in pairs} for side in (BASELINE, CANDIDATE)]
        by_family: dict[str, list[Pair]] = {}
        for pair in pairs:
            by_family.setdefault(pair.family, []).append(pair)
        self.families = [
            FamilyGap(name, len(group), fmean(each.a.score for each in group), fmean(each.b.score for each in group))
            for name, group in sorted(by_family.items())
        ]

    def _side(self, results: list[Result], others: list[Result]) -> Side:
        read = self._measure.read
        score, worst = fmean(map(read, results)), min(results, key=read)
        shown = max(results, key=read) if without_noise(score - fmean(map(read, others))) > 0 else worst
        passed = sum(bool(result.verdict.correct) for result in results)
        return Side(shown.job, score, passed, len(results), self.kind.cause(worst.verdict))


class ComparedTasks:
    """One of a comparison's lists of tasks, and the addresses that keep a reader within it."""

    def __init__(self, a: OpenedRun, b: OpenedRun, comparison: Comparison, show: str) -> None:
        if show not in comparison.tasks:
            raise unknown("choice of tasks", show, comparison.tasks)
        self.runs, self.comparison, self.show, self.pairs = (a, b), comparison, show, comparison.tasks[show]

    def at(self, view: str = "", /, **query: object) -> str:
        return address(f"/compare/{view}".rstrip("/"), run=[each.key for each in self.runs], show=self.show, **query)

    def with_names(self, warning: str) -> str:
        """The terminal calls a run by its path, which a page does not give away."""
        for opened in self.runs:
            if opened.run.label.endswith(opened.name):
                warning = warning.replace(opened.run.label, opened.name)
        return warning

    def side_by_side_at(self, pair: Pair) -> str:
        return self.at("task", task=pair.b.job.task_id)

    def episode_at(self, pair: Pair, side: int, step: int | None = None) -> str:
        job, (a, b) = pair.jobs[side], self.runs
        within = {"baseline": a.key, "candidate": b.key, "show": self.show}
        page = self.runs[side].at("episode", task=job.task_id, repeat=job.repeat or None, step=step, **within)
        return f"{page}#step-{step}" if step else page

    def neighbours(self, pair: Pair, address_of: Callable[[Pair], str]) -> Neighbours:
        place = next((place for place, each in enumerate(self.pairs) if each is pair), None)
        up = f"{self.at(page=page_with(place))}#{row_id(pair.b.job.task_id)}"
        return Neighbours.within(self.pairs, place, up, address_of)


class Branch(NamedTuple):
    """One of two episodes, from where they part."""

    record: Record
    steps: list[Step]
    later: Ledger  # What does not fit on the page.


class SideBySide:
    """A task's two episodes: the steps that they share, and then each one's own."""

    def __init__(self, a: Record, b: Record) -> None:
        self.alike = _steps_alike(a.ledger, b.ledger)
        stop = self.alike + STEPS_A_PAGE
        timelines = [Timeline(record, {}, record.findings, None) for record in (a, b)]
        self.shared = timelines[BASELINE].between(self.alike - STEPS_A_PAGE, self.alike)
        self.branches = [
            Branch(record, timeline.between(self.alike, stop), record.ledger[stop:])
            for record, timeline in zip((a, b), timelines, strict=True)
        ]


def _steps_alike(a: Ledger, b: Ledger) -> int:
    """How many steps, from the first, have the same call, sent in the same group, with the same result."""
    for place, (ours, theirs) in enumerate(zip(a, b, strict=False)):
        is_same_call = (ours.name, ours.args, ours.group) == (theirs.name, theirs.args, theirs.group)
        if not is_same_call or decode(ours.observation) != decode(theirs.observation):
            return place
    return min(len(a), len(b))
