"""Playing a run's recorded calls again, to prove that its observations and verdicts are what they would be now."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

import msgspec

from errands.core.codec import JsonObject, file_digest, plain
from errands.core.errors import InputError, ToolError
from errands.core.ledger import Ledger, call_groups
from errands.core.progress import progress
from errands.core.verdict import Verdict
from errands.files.workspace import FileStore, StoredFile
from errands.kinds.desk.judge.answers import read_marks
from errands.kinds.desk.scoring import Mark, checked_marks
from errands.kinds.desk.task import DeskTask
from errands.runs.grading import result_of
from errands.runs.judgements import Judgements, Vote
from errands.runs.records import FILES, SUITE, Attempt, Result
from errands.runs.run import Run
from errands.runs.standing import Standing
from errands.runs.withheld import suite_folder


class Difference(msgspec.Struct, frozen=True):
    task_id: str
    repeat: int
    step: int | None  # None when the calls agree, and something else does not.
    what: str


def replay(run: Run, results: Standing | Sequence[Result]) -> JsonObject:
    """What `errands replay --json` prints. Unscored episodes have no verdict to prove, and are left out."""
    run.require_own("replayed")
    _require_suite(run)
    replayed, differences, votes = 0, [], Judgements(run.path)
    with progress("Replaying", len(results)) as advance:
        for result in results:
            replayed += result.is_scored
            if result.is_scored and (difference := _difference(run, result, votes)):
                differences.append(difference)
            advance()
    return {"run": str(run.path), "episodes": replayed, "ok": not differences, "differences": plain(differences)}


def _require_suite(run: Run) -> None:
    """A damaged suite is one fault of the folder, and no difference in any episode."""
    if not suite_folder(run.path).is_dir():
        raise InputError(f"{run.path / SUITE} is missing, and a replay needs the run's suite; restore it from a copy")
    _ = run.suite  # Loading checks it.


def _difference(run: Run, result: Result, votes: Judgements) -> Difference | None:
    attempt = run.attempt(result)
    if attempt is None:
        return Difference(*result.job, None, "it has a score but no ledger")
    if run.manifest.kind == "desk":
        return _desk_difference(run, result, attempt, votes)
    try:
        episode = run.suite.start(result.task_id, recorded=attempt.ledger)
    except InputError as error:
        return Difference(*result.job, None, str(error))
    for calls in call_groups(attempt.ledger):
        episode.send(calls)
    if difference := ledger_difference(attempt, episode.ledger):
        return difference
    verdict = episode.verdict() if attempt.outcome == "completed" else Verdict.of_error(attempt.outcome)
    return verdict_difference(result, verdict)


def ledger_difference(attempt: Attempt, replayed: Ledger) -> Difference | None:
    pairs = zip_longest(plain(attempt.ledger), plain(replayed), fillvalue=JsonObject())
    for step, (recorded, again) in enumerate(pairs, 1):
        if fields := _unequal(recorded, again):
            return Difference(*attempt.job, step, f"the ledger differs in: {fields}")
    return None


def _desk_difference(run: Run, result: Result, attempt: Attempt, votes: Judgements) -> Difference | None:
    """The agent's code is not run again, and no judge is asked. The result must follow from the files and the votes."""
    try:
        again = result_of(run.suite, attempt)
    except InputError as error:
        return Difference(*result.job, None, str(error))
    store = FileStore(run.path / FILES)
    for file in again.delivery.files if again.delivery else ():
        if fault := store.fault(file):
            return Difference(*result.job, len(attempt.ledger), f"{file.path}, kept as {FILES}/{file.sha256}, {fault}")
    if (
        isinstance(task := run.suite.task(result.task_id), DeskTask)
        and again.delivery
        and attempt.outcome == "completed"
    ):
        if _findings(checked_marks(task, again.delivery.files, store)) != _findings(again.delivery.marks):
            return Difference(*result.job, len(attempt.ledger), "the checks on its files come out otherwise")
        if judge := run.manifest.settings.judge_name:
            if not all(_is_as_answered(vote, votes) for vote in votes.cast(judge, result.job)):
                return Difference(*result.job, None, f"a vote is not what {judge} answered")
            again = votes.judged(judge, run.manifest.settings.votes, task, again)
    if fields := _unequal(plain(result.delivery) or {}, plain(again.delivery)):
        return Difference(*result.job, None, f"the delivery differs in: {fields}")
    return verdict_difference(result, again.verdict) or _output_difference(run, result)


def _output_difference(run: Run, result: Result) -> Difference | None:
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


def _is_as_answered(vote: Vote, votes: Judgements) -> bool:
    track = votes.track(vote)
    try:
        return _findings(read_marks((track[-1].reply if track else None) or {}, len(vote.marks))) == _findings(
            vote.marks
        )
    except ToolError:
        return False


def _findings(marks: Sequence[Mark]) -> list[bool]:
    return [mark.satisfied for mark in marks]


def verdict_difference(result: Result, verdict: Verdict) -> Difference | None:
    # The wording of a reason may improve from one release to the next.
    unworded = dict.fromkeys(("reasons", "remarks"))
    if fields := _unequal(result.verdict.to_dict() | unworded, verdict.to_dict() | unworded):
        return Difference(*result.job, None, f"the verdict differs in: {fields}")
    return None


def _unequal(one: JsonObject, other: JsonObject) -> str:
    return ", ".join(name for name in one | other if one.get(name) != other.get(name))
