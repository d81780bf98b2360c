"""The episode server's application: its middleware, its errors and its documentation."""

import logging
import socket
from collections.abc import Callable

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from errands.bridges.http.docs import docs_page
from errands.bridges.http.routes import EpisodeHost, add_routes
from errands.bridges.serving import LocalOnly, error_response, serve_app
from errands.bridges.shared_episode import MAX_REQUEST_BYTES, HttpError
from errands.core.codec import encode
from errands.core.errors import ErrandsError, InfrastructureError
from errands.core.version import VERSION
from errands.models.lenient_json import read_json

_SUMMARY = "Start an episode, call its tools until it is done, then end it to get the verdict."
_NOTHING_FETCHED = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}

log = logging.getLogger(__name__)


def serve(host: EpisodeHost, listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    """Serve episodes, and return on Ctrl-C or SIGTERM. `on_ready` gets the URL."""
    serve_app(create_app(host), listener, on_ready)


def create_app(host: EpisodeHost) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from other hosts.
    app = FastAPI(
        title="Errands",
        version=VERSION,
        description=_SUMMARY,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    add_routes(app.router, host)
    app.add_middleware(_JsonBodies)
    app.add_middleware(LocalOnly)
    for kind in (ErrandsError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return HTMLResponse(docs_page(app.openapi()), headers=_NOTHING_FETCHED)

    @app.get("/", include_in_schema=False)
    def home() -> Response:
        return RedirectResponse("docs")

    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error.__cause__, InfrastructureError):  # The cause is for whoever runs the server, not the agent.
        log.warning("An episode was broken off: %s", error.__cause__)
    match error:
        case HttpError():
            return error_response(error.status, str(error))
        case RequestValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))[:100]
            return error_response(422, f"{place}: {first['msg']}; /docs shows what to send")
        case HTTPException():
            response = error_response(error.status_code, f"{error.detail.lower()}; /docs lists the routes")
            response.headers.update(error.headers or {})
            return response
        case ErrandsError():
            return error_response(500, str(error))
    return error_response(500, "the server failed; its standard error says why")


class _JsonBodies:
    """Middleware that refuses a large body, and reads any other as JSON whatever its label, so `curl -d` works."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            body = _as_strict_json(await _read(request))
        except HttpError as error:
            return await error_response(error.status, str(error))(scope, receive, send)
        except ClientDisconnect:
            return None
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)


async def _read(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise HttpError(413, f"the body is larger than {MAX_REQUEST_BYTES >> 20} MB; send less")
    return bytes(body)


def _as_strict_json(body: bytes) -> bytes:
    """Python's own parser lets through half an emoji, which no reply could then quote."""
    try:
        return encode(read_json(body)) if body.strip() else b""
    except (ValueError, RecursionError) as error:
        raise HttpError(422, f"the body is not valid JSON ({error}); send one JSON object") from None
