"""What a kind shows in the viewer. By default an episode's page lists its steps and its checks."""

from collections.abc import Callable, Sequence
from pathlib import Path

from fastapi import FastAPI, Response

from errands.core.codec import JsonObject
from errands.core.errors import unknown
from errands.core.kind import Kind
from errands.viewer.library import OpenedRun
from errands.viewer.record import Record
from errands.viewer.summary import Summary
from errands.viewer.timeline import Timeline


class KindPages:
    folder: Path | None = None  # Of its own templates, which may extend and import those under `viewer/`.
    template = "viewer/generic.html"  # An episode's page.
    overview = ""  # A template that is included under a run's figures.
    summary: type[Summary] = Summary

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
    "created": lambda each: each.opened.manifest.created,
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
