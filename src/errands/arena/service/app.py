"""The arena's web application, and serving it. Its Prometheus metrics hold no name or score, so they need no token."""

import logging
import math
import socket
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import get_args

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from errands.arena.db.tables import LeaseRow, RaceRow, VersionRow
from errands.arena.host import leases, queries, races
from errands.arena.host.arena import Arena
from errands.arena.host.schedule import keeping_time
from errands.arena.host.workload import due_runs
from errands.arena.pages import add_pages
from errands.arena.service.guard import Guard, problem
from errands.arena.service.routes import api
from errands.arena.shapes import API, LeaseState, Phase, Refusal, Status
from errands.bridges.serving import serve_app
from errands.core.errors import InputError
from errands.core.version import VERSION
from errands.runs.lock import RunLock
from errands.viewer.rendering import install_pages

_SUMMARY = (
    'Send your token as `Authorization: Bearer TOKEN`. An error is `{"error": "the cause and the fix"}`. '
    "A body that is too large gets 413, and too many requests get 429 with `Retry-After`. "
    "Times are in UTC, as RFC 3339 writes them."
)
_GAUGES = (
    ("versions", VersionRow.status, Status),
    ("races", RaceRow.phase, Phase),
    ("leases", LeaseRow.state, LeaseState),
)

log = logging.getLogger(__name__)


def create_app(arena: Arena) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from other hosts.
    app = FastAPI(title="Errands arena", version=VERSION, description=_SUMMARY, openapi_url=None)
    app.state.arena, app.state.uploading = arena, set()
    registry = CollectorRegistry()
    registry.register(DatabaseMetrics(arena))
    document = cache(lambda: api.document(app))
    app.include_router(api.router)
    refusal_page = add_pages(app, arena)

    def explain(request: Request, error: Exception) -> Response:
        if _is_for_a_program(request):
            response = problem(refusal := _refusal(error))
        else:
            response = refusal_page(request, refusal := _page_refusal(error, request.url.path))
        if refusal.wait:
            response.headers["Retry-After"] = str(math.ceil(refusal.wait))
        response.headers.update((error.headers or {}) if isinstance(error, HTTPException) else {})
        return response

    app.add_middleware(Guard, arena=arena, explain=explain)
    app.add_middleware(RequestMetrics, registry=registry)
    pages = install_pages(app, Path(__file__).with_name("templates"))
    for kind in (InputError, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, explain)

    @app.get("/openapi.json", include_in_schema=False, response_model=None)
    def openapi() -> object:
        return document()

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return pages.response("api.html", document=document(), arena=arena.manifest.name)

    @app.get("/metrics", include_in_schema=False)
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app


def serve(arena: Arena, listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    """Serve until Ctrl-C or SIGTERM. `on_ready` gets the URL."""
    lock = RunLock(arena.folder.path, f"{arena.folder.path} is being served already; stop that server first")
    try:
        recover(arena)
        with keeping_time(arena):
            serve_app(create_app(arena), listener, on_ready)
    finally:
        lock.release()


def recover(arena: Arena) -> None:
    """Finish whatever the last server was doing when it ended."""
    arena.folder.clear_scratch()
    arena.folder.suite(arena.manifest.public_suite)  # If it is damaged, say so now.
    with arena.db.reading() as session:
        race = queries.race_under_way(session)
        frozen = race.id if race and race.phase == "frozen" else None
    try:
        if frozen:
            races.start_frozen(arena, frozen)
    except InputError as error:
        log.warning(f"Race {frozen} cannot start: {error}. `errands arena race cancel` ends it.")
    leases.extend_all(arena)


def _is_for_a_program(request: Request) -> bool:
    """Pages link to the API for downloads, and one who follows such a link wants a page."""
    path = request.url.path
    is_api = API in path or path.startswith("/api/") or path in ("/metrics", "/openapi.json")
    return is_api and request.headers.get("sec-fetch-mode") != "navigate"


def _refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case RequestValidationError():
            first = error.errors()[0]
            return Refusal(422, f"{first['loc'][-1]}: {first['msg']}; /docs shows what to send")
        case HTTPException():
            message = error.detail if error.status_code == 413 else f"{error.detail.lower()}; /docs lists the routes"
            return Refusal(error.status_code, message)
        case ClientDisconnect():
            return Refusal(400, "the body was cut short; send it again")
        case InputError():
            log.error(str(error))
    # Any other message might name a task or a path, and is for the operator's eyes.
    return Refusal(500, "the server failed; its standard error says why")


def _page_refusal(error: Exception, path: str) -> Refusal:
    """The viewer's own messages name folders of the server, so they are not passed on."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException) and error.status_code in (404, 405):
        return Refusal(error.status_code, "there is no such page")
    if isinstance(error, InputError | RequestValidationError) and path.startswith(("/runs/", "/compare")):
        return Refusal(404, "there is no such page")
    return _refusal(error)


class DatabaseMetrics(Collector):
    """Read from the database, so a restart changes none of them."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._arena.db.reading() as session:
            for name, column, values in _GAUGES:
                counts = dict(session.execute(select(column, func.count()).group_by(column)).all())
                gauge = GaugeMetricFamily(f"arena_{name}", f"{name.title()} by {column.key}.", labels=[column.key])
                for value in get_args(values):
                    gauge.add_metric([value], counts.get(value, 0))
                yield gauge
            due = sum(each.lacking for each in due_runs(self._arena, session))
            yield GaugeMetricFamily("arena_runs_due", "Runs not yet accepted.", due)


class RequestMetrics:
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
