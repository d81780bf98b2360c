"""The runs under one path."""

import time
from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from errands.core.codec import JsonObject
from errands.core.errors import ErrandsError, InputError
from errands.formats.sources import find_sources, open_runs
from errands.runs.records import MANIFEST
from errands.viewer.addresses import key_of
from errands.viewer.latest import Latest
from errands.viewer.opened import OpenedRun, stamp_of


class NotFound(InputError):
    """An address names something that is not there."""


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


def _source_stamp(source: Path) -> Hashable:
    return stamp_of(source / MANIFEST if (source / MANIFEST).is_file() else source)
