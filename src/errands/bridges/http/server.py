"""Running the application until it is told to stop."""

import socket
from collections.abc import Callable
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from errands.bridges.host import EpisodeHost
from errands.bridges.http.app import create_app
from errands.core.errors import InputError


def serve(host: EpisodeHost, listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    """Serve episodes, and return on Ctrl-C or SIGTERM. `on_ready` gets the URL."""
    serve_app(create_app(host), listener, on_ready)


def serve_app(app: ASGIApp, listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    config = uvicorn.Config(
        app,
        ws="none",
        log_config=None,
        log_level="error",
        timeout_keep_alive=600,  # A model may think for minutes between two calls.
        timeout_graceful_shutdown=5,
    )
    _Server(config, lambda: on_ready(_url(listener))).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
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
