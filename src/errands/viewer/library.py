"""The runs under one path, each read when a page first needs it and again when it has grown."""

import threading
import time
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Generic, NamedTuple, Self, TypeVar

from errands.core.cache import cached_folder
from errands.core.codec import JsonObject, digest, encode
from errands.core.errors import ErrandsError, InputError
from errands.core.storage import parse
from errands.core.version import VERSION
from errands.formats.foreign import moment_of
from errands.formats.sources import find_sources, open_runs
from errands.runs.journal import Saved, read_journals
from errands.runs.lock import is_being_written
from errands.runs.records import JUDGEMENTS, LIVE, MANIFEST, VERDICTS, Job
from errands.runs.run import Run
from errands.viewer.addresses import address, key_of
from errands.viewer.episodes import Episodes
from errands.viewer.tasks import TaskText, open_tasks

T = TypeVar("T")

_QUICK = 0.25  # Seconds of work that a page waits for, rather than show what it had before.
_REST = 3  # After slower work, how many times as long to leave the processor to the run itself.
_WORTH_KEEPING = 4 * 1024**2  # Bytes of verdicts.
_REPORT = "report.json"
_REPORT_SHAPE = 2  # Raise it when a report gains a key, so that those in the cache are worked out again.


class Latest(Generic[T]):
    """A cached result of `make`, computed again in the background when `stamp` changes. It is thread-safe."""

    def __init__(self, make: Callable[[], T], stamp: Callable[[], Hashable] = lambda: None) -> None:
        self._make, self._stamp = make, stamp
        self._guard = threading.Lock()
        self._newest: Future[T] | None = None
        self._finished: Future[T] | None = None
        self._made_from: Hashable = None
        self._rest_until: float | None = None  # None while the work is quick.

    def get(self) -> T:
        """Up to date, unless that is slow and there is an earlier value."""
        return self._best().result()

    def begin(self) -> Self:
        """Start computing if the value is out of date, and return at once."""
        self._best()
        return self

    def is_ready(self, patience: float) -> bool:
        """Whether `get` has an answer within so many seconds. The work goes on either way."""
        return not wait([self._best()], max(patience, 0.0)).not_done

    def fresh(self) -> T:
        """Up to date, however long that takes."""
        wait([self._begun(resting=False)])  # Work that is under way may have begun before the change.
        return self._begun(resting=False).result()

    def _best(self) -> Future[T]:
        newest = self._begun(resting=self._rest_until is not None and time.monotonic() < self._rest_until)
        return self._finished if self._finished and self._rest_until is not None else newest

    def _begun(self, *, resting: bool) -> Future[T]:
        stamp = self._stamp()
        with self._guard:
            if self._newest is None or (self._newest.done() and stamp != self._made_from and not resting):
                self._newest, self._made_from = Future(), stamp
                threading.Thread(target=self._work, args=(self._newest,), daemon=True).start()
            return self._newest

    def _work(self, future: Future[T]) -> None:
        try:
            settle = partial(future.set_result, self._make())
        except Exception as error:
            settle = partial(future.set_exception, error)
        cost = time.thread_time()
        self._finished, self._rest_until = future, time.monotonic() + _REST * cost if cost > _QUICK else None
        settle()


class NotFound(InputError):
    """An address names something that is not there."""


class UnderWay(NamedTuple):
    job: Job
    calls: int
    seconds: float


class OpenedRun:
    """A run, with its report, episodes and tasks cached."""

    def __init__(self, run: Run, name: Path) -> None:
        self.run, self.manifest, self.name, self.key = run, run.manifest, name.as_posix(), key_of(name)
        self.kind = run.kind
        self.report: Latest[JsonObject] = Latest(self._report, self.stamp)
        self.episodes = Latest(lambda: Episodes(run, lambda: self._searchable), self.results_stamp)
        self.under_way = Latest(lambda: [_under_way(each) for each in read_journals(run.path)], self.stamp)
        self.tasks = Latest(lambda: open_tasks(run))
        self.attempt = lru_cache(maxsize=8)(run.attempt_at)  # A long episode is paged through.

    def at(self, view: str = "", /, **query: object) -> str:
        """The address of one of its views."""
        return address(f"/runs/{self.key}/{view}".rstrip("/"), **query)

    def results_stamp(self) -> Hashable:
        return tuple(_stamp(self.run.path / name) for name in (VERDICTS, JUDGEMENTS))

    def stamp(self) -> Hashable:
        return self.results_stamp(), tuple(map(_stamp, sorted(self.run.path.glob(f"{LIVE}/*.jsonl"))))

    @property
    def is_busy(self) -> bool:
        return is_being_written(self.run.path)

    @property
    def started(self) -> tuple[float, int]:
        """Sorts runs from the oldest. A manifest gives only the second, so the time of its file breaks a tie."""
        return moment_of(self.manifest.created) or 0.0, _stamp(self.run.path / MANIFEST)[0]

    def wording(self, task_id: str) -> TaskText:
        return self._wordings().get(task_id) or TaskText()

    def journal(self, job: Job) -> Saved | None:
        return next((saved for saved in read_journals(self.run.path) if saved.job == job), None)

    def _report(self) -> JsonObject:
        """That of a long run at rest is kept in the cache, so that only the first viewer has to work it out."""
        if _stamp(self.run.path / VERDICTS)[1] < _WORTH_KEEPING or self.is_busy:
            return self.run.report()

        def build(folder: Path) -> None:
            kept = {name: value for name, value in self.run.report().items() if name not in ("run", "deliveries")}
            (folder / _REPORT).write_bytes(encode(kept))

        key = digest([VERSION, _REPORT_SHAPE, self.manifest, self.stamp()])
        path = cached_folder(f"report-{key[:32]}", build) / _REPORT
        return parse(path.read_bytes(), JsonObject, str(path))

    def _wordings(self) -> Mapping[str, TaskText]:
        """Empty if the suite cannot be read. The episodes are worth seeing without it."""
        with suppress(ErrandsError, OSError):
            return self.tasks.get().texts
        return {}

    @cached_property
    def _searchable(self) -> dict[str, str]:
        return {task_id: " ".join(each).casefold() for task_id, each in self._wordings().items()}


