"""The journal of an episode that is under way: every step, saved as it is taken."""

import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from errands.core.codec import digest, encode, plain
from errands.core.errors import FatalError, InputError
from errands.core.ledger import Entry
from errands.core.storage import parse
from errands.models.redaction import Redactor
from errands.models.track import Inference, total_usage
from errands.models.usage import Usage
from errands.runs.lines import Appender, whole_lines
from errands.runs.records import LIVE, Job, Result


class _Opening(msgspec.Struct):
    task_id: str
    repeat: int
    started: float


class _Step(msgspec.Struct, omit_defaults=True):
    seconds: float  # That the episode has taken so far.
    entry: Entry[Any] | None = None  # It takes the place of any earlier one with this step, and of all after that.
    inference: Inference | None = None


class Saved(msgspec.Struct):
    """What a journal holds."""

    job: Job
    started: float
    seconds: float = 0.0
    ledger: list[Entry[Any]] = []
    inference: list[Inference] = []


class Journal:
    """The file in which an episode saves each step. With no `run` it keeps only the time. Any thread may use it."""

    def __init__(self, run: Path | None, job: Job, redactor: Redactor) -> None:
        self._run, self._path, self._redactor = run, run and _path(run, job), redactor
        self.saved = (self._path and _read(self._path)) or Saved(job, round(time.time(), 3))
        self._written = list(self.saved.ledger)
        self._began = time.monotonic()
        self._file: Appender | None = None
        self._closed = False
        self._guard = threading.Lock()

    @property
    def seconds(self) -> float:
        """The time that the episode has taken, before and after any interruption."""
        return round(self.saved.seconds + time.monotonic() - self._began, 4)

    @property
    def snapshots(self) -> Path | None:
        """A folder for whatever else is needed to go on. It goes when the journal does."""
        return self._path and self._path.with_suffix("")

    def add_entry(self, entry: Entry[Any]) -> bool:
        """False if it is there already, because the episode is being played again."""
        if entry.step <= len(self._written) and plain(entry) == plain(self._written[entry.step - 1]):
            return False
        self._written = []
        self._append(_Step(self.seconds, entry=entry))
        return True

    def add_inference(self, inference: Inference) -> None:
        self._append(_Step(self.seconds, inference=inference))

    def close(self) -> None:
        """Take no more. A call that is cut off after this was never finished."""
        with self._guard:
            self._closed = True
            if self._file:
                self._file.close()
                self._file = None

    def _append(self, step: _Step) -> None:
        with self._guard:
            try:
                if self._path and not self._closed:
                    self._opened(self._path).append(self._redactor.json(encode(step)))
            except OSError as error:
                raise FatalError(
                    f"cannot write to {error.filename or self._path}: {error.strerror}; "
                    f"make room, then run `errands resume {self._run}`"
                ) from error

    def _opened(self, path: Path) -> Appender:
        if self._file is None:
            path.parent.mkdir(exist_ok=True)
            path.touch()
            self._file = Appender(path)
        if not self._file.size:
            self._file.append(encode(_Opening(*self.saved.job, self.saved.started)))
        return self._file


def read_journals(run: Path) -> Iterator[Saved]:
    """Each episode that is under way, or was when its run stopped."""
    return filter(None, map(_read, sorted(run.glob(f"{LIVE}/*.jsonl"))))


def journal_files(run: Path, job: Job) -> list[Path]:
    """Where an episode's journal and its snapshots are, if it has any."""
    path = _path(run, job)
    return [path, path.with_suffix("")]


def discard_journal(run: Path, job: Job) -> None:
    path, snapshots = journal_files(run, job)
    shutil.rmtree(snapshots, ignore_errors=True)
    path.unlink(missing_ok=True)


def _path(run: Path, job: Job) -> Path:
    return run / LIVE / f"{digest(job)[:16]}.jsonl"


def _read(path: Path) -> Saved | None:
    try:
        lines = [line for _, line in whole_lines(path)]
    except (InputError, FileNotFoundError):  # There is none, or its episode has just ended.
        return None
    if not lines:
        return None
    opening = parse(lines[0], _Opening, f"{path}, line 1")
    saved = Saved(Job(opening.task_id, opening.repeat), opening.started)
    for number, line in enumerate(lines[1:], 2):
        step = parse(line, _Step, f"{path}, line {number}")
        saved.seconds = step.seconds
        if step.entry:
            saved.ledger[step.entry.step - 1 :] = [step.entry]
        if step.inference:
            saved.inference.append(step.inference)
    return saved


def spent(history: Iterable[Result], journals: Iterable[Saved]) -> Usage:
    """An attempt that was begun again from the start was still paid for. One that was resumed is part of the next."""
    under_way = {saved.job: total_usage(saved.inference) for saved in journals if saved.inference}
    settled, latest = Usage(), dict[Job, Usage]()
    for result in history:
        if result.usage:
            if not result.resumed and result.job in latest:
                settled += latest[result.job]
            latest[result.job] = result.usage
        if result.is_scored and result.job in latest:  # It is never played again, so it need not be remembered.
            settled += latest.pop(result.job)
            under_way.pop(result.job, None)
    return sum((latest | under_way).values(), settled)
