"""Serving an ASGI application with uvicorn: the episode server, the MCP server, the viewer and the arena all do."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from errands.core.connections import is_loopback, why_foreign
from errands.core.errors import InputError


def serve_app(
    app: ASGIApp, listener: socket.socket, on_ready: Callable[[str], None], *, websockets: bool = False
) -> None:
    """Serve until Ctrl-C or SIGTERM. `on_ready` gets the URL."""
    _Uvicorn(app, "error", grace_seconds=5, on_ready=lambda: on_ready(_url(listener)), websockets=websockets).run(
        [listener]
    )


@contextmanager
def serve_in_thread(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """Serve for the length of the block. Nothing is logged, since the terminal shows a run's progress."""
    server = _Uvicorn(app, "critical", grace_seconds=1)
    thread = threading.Thread(target=server.run, args=([listener],), name="http-server", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def error_response(status: int, message: str) -> JSONResponse:
    """Every error has this one shape."""
    return JSONResponse({"error": message}, status)


class LocalOnly:
    """Middleware that refuses requests from web pages of other sites, which can reach loopback too."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] in ("http", "websocket"):
            headers = Headers(scope=scope)
            address, port = scope.get("server") or ("", None)
            on_loopback = port is None or is_loopback(address)  # A Unix socket has no port.
            if reason := why_foreign(headers.get("host", ""), headers.get("origin"), on_loopback=on_loopback):
                refusal = error_response(403, reason) if scope["type"] == "http" else WebSocketClose()
                return await refusal(scope, receive, send)
        return await self._app(scope, receive, send)


class _Uvicorn(uvicorn.Server):
    def __init__(
        self,
        app: ASGIApp,
        log_level: str,
        grace_seconds: int,
        on_ready: Callable[[], None] = lambda: None,
        *,
        websockets: bool = False,
    ) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="websockets-sansio" if websockets else "none",
            ws_ping_timeout=3600,  # A trainer answers no ping while it updates its weights.
            ws_per_message_deflate=False,
            log_config=None,
            log_level=log_level,
            timeout_keep_alive=600,  # A model may think for minutes between two calls.
            timeout_graceful_shutdown=grace_seconds,
        )
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Uvicorn would raise the signal again, and SIGTERM would then kill the caller before it closes its run."""
        self.force_exit = self.should_exit
        self.should_exit = True


def listen(address: str, port: int) -> socket.socket:
    """Port 0 picks a free one."""
    if not 0 <= port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {port}")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {address}, port {port}: {cause}; choose another port or address") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it. It saves 40 ms a reply.
    return listener


def _url(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)  # "Every address" is none to connect to.
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
