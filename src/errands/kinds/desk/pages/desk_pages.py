"""What the viewer shows of desk runs: a rubric's score, and an episode's stages, criteria and files."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from fastapi import Depends, FastAPI, Header, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from errands.agents.harness.endings import RequirementCheck
from errands.core.data import load_data
from errands.core.ledger import CLOSING, Ledger
from errands.core.text import count
from errands.kinds.desk.grading import StageStart, is_loss
from errands.kinds.desk.pages.files import episode_file, files_of, framed
from errands.kinds.desk.pages.previews import preview_of
from errands.kinds.desk.task import HEADINGS, Criterion, DeskTask
from errands.runs.delivery import Delivery, Mark
from errands.viewer.episodes import Selection
from errands.viewer.kind_pages import KindPages
from errands.viewer.record import Record
from errands.viewer.summary import Group, Headline, Summary
from errands.viewer.timeline import Timeline

# The policy holds even if the address is opened outside its frame.
_FRAME_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline' data:; img-src data:; "
    "font-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'",
    "X-DNS-Prefetch-Control": "off",
}

_STAGES = load_data(__file__, "stages.toml", dict[str, str])


class RubricSummary(Summary):
    failures_unit = "Score lost"

    @property
    def measures(self) -> list[Headline]:
        return [Headline("Score", self.report["score"], 3)] if self.report["has_rubric"] else []

    def losses(self) -> list[tuple[str, int, float | None]]:
        return [(name, loss["episodes"], loss["cost"]) for name, loss in self.report["losses"].items()]

    def groups(self) -> dict[str, list[Group]]:
        headings, sizes = HEADINGS, self.report["groups"]
        tags = {
            headings.get(name, name): [
                Group(value, "", count(sizes[name][value]["tasks"], "task"), score, {"group": f"{name}:{value}"})
                for value, score in groups.items()
            ]
            for name, groups in self.report["by"].items()
        }
        families = [Group(name, "", "", score, {"family": name}) for name, score in self.report["families"].items()]
        return tags | {headings["family"]: families}


class DeskPages(KindPages):
    folder = Path(__file__).with_name("templates")
    template = "desk/episode.html"
    step_template = "desk/steps.html"
    summary = RubricSummary

    def episode(self, record: Record, step: int | None) -> dict[str, object]:
        return desk_view(record, step)

    def add_routes(self, app: FastAPI, find: Callable[..., Record], page: Callable[..., Response]) -> None:
        @app.get("/runs/{key}/file")
        def file(
            record: Annotated[Record, Depends(find)], selection: Annotated[Selection, Depends()], path: str
        ) -> Response:
            kept, place = episode_file(record, path)
            return page("desk/file.html", record, selection, kept=kept, preview=preview_of(place, kept.name))

        @app.get("/runs/{key}/download")
        def download(record: Annotated[Record, Depends(find)], path: str) -> Response:
            kept, place = episode_file(record, path)
            return FileResponse(place, 200, _FRAME_HEADERS, "application/octet-stream", filename=kept.name or "file")

        @app.get("/runs/{key}/frame")
        def frame(
            record: Annotated[Record, Depends(find)], path: str, sec_fetch_dest: Annotated[str, Header()] = ""
        ) -> Response:
            kept, place = episode_file(record, path)
            if sec_fetch_dest == "document":  # With a window to itself it could pass for a page of ours.
                return RedirectResponse(record.at("file", path=path))
            return HTMLResponse(framed(kept, place, files_of(record)), headers=_FRAME_HEADERS)


class StageSpan(NamedTuple):
    """A stage, from its first step to the next stage."""

    step: int
    label: str
    title: str
    calls: int


class _Subtask(msgspec.Struct, frozen=True):
    title: str = ""
    goal: str = ""


class NoteDetail(msgspec.Struct, frozen=True):
    """What a harness puts on record: a plan, a verification or a setback."""

    requirements: tuple[str | RequirementCheck, ...] = ()  # A plan's, or a verification's.
    subtasks: tuple[_Subtask, ...] = ()
    passed: bool | None = None
    reason: str = ""
    problems: tuple[str, ...] = ()
    missing_items: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    suggestions: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()


class HarnessNote(msgspec.Struct, frozen=True):
    kind: str
    detail: NoteDetail


class MarkedCriterion(NamedTuple):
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


def _rubric(task: DeskTask, marks: tuple[Mark, ...], votes: list[Mark]) -> Iterator[MarkedCriterion]:
    standing = {mark.index: mark for mark in marks}
    for index, criterion in enumerate(task.criteria):
        mark = standing.get(index)
        dissent = [
            each.reasoning for each in votes if mark and each.index == index and each.satisfied != mark.satisfied
        ]
        yield MarkedCriterion(index, criterion, mark, mark is not None and is_loss(criterion, mark), dissent)


def _stages(ledger: Ledger) -> Iterator[StageSpan]:
    begun: list[tuple[int, StageStart]] = []
    calls: list[int] = []
    for entry in ledger:
        if entry.name == "report_stage":
            with suppress(msgspec.ValidationError):  # The call was refused.
                begun.append((entry.step, msgspec.json.decode(entry.observation, type=StageStart)))
                calls.append(0)
        elif calls and entry.name not in ("report_note", CLOSING):
            calls[-1] += 1
    for (step, stage), made in zip(begun, calls, strict=True):
        yield StageSpan(step, _STAGES.get(stage.stage, stage.stage), stage.title, made)


def _notes(ledger: Ledger) -> Iterator[tuple[int, HarnessNote]]:
    """A note of another shape is shown as the call that it is."""
    for entry in (each for each in ledger if each.name == "report_note"):
        with suppress(msgspec.ValidationError):
            if (note := msgspec.convert(entry.args, HarnessNote)).detail != NoteDetail():
                yield entry.step, note


def _tone(note: HarnessNote) -> str:
    if note.kind == "verification":
        return {True: "good", False: "bad", None: "warn"}[note.detail.passed]
    return "accent" if note.kind == "plan" else "warn"
