"""Loopback ports inside the sandbox that lead to Unix sockets outside. The relaying is done out here."""

import re
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

LISTEN = str(Path(__file__).with_name("listen.py"))
PLAIN_FLAGS = re.compile(r"-[BEIOPSbqsu]+")
MOST_CONNECTIONS = 64  # On one port. Each costs us two threads and two descriptors; more wait their turn.
CHUNK = 64 * 1024


def listening_first(argv: Sequence[str], channel: int, ports: Iterable[int]) -> list[str]:
    """A command that sends a listener for each port through `channel`, and then does what `argv` does."""
    listen = [LISTEN, str(channel), ",".join(map(str, ports))]
    flags = list(takewhile(PLAIN_FLAGS.fullmatch, argv[1:]))
    rest = list(argv[1 + len(flags) :])
    if argv[0] == sys.executable and len(rest) >= 2 and rest[0] == "-m":
        return [sys.executable, *flags, *listen, *rest[1:]]
    return ["/bin/sh", "-c", '"$1" -IS "$2" "$3" "$4" && shift 4 && exec "$@"', "sh", sys.executable, *listen, *argv]


def receive_listener(channel: socket.socket) -> socket.socket | None:
    """The next listener, or None if the sandbox ended without sending it."""
    _, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
    if not descriptors:
        return None
    listener = socket.socket(fileno=descriptors[0])
    listener.set_inheritable(False)
    listener.settimeout(None)
    return listener


class Relay:
    """Joins each connection that `listener` accepts to a new one with the Unix socket at `target`."""

    def __init__(self, listener: socket.socket, target: Path) -> None:
        self._target = str(Path(target).absolute())
        self._slots = threading.Semaphore(MOST_CONNECTIONS)
        self._lock = threading.Lock()
        self._sockets: set[socket.socket] = set()
        self._closed = threading.Event()
        _in_background(lambda: self._accept(listener))

    def close(self) -> None:
        """Wake every thread. Each closes its own sockets, so none is closed while in use."""
        with self._lock:
            self._closed.set()
            for connection in self._sockets:
                _shut(connection, socket.SHUT_RDWR)

    def _accept(self, listener: socket.socket) -> None:
        with suppress(ConnectionAbortedError), self._holding(listener):
            while self._slots.acquire() and not self._closed.is_set():
                try:
                    inside, _ = listener.accept()
                except OSError:  # Closed, or out of descriptors for now.
                    self._slots.release()
                    self._closed.wait(0.05)
                else:
                    _in_background(partial(self._join, inside))

    def _join(self, inside: socket.socket) -> None:
        with suppress(OSError), self._holding(inside), self._holding(socket.socket(socket.AF_UNIX)) as outside:
            inside.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for end in (inside, outside):
                end.settimeout(None)
            outside.connect(self._target)
            replies = _in_background(lambda: _pump(outside, inside))
            _pump(inside, outside)
            replies.join()
        self._slots.release()

    @contextmanager
    def _holding(self, connection: socket.socket) -> Iterator[socket.socket]:
        with connection:
            with self._lock:
                if self._closed.is_set():
                    raise ConnectionAbortedError
                self._sockets.add(connection)
            try:
                yield connection
            finally:
                with self._lock:
                    self._sockets.remove(connection)


def _pump(source: socket.socket, sink: socket.socket) -> None:
    """Copy one direction and pass its end on. The other stays open: a reply may still be on its way."""
    with suppress(OSError):
        while chunk := source.recv(CHUNK):
            sink.sendall(chunk)
    _shut(sink, socket.SHUT_WR)


def _shut(connection: socket.socket, how: int) -> None:
    with suppress(OSError):
        connection.shutdown(how)


def _in_background(job: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=job, name="errands-forward", daemon=True)
    thread.start()
    return thread