class Unread(NamedTuple):
    """A run or an archive that has no figures to show."""

    name: str
    error: str | None  # None while it is being read.


class Library:
    """Finds and opens the runs under one path."""

    def __init__(self, root: Path) -> None:
        """Refuses a path that holds nothing to show, unless it is an empty folder, which a run may yet go into."""
        self.root = root
        self._sources = Latest(self._find, time.monotonic)
        self._opened: dict[Path, Latest[list[OpenedRun]]] = {}
        self._by_key: dict[str, Path] = {}
        sources = self._sources.get()
        if sources == [root]:
            self._open(root).get()
        elif not sources and not (root.is_dir() and all(child.name.startswith(".") for child in root.iterdir())):
            open_runs(root)  # It says what is wrong.

    def everything(self, patience: float) -> tuple[list[OpenedRun], list[Unread]]:
        """The runs whose reports are ready within so many seconds, and all the others."""
        deadline = time.monotonic() + patience
        unread: list[Unread] = []

        def is_read(name: str, work: Latest[JsonObject] | Latest[list[OpenedRun]]) -> bool:
            try:
                if work.is_ready(deadline - time.monotonic()):
                    return bool(work.get())
                unread.append(Unread(name, None))
            except (ErrandsError, OSError) as error:
                unread.append(Unread(name, str(error)))
            return False

        # All the work of a kind is begun before any is waited for, so that a long run keeps no other back.
        sources = {self._name(source).as_posix(): self._open(source).begin() for source in self._sources.get()}
        opened = [each for name, opening in sources.items() if is_read(name, opening) for each in opening.get()]
        reports = [each.report.begin() for each in opened]
        deadline = max(deadline, time.monotonic() + patience / 2)
        return [each for each, report in zip(opened, reports, strict=True) if is_read(each.name, report)], unread

    def find(self, key: str) -> OpenedRun:
        """A key is only ever looked up among the runs that were found, and never made into a path."""
        if source := self._by_key.get(key):
            sources = [source] if source.exists() or source == self.root else []
        else:
            sources = sorted(self._sources.fresh(), key=lambda each: not key.startswith(key_of(self._name(each))))
        for source in sources:
            try:
                runs = self._open(source).get()
            except (ErrandsError, OSError):
                if key == key_of(self._name(source)):
                    raise
                continue
            if found := next((opened for opened in runs if opened.key == key), None):
                self._by_key[key] = source
                return found
        raise NotFound(f"{self.root} holds no run named {key}; it may have been moved")

    def _find(self) -> list[Path]:
        return find_sources(self.root) if self.root.exists() else [self.root]  # It may be one run of an archive.

    def _open(self, source: Path) -> Latest[list[OpenedRun]]:
        def read() -> list[OpenedRun]:
            return [OpenedRun(run, self._name(Path(run.label))) for run in open_runs(source)]

        return self._opened.setdefault(source, Latest(read, partial(_source_stamp, source)))

    def _name(self, path: Path) -> Path:
        return name_within(self.root, path)


def name_within(root: Path, path: Path) -> Path:
    """What a run is called, with nothing of where the root is."""
    return Path(path.resolve().name or "run") if path == root else path.relative_to(root)


def _under_way(saved: Saved) -> UnderWay:
    return UnderWay(saved.job, len(saved.ledger), saved.seconds)


def _source_stamp(source: Path) -> Hashable:
    return _stamp(source / MANIFEST if (source / MANIFEST).is_file() else source)


def _stamp(path: Path) -> tuple[int, int]:
    try:
        found = path.stat()
    except OSError:
        return 0, 0
    return found.st_mtime_ns, found.st_size
