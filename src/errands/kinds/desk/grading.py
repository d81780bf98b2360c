"""Grading a desk episode: what its ledger says was delivered, and the score that the rubric's marks give."""

import math
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from errands.core.errors import InputError
from errands.core.ledger import CLOSING, Entry, Ledger
from errands.core.verdict import Verdict
from errands.files.workspace import OUTPUT, FileStore, StoredFile
from errands.kinds.desk.task import DECISION, Criterion, DeskTask
from errands.runs.delivery import Delivery, Mark

_SETBACKS = {"subtask_failed": "[subtask] Not finished", "repair_undone": "[repair] Undone"}


def task_score(criteria: Sequence[Criterion], marks: Sequence[Mark]) -> float:
    """Penalties take away what was earned, and no more."""
    earned = math.fsum(criteria[mark.index].weight for mark in marks if mark.satisfied)
    return max(0.0, earned) / math.fsum(criterion.weight for criterion in criteria if criterion.weight > 0)


def is_loss(criterion: Criterion, mark: Mark) -> bool:
    """Whether a requirement was missed, or a penalty incurred."""
    return criterion.weight < 0 if mark.satisfied else criterion.weight > 0


def checked_marks(task: DeskTask, files: Sequence[StoredFile], store: FileStore) -> tuple[Mark, ...]:
    """The marks on the criteria that code checks."""
    checked = [index for index, criterion in enumerate(task.criteria) if criterion.check is not None]
    if not checked:
        return ()
    from errands.kinds.desk.samples.checking import check_criteria

    deliverables = {file.path.removeprefix(f"{OUTPUT}/"): store.locate(file) for file in files}
    found = check_criteria(replace(task, criteria=tuple(task.criteria[index] for index in checked)), deliverables)
    return tuple(Mark(index, *finding) for index, finding in zip(checked, found, strict=True))


def for_judge(task: DeskTask) -> list[int]:
    """The positions of the criteria that no code checks."""
    return [index for index, criterion in enumerate(task.criteria) if criterion.check is None]


class StageStart(msgspec.Struct, frozen=True):
    """The observation of `report_stage`: the stage that a harness begins."""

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


def stage_of(entry: Entry[object]) -> StageStart | None:
    """The stage that an entry begins, if it begins one."""
    return msgspec.convert(entry.observed(), StageStart) if _is_answered(entry, "report_stage") else None


def setback_of(entry: Entry[object]) -> str | None:
    """A line for the user, if the entry notes a failed subtask or an undone repair."""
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
    marks = {_check_name(task, mark.index): mark for mark in delivery.marks}
    lost = {name: mark for name, mark in marks.items() if is_loss(task.criteria[mark.index], mark)}
    decisions = [name not in lost for name in marks if name.startswith(DECISION)]
    return Verdict(
        correct=not lost,
        reward=task_score(task.criteria, delivery.marks),
        checks=checks | {name: name not in lost for name in marks},
        metrics={"level": float(len(decisions)), "progress": sum(decisions) / len(decisions)} if decisions else {},
        failure=_failure(delivery, list(lost.values())),
        reasons={name: mark.reasoning for name, mark in lost.items()},
        advisory=tuple(checks),
    )


def _check_name(task: DeskTask, index: int) -> str:
    """A hard task's criteria have names of their own."""
    return str((task.criteria[index].check or {}).get("name", f"criterion_{index}"))


def _failure(delivery: Delivery, lost: list[Mark]) -> str | None:
    if not lost:
        return None
    if not delivery.files:
        return "nothing_delivered"
    return "penalised" if any(mark.satisfied for mark in lost) else "missed_criteria"


def _is_answered(entry: Entry[object], name: str) -> bool:
    return entry.name == name and "error" not in entry.observed()
