"""The pool of worker processes that plays a run's episodes and shares out a large import."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any, NoReturn, Self, TypeVar

from errands.core.errors import ErrandsError, unknown

T = TypeVar("T")
R = TypeVar("R")

# The longest that a run waits at a time. A Ctrl-C that lands on another thread does not wake the main one.
WAKE_SECONDS = 1.0
_SPAWNING = threading.Lock()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Worker processes, each known by its pipe. They need no `__main__` guard, and end with the `with` block."""

    def __init__(self) -> None:
        self._context: Any = multiprocessing.get_context(_start_method())
        self.forks: bool = self._context.get_start_method() == "fork"  # If not, a worker's arguments are pickled.
        self._processes: dict[Connection, multiprocessing.Process] = {}
        self._asked: dict[Connection, int] = {}  # The number of the item that `map` has given to each busy worker.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in list(self._processes):
            self.stop(pipe)

    def __len__(self) -> int:
        return len(self._processes)

    def start(self, serve: Callable[..., object], *arguments: object) -> Connection:
        """Start a worker that calls `serve` with its end of the pipe, and then the arguments."""
        ours, theirs = self._context.Pipe()
        inherited = [ours, *self._processes] if self.forks else []
        process = self._context.Process(target=_work, args=(serve, theirs, inherited, arguments), daemon=True)
        with theirs, nullcontext() if self.forks else _spawning(), _holding_ctrl_c():
            process.start()
            self._processes[ours] = process
        pipe: Connection = ours
        return pipe

    def ready(self, timeout: float | None = None) -> list[Connection]:
        """Wait for workers that have a message, or have died."""
        pipes: list[Any] = wait(list(self._processes), timeout)
        return pipes

    def stop(self, pipe: Connection) -> str:
        """End a worker, and say how it ended."""
        process = self._processes.pop(pipe)
        pipe.close()
        process.kill()
        process.join()
        return f"a worker process ended with status {process.exitcode}"

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, R]]:
        """Each item with its result, in order, from workers that serve `answer_calls`. The function must not raise.

        Only a few items are read ahead. Once it has its first, which may come of another map, that one is abandoned.
        """
        waiting = enumerate(items)
        following = next(waiting, None)
        while self._asked:
            self._answers(None)
        sent: dict[int, T] = {}
        answers: dict[int, R] = {}
        while True:
            for pipe in self._processes.keys() - self._asked.keys():
                if following and len(sent) < 2 * len(self):
                    number, item = following
                    sent[number], self._asked[pipe] = item, number
                    with suppress(OSError):  # It has died, which `_answers` will find.
                        pipe.send((function, item))
                    following = next(waiting, None)
            if not sent:
                return
            if is_due := (first := min(sent)) in answers:
                yield sent.pop(first), answers.pop(first)
            answers |= self._answers(0 if is_due else None)

    def _answers(self, timeout: float | None) -> dict[int, Any]:
        answers = {}
        for pipe in self.ready(timeout):
            try:
                answer = pipe.recv()
            except (EOFError, OSError):
                raise ErrandsError(f"{self.stop(pipe)}; check that there is memory to spare, and try again") from None
            answers[self._asked.pop(pipe)] = answer
        return answers


def answer_calls(pipe: Connection) -> None:
    """The worker's side of `Pool.map`."""
    with suppress(EOFError, OSError):  # The parent has gone.
        while True:
            function, item = pipe.recv()
            pipe.send(function(item))


def _work(
    serve: Callable[..., object], pipe: Connection, inherited: list[Connection], arguments: tuple[object, ...]
) -> NoReturn:
    """No worker keeps the parent's end of a pipe, so each finds its own closed if the parent dies, even by kill -9."""
    gc.freeze()  # A look at an inherited object would copy its page.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    for other in inherited:
        other.close()
    serve(pipe, *arguments)
    os._exit(0)


def _start_method() -> str:
    """Fork is quick, but is safe only on Linux, with no other thread running, and if the program allows it."""
    methods = multiprocessing.get_all_start_methods()
    if chosen := os.environ.get("ERRANDS_START_METHOD"):
        if chosen not in methods:
            raise unknown("ERRANDS_START_METHOD", chosen, methods)
        return chosen
    allowed = multiprocessing.get_start_method(allow_none=True) in (None, "fork")  # Any use of it sets the default.
    return "fork" if allowed and sys.platform == "linux" and threading.active_count() == 1 else "spawn"


@contextmanager
def _spawning() -> Iterator[None]:
    """A spawned process runs its parent's script again, unless there seems to be none. A worker needs nothing of it.

    Spawning also fixes the program's start method, which is put back so that the program can still choose one.
    """
    with _SPAWNING:
        resource_tracker.ensure_running()  # Its start would undo `_holding_ctrl_c`.
        method = multiprocessing.get_start_method(allow_none=True)
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main
            multiprocessing.set_start_method(method, force=True)


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """A new process inherits the hold, so Ctrl-C cannot end it with a traceback while it starts."""
    held = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, held)
