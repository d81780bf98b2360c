"""Where episodes are played: threads wait on models, and processes use the cores."""

import gc
import math
import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from multiprocessing.connection import Connection, wait
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import msgspec

from errands.core.codec import encode
from errands.core.errors import ErrandsError, unknown
from errands.core.suite import Suite
from errands.runs.records import Job, Result
from errands.runs.schedule import Schedule
from errands.runs.suites import load_suite
from errands.runs.worker import Worker, WorkerSetup

_QUICK_JOBS_AHEAD = 8  # An episode with no model takes less time than a message between processes.
# A call costs a few milliseconds here and takes a model hundreds, and each process warms caches of its own.
_WAITING_JOBS_A_PROCESS = 16
# Each thread that waits for the interpreter wakes once in every switch interval. At Python's 5 ms, a hundred that
# all have replies at once spend more on waking than on work.
_SWITCH_SECONDS_FOR_A_THREAD = 0.0005
_ATTEMPT, _RESULT, _FATAL_RESULT, _RETRY, _ERROR = b"A", b"R", b"F", b"N", b"E"


def on_threads(worker: Worker, schedule: Schedule, threads: int) -> None:
    """Play the schedule in this process."""

    def drain() -> None:
        while job := schedule.take():
            worker.play(job, schedule)

    drain_on_threads(drain, threads)


def drain_on_threads(drain: Callable[[], None], threads: int) -> None:
    """One job at a time runs in the calling thread, where a debugger expects it."""

    def drain_and_report() -> None:
        try:
            drain()
            endings.put(None)
        except BaseException as error:
            endings.put(error)

    if threads == 1:
        return drain()
    endings: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
    for _ in range(threads):
        threading.Thread(target=drain_and_report, daemon=True).start()
    for _ in range(threads):
        if error := endings.get():
            raise error
    return None


def on_processes(
    suite: Suite,
    folder: Path,
    assignment: WorkerSetup,
    schedule: Schedule,
    jobs: int,
    on_retry: Callable[[str], None],
) -> None:
    """Play the schedule in up to one process a core. `folder` holds the suite, for those that cannot inherit it."""
    context: Any = multiprocessing.get_context(_start_method())
    source = suite if context.get_start_method() == "fork" else folder
    ahead = 1 if assignment.settings.endpoints else _QUICK_JOBS_AHEAD
    only_waits = assignment.settings.endpoints and not suite.definition.delivers_files
    count = min(math.ceil(jobs / _WAITING_JOBS_A_PROCESS) if only_waits else jobs, cores())
    pool: dict[Connection, _Process] = {}

    def add(threads: int) -> None:
        ours, theirs = context.Pipe()
        inherited = [ours, *pool] if source is suite else []
        process = context.Process(target=_serve, args=(theirs, inherited, source, assignment, threads), daemon=True)
        with nullcontext() if source is suite else _without_main():
            process.start()
        theirs.close()
        pool[ours] = _Process(process, ours, threads)

    try:
        for index in range(count):
            add(len(range(index, jobs, count)))
        while sum(each.top_up(schedule, ahead if len(schedule) > jobs * ahead else 1) for each in pool.values()):
            ready: list[Any] = wait(list(pool))
            for pipe in ready:
                if not pool[pipe].receive(schedule, on_retry):
                    add(pool.pop(pipe).threads)
    finally:
        for each in pool.values():
            each.stop()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_method() -> str:
    """Fork is quick, but is safe only on Linux and with no other thread running."""
    methods = multiprocessing.get_all_start_methods()
    chosen = os.environ.get("ERRANDS_START_METHOD") or multiprocessing.get_start_method(allow_none=True)
    if chosen and chosen not in methods:
        raise unknown("ERRANDS_START_METHOD", chosen, methods)
    return chosen or ("fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn")


@contextmanager
def _without_main() -> Iterator[None]:
    """A spawned process runs its parent's script again, unless there seems to be none. A worker needs nothing of it."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


class _Process:
    """A worker process, as the parent sees it."""

    def __init__(self, process: multiprocessing.Process, pipe: Connection, threads: int) -> None:
        self.threads = threads
        self._process, self._pipe = process, pipe
        self._under_way: list[Job] = []

    def top_up(self, schedule: Schedule, ahead: int) -> bool:
        """Keep the process busy, and say whether it is."""
        while len(self._under_way) < self.threads * ahead and (job := schedule.take()):
            self._under_way.append(job)
            try:
                self._pipe.send_bytes(encode(job))
            except OSError:
                break  # It has died, which `receive` will find.
        return bool(self._under_way)

    def receive(self, schedule: Schedule, on_retry: Callable[[str], None]) -> bool:
        """Pass one message on. False if the process has died."""
        try:
            message = self._pipe.recv_bytes()
        except (EOFError, OSError):
            self.stop()
            schedule.lost(self._under_way, f"a worker process ended with status {self._process.exitcode}")
            return False
        kind, body = message[:1], message[1:]
        if kind == _ATTEMPT:
            head, _, line = body.partition(b"\n")
            schedule.attempt(msgspec.json.decode(head, type=Job), line)
        elif kind == _RETRY:
            on_retry(body.decode())
        elif kind == _ERROR:
            raise ErrandsError(f"a worker process failed: {body.decode()}")
        else:
            result = msgspec.json.decode(body, type=Result)
            self._under_way.remove(result.job)
            schedule.result(result, kind == _FATAL_RESULT)
        return True

    def stop(self) -> None:
        self._pipe.close()
        self._process.kill()
        self._process.join()


class _PipeSink:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._guard = threading.Lock()

    def attempt(self, job: Job, line: bytes) -> None:
        self.send(_ATTEMPT, encode(job) + b"\n" + line)

    def result(self, result: Result, is_fatal: bool) -> None:
        self.send(_FATAL_RESULT if is_fatal else _RESULT, encode(result))

    def send(self, kind: bytes, body: bytes) -> None:
        with self._guard:
            try:
                self._pipe.send_bytes(kind + body)
            except OSError:
                os._exit(0)  # The parent has gone.


def _serve(
    pipe: Connection, inherited: list[Connection], source: Suite | Path, assignment: WorkerSetup, threads: int
) -> NoReturn:
    """A worker process. It ends as soon as the parent's end of its pipe closes, even by kill -9."""
    gc.freeze()  # A look at an inherited object would copy its page.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    sys.setswitchinterval(max(sys.getswitchinterval(), threads * _SWITCH_SECONDS_FOR_A_THREAD))
    for other in inherited:
        other.close()
    sink = _PipeSink(pipe)
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    suite = load_suite(source) if isinstance(source, Path) else source
    worker = Worker(suite, assignment, lambda line: sink.send(_RETRY, line.encode()))

    def drain() -> None:
        try:
            while True:
                worker.play(jobs.get(), sink)
        except BaseException as error:
            sink.send(_ERROR, repr(error).encode())

    for _ in range(threads):
        threading.Thread(target=drain, daemon=True).start()
    try:
        while True:
            jobs.put(msgspec.json.decode(pipe.recv_bytes(), type=Job))
    except (EOFError, OSError):
        os._exit(0)
