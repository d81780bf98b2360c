"""Two runs, task by task."""

from statistics import fmean
from typing import NamedTuple

from errands.runs.compare import compare_two
from errands.runs.records import Job, Result
from errands.runs.run import Run
from errands.runs.statistics import without_noise


class Side(NamedTuple):
    """How one run did at one task."""

    job: Job  # Its worst episode.
    score: float
    passed: int
    tries: int
    failure: str | None


class Pair(NamedTuple):
    family: str
    a: Side
    b: Side

    @property
    def gap(self) -> float:
        return without_noise(self.b.score - self.a.score)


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
        pairs = [Pair(ours[0].family, self._side(ours), self._side(theirs)) for ours, theirs in paired]
        pairs.sort(key=lambda pair: (-abs(pair.gap), pair.b.job))
        lost, won = [pair for pair in pairs if pair.gap < 0], [pair for pair in pairs if pair.gap > 0]
        self.tasks = {"changed": lost + won, "lost": lost, "won": won, "tied": [each for each in pairs if not each.gap]}
        by_family: dict[str, list[Pair]] = {}
        for pair in pairs:
            by_family.setdefault(pair.family, []).append(pair)
        self.families = [
            FamilyGap(name, len(group), fmean(each.a.score for each in group), fmean(each.b.score for each in group))
            for name, group in sorted(by_family.items())
        ]

    def _side(self, results: list[Result]) -> Side:
        read = self._measure.read
        worst, passed = min(results, key=read), sum(bool(result.verdict.correct) for result in results)
        return Side(worst.job, fmean(map(read, results)), passed, len(results), self.kind.cause(worst.verdict))
