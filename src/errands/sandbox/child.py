"""Starting a child process, confined or not, and then waiting for it, reading its output and killing it."""

import errno
import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, Self, TypeAlias

import msgspec

from errands.core.errors import InputError
from errands.sandbox.launch import Command, Launched, StartError, descriptor_of, launch_unconfined
from errands.sandbox.rules import MB, Confinement, Limits, Mask, size_text

CHUNK = 64 * 1024
LARGEST_PIPE = 1 * MB


class OutputTail:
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


Stop: TypeAlias = Literal["killed", "output", "memory"]

MEMORY_CHECK_SECONDS = 0.2
DEFAULT_LIMITS = Limits()


class Exit(msgspec.Struct, frozen=True):
    """How a child ended."""

    status: int  # As a shell gives it: 128 + N after signal N, and 127 when there is no such program.
    stopped: Stop | None  # Why we ended it, if we did.
    reason: str  # Completes a sentence such as "The agent ...".

    @property
    def ok(self) -> bool:
        return self.status == 0 and self.stopped is None


class Child:
    """A running program and all that it starts. Any thread may use it. Leaving a `with` block kills it."""

    def __init__(self, launched: Launched, pipe: int, limits: Limits, cleanup: ExitStack) -> None:
        self.pid = launched.process.pid
        self._launched = launched
        self._limits = limits
        self._cleanup = cleanup
        self._stopped: Stop | None = None
        self._exit: Exit | None = None
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._output = OutputTail(pipe, limits, on_flood=lambda: self._stop("output"))
        self._output.begin()
        for job in (self._await_end, self._watch_memory):
            threading.Thread(target=job, name="errands-child", daemon=True).start()

    def wait(self, timeout: float | None = None) -> Exit | None:
        """How it ended, or None if it still runs after `timeout` seconds. What it started ends with it."""
        self._ended.wait(timeout)
        return self._exit

    def kill(self) -> Exit:
        """End the whole process tree and wait until it has gone. Harmless once it has ended."""
        self._stop("killed")
        self._ended.wait()
        assert self._exit is not None
        return self._exit

    def output(self) -> str:
        """The tail of standard output and standard error together, since the last reset."""
        return self._output.text()

    def output_size(self) -> int:
        """Bytes written since the last reset. Above `output_kept`, the tail is not the whole."""
        return self._output.count()

    def reset_output(self) -> None:
        """Forget the output and renew its allowance, for a process that goes on to another episode."""
        self._output.reset()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _stop(self, why: Stop) -> None:
        with self._lock:
            running = self._launched.process.returncode is None
            # A flood counts even if the program got to its end first, or the result would depend on timing.
            if running or why == "output":
                self._stopped = self._stopped or why
            if running:
                self._launched.kill_tree()

    def _await_end(self) -> None:
        code = self._launched.process.wait()
        try:
            with self._lock, self._cleanup:
                self._launched.kill_tree()
            self._output.catch_up()
        finally:
            status = code if code >= 0 else 128 - code
            self._exit = Exit(status, self._stopped, _reason(status, self._stopped, self._limits))
            self._ended.set()

    def _watch_memory(self) -> None:
        """The kernel's limit is for one process and leaves out shared memory, so the total is watched here."""
        strikes = 0
        while strikes < 2:  # Once is not enough: a process that is starting another is briefly counted twice.
            if self._ended.wait(MEMORY_CHECK_SECONDS):
                return
            from errands.sandbox.tree import uses_more_than

            strikes = strikes + 1 if uses_more_than(self.pid, self._limits.memory) else 0
        self._stop("memory")


def start(
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    limits: Limits = DEFAULT_LIMITS,
    confinement: Confinement | Mask | None = None,
    pass_fds: Sequence[int] = (),
    stdin: bytes = b"",
    cwd: Path | None = None,
) -> Child:
    """Start a program, under bubblewrap if there is a `confinement`. It dies when this process does.

    Nothing of our environment is inherited but `env`. `pass_fds` keep their numbers. StartError means that the
    fault is not the program's. Whatever the program does wrong shows in its Exit.
    """
    try:
        with ExitStack() as cleanup, ExitStack() as on_failure, ExitStack() as lent:
            pipe, output = os.pipe()
            on_failure.callback(os.close, pipe)
            lent.callback(os.close, output)
            source = lent.enter_context(descriptor_of(stdin))
            command = Command(
                argv=argv, env=env, cwd=cwd, limits=limits, pass_fds=pass_fds, stdin=source, output=output
            )
            launched = _launch(command, confinement, pipe, cleanup)
            on_failure.pop_all()
            return Child(launched, pipe, limits, cleanup.pop_all())
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise InputError("the command or its environment is too long; send the data on standard input") from error
        raise StartError(f"cannot start {argv[0] if argv else 'a program'}: {error}") from error


def _launch(command: Command, confinement: Confinement | Mask | None, pipe: int, cleanup: ExitStack) -> Launched:
    if confinement is not None:
        if sys.platform != "linux":
            raise StartError("the sandbox cannot start: it needs Linux")
        from errands.sandbox import bubblewrap

        if isinstance(confinement, Mask):
            return bubblewrap.launch_masked(command, confinement, pipe, cleanup)
        return bubblewrap.launch_confined(command, confinement, pipe, cleanup)
    return launch_unconfined(command, cleanup)


def _reason(status: int, stopped: Stop | None, limits: Limits) -> str:
    if stopped == "output":
        return f"was stopped for writing more than {size_text(limits.output_allowed)} of output"
    if stopped == "memory":
        return f"was stopped for using more than {size_text(limits.memory)} of memory"
    if stopped == "killed":
        return "was stopped"
    signals = {128 + number: number.name for number in signal.Signals}
    return f"exited with status {status}" + (f" ({signals[status]})" if status in signals else "")
