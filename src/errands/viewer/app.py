"""The viewer's web application and its routes. It only reads, and only answers this machine's own browser."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated, TypeAlias

from fastapi import BackgroundTasks, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, RedirectResponse
from starlette.exceptions import HTTPException

from errands.bridges.serving import LocalOnly
from errands.core.codec import pretty
from errands.core.errors import ErrandsError, InputError
from errands.core.registry import installed_kinds
from errands.models.track import rebuild_requests
from errands.runs.recorded import GENERIC
from errands.runs.records import Job
from errands.viewer.addresses import ROWS_A_PAGE, Neighbours, Page, address, page_with, row_id
from errands.viewer.comparison import CANDIDATE, ComparedTasks, Comparison, SideBySide
from errands.viewer.episodes import Selection
from errands.viewer.kind_pages import add_viewer_helpers, pages_of, sorted_runs, summary_of
from errands.viewer.latest import Latest
from errands.viewer.library import Library, NotFound
from errands.viewer.opened import OpenedRun
from errands.viewer.record import Record
from errands.viewer.rendering import CompiledTemplates, Pages, install_pages
from errands.viewer.summary import lines_of
from errands.viewer.timeline import model_call

_Keys: TypeAlias = Annotated[tuple[str, ...], Query()]
_Comparer: TypeAlias = Callable[[Sequence[str], str | None], ComparedTasks]

_PATIENCE = 3.0  # Seconds that the list waits for its runs. Those that take longer join it when they are read.
_CALLS_A_PAGE = 25


def create_app(path: Path) -> FastAPI:
    """`path` is a run, an archive, or a folder of either."""
    library = Library(path)
    app = FastAPI(openapi_url=None)
    app.add_middleware(LocalOnly)
    pages = add_viewer_helpers(install_pages(app))
    pages.environment.bytecode_cache = CompiledTemplates()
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
    _add_episode_routes(app, library, pages, _add_comparison_routes(app, library, pages))


def _add_run_routes(app: FastAPI, library: Library, pages: Pages) -> None:
    @app.get("/runs/{key}")
    def run(key: str, after: BackgroundTasks) -> Response:
        (opened := library.find(key)).episodes.begin()  # The next click will want them, and the tasks.
        after.add_task(opened.tasks.begin)
        summary, lines = summary_of(opened), []
        if not summary.has_charts:
            listed = opened.episodes.get()
            lines = lines_of(opened, listed, listed.select(Selection())[:ROWS_A_PAGE])
        context = {"opened": opened, "summary": summary, "under_way": opened.under_way.get(), "lines": lines}
        return pages.response("viewer/run.html", 200, **context)

    @app.get("/runs/{key}/episodes")
    def episodes(key: str, selection: Annotated[Selection, Depends()], page: int = 1) -> Response:
        listed = (opened := library.find(key)).episodes.get()
        shown = Page.of(listed.select(selection), page, ROWS_A_PAGE)
        lines = lines_of(opened, listed, shown.items, selection)
        context = {"opened": opened, "episodes": listed, "selection": selection, "page": shown, "lines": lines}
        return pages.response("viewer/episodes.html", 200, **context)


def _add_comparison_routes(app: FastAPI, library: Library, pages: Pages) -> _Comparer:
    @lru_cache(maxsize=8)
    def comparing(a: OpenedRun, b: OpenedRun) -> Latest[Comparison]:
        return Latest(lambda: Comparison(a, b), lambda: (a.intact_stamp(), b.intact_stamp()))

    def two_runs(keys: Sequence[str]) -> list[OpenedRun]:
        if len(keys) != 2:
            raise InputError(f"A comparison is of two runs, not {len(keys)}; tick two in the list of runs")
        return [library.find(key) for key in keys]

    def compared(keys: Sequence[str], show: str | None) -> ComparedTasks:
        a, b = two_runs(keys)
        return ComparedTasks(a, b, comparing(a, b).get(), show or "changed")

    @app.get("/compare/by-age")
    def older_as_baseline(run: _Keys = ()) -> Response:
        runs = sorted(two_runs(run), key=lambda each: each.started)
        return RedirectResponse(address("/compare", run=[each.key for each in runs]))

    @app.get("/compare")
    def compare(run: _Keys = (), show: str | None = None, page: int = 1) -> Response:
        tasks = compared(run, show)
        return pages.response("viewer/compare.html", compared=tasks, page=Page.of(tasks.numbers, page, ROWS_A_PAGE))

    @app.get("/compare/task")
    def side_by_side(task: str, run: _Keys = (), show: str | None = None) -> Response:
        tasks = compared(run, show)
        if not (pair := tasks.comparison.pair_of(task, CANDIDATE)):
            raise NotFound(f"these runs have not both scored a task {task!r}")
        both, neighbours = (
            SideBySide(*map(Record, tasks.runs, pair.jobs)),
            tasks.neighbours(pair, tasks.side_by_side_at),
        )
        return pages.response("viewer/pair.html", compared=tasks, pair=pair, both=both, neighbours=neighbours)

    return compared


def _add_episode_routes(app: FastAPI, library: Library, pages: Pages, compared: _Comparer) -> None:
    def find(key: str, task: str, repeat: int = 0) -> Record:
        return Record(library.find(key), Job(task, repeat))

    def page(template: str, record: Record, selection: Selection, /, **context: object) -> Response:
        frame = {"opened": record.opened, "record": record, "selection": selection}
        return pages.response(template, 200, **frame, **_origin(record, selection, compared), **context)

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


def _origin(record: Record, selection: Selection, compared: _Comparer) -> dict[str, object]:
    """The variables that tie an episode's page to the list that led to it: a comparison's, or else its run's."""
    keys = [key for key in (selection.baseline, selection.candidate) if key]
    if record.opened.key in keys:
        tasks, side = compared(keys, selection.show), keys.index(record.opened.key)
        if pair := tasks.comparison.pair_of(record.job.task_id, side):
            neighbours = tasks.neighbours(pair, lambda each: tasks.episode_at(each, side))
            return {"neighbours": neighbours, "compared": tasks, "pair": pair, "other": 1 - side}
    opened, episodes = record.opened, record.opened.episodes.get()
    place, query = episodes.place_of(record.job, selection), selection.query
    neighbours = Neighbours.within(
        episodes.select(selection),
        place,
        f"{opened.at('episodes', page=page_with(place), **query)}#{row_id(record.job)}",
        lambda row: opened.at("episode", task=row.job.task_id, repeat=row.job.repeat or None, **query),
    )
    return {"neighbours": neighbours, "compared": None}


def _json(value: object) -> Response:
    return Response(pretty(value), media_type="application/json")
