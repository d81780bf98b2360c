"""The pages of one episode."""

from itertools import islice
from typing import Annotated, NamedTuple

from fastapi import Depends, FastAPI, Response

from errands.core.codec import pretty
from errands.core.registry import installed_kinds
from errands.models.track import rebuild_requests
from errands.runs.recorded import GENERIC
from errands.runs.records import Job
from errands.viewer.addresses import Page
from errands.viewer.episodes import Selection
from errands.viewer.kind_pages import pages_of
from errands.viewer.library import Library, NotFound
from errands.viewer.look import Pages
from errands.viewer.record import Record
from errands.viewer.track import model_call

_CALLS_A_PAGE = 25


class Neighbours(NamedTuple):
    """An episode's place in the list that led to it."""

    place: int
    total: int
    before: Job | None
    after: Job | None


def add_episode_routes(app: FastAPI, library: Library, pages: Pages) -> None:
    def find(key: str, task: str, repeat: int = 0) -> Record:
        return Record(library.find(key), Job(task, repeat))

    def page(template: str, record: Record, selection: Selection, /, **context: object) -> Response:
        frame = {"opened": record.opened, "record": record, "selection": selection}
        return pages.response(template, 200, **frame, neighbours=_neighbours(record, selection), **context)

    @app.get("/runs/{key}/episode")
    def episode(
        record: Annotated[Record, Depends(find)], selection: Annotated[Selection, Depends()], step: int | None = None
    ) -> Response:
        if record.opened.kind.name == GENERIC and record.inference and not record.ledger:
            return calls(record, selection)  # The conversation is all there is.
        own = pages_of(record.opened.kind)
        return page(own.template, record, selection, **own.episode(record, step))

    @app.get("/runs/{key}/calls")
    def calls(
        record: Annotated[Record, Depends(find)], selection: Annotated[Selection, Depends()], call: int = 1
    ) -> Response:
        made = [each for track in record.tracks for each in track]
        shown = Page.of(made, (call - 1) // _CALLS_A_PAGE + 1, _CALLS_A_PAGE)
        listed = [model_call(number, each) for number, each in enumerate(shown.items, shown.start + 1)]
        return page("viewer/calls.html", record, selection, page=shown, calls=listed, calls_a_page=_CALLS_A_PAGE)

    @app.get("/runs/{key}/call.json")
    def whole_call(record: Annotated[Record, Depends(find)], call: int) -> Response:
        made = (pair for track in record.tracks for pair in zip(rebuild_requests(track), track, strict=True))
        for request, inference in islice(made, call - 1, call) if 0 < call < 2**31 else ():
            return _json({"request": request, "reply": inference.reply})
        raise NotFound(f"this episode has no model call {call}")

    @app.get("/runs/{key}/step.json")
    def whole_step(record: Annotated[Record, Depends(find)], step: int) -> Response:
        if entry := next((entry for entry in record.ledger if entry.step == step), None):
            return _json(entry)
        raise NotFound(f"this episode has no step {step}")

    for kind in installed_kinds().values():
        pages_of(kind).add_routes(app, find, page)


def _neighbours(record: Record, selection: Selection) -> Neighbours | None:
    episodes = record.opened.episodes.get()
    if (place := episodes.place_of(record.job, selection)) is None:
        return None
    rows = episodes.select(selection)
    before, after = (rows[each].job if 0 <= each < len(rows) else None for each in (place - 1, place + 1))
    return Neighbours(place + 1, len(rows), before, after)


def _json(value: object) -> Response:
    return Response(pretty(value), media_type="application/json")
