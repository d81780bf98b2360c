"""What a kind shows in the viewer. By default an episode's page lists its steps and its checks."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from fastapi import FastAPI, Response
from jinja2 import ChoiceLoader, FunctionLoader

from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.core.errors import unknown
from errands.core.kind import Kind
from errands.core.registry import kind_for_reading
from errands.viewer.addresses import address, row_id
from errands.viewer.opened import OpenedRun
from errands.viewer.prose import brief, clip, prose
from errands.viewer.record import Record
from errands.viewer.rendering import Pages
from errands.viewer.summary import Summary
from errands.viewer.timeline import Step, Timeline, fields_of, gist_of


class KindPages:
    """Subclass it to give a kind its own templates, stylesheet, summary or routes."""

    folder: Path | None = None  # Of its own templates, which may extend and import those under `viewer/`.
    template = "viewer/generic.html"  # An episode's page.
    step_template = ""  # Its macro `draw_step(step)` draws a step beside another episode's, with that page's variables.
    overview = ""  # A template that is included under a run's figures.
    summary: type[Summary] = Summary

    @property
    def stylesheet(self) -> Path | None:
        """The `style.css` among its templates, if there is one. Its episodes' pages load it after the viewer's own."""
        return path if self.folder and (path := self.folder / "style.css").is_file() else None

    def episode(self, record: Record, step: int | None) -> dict[str, object]:
        """The variables of an episode's page, which opens at `step`."""
        return {"timeline": Timeline(record, {}, record.findings, step)}

    def add_routes(self, app: FastAPI, find: Callable[..., Record], page: Callable[..., Response]) -> None:
        """Add pages of its own. `find` is the dependency that gives an episode, and `page` renders a template."""


def pages_of(kind: Kind) -> KindPages:
    pages: KindPages = (kind.pages or KindPages)()
    return pages


def summary_of(opened: OpenedRun, whole: JsonObject | None = None) -> Summary:
    return pages_of(opened.kind).summary(opened, whole)


_ORDERS = {
    "created": lambda each: each.opened.started,
    "name": lambda each: each.opened.name.casefold(),
    "agent": lambda each: (each.report["agent"].casefold(), each.report["model"] or ""),
    "score": lambda each: [measure.value["mean"] for measure in each.measures],
    "episodes": lambda each: each.report["episodes"],
    "cost": lambda each: each.report["usage"]["cost"] or 0,
}


def sorted_runs(runs: Sequence[OpenedRun], sort: str) -> list[Summary]:
    """`sort` is a column's name, with a minus for the highest first."""
    if (column := sort.removeprefix("-")) not in _ORDERS:
        raise unknown("order", sort, _ORDERS)
    return sorted(map(summary_of, runs), key=_ORDERS[column], reverse=sort.startswith("-"))


class StatusLabel(msgspec.Struct, frozen=True):
    label: str
    tone: str = ""


def add_viewer_helpers(pages: Pages) -> Pages:
    """Give templates the viewer's filters and functions, and let them load each kind's templates."""
    environment = pages.environment
    assert environment.loader
    environment.loader = ChoiceLoader([environment.loader, FunctionLoader(_kind_template)])
    environment.filters.update(brief=brief, clip=clip, fields=fields_of, gist=gist_of, prose=prose, shell=shlex.quote)
    statuses = load_data(__file__, "statuses.toml", dict[str, StatusLabel])

    def step_drawer(record: Record, variables: dict[str, object]) -> Callable[[Step], str]:
        own = pages_of(record.opened.kind).step_template
        template = environment.get_template(own or "viewer/steps.html")
        module = template.make_module({**variables, "record": record, "is_paired": True})
        draw: Callable[[Step], str] = getattr(module, "draw_step" if own else "plain_step")
        return draw

    environment.globals.update(
        step_drawer=step_drawer, address=address, pages_of=pages_of, row_id=row_id, statuses=statuses
    )
    return pages


def _kind_template(name: str) -> str | None:
    """`shop/episode.html` is the file `episode.html` in the folder of that kind's pages."""
    kind, _, file = name.partition("/")
    folder = pages_of(kind_for_reading(kind)).folder
    path = folder and folder / Path(file).name
    return path.read_text(encoding="utf-8") if path and path.is_file() else None
