"""Where episodes are played: threads wait on models, and processes use the cores."""

import math
import os
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

from errands.core.codec import encode
from errands.core.errors import ErrandsError
from errands.core.processes import WAKE_SECONDS, Pool, cores
from errands.core.suite import Suite
from errands.runs.dealer import Dealer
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
    while threads:
        try:
            error = endings.get(timeout=WAKE_SECONDS)
        except queue.Empty:
            continue
        if error:
            raise error
        threads -= 1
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
    ahead = 1 if assignment.settings.endpoints else _QUICK_JOBS_AHEAD
    only_waits = assignment.settings.endpoints and not suite.definition.delivers_files
    count = min(math.ceil(jobs / _WAITING_JOBS_A_PROCESS) if only_waits else jobs, cores())
    workers: dict[Connection, _Process] = {}
    dealer = Dealer(schedule)

    def add(threads: int) -> None:
        pipe = pool.start(_serve, suite if pool.forks else folder, assignment, threads)
        workers[pipe] = _Process(pool, pipe, dealer, threads)

    with Pool() as pool:
        for index in range(count):
            add(len(range(index, jobs, count)))
        while sum(each.top_up(ahead if len(schedule) > jobs * ahead else 1) for each in workers.values()):
            for pipe in pool.ready(WAKE_SECONDS):
                if not workers[pipe].receive(schedule, on_retry):
                    add(workers.pop(pipe).threads)


class _Process:
    """A worker process, as the parent sees it."""

    def __init__(self, pool: Pool, pipe: Connection, dealer: Dealer, threads: int) -> None:
        self.threads = threads
        self._pool, self._pipe, self._dealer = pool, pipe, dealer
        self._under_way: list[Job] = []

    def top_up(self, ahead: int) -> bool:
        """Keep the process busy, and say whether it is."""
        for job in self._dealer.deal(self._under_way, self.threads * ahead - len(self._under_way)):
            self._under_way.append(job)
            with suppress(OSError):  # It has died, which `receive` will find.
                self._pipe.send_bytes(encode(job))
        return bool(self._under_way)

    def receive(self, schedule: Schedule, on_retry: Callable[[str], None]) -> bool:
        """Pass one message on. False if the process has died."""
        try:
            message = self._pipe.recv_bytes()
        except (EOFError, OSError):
            self._dealer.lost(self._under_way, self._pool.stop(self._pipe))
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


def _serve(pipe: Connection, source: Suite | Path, assignment: WorkerSetup, threads: int) -> None:
    """A worker process. It ends as soon as the parent's end of its pipe closes."""
    sys.setswitchinterval(max(sys.getswitchinterval(), threads * _SWITCH_SECONDS_FOR_A_THREAD))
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
