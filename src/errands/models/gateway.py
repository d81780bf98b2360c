"""The gateway: an OpenAI-compatible address for an agent that brings its own SDK."""

import secrets
import selectors
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, Self

from errands.core.codec import JsonObject, encode
from errands.core.errors import InfrastructureError
from errands.models.completions import (
    MAX_BODY_BYTES,
    answer_request,
    list_models,
    parse_request,
    refusal,
    stream_chunks,
)
from errands.models.recorder import RecordedChat

_MAX_CONNECTIONS = 256


class Gateway:
    """Listens on a free loopback port, or on a Unix socket, for as long as one agent process lives."""

    def __init__(self, socket_path: Path | None = None) -> None:
        self.key = f"errands-{secrets.token_hex(16)}"
        self.chats: Sequence[RecordedChat] | None = None  # None between episodes.
        self._path = socket_path
        self._listener = _listen(socket_path)
        # On a Unix socket the host is never looked up: the client, or a forwarder, is given the path.
        self.url = "http://localhost/v1" if socket_path else f"http://127.0.0.1:{self._listener.getsockname()[1]}/v1"
        self._connections: set[socket.socket] = set()
        self._stop, self._stopped = socket.socketpair()
        self._thread = threading.Thread(target=self._accept, name="gateway", daemon=True)
        self._thread.start()

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point an SDK here."""
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": self.key}

    @contextmanager
    def serving(self, *chats: RecordedChat) -> Iterator[None]:
        """Answer with these models, and no others, for the length of one episode."""
        self.chats = chats
        try:
            yield
        finally:
            self.chats = None

    def close(self) -> None:
        if not self._thread.is_alive():
            return
        self.chats = None
        self._stop.send(b"!")
        self._thread.join()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        for own in (self._listener, self._stop, self._stopped):
            own.close()
        if self._path:
            self._path.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _accept(self) -> None:
        """`socketserver` would poll for its shutdown, which makes closing slow and many idle gateways costly."""
        with selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._stopped, selectors.EVENT_READ)
            while all(key.fileobj is self._listener for key, _ in selector.select()):
                with suppress(OSError):
                    connection, _ = self._listener.accept()
                    if len(self._connections) >= _MAX_CONNECTIONS:
                        connection.close()
                        continue
                    self._connections.add(connection)
                    threading.Thread(target=self._converse, args=(connection,), daemon=True).start()

    def _converse(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):  # The agent may hang up, or be killed, at any moment.
                if connection.family == socket.AF_INET:
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                _Handler(connection, ("agent", 0), self)  # type: ignore[arg-type]
        finally:
            self._connections.discard(connection)


def _listen(path: Path | None) -> socket.socket:
    try:
        if path:
            return socket.create_server(str(path), family=socket.AF_UNIX, backlog=_MAX_CONNECTIONS)
        return socket.create_server(("127.0.0.1", 0), backlog=_MAX_CONNECTIONS)
    except OSError as error:
        raise InfrastructureError(f"the model gateway cannot listen on {path or 'loopback'}: {error}") from error


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = 120
    server: Gateway  # type: ignore[assignment]

    def do_GET(self) -> None:
        chats = self.server.chats
        self._send_json(*(self._refusal("/models", chats) or (200, list_models(chats or ()))))

    def do_POST(self) -> None:
        chats = self.server.chats  # Read once, so that a slow upload cannot end up in the next episode.
        declared = self.headers.get("Content-Length", "")
        length = int(declared) if declared.isdecimal() and len(declared) < 20 else None
        refused = self._refusal("/chat/completions", chats) or _size_refusal(length)
        if refused:
            self.close_connection = True
            self._send_json(*refused)
            self._drain()
            return
        body = self.rfile.read(length)
        request = parse_request(body)
        status, response = answer_request(request or body, chats or ())
        if status == 200 and request and request.get("stream"):
            events = [*map(encode, stream_chunks(response, request)), b"[DONE]"]
            self._send(200, "text/event-stream", b"".join(b"data: %s\n\n" % event for event in events))
        else:
            self._send_json(status, response)

    def log_message(self, format: str, *args: Any) -> None:
        """The inference track is the log."""

    def _refusal(self, route: str, chats: Sequence[RecordedChat] | None) -> tuple[int, JsonObject] | None:
        given = self.headers.get("Authorization", "").encode(errors="replace")
        if not secrets.compare_digest(given, f"Bearer {self.server.key}".encode()):
            return refusal(401, "invalid_api_key", "send the key that is in OPENAI_API_KEY")
        if self.path.partition("?")[0].removeprefix("/v1") != route:
            return refusal(404, "unknown_url", "the gateway serves only POST /v1/chat/completions and GET /v1/models")
        if chats is None:
            return refusal(403, "no_episode", "no episode is under way, so the model cannot be called")
        return None

    def _drain(self) -> None:
        """A client that is cut off while it sends reports a broken pipe, and never reads why it was refused."""
        self.connection.shutdown(socket.SHUT_WR)
        left = 4 * MAX_BODY_BYTES
        while left > 0 and (chunk := self.connection.recv(65536)):
            left -= len(chunk)

    def _send_json(self, status: int, body: JsonObject) -> None:
        self._send(status, "application/json", encode(body))

    def _send(self, status: int, content_type: str, body: bytes) -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Should-Retry", "false")  # What could be retried has been. OpenAI's SDKs obey this.
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)


def _size_refusal(length: int | None) -> tuple[int, JsonObject] | None:
    if length is None:
        return refusal(411, "length_required", "send the body with a Content-Length")
    if length > MAX_BODY_BYTES:
        return refusal(413, "request_too_large", f"the body is larger than {MAX_BODY_BYTES >> 20} MB; send less")
    return None
