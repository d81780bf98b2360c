"""Replaying a desk episode: its result must follow from its files and its votes."""

from collections.abc import Sequence
from pathlib import Path

from errands.core.codec import file_digest, plain
from errands.core.errors import ToolError
from errands.files.workspace import FileStore, StoredFile
from errands.kinds.desk.judge.answers import read_marks
from errands.kinds.desk.judgements import RubricVotes
from errands.kinds.desk.rubric import checked_marks
from errands.runs.delivery import Mark
from errands.runs.differences import Difference, unequal_fields, verdict_difference
from errands.runs.folder import RunFolder
from errands.runs.grading import result_of
from errands.runs.judgements import Vote
from errands.runs.records import FILES, Attempt, Result


def desk_difference(run: RunFolder, result: Result, attempt: Attempt, votes: RubricVotes) -> Difference | None:
    """The agent's code is not run again, and no judge is asked."""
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
