"""The application, and serving it."""

import logging
import socket
from collections.abc import Callable
from functools import cache
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from errands.arena.host import leases, queries, races
from errands.arena.host.arena import Arena
from errands.arena.pages import add_pages
from errands.arena.service.guard import Guard, problem
from errands.arena.service.metrics import Measured, Tallies
from errands.arena.service.routes import api
from errands.arena.shapes import Refusal
from errands.bridges.serving import serve_app
from errands.core.errors import InputError
from errands.core.version import VERSION
from errands.runs.lock import RunLock
from errands.viewer.look import install_look

_SUMMARY = (
    'Send your token as `Authorization: Bearer TOKEN`. An error is `{"error": "the cause and the fix"}`. '
    "A body that is too large gets 413, and too many requests get 429 with `Retry-After`. "
    "Times are in UTC, as RFC 3339 writes them."
)

log = logging.getLogger(__name__)


def create_app(arena: Arena) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from other hosts.
    app = FastAPI(title="Errands arena", version=VERSION, description=_SUMMARY, openapi_url=None)
    app.state.arena, app.state.uploading = arena, set()
    registry = CollectorRegistry()
    registry.register(Tallies(arena))
    document = cache(lambda: api.document(app))
    app.include_router(api.router)
    add_pages(app, arena)
    app.add_middleware(Guard, arena=arena)
    app.add_middleware(Measured, registry=registry)
    pages = install_look(app, Path(__file__).with_name("templates"))
    for kind in (Refusal, HTTPException, RequestValidationError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)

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


def _explain(_request: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return problem(error)
        case RequestValidationError():
            first = error.errors()[0]
            return problem(Refusal(422, f"{first['loc'][-1]}: {first['msg']}; /docs shows what to send"))
        case HTTPException():
            message = error.detail if error.status_code == 413 else f"{error.detail.lower()}; /docs lists the routes"
            response = problem(Refusal(error.status_code, message))
            response.headers.update(error.headers or {})
            return response
        case ClientDisconnect():
            return problem(Refusal(400, "the body was cut short; send it again"))
    # Any other message might name a task or a path, and is for the operator's eyes.
    return problem(Refusal(500, "the server failed; its standard error says why"))
