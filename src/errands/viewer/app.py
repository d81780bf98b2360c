"""The viewer's web application and its routes. It only reads, and only answers this machine's own browser."""

from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated, NamedTuple

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException

from errands.bridges.serving import LocalOnly
from errands.core.codec import pretty
from errands.core.errors import ErrandsError, InputError, unknown
from errands.core.registry import installed_kinds
from errands.models.track import rebuild_requests
from errands.runs.recorded import GENERIC
from errands.runs.records import Job
from errands.viewer.addresses import Page
from errands.viewer.episodes import Selection
from errands.viewer.kind_pages import add_viewer_helpers, pages_of, sorted_runs, summary_of
from errands.viewer.library import Latest, Library, NotFound, OpenedRun
from errands.viewer.record import Record
from errands.viewer.rendering import Pages, install_pages
from errands.viewer.summary import Comparison, lines_of
from errands.viewer.timeline import model_call

_ROWS = 50
_PATIENCE = 3.0  # Seconds that the list waits for its runs. Those that take longer join it when they are read.
_CALLS_A_PAGE = 25


def create_app(path: Path) -> FastAPI:
    """`path` is a run, an archive, or a folder of either."""
    library = Library(path)
    app = FastAPI(openapi_url=None)
    app.add_middleware(LocalOnly)
    pages = add_viewer_helpers(install_pages(app))
    add_run_pages(app, library, pages)

    @app.get("/")
    def runs(sort: str = "-created") -> Response:
        ready, unread = library.everything(_PATIENCE)
        context = {"root": str(library.root), "runs": sorted_runs(ready, sort), "unread": unread, "sort": sort}
        return pages.response("viewer/runs.html", 200, **context)

    def explain(_: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return pages.problem(error.status_code, "There is no such page", "Check the address.")
        if isinstance(error, RequestValidationError):
            faults = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
            return pages.problem(400, "This address is not valid", f"{faults}.")
        if isinstance(error, NotFound):
            return pages.problem(404, "That is not here", f"{error}.")
        return pages.problem(422, "This cannot be shown", f"{error}.")

    for kind in (HTTPException, RequestValidationError, ErrandsError, OSError, RecursionError):
        app.add_exception_handler(kind, explain)
    return app


def add_run_pages(app: FastAPI, library: Library, pages: Pages) -> None:
    """Every page but the list of runs. The arena serves these too."""
    _add_run_routes(app, library, pages)
    _add_episode_routes(app, library, pages)


def _add_run_routes(app: FastAPI, library: Library, pages: Pages) -> None:
    @app.get("/runs/{key}")
    def run(key: str) -> Response:
        summary = summary_of(opened := library.find(key))
        if summary.has_charts:
            opened.episodes.begin()  # The next click will want these.
            opened.tasks.begin()
            lines = []
        else:
            listed = opened.episodes.get()
            lines = lines_of(opened, listed, listed.select(Selection())[:_ROWS])
        context = {"opened": opened, "summary": summary, "under_way": opened.under_way.get(), "lines": lines}
        return pages.response("viewer/run.html", 200, **context)

    @app.get("/runs/{key}/episodes")
    def episodes(key: str, selection: Annotated[Selection, Depends()], page: int = 1) -> Response:
        listed = (opened := library.find(key)).episodes.get()
        shown = Page.of(listed.select(selection), page, _ROWS)
        lines = lines_of(opened, listed, shown.items, selection.check)
        context = {"opened": opened, "episodes": listed, "selection": selection, "page": shown, "lines": lines}
        return pages.response("viewer/episodes.html", 200, **context)

    @lru_cache(maxsize=8)
    def comparing(a: OpenedRun, b: OpenedRun) -> Latest[Comparison]:
        return Latest(lambda: Comparison(a.run, b.run), lambda: (a.results_stamp(), b.results_stamp()))

    @app.get("/compare")
    def compare(run: Annotated[list[str] | None, Query()] = None, show: str = "changed", page: int = 1) -> Response:
        if len(keys := run or []) != 2:
            raise InputError(f"A comparison is of two runs, not {len(keys)}; tick two in the list of runs")
        a, b = map(library.find, keys)
        comparison = comparing(a, b).get()
        if show not in comparison.tasks:
            raise unknown("choice of tasks", show, comparison.tasks)
        shown = Page.of(comparison.tasks[show], page, _ROWS)
        return pages.response("viewer/compare.html", a=a, b=b, comparison=comparison, show=show, page=shown)


class Neighbours(NamedTuple):
    """An episode's place in the list that led to it."""

    place: int
    total: int
    before: Job | None
    after: Job | None


def _add_episode_routes(app: FastAPI, library: Library, pages: Pages) -> None:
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

    @app.get("/runs/{key}/style.css")
    def stylesheet(key: str) -> Response:
        if not (path := pages_of(library.find(key).kind).stylesheet):
            raise NotFound("this kind of errand has no stylesheet of its own")
        return FileResponse(path, media_type="text/css")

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
