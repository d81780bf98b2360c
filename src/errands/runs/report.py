"""A run's results, summed up. The same results give the same report, in whatever order they were written."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from operator import attrgetter
from typing import Any

from errands.core.checks import check_group
from errands.core.codec import JsonObject, decode, plain
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.ledger import CLOSING, Entry
from errands.models.usage import Usage
from errands.runs.brief import BriefResult, briefly
from errands.runs.levels import level_figures
from errands.runs.records import Attempt, Job, Manifest, Result
from errands.runs.statistics import Interval, interval_of_means, pass_hat_k

_MAX_ERRORS = 5
_AttemptOf = Callable[[Result], Attempt | None]
_NAME = re.compile("`[^`]*`")  # Errors that differ only in the id or the name that they quote are one error.
_SHOWN = 300
_BATCH = 2000
_task_id, _verdict = attrgetter("task_id"), attrgetter("verdict")


def build_report(
    path: str, manifest: Manifest, standing: Iterable[Result], usage: Usage, under_way: int = 0
) -> JsonObject:
    """`standing` is in the order of task and repeat. `under_way` counts those that an outside client has not ended."""
    tally = _Tally(manifest.definition)
    for results in _batches(standing):
        tally.add(results)
    episodes = tally.outcomes.total()
    return {
        **heading(path, manifest),
        "tasks": tally.tasks if manifest.agent.kind == "external" else manifest.suite.tasks,
        "episodes": episodes,
        "unscored": manifest.planned(episodes + under_way) - tally.scores.episodes,
        "outcomes": _by_count(tally.outcomes),
        "usage": plain(usage),
        "gate": {"passed": tally.scores.passed, "graded": tally.graded},
        "pass_rate": tally.scores.pass_rate(),
        "reward": tally.scores.reward(),
        "pass_hat_k": pass_hat_k(tally.scores.counts()),
        "failures": _by_count(tally.failures),
        "causes": {
            name: {"episodes": number, "example": tally.cause_examples[name]._asdict()}
            for name, number in _by_count(tally.causes).items()
        },
        "families": {name: scores.summary() for name, scores in sorted(tally.families.items())},
        "checks": {name: dict(counts) for name, counts in sorted(tally.checks.items())},
        "examples": {failure: job._asdict() for failure, job in sorted(tally.examples.items())},
        "errors": dict(list(_by_count(tally.errors).items())[:_MAX_ERRORS]),
        **(level_figures(standing) if tally.has_levels else {}),
    }


def heading(path: str, manifest: Manifest) -> JsonObject:
    """What a report of any kind begins with."""
    model = manifest.settings.model
    return {
        "kind": manifest.kind,
        "run": path,
        "agent": manifest.agent.name,
        "privileged": manifest.agent.privileged,
        "isolated": manifest.was_isolated,
        "model": model.model if model else None,
        "suite": plain(manifest.suite),
    }


def headline(report: JsonObject) -> Interval:
    """The pass rate, or the score of a kind that has a rubric."""
    score: Interval = report["score" if "score" in report else "pass_rate"]
    return score


def _batches(results: Iterable[Result]) -> Iterator[list[Result]]:
    """Whole tasks, some thousands of episodes at a time, so that a long run takes no more memory than a short one."""
    if isinstance(results, list):
        yield results
        return
    batch: list[Result] = []
    for _, tries in groupby(results, _task_id):
        batch += tries
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    yield batch


class _Scores:
    """How many tasks have each number of passes and tries, and each mean reward."""

    def __init__(self) -> None:
        self._counts, self._rewards = Counter[tuple[int, int]](), Counter[float]()

    def add(self, passes: int, tries: int, rewards: Sequence[float], tasks: int) -> None:
        self._counts[passes, tries] += tasks
        if rewards:  # An archive may record a pass, and not what it earned.
            self._rewards[math.fsum(rewards) / len(rewards)] += tasks

    @property
    def episodes(self) -> int:
        return sum(tries * tasks for (_, tries), tasks in self._counts.items())

    @property
    def passed(self) -> int:
        return sum(passes * tasks for (passes, _), tasks in self._counts.items())

    def counts(self) -> Iterator[tuple[int, int]]:
        return self._counts.elements()

    def pass_rate(self) -> Interval:
        rates = Counter[float]()
        for (passes, tries), tasks in self._counts.items():
            rates[passes / tries] += tasks
        return interval_of_means(rates)

    def reward(self) -> Interval:
        return interval_of_means(self._rewards)

    def summary(self) -> JsonObject:
        return {
            "episodes": self.episodes,
            "passed": self.passed,
            "pass_rate": self.pass_rate(),
            "reward": self.reward(),
        }


class _Tally:
    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self.tasks = self.graded = 0
        self.has_levels = False
        self.scores = _Scores()
        self.families: defaultdict[str, _Scores] = defaultdict(_Scores)
        self.outcomes: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.errors: Counter[str] = Counter()
        self.checks: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.examples: dict[str, Job] = {}
        self.causes: Counter[str] = Counter()
        self.cause_examples: dict[str, Job] = {}

    def add(self, given: list[Result]) -> None:
        """Episodes that ended alike are counted together, and so are tasks whose episodes did."""
        results = briefly(self._kind, given)
        verdicts = list(map(_verdict, results))
        first = dict(zip(reversed(verdicts), reversed(results), strict=True))
        by_verdict = Counter(verdicts)
        for verdict, episodes in by_verdict.items():
            self._count(first[verdict], episodes)
        if any(map(attrgetter("repeat"), results)):
            by_task = dict(Counter(tuple(map(_verdict, tries)) for _, tries in groupby(results, _task_id)))
        else:
            by_task = {(verdict,): episodes for verdict, episodes in by_verdict.items()}
        for tries, tasks in by_task.items():
            self.tasks += tasks
            if scored := [first[verdict] for verdict in tries if first[verdict].has_verdict]:
                passes = sum(bool(verdict.correct) for verdict in tries)
                rewards = [verdict.reward for verdict in tries if verdict.reward is not None]
                for scores in (self.scores, self.families[scored[-1].family]):
                    scores.add(passes, len(scored), rewards, tasks)

    def _count(self, result: BriefResult, episodes: int) -> None:
        verdict = result.verdict
        self.outcomes[verdict.outcome] += episodes
        self.graded += episodes * (result.has_verdict and verdict.outcome == "completed")
        self.has_levels |= "level" in verdict.metrics
        if result.error:
            self.errors[result.error] += episodes
        if verdict.failure:
            self.failures[verdict.failure] += episodes
            self.examples[verdict.failure] = min(result.job, self.examples.get(verdict.failure, result.job))
        if cause := verdict.cause:
            self.causes[cause] += episodes
            self.cause_examples[cause] = min(result.job, self.cause_examples.get(cause, result.job))
        unchecked = self._kind.unchecked(verdict)
        for name, passed in verdict.checks.items():
            counts, triggered = self.checks[check_group(name)], name not in verdict.untriggered
            counts["passed"] += episodes * passed
            counts["failed"] += episodes * (not passed and name not in unchecked)
            counts["recorded"] += episodes
            counts["triggered"] += episodes * triggered
            counts["passed_when_triggered"] += episodes * (passed and triggered)
            if name in verdict.advisory:
                counts["advisory"] += episodes


def _by_count(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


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
