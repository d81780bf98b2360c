"""What a desk episode came to, read from its ledger alone."""

import msgspec

from errands.core.errors import InputError
from errands.core.ledger import CLOSING, Entry, Ledger
from errands.core.verdict import Verdict
from errands.files.workspace import StoredFile
from errands.kinds.desk.rubric import is_loss, task_score
from errands.kinds.desk.task import DeskTask
from errands.runs.delivery import Delivery, Mark

_SETBACKS = {"subtask_failed": "[subtask] Not finished", "repair_undone": "[repair] Undone"}


class Stage(msgspec.Struct, frozen=True):
    stage: str
    title: str = ""


class Collected(msgspec.Struct, frozen=True):
    """The observation of a ledger's closing entry."""

    files: tuple[StoredFile, ...] = ()
    left_out: tuple[str, ...] = ()  # A sentence for each thing in output/ that could not be kept.
    marks: tuple[Mark, ...] = ()  # On the criteria that code checks, made while the files were at hand.


class Finished(msgspec.Struct, frozen=True):
    """The observation of `finish`."""

    answer: str = ""
    missing: tuple[str, ...] = ()  # Files that were promised, and are not there.
    verified: bool | None = None
    stopped: bool = False
    faults: tuple[str, ...] = ()


def stage_of(entry: Entry[object]) -> Stage | None:
    """The stage that an entry begins, if it begins one."""
    return msgspec.convert(entry.observed(), Stage) if _is_answered(entry, "report_stage") else None


def setback_of(entry: Entry[object]) -> str | None:
    """What went wrong on the way, if an entry notes that something did."""
    if not _is_answered(entry, "report_note") or not isinstance(detail := entry.args.get("detail"), dict):
        return None
    label = _SETBACKS.get(entry.observed()["noted"])
    return f"{label}: {detail['reason']}" if label and "reason" in detail else None


def delivery_of(ledger: Ledger) -> Delivery:
    try:
        stages = tuple(stage.stage for stage in map(stage_of, ledger) if stage)
        ends = [msgspec.convert(entry.observed(), Finished) for entry in ledger if _is_answered(entry, "finish")]
        closings = [msgspec.convert(entry.observed(), Collected) for entry in ledger if _is_answered(entry, CLOSING)]
    except msgspec.ValidationError as error:
        raise InputError(f"not a desk ledger: {error}") from error
    end, collected = ends[-1] if ends else Finished(), closings[-1] if closings else Collected()
    problems = (*(f"{path} was promised, but is not there." for path in end.missing), *collected.left_out)
    # An agent's bare word that it has verified its work does not count.
    verified = end.verified and not problems if "verify" in stages else None
    return Delivery(
        answer=end.answer,
        files=collected.files,
        problems=problems,
        finished=bool(ends),
        verified=verified,
        stopped=end.stopped,
        faults=end.faults,
        stages=stages,
        marks=collected.marks,
    )


def grade(task: DeskTask, ledger: Ledger) -> Verdict:
    return verdict_of(task, delivery_of(ledger))


def verdict_of(task: DeskTask, delivery: Delivery) -> Verdict:
    """A score needs a mark on every criterion. Until then, the verdict says only how the work ended."""
    checks = {"finished": delivery.finished and not delivery.stopped}
    if delivery.verified is not None:
        checks["verified"] = delivery.verified
    if not task.criteria or [mark.index for mark in delivery.marks] != list(range(len(task.criteria))):
        return Verdict(correct=None, reward=None, checks=checks, advisory=tuple(checks))
    marks = {f"criterion_{mark.index}": mark for mark in delivery.marks}
    lost = {name: mark for name, mark in marks.items() if is_loss(task.criteria[mark.index], mark)}
    return Verdict(
        correct=not lost,
        reward=task_score(task.criteria, delivery.marks),
        checks=checks | {name: name not in lost for name in marks},
        failure=_failure(delivery, list(lost.values())),
        reasons={name: mark.reasoning for name, mark in lost.items()},
        advisory=tuple(checks),
    )


def _failure(delivery: Delivery, lost: list[Mark]) -> str | None:
    if not lost:
        return None
    if not delivery.files:
        return "nothing_delivered"
    return "penalised" if any(mark.satisfied for mark in lost) else "missed_criteria"


def _is_answered(entry: Entry[object], name: str) -> bool:
    return entry.name == name and "error" not in entry.observed()
