"""The pages of one episode, and its files."""

from collections.abc import Callable
from itertools import islice
from typing import Annotated, NamedTuple

from fastapi import Depends, FastAPI, Header, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

from errands.core.codec import pretty
from errands.kinds.desk.pages.episode_files import files_of, kept_file
from errands.kinds.desk.pages.frames import framed
from errands.kinds.desk.pages.previews import preview_of
from errands.kinds.desk.pages.view import desk_view
from errands.kinds.shop.pages.view import shop_view
from errands.models.track import rebuild_requests
from errands.runs.records import Job
from errands.viewer.addresses import Page
from errands.viewer.episodes import Selection
from errands.viewer.library import Library, NotFound
from errands.viewer.look import Pages
from errands.viewer.record import Record
from errands.viewer.timeline import Timeline
from errands.viewer.track import model_call

_CALLS_A_PAGE = 25
# The policy holds even if the address is opened outside its frame.
_FRAME_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline' data:; img-src data:; "
    "font-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'",
    "X-DNS-Prefetch-Control": "off",
}


def _plain_view(record: Record, step: int | None) -> dict[str, object]:
    return {"timeline": Timeline(record, {}, record.findings, step)}


_VIEWS: dict[str, tuple[str, Callable[[Record, int | None], dict[str, object]]]] = {
    "shop": ("viewer/shop.html", shop_view),
    "desk": ("viewer/desk.html", desk_view),
}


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
        template, view = _VIEWS.get(record.opened.manifest.kind, ("viewer/generic.html", _plain_view))
        if view is _plain_view and record.inference and not record.ledger:  # The conversation is all there is.
            return calls(record, selection)
        return page(template, record, selection, **view(record, step))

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

    @app.get("/runs/{key}/file")
    def file(record: Annotated[Record, Depends(find)], path: str) -> Response:
        kept, place = kept_file(record, path)
        return page("viewer/file.html", record, Selection(), kept=kept, preview=preview_of(place, kept.name))

    @app.get("/runs/{key}/download")
    def download(record: Annotated[Record, Depends(find)], path: str) -> Response:
        kept, place = kept_file(record, path)
        return FileResponse(place, 200, _FRAME_HEADERS, "application/octet-stream", filename=kept.name or "file")

    @app.get("/runs/{key}/frame")
    def frame(
        record: Annotated[Record, Depends(find)], path: str, sec_fetch_dest: Annotated[str, Header()] = ""
    ) -> Response:
        kept, place = kept_file(record, path)
        if sec_fetch_dest == "document":  # With a window to itself it could pass for a page of ours.
            return RedirectResponse(record.at("file", path=path))
        return HTMLResponse(framed(kept, place, files_of(record)), headers=_FRAME_HEADERS)


def _neighbours(record: Record, selection: Selection) -> Neighbours | None:
    episodes = record.opened.episodes.get()
    if (place := episodes.place_of(record.job, selection)) is None:
        return None
    rows = episodes.select(selection)
    before, after = (rows[each].job if 0 <= each < len(rows) else None for each in (place - 1, place + 1))
    return Neighbours(place + 1, len(rows), before, after)


def _json(value: object) -> Response:
    return Response(pretty(value), media_type="application/json")
