"""Several runs reported as a whole. Their tries at one task count as that task's repeats."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from msgspec import UNSET
from msgspec.structs import replace

from errands.core.codec import JsonObject, digest
from errands.models.usage import Usage
from errands.runs.records import AgentInfo, Attempt, Job, Manifest, Result, SuiteInfo
from errands.runs.report import build_report, headline, with_failed_calls
from errands.runs.run import Run

MIXED = "mixed"


def report_on(label: str, runs: Sequence[Run]) -> JsonObject:
    """A run's own report, or one of the same shape for them all, with a line on each in `runs`."""
    if len(runs) == 1:
        return runs[0].report()
    reports = [run.report() for run in runs]
    usage = sum((Usage(**report["usage"]) for report in reports), Usage())
    totals = {
        "unscored": sum(report["unscored"] for report in reports),
        "runs": [_line(report) for report in reports],
    }
    pool = Pool(label, runs)
    if pool.manifest.kind == MIXED:  # Scores of different kinds have no common mean.
        whole = build_report(label, pool.manifest, pool, usage)
        return {name: whole[name] for name in ("kind", "run", "tasks", "episodes", "outcomes", "usage")} | totals
    return with_failed_calls(runs[0].scoring.pooled_report(pool, reports, usage), pool, pool.attempt) | totals


class Pool:
    """The results of all the runs, task by task, with their repeats numbered anew."""

    def __init__(self, label: str, runs: Sequence[Run]) -> None:
        self.label, self.runs = label, runs
        self._standings = [(run, run.intact()) for run in runs]
        self._task_ids = sorted({task_id for _, standing in self._standings for task_id in standing.task_ids})
        self._last_tries = lru_cache(maxsize=1)(lambda task_id: list(self._tries(task_id)))

    def __iter__(self) -> Iterator[Result]:
        for task_id in self._task_ids:
            yield from (replace(result, repeat=number) for number, (_, result) in enumerate(self._tries(task_id)))

    def home(self, example: JsonObject) -> JsonObject:
        """The run that an episode of the pool comes from, and its repeat there."""
        job = Job(**example)
        run, result = list(self._tries(job.task_id))[job.repeat]
        return {**result.job._asdict(), "run": run.label}

    def attempt(self, result: Result) -> Attempt | None:
        """The ledger behind an episode of the pool."""
        run, own = self._last_tries(result.task_id)[result.repeat]
        return run.attempt(own)

    @cached_property
    def manifest(self) -> Manifest:
        """What the runs have in common."""
        manifests = [run.manifest for run in self.runs]
        kinds, settings = {each.kind for each in manifests}, manifests[0].settings
        names, suites = Counter(each.agent.name for each in manifests), {each.suite for each in manifests}
        models = {each.settings.model for each in manifests}
        digests = sorted(suite.digest for suite in suites)
        isolation = {each.was_isolated for each in manifests}
        agent = AgentInfo(
            name=manifests[0].agent.name if len(names) == 1 else f"{len(names):,} agents",
            kind="external",
            digest="",
            privileged=any(each.agent.privileged for each in manifests),
        )
        return Manifest(
            id="",
            kind=kinds.pop() if len(kinds) == 1 else MIXED,
            created=min(each.created for each in manifests),
            suite=suites.pop() if len(suites) == 1 else SuiteInfo(digest(digests), len(self._task_ids), "tasks"),
            agent=agent,
            settings=replace(settings, model=models.pop() if len(models) == 1 else None),
            origin=next(filter(None, (each.origin for each in manifests)), None),
            kind_file=manifests[0].kind_file,
            isolated=False if False in isolation else UNSET if None in isolation else True,
        )

    def _tries(self, task_id: str) -> Iterator[tuple[Run, Result]]:
        return ((run, result) for run, standing in self._standings for result in standing.of_task(task_id))


def _line(report: JsonObject) -> JsonObject:
    names = (
        "run",
        "kind",
        "agent",
        "model",
        "privileged",
        "isolated",
        "tasks",
        "episodes",
        "unscored",
        "gate",
        "reward",
    )
    return {name: report[name] for name in names if name in report} | {"score": headline(report)}
