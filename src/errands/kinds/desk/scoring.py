"""How desk runs are summed up, compared and replayed: by a rubric's score, which may rest on a judge's votes."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.suite import Suite
from errands.kinds.desk.breakdowns import BREAKDOWNS, groups_of
from errands.kinds.desk.judgements import RubricVotes, awaits_judge
from errands.kinds.desk.replay import desk_difference
from errands.kinds.desk.report import build_desk_report, desk_totals
from errands.models.usage import Usage
from errands.runs.differences import Difference
from errands.runs.failed_calls import with_failed_calls
from errands.runs.judgements import Vote
from errands.runs.options import RunOptions
from errands.runs.records import Attempt, Result
from errands.runs.scoring import REWARD, Measure, PooledResults, Scoring
from errands.runs.withheld import suite_folder


class RubricScoring(Scoring):
    measures = (REWARD._replace(name="score"), Measure("latency", lambda result: result.seconds, is_score=False))
    replayed = "deliverable"

    def judging(self, votes: Iterable[Vote] | None = None) -> Callable[[Result], Result] | None:
        options = self.run.manifest.settings
        if not options.judge:
            return None
        cast, suite = RubricVotes(self.run.path, votes), self.run.suite
        return lambda result: cast.judged(options.judge_name, options.votes, suite.task(result.task_id), result)

    def report(self) -> JsonObject:
        run = self.run
        played = list(run.played())
        report = build_desk_report(run.label, run.manifest, run.suite, played, RubricVotes(run.path), run.usage())
        return with_failed_calls(report, played, run.attempt)

    def totals(self) -> JsonObject:
        return desk_totals(self.run.manifest, self.run.suite, self.run.played(self.judging()))

    @classmethod
    def pooled_report(cls, pool: PooledResults, reports: Sequence[JsonObject], usage: Usage) -> JsonObject:
        """Each result already has the scores of its own run's judge. Of tasks with one id, the first gives the tags."""
        first = pool.runs[0]
        tasks = {task.id: task for run in reversed(pool.runs) for task in run.suite.tasks}
        manifest = replace(pool.manifest, settings=RunOptions(model=pool.manifest.settings.model))
        suite, no_votes = Suite(first.kind, [*tasks.values()]), RubricVotes(first.path, ())
        whole = build_desk_report(pool.label, manifest, suite, list(pool), no_votes, usage)
        return whole | {
            "losses": {name: {**loss, "example": pool.home(loss["example"])} for name, loss in whole["losses"].items()},
            "deliveries": [{**row, "run": report["run"]} for report in reports for row in report["deliveries"]],
        }

    def require_scores(self) -> None:
        if suite_folder(self.run.path).exists() and not any(task.criteria for task in self.run.suite.tasks):
            raise InputError(
                f"{self.run.label} has no rubric, so it has no score to compare; "
                "run a suite that has one, with `errands run FOLDER` or `errands run --kind desk`"
            )

    def status(self, result: Result) -> str:
        if result.has_verdict:
            return "full_marks" if result.verdict.correct else "points_lost"
        if awaits_judge(self.run.suite.task(result.task_id), result):
            return "unjudged"
        return "complete" if result.delivery and result.delivery.is_complete else "incomplete"

    def tags(self, result: Result) -> Iterable[tuple[str, str]]:
        """Not its checks: those are the positions of criteria, which mean something else in each task."""
        task = self.run.suite.task(result.task_id)
        return (("group", f"{name}:{value}") for name in BREAKDOWNS for value in groups_of(task, name))

    def difference(self, result: Result, attempt: Attempt) -> Difference | None:
        return desk_difference(self.run, result, attempt, self._votes)

    @cached_property
    def _votes(self) -> RubricVotes:
        return RubricVotes(self.run.path)
