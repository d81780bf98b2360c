"""A desk episode's page: its stages, what the verifier found, and the rubric."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from errands.core.data import load_data
from errands.core.ledger import CLOSING, Ledger
from errands.kinds.desk.delivery import Stage
from errands.kinds.desk.pages.episode_files import files_of
from errands.kinds.desk.rubric import is_loss
from errands.kinds.desk.task import Criterion, DeskTask
from errands.runs.delivery import Delivery, Mark
from errands.viewer.record import Record
from errands.viewer.timeline import Timeline

_STAGES = load_data(__file__, "stages.toml", dict[str, str])


class Stretch(NamedTuple):
    """A stage, from its first step to the next stage."""

    step: int
    label: str
    title: str
    calls: int


class _Subtask(msgspec.Struct, frozen=True):
    title: str = ""
    goal: str = ""


class Detail(msgspec.Struct, frozen=True):
    """What a harness puts on record: a plan, a verification or a setback."""

    requirements: tuple[str, ...] = ()
    subtasks: tuple[_Subtask, ...] = ()
    passed: bool | None = None
    reason: str = ""
    problems: tuple[str, ...] = ()
    missing_items: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    suggestions: tuple[str, ...] = ()


class Note(msgspec.Struct, frozen=True):
    kind: str
    detail: Detail


class Marked(NamedTuple):
    number: int  # From 0.
    criterion: Criterion
    mark: Mark | None
    is_lost: bool
    dissent: list[str]  # The reasoning of the votes that lost.


def desk_view(record: Record, step: int | None) -> dict[str, object]:
    task = record.task if isinstance(record.task, DeskTask) else DeskTask(id=record.job.task_id, request="")
    delivery = (record.result and record.result.delivery) or Delivery()
    votes = [vote for vote, _ in record.votes if not vote.error]
    marks = delivery.marks if record.verdict.outcome == "completed" else ()
    rubric = list(_rubric(task, marks, [mark for vote in votes for mark in vote.marks]))
    stages, notes = {each.step: each for each in _stages(record.ledger)}, dict(_notes(record.ledger))
    tones = dict.fromkeys(stages, "accent") | {at: _tone(note) for at, note in notes.items()}
    return {
        "task": task,
        "delivery": delivery,
        "files": files_of(record),
        "rubric": sorted(rubric, key=lambda each: not each.is_lost),
        "earned": math.fsum(each.criterion.weight for each in rubric if each.mark and each.mark.satisfied),
        "possible": math.fsum(each.weight for each in task.criteria if each.weight > 0),
        "cuts": list(dict.fromkeys(cut for vote in votes for cut in vote.cuts)),
        "stages": stages,
        "notes": notes,
        "timeline": Timeline(record, tones, [], step),
    }


def _rubric(task: DeskTask, marks: tuple[Mark, ...], votes: list[Mark]) -> Iterator[Marked]:
    standing = {mark.index: mark for mark in marks}
    for index, criterion in enumerate(task.criteria):
        mark = standing.get(index)
        dissent = [
            each.reasoning for each in votes if mark and each.index == index and each.satisfied != mark.satisfied
        ]
        yield Marked(index, criterion, mark, mark is not None and is_loss(criterion, mark), dissent)


def _stages(ledger: Ledger) -> Iterator[Stretch]:
    begun: list[tuple[int, Stage]] = []
    calls: list[int] = []
    for entry in ledger:
        if entry.name == "report_stage":
            with suppress(msgspec.ValidationError):  # The call was refused.
                begun.append((entry.step, msgspec.json.decode(entry.observation, type=Stage)))
                calls.append(0)
        elif calls and entry.name not in ("report_note", CLOSING):
            calls[-1] += 1
    for (step, stage), made in zip(begun, calls, strict=True):
        yield Stretch(step, _STAGES.get(stage.stage, stage.stage), stage.title, made)


def _notes(ledger: Ledger) -> Iterator[tuple[int, Note]]:
    """A note of another shape is shown as the call that it is."""
    for entry in (each for each in ledger if each.name == "report_note"):
        with suppress(msgspec.ValidationError):
            if (note := msgspec.convert(entry.args, Note)).detail != Detail():
                yield entry.step, note


def _tone(note: Note) -> str:
    if note.kind == "verification":
        return {True: "good", False: "bad", None: "warn"}[note.detail.passed]
    return "accent" if note.kind == "plan" else "warn"
