"""A run as the viewer holds it: each part is read when a page first needs it, and again when it has changed."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import repeat
from pathlib import Path
from typing import NamedTuple, TypeVar
from weakref import WeakValueDictionary

import msgspec

from errands.core.cache import cached_folder
from errands.core.codec import JsonObject, digest, encode
from errands.core.errors import ErrandsError
from errands.core.storage import parse
from errands.core.version import VERSION
from errands.formats.foreign import moment_of
from errands.runs.brief import BriefResults
from errands.runs.journal import Saved, read_journals
from errands.runs.lock import is_being_written
from errands.runs.records import JUDGEMENTS, LEDGERS, LIVE, MANIFEST, VERDICTS, Job
from errands.runs.report import with_failed_calls
from errands.runs.run import Run
from errands.runs.standing import lost_results
from errands.viewer.addresses import address, key_of
from errands.viewer.episodes import Episodes
from errands.viewer.latest import Latest, giving_way
from errands.viewer.tasks import TaskText, open_tasks

T = TypeVar("T")

_LONG = 16 * 1024**2  # Bytes of verdicts and ledgers, from which pages do not wait for the ledgers to be checked.
_KEPT = "kept.json"
_KEPT_SHAPE = 3  # Raise it when what is kept in the cache gains a key, so that it is worked out again.


class UnderWay(NamedTuple):
    job: Job
    calls: int
    seconds: float


class LedgerCheck(msgspec.Struct, frozen=True):
    """What only a reading of every ledger can tell."""

    lost: frozenset[tuple[Job, int | None]] = frozenset()
    failed_calls: JsonObject | None = None


class OpenedRun:
    """A run, with its report, episodes and tasks cached."""

    def __init__(self, run: Run, name: Path, *, is_patient: bool = False) -> None:
        """`is_patient` is for a page that will not refresh: it waits for the ledgers to be checked, however long."""
        self._is_patient = is_patient
        self.run, self.manifest, self.name, self.key = run, run.manifest, name.as_posix(), key_of(name)
        self.kind = run.kind
        self.report: Latest[JsonObject] = Latest(
            self._report, lambda: (self.stamp(), run.kind.scoring or self._last_check())
        )
        self.episodes = Latest(lambda: Episodes(run, self._results(), lambda: self._searchable), self.results_stamp)
        self.under_way = Latest(lambda: [_under_way(each) for each in read_journals(run.path)], self.stamp)
        self.tasks = Latest(lambda: open_tasks(run))
        self.attempt = lru_cache(maxsize=8)(run.attempt_at)  # A long episode is paged through.
        self._check = Latest(self._stamped_check, self.stamp, is_awaited=False)
        self._reading = threading.Lock()
        self._read: WeakValueDictionary[Hashable, BriefResults] = WeakValueDictionary()

    def at(self, view: str = "", /, **query: object) -> str:
        """The address of one of its views."""
        return address(f"/runs/{self.key}/{view}".rstrip("/"), **query)

    def results_stamp(self) -> Hashable:
        return tuple(stamp_of(self.run.path / name) for name in (VERDICTS, LEDGERS, JUDGEMENTS))

    def stamp(self) -> Hashable:
        return self.results_stamp(), tuple(map(stamp_of, sorted(self.run.path.glob(f"{LIVE}/*.jsonl"))))

    def intact_stamp(self) -> Hashable:
        return self.results_stamp(), self._last_check()

    def intact(self) -> tuple[BriefResults, LedgerCheck | None]:
        """Its results, with those unscored that have lost their ledgers. The check is None until it has been made."""
        results = self._results()
        if not self._is_long:
            check: LedgerCheck | None = LedgerCheck(frozenset(lost_results(self.run.path, results.standing)))
        elif finished := self._last_check():
            stamp, inode, found = finished.result()
            # A run that is being written is always a little ahead of its check. A repair gives it another file.
            holds = stamp == self.stamp() or (self.is_busy and inode == stamp_of(self.run.path / VERDICTS).inode)
            check = found if holds else None
        else:
            check = None
        return results.without(check.lost if check else frozenset()), check

    @property
    def is_busy(self) -> bool:
        return is_being_written(self.run.path)

    @property
    def started(self) -> tuple[float, int]:
        """Sorts runs from the oldest. A manifest gives only the second, so the time of its file breaks a tie."""
        return moment_of(self.manifest.created) or 0.0, stamp_of(self.run.path / MANIFEST).written

    def wording(self, task_id: str) -> TaskText:
        """Empty if the suite cannot be read. The episodes are worth seeing without it."""
        with suppress(ErrandsError, OSError):
            return self.tasks.get().text(task_id)
        return TaskText()

    def journal(self, job: Job) -> Saved | None:
        return next((saved for saved in read_journals(self.run.path) if saved.job == job), None)

    @property
    def _is_long(self) -> bool:
        size = sum(stamp_of(self.run.path / name).size for name in (VERDICTS, LEDGERS))
        return size >= _LONG and not self._is_patient

    def _results(self) -> BriefResults:
        """One reading serves all who want it, and is forgotten when none does."""
        with self._reading:
            if (results := self._read.get(stamp := self.results_stamp())) is None:
                results = self._read[stamp] = self.run.brief()
            return results

    def _report(self) -> JsonObject:
        if not self._is_long:
            return self.run.report()
        if self.kind.scoring:  # Its own report may need more than brief results have.
            return self._kept("report", JsonObject, lambda: _for_pages(self.run.report()))
        results, check = self.intact()
        figures = self.run.scoring.figures(results.standing, results.history)
        return figures | ({"failed_calls": check.failed_calls} if check else {"failed_calls": None, "unchecked": True})

    def _last_check(self) -> Future[tuple[Hashable, int, LedgerCheck]] | None:
        return self._check.last_finished() if self._is_long else None

    def _stamped_check(self) -> tuple[Hashable, int, LedgerCheck]:
        stamp, inode = self.stamp(), stamp_of(self.run.path / VERDICTS).inode
        return stamp, inode, self._kept("ledgers", LedgerCheck, self._check_ledgers)

    def _check_ledgers(self) -> LedgerCheck:
        run, results = self.run, self._results()
        lost = frozenset(lost_results(run.path, giving_way(results.standing)))
        if self.kind.scoring:
            return LedgerCheck(lost)
        standing, turns = results.without(lost).standing, giving_way(repeat(run.attempt))
        report = with_failed_calls(run.scoring.figures(standing, ()), standing, lambda result: next(turns)(result))
        return LedgerCheck(lost, report["failed_calls"])

    def _kept(self, name: str, shape: type[T], make: Callable[[], T]) -> T:
        """What is slow to work out of a run at rest is kept in the cache, so that only the first viewer has to."""
        if self.is_busy:
            return make()
        key = digest([VERSION, _KEPT_SHAPE, self.manifest, self.stamp()])
        folder = cached_folder(f"{name}-{key[:32]}", lambda folder: (folder / _KEPT).write_bytes(encode(make())))
        return parse((folder / _KEPT).read_bytes(), shape, str(folder / _KEPT))

    @cached_property
    def _searchable(self) -> dict[str, str]:
        with suppress(ErrandsError, OSError):
            return {task_id: " ".join(each).casefold() for task_id, each in self.tasks.get().texts()}
        return {}


def _for_pages(report: JsonObject) -> JsonObject:
    return {name: value for name, value in report.items() if name not in ("run", "deliveries")}


def _under_way(saved: Saved) -> UnderWay:
    return UnderWay(saved.job, len(saved.ledger), saved.seconds)


class Stamp(NamedTuple):
    """A copy may be given another file's size and time, but not the time at which its inode changed."""

    written: int = 0
    size: int = 0
    inode: int = 0
    changed: int = 0


def stamp_of(path: Path) -> Stamp:
    try:
        found = path.stat()
    except OSError:
        return Stamp()
    return Stamp(found.st_mtime_ns, found.st_size, found.st_ino, found.st_ctime_ns)
