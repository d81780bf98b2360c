"""The pages of whole runs: the list of them, one run, its episodes, and two runs compared."""

from functools import lru_cache
from typing import Annotated

from fastapi import Depends, FastAPI, Query, Response

from errands.core.errors import InputError, unknown
from errands.viewer.addresses import Page
from errands.viewer.comparison import Comparison
from errands.viewer.episodes import Selection
from errands.viewer.kind_pages import sorted_runs, summary_of
from errands.viewer.latest import Latest
from errands.viewer.library import Library, OpenedRun
from errands.viewer.look import Pages
from errands.viewer.summary import lines_of

_ROWS = 50
_PATIENCE = 3.0  # Seconds that the list waits for its runs. Those that take longer join it when they are read.


def add_run_routes(app: FastAPI, library: Library, pages: Pages) -> None:
    @app.get("/")
    def runs(sort: str = "-created") -> Response:
        ready, unread = library.everything(_PATIENCE)
        context = {"root": str(library.root), "runs": sorted_runs(ready, sort), "unread": unread, "sort": sort}
        return pages.response("viewer/runs.html", 200, **context)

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
