"""Computing a race's leaderboard and champion from the validators' runs. The order of the runs does not matter."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, Self

import msgspec

from errands.core.text import count
from errands.runs.levels import Horizon, horizon
from errands.runs.records import Result
from errands.runs.statistics import Differences, Interval, interval, without_noise

TITLE_LEVEL = 0.05  # The chance, over all challengers together, that luck alone takes the title.
STRAY_LEVEL, STRAY_GAP = 0.01, 0.05
OVERFIT_GAP = 0.1


class PassEffort(msgspec.Struct, frozen=True):
    """What a pass took: tool calls, and the customer's turns if the kind counts them. A replay proves both."""

    calls: float
    turns: float | None = None

    @classmethod
    def mean(cls, efforts: Sequence["PassEffort"]) -> Self | None:
        if not efforts:
            return None
        turns = [each.turns for each in efforts if each.turns is not None]
        calls = without_noise(fmean(each.calls for each in efforts))
        return cls(calls, without_noise(fmean(turns)) if len(turns) == len(efforts) else None)


def _least_first(effort: PassEffort | None) -> tuple[float, float]:
    return (effort.calls, effort.turns or 0.0) if effort else (math.inf, math.inf)


class RunScores(msgspec.Struct, frozen=True):
    """What the standings need of one run. An unscored task has no reward."""

    rewards: dict[str, float]
    passed: frozenset[str]
    failures: dict[str, int]
    unscored: int
    agent_errors: int = 0  # For the owner's eyes. They are among the failures, and the standings do not read this.
    levels: dict[str, int] = {}  # Of the scored tasks, if they have levels.
    efforts: dict[str, PassEffort] = {}  # Of the tasks passed.

    @classmethod
    def of(cls, results: Iterable[Result]) -> Self:
        last = {result.task_id: result for result in results}
        verdicts = {task: result.verdict for task, result in last.items()}
        rewards = {task: verdict.reward for task, verdict in sorted(verdicts.items()) if verdict.reward is not None}
        failures = [verdict.failure for verdict in verdicts.values() if verdict.failure]
        return cls(
            rewards,
            frozenset(task for task, verdict in verdicts.items() if verdict.correct),
            {kind: failures.count(kind) for kind in sorted(set(failures))},
            len(verdicts) - len(rewards),
            sum(verdict.outcome == "agent_error" for verdict in verdicts.values()),
            {task: int(verdicts[task].metrics["level"]) for task in rewards if "level" in verdicts[task].metrics},
            {
                task: PassEffort(last[task].calls, verdicts[task].metrics.get("turns"))
                for task in rewards
                if verdicts[task].correct
            },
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
    """A line of the leaderboard. `score` is the mean reward in the median run; `strays` are validators' names.

    `horizon` is the level at which its pass rate falls to a half, and `effort` the mean over its passes. If others
    have the same score, they are ranked by `tie_effort`: the mean over the tasks that all of them passed.
    """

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
    horizon: Horizon | None = None
    effort: PassEffort | None = None
    tie_effort: PassEffort | None = None


class Title(msgspec.Struct, frozen=True):
    """Who holds the title after a race: it was `vacant` before, or was `defended`, or `taken`."""

    name: str
    version: int
    how: Literal["vacant", "defended", "taken"]


class Standings(msgspec.Struct, frozen=True):
    """The outcome of a race."""

    leaderboard: tuple[LeaderboardRow, ...]
    title: Title | None


def standings(entrants: Iterable[Entrant], champion: int | None, *, by_effort: bool = True) -> Standings:
    """`champion` is the version that came into the race with the title. An entrant with no run has no row."""
    by_version = {entrant.version: entrant for entrant in entrants}
    medians = {version: _Median.of(entrant.runs.values()) for version, entrant in by_version.items() if entrant.runs}
    holder = None if champion is None else medians.get(champion)
    ties = _tie_efforts(medians) if by_effort else {}
    places = {version: (-median.mean, _least_first(ties.get(version))) for version, median in medians.items()}
    rows = []
    for version, median in sorted(medians.items(), key=lambda each: (places[each[0]], each[0])):
        entrant, score = by_version[version], interval([reward] for reward in median.rewards.values())
        challenged = holder if version != champion else None
        rows.append(
            LeaderboardRow(
                rank=1 + sum(other < places[version] for other in places.values()),
                name=entrant.name,
                version=version,
                score=score,
                pass_rate=interval([share] for share in median.passes.values()),
                runs=len(entrant.runs),
                unscored=median.unscored,
                public=entrant.public,
                overfit=is_overfit(entrant.public, score),
                strays=tuple(sorted(name for name, run in entrant.runs.items() if _strays(run, median))),
                challenge=challenged and _challenge(median, challenged, len(medians) - 1),
                horizon=median.horizon(),
                effort=PassEffort.mean([*median.efforts.values()]) if by_effort else None,
                tie_effort=ties.get(version),
            )
        )
    return Standings(tuple(rows), _title(rows, None if champion is None else by_version.get(champion)))


def title_reason(result: Standings, champion: int | None) -> str:
    """Who has the title after a race, and why, in words. `champion` is the version that came in with it."""
    if not (title := result.title):
        return "Nobody scored above 0, so the title stays vacant."
    rows = {row.version: row for row in result.leaderboard}
    best, holder = result.leaderboard[0], rows.get(champion or 0)
    if title.how == "vacant":
        level = [row for row in result.leaderboard[1:] if row.score["mean"] == best.score["mean"]]
        tie = "the least effort" if level and level[0].rank > 1 else "the earliest version"
        was = "" if champion is None else ", as the champion was dropped from the race"
        return f"{title.name} takes the vacant title with the highest score{f' and {tie}' if level else ''}{was}."
    if not holder:
        return f"{title.name} keeps the title: no run of it came in, so no challenger could be compared with it."
    rival = rows[title.version] if title.how == "taken" else next((row for row in rows.values() if row.challenge), None)
    if not (rival and rival.challenge):
        return f"{title.name} keeps the title, as nobody challenged it."
    name = f"version {rival.version} of {rival.name}" if rival.name == holder.name else rival.name
    scores = f"{rival.score['mean']:.2f} against {holder.score['mean']:.2f}"
    test = f"({p_text(rival.challenge.p)}, where the title needs p < {TITLE_LEVEL})"
    if title.how == "taken":
        return f"{name} takes the title from {holder.name}: {scores} is a wider lead than luck would give {test}."
    if (rival.challenge.difference["mean"] or 0.0) <= 0:
        return f"{title.name} keeps the title: no challenger scored higher, and the best, {name}, had {scores}."
    field = f" to one of {count(len(rows) - 1, 'challenger')}" if len(rows) > 2 else ""
    return (
        f"{title.name} keeps the title: {name} scored higher, {scores}, "
        f"but luck alone could give such a lead{field} {test}."
    )


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def is_overfit(public: Interval | None, race: Interval) -> bool:
    """Far better on the tasks that it could see, and by more than chance: the two intervals do not meet."""
    if public is None:
        return False
    gap = (public["mean"] or 0.0) - (race["mean"] or 0.0)
    return without_noise(gap) >= OVERFIT_GAP and (public["low"] or 0.0) > (race["high"] or 0.0)


class _Median(NamedTuple):
    """The run whose score is the median, or the mean of the middle two, task by task."""

    rewards: dict[str, float]
    passes: dict[str, float]
    unscored: int
    levels: dict[str, int]
    efforts: dict[str, PassEffort]

    @classmethod
    def of(cls, runs: Iterable[RunScores]) -> Self:
        ordered = sorted(runs, key=_worst_first)
        middle = ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]
        tasks = sorted({task for run in middle for task in run.rewards})
        scored = {task: [run for run in middle if task in run.rewards] for task in tasks}
        efforts = {task: [run.efforts[task] for run in middle if task in run.efforts] for task in tasks}
        return cls(
            {task: fmean(run.rewards[task] for run in runs) for task, runs in scored.items()},
            {task: fmean(task in run.passed for run in runs) for task, runs in scored.items()},
            len(middle[0].rewards) + middle[0].unscored - len(tasks),
            {task: level for run in middle for task, level in run.levels.items()},
            {task: mean for task, some in efforts.items() if (mean := PassEffort.mean(some))},
        )

    def horizon(self) -> Horizon | None:
        shares: defaultdict[int, list[float]] = defaultdict(list)
        for task, level in self.levels.items():
            shares[level].append(self.passes[task])
        return horizon({level: (math.fsum(some), len(some)) for level, some in shares.items()}) if shares else None

    @property
    def mean(self) -> float:
        return _mean(self.rewards)


def _worst_first(run: RunScores) -> tuple[object, ...]:
    """Among runs that passed the same tasks the effort decides, so that one validator cannot move that either."""
    efforts = [_least_first(effort) for _, effort in sorted(run.efforts.items())]
    mean_effort = _least_first(PassEffort.mean([*run.efforts.values()]))
    return _mean(run.rewards), sorted(run.rewards.items()), sorted(run.passed), mean_effort, efforts


def _tie_efforts(medians: Mapping[int, _Median]) -> dict[int, PassEffort | None]:
    """Taken on the same tasks, or an agent would gain by passing the short ones and failing the long."""
    by_score: defaultdict[float, dict[int, _Median]] = defaultdict(dict)
    for version, median in medians.items():
        by_score[median.mean][version] = median
    efforts: dict[int, PassEffort | None] = {}
    for tied in (each for each in by_score.values() if len(each) > 1):
        shared = sorted(set.intersection(*(set(median.efforts) for median in tied.values())))
        efforts |= {version: PassEffort.mean([each.efforts[task] for task in shared]) for version, each in tied.items()}
    return efforts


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
