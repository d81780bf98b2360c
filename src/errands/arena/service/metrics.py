"""Prometheus metrics. They are counts, with no name or score among them, so they need no token."""

import time
from collections.abc import Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from errands.arena.db.tables import LeaseRow, RaceRow, VersionRow
from errands.arena.host.arena import Arena
from errands.arena.host.leases import runs_due
from errands.arena.shapes import LeaseState, Phase, Status

_TALLIES = (
    ("versions", VersionRow.status, Status),
    ("races", RaceRow.phase, Phase),
    ("leases", LeaseRow.state, LeaseState),
)


class Tallies(Collector):
    """Read from the database, so a restart changes none of them."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._arena.db.reading() as session:
            for name, column, values in _TALLIES:
                counts = dict(session.execute(select(column, func.count()).group_by(column)).all())
                gauge = GaugeMetricFamily(f"arena_{name}", f"{name.title()} by {column.key}.", labels=[column.key])
                for value in get_args(values):
                    gauge.add_metric([value], counts.get(value, 0))
                yield gauge
            yield GaugeMetricFamily("arena_runs_due", "Runs not yet accepted.", runs_due(self._arena, session))


class Measured:
    """Counts requests by their route's name, since a path could be anything."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._requests = Counter("arena_requests", "Requests answered.", ["route", "status"], registry=registry)
        self._seconds = Histogram("arena_request_seconds", "Time to answer.", ["route"], registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.monotonic(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, noting)
        finally:
            route = getattr(scope.get("route"), "name", None) or "other"
            self._requests.labels(route, status).inc()
            self._seconds.labels(route).observe(time.monotonic() - began)
