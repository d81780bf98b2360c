"""A child's output, drained as it comes so that a flood costs bounded memory."""

import os
import select
import threading
from collections.abc import Callable

from errands.sandbox.rules import MB, Limits

CHUNK = 64 * 1024
LARGEST_PIPE = 1 * MB


class Output:
    """Reads `pipe` to its end, then closes it. Keeps the tail, and calls `on_flood` once too much has come."""

    def __init__(self, pipe: int, limits: Limits, on_flood: Callable[[], None]) -> None:
        self._pipe = pipe
        self._limits = limits
        self._on_flood = on_flood
        self._tail = bytearray()
        self._count = 0
        self._open = True
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._drain, name="errands-output", daemon=True)

    def begin(self) -> None:
        os.set_blocking(self._pipe, False)
        self._thread.start()

    def text(self) -> str:
        self.catch_up()
        with self._lock:
            return self._tail.decode(errors="replace")

    def count(self) -> int:
        self.catch_up()
        return self._count

    def reset(self) -> None:
        self.catch_up()
        with self._lock:
            self._tail.clear()
            self._count = 0

    def _keep(self, chunk: bytes) -> None:
        before, self._count = self._count, self._count + len(chunk)
        self._tail += chunk
        del self._tail[: -self._limits.output_kept]
        if before <= self._limits.output_allowed < self._count:
            self._on_flood()

    def catch_up(self) -> None:
        """Take in all that was written before this call, so that it is not charged to a later episode."""
        with self._lock:
            taken = 0
            while self._open and taken < LARGEST_PIPE:
                try:
                    chunk = os.read(self._pipe, CHUNK)
                except BlockingIOError:
                    return
                self._open = bool(chunk)
                self._keep(chunk)
                taken += len(chunk)

    def _drain(self) -> None:
        readable = select.poll()
        readable.register(self._pipe, select.POLLIN)
        while self._open:
            readable.poll()
            self.catch_up()
        os.close(self._pipe)
