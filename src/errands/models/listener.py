"""A small HTTP server for one agent's process: quick to start and stop, and free while it is idle.

A run has one for each slot, and every model call of a user's agent passes through it. Uvicorn, which serves all else,
takes several times the CPU to start and to answer a request.
"""

import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

from errands.core.codec import JsonObject, encode
from errands.core.errors import InfrastructureError

MAX_BODY_BYTES = 32 * 1024 * 1024
_MAX_CONNECTIONS = 256


class RequestHead(NamedTuple):
    """A request, before its body is read."""

    method: str
    path: str  # Without the query.
    headers: Message


class HttpReply(NamedTuple):
    status: int
    body: bytes
    content_type: str = "application/json"

    @classmethod
    def json(cls, status: int, body: JsonObject) -> Self:
        return cls(status, encode(body))

    @classmethod
    def refusing(cls, status: int, code: str, message: str) -> Self:
        """An error that the SDKs of both OpenAI and Anthropic can read."""
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return cls.json(
            status, {"type": "error", "error": {"message": message, "type": kind, "param": None, "code": code}}
        )


# A route replies at once, or asks for the body by returning a function of it. So it chooses the episode before the
# upload begins, and a slow upload cannot end up in the next one.
Routed: TypeAlias = HttpReply | Callable[[bytes], HttpReply]


class Listener:
    """Listens on a free loopback port, or on a Unix socket, with a thread for each connection."""

    def __init__(self, route: Callable[[RequestHead], Routed], socket_path: Path | None = None) -> None:
        self.route = route
        self._path = socket_path
        self._socket = listen(socket_path)
        self.port: int | None = None if socket_path else self._socket.getsockname()[1]
        self._connections: set[socket.socket] = set()
        self._stop, self._stopped = socket.socketpair()
        self._thread = threading.Thread(target=self._accept, name="listener", daemon=True)
        self._thread.start()

    def close(self) -> None:
        if not self._thread.is_alive():
            return
        self._stop.send(b"!")
        self._thread.join()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        for own in (self._socket, self._stop, self._stopped):
            own.close()
        if self._path:
            self._path.unlink(missing_ok=True)

    def _accept(self) -> None:
        """`socketserver` would poll for its shutdown, which makes closing slow and many idle listeners costly."""
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            selector.register(self._stopped, selectors.EVENT_READ)
            while all(key.fileobj is self._socket for key, _ in selector.select()):
                with suppress(OSError):
                    connection, _ = self._socket.accept()
                    if len(self._connections) >= _MAX_CONNECTIONS:
                        connection.close()
                        continue
                    self._connections.add(connection)
                    threading.Thread(target=self._converse, args=(connection,), daemon=True).start()

    def _converse(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):  # The agent may hang up, or be killed, at any moment.
                _Handler(connection, ("agent", 0), self)  # type: ignore[arg-type]
        finally:
            self._connections.discard(connection)


def listen(path: Path | None) -> socket.socket:
    """A listening socket at this path, or else on a free loopback port."""
    try:
        if path:
            return socket.create_server(str(path), family=socket.AF_UNIX, backlog=_MAX_CONNECTIONS)
        listener = socket.create_server(("127.0.0.1", 0), backlog=_MAX_CONNECTIONS)
    except OSError as error:
        raise InfrastructureError(f"cannot listen for the agent on {path or 'loopback'}: {error}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it. It saves 40 ms a reply.
    return listener


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = 120
    server: Listener  # type: ignore[assignment]

    def do_GET(self) -> None:
        routed = self._route()
        self._send(routed if isinstance(routed, HttpReply) else routed(b""))

    def do_POST(self) -> None:
        routed = self._route()
        declared = self.headers.get("Content-Length", "")
        if isinstance(routed, HttpReply):
            self._refuse(routed)
        elif not declared.isdecimal() or len(declared) >= 20:
            self._refuse(HttpReply.refusing(411, "length_required", "send the body with a Content-Length"))
        elif int(declared) > MAX_BODY_BYTES:
            too_large = f"the body is larger than {MAX_BODY_BYTES >> 20} MB; send less"
            self._refuse(HttpReply.refusing(413, "request_too_large", too_large))
        else:
            self._send(routed(self.rfile.read(int(declared))))

    def log_message(self, format: str, *args: Any) -> None:
        """The episode's tracks are the log."""

    def _route(self) -> Routed:
        return self.server.route(RequestHead(self.command, self.path.partition("?")[0], self.headers))

    def _refuse(self, reply: HttpReply) -> None:
        """A client that is cut off while it sends reports a broken pipe, and never reads why it was refused."""
        self.close_connection = True
        self._send(reply)
        self.connection.shutdown(socket.SHUT_WR)
        left = 4 * MAX_BODY_BYTES
        while left > 0 and (chunk := self.connection.recv(65536)):
            left -= len(chunk)

    def _send(self, reply: HttpReply) -> None:
        self.send_response_only(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body)))
        self.send_header("X-Should-Retry", "false")  # What could be retried has been. OpenAI's SDKs obey this.
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(reply.body)
