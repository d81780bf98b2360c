"""How desk runs are summed up, compared and replayed: by a rubric's score, which may rest on a judge's votes."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from errands.core.codec import JsonObject, file_digest, plain
from errands.core.errors import InputError, ToolError
from errands.core.suite import Suite
from errands.files.workspace import FileStore, StoredFile
from errands.kinds.desk.grading import checked_marks
from errands.kinds.desk.judge.prompting import read_marks
from errands.kinds.desk.judge.votes import RubricVotes, awaits_judge
from errands.kinds.desk.report import build_desk_report, desk_totals
from errands.kinds.desk.task import BREAKDOWNS, groups_of
from errands.models.usage import Usage
from errands.runs.delivery import Mark
from errands.runs.folder import RunFolder
from errands.runs.grading import Difference, result_of, unequal_fields, verdict_difference
from errands.runs.judgements import Vote
from errands.runs.options import RunOptions
from errands.runs.records import FILES, Attempt, Result
from errands.runs.report import with_failed_calls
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
        """The task's groups. Checks are left out, since a criterion's number means something else in each task."""
        task = self.run.suite.task(result.task_id)
        return (("group", f"{name}:{value}") for name in BREAKDOWNS for value in groups_of(task, name))

    def difference(self, result: Result, attempt: Attempt) -> Difference | None:
        return desk_difference(self.run, result, attempt, self._votes)

    @cached_property
    def _votes(self) -> RubricVotes:
        return RubricVotes(self.run.path)


def desk_difference(run: RunFolder, result: Result, attempt: Attempt, votes: RubricVotes) -> Difference | None:
    """How a stored result differs from what its files and votes give. No code is run, and no judge is asked."""
    again, task = result_of(run.suite, attempt), run.suite.task(result.task_id)
    store = FileStore(run.path / FILES)
    for file in again.delivery.files if again.delivery else ():
        if fault := store.fault(file):
            return Difference(*result.job, len(attempt.ledger), f"{file.path}, kept as {FILES}/{file.sha256}, {fault}")
    if again.delivery and attempt.outcome == "completed":
        if _findings(checked_marks(task, again.delivery.files, store)) != _findings(again.delivery.marks):
            return Difference(*result.job, len(attempt.ledger), "the checks on its files come out otherwise")
        if judge := run.manifest.settings.judge_name:
            if not all(_is_as_answered(vote, votes) for vote in votes.cast(judge, result.job)):
                return Difference(*result.job, None, f"a vote is not what {judge} answered")
            again = votes.judged(judge, run.manifest.settings.votes, task, again)
    if fields := unequal_fields(plain(result.delivery) or {}, plain(again.delivery)):
        return Difference(*result.job, None, f"the delivery differs in: {fields}")
    return verdict_difference(result, again.verdict) or _output_difference(run, result)


def _output_difference(run: RunFolder, result: Result) -> Difference | None:
    """`errands do` lays out copies of the deliverables, and those are what a person opens."""
    files = result.delivery.files if result.delivery and run.manifest.settings.hands_over else ()
    faults = [fault for file in files if (fault := _output_fault(run.path, file))]
    return Difference(*result.job, None, "; ".join(faults)) if faults else None


def _output_fault(folder: Path, file: StoredFile) -> str | None:
    path = folder / file.path
    if path.is_file() and file_digest(path) == file.sha256:
        return None
    fault = "has changed" if path.is_file() else "is missing"
    return f"the deliverable {file.path} {fault} (the agent's is kept as {FILES}/{file.sha256})"


def _is_as_answered(vote: Vote, votes: RubricVotes) -> bool:
    track = votes.track(vote)
    try:
        return _findings(read_marks((track[-1].reply if track else None) or {}, len(vote.marks))) == _findings(
            vote.marks
        )
    except ToolError:
        return False


def _findings(marks: Sequence[Mark]) -> list[bool]:
    return [mark.satisfied for mark in marks]
