"""Several runs reported as a whole. Their tries at one task count as that task's repeats."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain

from msgspec import UNSET
from msgspec.structs import replace

from errands.core.codec import JsonObject, digest
from errands.kinds.desk.report import build_desk_report
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.desk.task import DeskTask
from errands.models.usage import Usage
from errands.runs.failed_calls import with_failed_calls
from errands.runs.judgements import Judgements
from errands.runs.records import AgentInfo, Attempt, Job, Manifest, Result, Settings, SuiteInfo
from errands.runs.report import build_report, headline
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
    if pool.manifest.kind == "desk":
        return with_failed_calls(_desk_report(pool, reports, usage), pool, pool.attempt) | totals
    whole = build_report(label, pool.manifest, pool, usage)
    if pool.manifest.kind == MIXED:  # A pass rate and a rubric's score have no common mean.
        return {name: whole[name] for name in ("kind", "run", "tasks", "episodes", "outcomes", "usage")} | totals
    examples = {failure: pool.home(example) for failure, example in whole["examples"].items()}
    causes = {name: {**cause, "example": pool.home(cause["example"])} for name, cause in whole["causes"].items()}
    whole = with_failed_calls(whole, pool, pool.attempt) | {"examples": examples, "causes": causes}
    is_one_agent = len({(run.manifest.agent.digest, run.manifest.settings.model) for run in runs}) == 1
    return whole | totals | ({} if is_one_agent else {"pass_hat_k": {}})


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
            isolated=False if False in isolation else UNSET if None in isolation else True,
        )

    def _tries(self, task_id: str) -> Iterator[tuple[Run, Result]]:
        return ((run, result) for run, standing in self._standings for result in standing.of_task(task_id))


class _Tasks(DeskSuite):
    """The tasks of several suites. Of those with one id, the first gives the tags."""

    def __init__(self, runs: Sequence[Run]) -> None:
        tasks = (task for run in reversed(runs) for task in run.suite.tasks if isinstance(task, DeskTask))
        self._by_id = {task.id: task for task in tasks}
        self.tasks = tuple(self._by_id.values())


def _desk_report(pool: Pool, reports: list[JsonObject], usage: Usage) -> JsonObject:
    # Each result already has the scores of its own run's judge.
    no_votes, manifest = (
        Judgements(pool.runs[0].path, ()),
        replace(pool.manifest, settings=Settings(model=pool.manifest.settings.model)),
    )
    whole = build_desk_report(pool.label, manifest, _Tasks(pool.runs), list(pool), no_votes, usage)
    deliveries = ([{**row, "run": report["run"]} for row in report["deliveries"]] for report in reports)
    return whole | {
        "losses": {name: {**loss, "example": pool.home(loss["example"])} for name, loss in whole["losses"].items()},
        "deliveries": list(chain.from_iterable(deliveries)),
    }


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
