"""Computing a race's leaderboard and champion from the validators' runs. The order of the runs does not matter."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, Self

import msgspec

from errands.runs.records import Result
from errands.runs.statistics import Differences, Interval, interval, without_noise

TITLE_LEVEL = 0.05  # The chance, over all challengers together, that luck alone takes the title.
STRAY_LEVEL, STRAY_GAP = 0.01, 0.05
OVERFIT_GAP = 0.1


class RunScores(msgspec.Struct, frozen=True):
    """What the standings need of one run. An unscored task has no reward."""

    rewards: dict[str, float]
    passed: frozenset[str]
    failures: dict[str, int]
    unscored: int
    agent_errors: int = 0  # For the owner's eyes. They are among the failures, and the standings do not read this.

    @classmethod
    def of(cls, results: Iterable[Result]) -> Self:
        verdicts = {result.task_id: result.verdict for result in results}
        rewards = {task: verdict.reward for task, verdict in sorted(verdicts.items()) if verdict.reward is not None}
        failures = [verdict.failure for verdict in verdicts.values() if verdict.failure]
        return cls(
            rewards,
            frozenset(task for task, verdict in verdicts.items() if verdict.correct),
            {kind: failures.count(kind) for kind in sorted(set(failures))},
            len(verdicts) - len(rewards),
            sum(verdict.outcome == "agent_error" for verdict in verdicts.values()),
        )

    @property
    def score(self) -> Interval:
        return interval([reward] for reward in self.rewards.values())

    @property
    def pass_rate(self) -> Interval:
        return interval([task in self.passed] for task in self.rewards)


class Entrant(NamedTuple):
    name: str
    version: int
    public: Interval | None  # Its score on the public suite.
    runs: Mapping[str, RunScores]  # By validator.


class Challenge(msgspec.Struct, frozen=True):
    """A paired test against the champion. `p` is already multiplied by the number of challengers."""

    difference: Interval
    p: float
    won: bool


class LeaderboardRow(msgspec.Struct, frozen=True, kw_only=True):
    """A line of the leaderboard. `score` is the mean reward in the median run; `strays` are validators' names."""

    rank: int
    name: str
    version: int
    score: Interval
    pass_rate: Interval
    runs: int
    unscored: int
    public: Interval | None
    overfit: bool
    strays: tuple[str, ...]
    challenge: Challenge | None


class Title(msgspec.Struct, frozen=True):
    """Who holds the title after a race: it was `vacant` before, or was `defended`, or `taken`."""

    name: str
    version: int
    how: Literal["vacant", "defended", "taken"]


class Standings(msgspec.Struct, frozen=True):
    """The outcome of a race."""

    leaderboard: tuple[LeaderboardRow, ...]
    title: Title | None


def standings(entrants: Iterable[Entrant], champion: int | None) -> Standings:
    """`champion` is the version that came into the race with the title. An entrant with no run has no row."""
    by_version = {entrant.version: entrant for entrant in entrants}
    medians = {version: _Median.of(entrant.runs.values()) for version, entrant in by_version.items() if entrant.runs}
    holder = None if champion is None else medians.get(champion)
    rows = []
    for version, median in sorted(medians.items(), key=lambda each: (-each[1].mean, each[0])):
        entrant, score = by_version[version], interval([reward] for reward in median.rewards.values())
        challenged = holder if version != champion else None
        rows.append(
            LeaderboardRow(
                rank=1 + sum(other.mean > median.mean for other in medians.values()),
                name=entrant.name,
                version=version,
                score=score,
                pass_rate=interval([share] for share in median.passes),
                runs=len(entrant.runs),
                unscored=median.unscored,
                public=entrant.public,
                overfit=is_overfit(entrant.public, score),
                strays=tuple(sorted(name for name, run in entrant.runs.items() if _strays(run, median))),
                challenge=challenged and _challenge(median, challenged, len(medians) - 1),
            )
        )
    return Standings(tuple(rows), _title(rows, None if champion is None else by_version.get(champion)))


def is_overfit(public: Interval | None, race: Interval) -> bool:
    """Far better on the tasks that it could see, and by more than chance: the two intervals do not meet."""
    if public is None:
        return False
    gap = (public["mean"] or 0.0) - (race["mean"] or 0.0)
    return without_noise(gap) >= OVERFIT_GAP and (public["low"] or 0.0) > (race["high"] or 0.0)


class _Median(NamedTuple):
    """The run whose score is the median, or the mean of the middle two, task by task."""

    rewards: dict[str, float]
    passes: list[float]
    unscored: int

    @classmethod
    def of(cls, runs: Iterable[RunScores]) -> Self:
        ordered = sorted(runs, key=lambda run: (_mean(run.rewards), sorted(run.rewards.items()), sorted(run.passed)))
        middle = ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]
        tasks = sorted({task for run in middle for task in run.rewards})
        scored = {task: [run for run in middle if task in run.rewards] for task in tasks}
        return cls(
            {task: fmean(run.rewards[task] for run in runs) for task, runs in scored.items()},
            [fmean(task in run.passed for run in runs) for task, runs in scored.items()],
            len(middle[0].rewards) + middle[0].unscored - len(tasks),
        )

    @property
    def mean(self) -> float:
        return _mean(self.rewards)


def _mean(rewards: Mapping[str, float]) -> float:
    return without_noise(fmean(rewards.values()))


def _paired(rewards: Mapping[str, float], against: Mapping[str, float]) -> Differences:
    return Differences.of([without_noise(rewards[task] - against[task]) for task in sorted(rewards) if task in against])


def _strays(run: RunScores, median: _Median) -> bool:
    """An agent on a model scores a little differently each time, so the gap must be both clear and wide."""
    gap = _paired(run.rewards, median.rewards)
    return abs(gap.mean) >= STRAY_GAP and gap.p() < STRAY_LEVEL


def _challenge(challenger: _Median, champion: _Median, challengers: int) -> Challenge:
    """Bonferroni's correction: among many equal challengers, one would beat the champion by luck."""
    gap = _paired(challenger.rewards, champion.rewards)
    p = min(1.0, gap.p() * challengers)
    return Challenge(gap.interval(), p, won=gap.mean > 0 and p < TITLE_LEVEL)


def _title(rows: Sequence[LeaderboardRow], champion: Entrant | None) -> Title | None:
    if champion is None:
        return Title(rows[0].name, rows[0].version, "vacant") if rows and rows[0].score["mean"] else None
    if winner := next((row for row in rows if row.challenge and row.challenge.won), None):
        return Title(winner.name, winner.version, "taken")
    return Title(champion.name, champion.version, "defended")
