"""A run's results, summed up. The same results give the same report, in whatever order they were written."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from errands.core.codec import JsonObject, plain
from errands.core.verdict import Verdict
from errands.models.usage import Usage
from errands.runs.records import Job, Manifest, Result
from errands.runs.statistics import interval, pass_hat_k

_MAX_ERRORS = 5


def build_report(
    path: str, manifest: Manifest, history: Iterable[Result], usage: Usage, under_way: int = 0
) -> JsonObject:
    """`under_way` counts the episodes that an outside client has begun and not ended."""
    tally = _Tally()
    unscored: dict[Job, Result] = {}
    for result in history:
        if result.is_scored:  # A scored episode is never played again, so this result is final.
            unscored.pop(result.job, None)
            tally.add(result)
        else:
            unscored[result.job] = result
    for result in unscored.values():
        tally.add(result)
    episodes, settings = tally.outcomes.total(), manifest.settings
    is_open = manifest.agent.kind == "external"  # Its client chooses which tasks to play.
    planned = episodes + under_way if is_open else manifest.suite.tasks * settings.repeats
    return {
        **heading(path, manifest),
        "tasks": len({*tally.scores.passes, *(job.task_id for job in unscored)}) if is_open else manifest.suite.tasks,
        "episodes": episodes,
        "unscored": len(unscored) + planned - episodes,
        "outcomes": _by_count(tally.outcomes),
        "usage": plain(usage),
        "gate": {"passed": tally.scores.passed, "graded": tally.outcomes["completed"]},
        "pass_rate": interval(tally.scores.passes.values()),
        "reward": interval(tally.scores.rewards.values()),
        "pass_hat_k": pass_hat_k(list(tally.scores.passes.values())),
        "failures": _by_count(tally.failures),
        "families": {name: scores.summary() for name, scores in sorted(tally.families.items())},
        "checks": {name: dict(counts) for name, counts in sorted(tally.checks.items())},
        "examples": {failure: job._asdict() for failure, job in sorted(tally.examples.items())},
        "errors": dict(list(_by_count(tally.errors).items())[:_MAX_ERRORS]),
    }


def heading(path: str, manifest: Manifest) -> JsonObject:
    """What a report of any kind begins with."""
    model = manifest.settings.model
    return {
        "kind": manifest.kind,
        "run": path,
        "agent": manifest.agent.name,
        "privileged": manifest.agent.privileged,
        "model": model.model if model else None,
        "suite": plain(manifest.suite),
    }


class _Scores:
    """Passes and rewards, by task."""

    def __init__(self) -> None:
        self.passes: defaultdict[str, list[float]] = defaultdict(list)
        self.rewards: defaultdict[str, list[float]] = defaultdict(list)

    def add(self, task_id: str, verdict: Verdict) -> None:
        self.passes[task_id].append(1.0 if verdict.correct else 0.0)
        self.rewards[task_id].append(verdict.reward or 0.0)

    @property
    def passed(self) -> int:
        return int(sum(map(sum, self.passes.values())))

    def summary(self) -> JsonObject:
        return {
            "episodes": sum(map(len, self.passes.values())),
            "passed": self.passed,
            "pass_rate": interval(self.passes.values()),
            "reward": interval(self.rewards.values()),
        }


class _Tally:
    def __init__(self) -> None:
        self.scores = _Scores()
        self.families: defaultdict[str, _Scores] = defaultdict(_Scores)
        self.outcomes: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.errors: Counter[str] = Counter()
        self.checks: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.examples: dict[str, Job] = {}

    def add(self, result: Result) -> None:
        verdict = result.verdict
        self.outcomes[verdict.outcome] += 1
        if result.error:
            self.errors[result.error] += 1
        if verdict.failure:
            self.failures[verdict.failure] += 1
            self.examples[verdict.failure] = min(result.job, self.examples.get(verdict.failure, result.job))
        if result.is_scored:
            self.scores.add(result.task_id, verdict)
            self.families[result.family].add(result.task_id, verdict)
        for name, passed in verdict.checks.items():
            counts, triggered = self.checks[name], name not in verdict.untriggered
            counts["passed"] += passed
            counts["recorded"] += 1
            counts["triggered"] += triggered
            counts["passed_when_triggered"] += passed and triggered
            if name in verdict.advisory:
                counts["advisory"] += 1


def _by_count(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
