"""The arena's folder. `docs/arena-operators.md` describes it."""

import json
import os
import shutil
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from errands.arena.cohort import RaceSuite, load_raceable
from errands.arena.rules import Rules
from errands.core.codec import JsonObject
from errands.core.errors import InputError, unknown
from errands.core.storage import read_manifest
from errands.formats.checksums import names_under

FORMAT_VERSION = 1
MANIFEST, SQLITE, SUITES, RUNS, SCRATCH = "arena.json", "arena.db", "suites", "runs", "scratch"


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """The content of `arena.json`. It never holds a password."""

    format_version: int = FORMAT_VERSION
    id: str
    name: str
    database: str | None  # PostgreSQL's address. None means the SQLite file in the folder.
    public_suite: str
    rules: Rules


class Folder:
    """What is too large for the database. A thing is on disk before any row names it, and never changes after."""

    def __init__(self, path: Path) -> None:
        if path.is_dir() and not (path / MANIFEST).is_file():
            raise InputError(f"{path} is not an arena's folder: it has no {MANIFEST}; `errands arena init` makes one")
        if not path.is_dir():
            raise InputError(f"{path} is not a folder; `errands arena init` makes an arena's")
        self.path = path
        self.manifest = read_manifest(path, "arena", Manifest, FORMAT_VERSION)
        _require_known(json.loads((path / MANIFEST).read_bytes()), self.manifest, path / MANIFEST)
        self._suites: dict[str, RaceSuite] = {}
        self._guard = threading.Lock()

    def suite_path(self, digest: str) -> Path:
        return self.path / SUITES / digest

    def run_path(self, run_id: str) -> Path:
        return self.path / RUNS / run_id

    def suite(self, digest: str) -> RaceSuite:
        with self._guard:
            if digest not in self._suites:
                self._suites[digest] = load_raceable(self.suite_path(digest))
            return self._suites[digest]

    def add_suite(self, suite: RaceSuite) -> None:
        with self._guard, self.scratch() as scratch:
            if not self.suite_path(suite.digest).exists():
                suite.save(scratch / "suite")
                keep(scratch / "suite", self.suite_path(suite.digest))

    def packed(self, folder: Path) -> Path:
        """A suite or a run as a zip, which is made once however often it is fetched."""
        archive = self.path / SCRATCH / f"{folder.name}.zip"
        if not archive.exists():
            with self.scratch() as scratch:
                _pack(folder, scratch / archive.name).replace(archive)
        return archive

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder, on the same file system as the rest."""
        (self.path / SCRATCH).mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.path / SCRATCH, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def clear_scratch(self) -> None:
        """Remove what a killed server left."""
        shutil.rmtree(self.path / SCRATCH, ignore_errors=True)


def _require_known(given: JsonObject, read: msgspec.Struct, path: Path) -> None:
    """A misspelt rule must not pass for its default. The types let it by, so that a client can read a later server."""
    for name, value in given.items():
        if name not in read.__struct_fields__:
            raise InputError(f"{path}: {unknown('key', name, read.__struct_fields__)}")
        if isinstance(part := getattr(read, name), msgspec.Struct):
            _require_known(value, part, path)


def keep(made: Path, target: Path) -> None:
    """Move a finished folder into place, where it outlasts a power cut. One that no row names yet is replaced."""
    for path in (*made.rglob("*"), made):
        _sync(path)
    shutil.rmtree(target, ignore_errors=True)
    target.parent.mkdir(exist_ok=True)
    made.rename(target)
    _sync(target.parent)


def _pack(folder: Path, archive: Path) -> Path:
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as packed:
        for name in names_under(folder):
            if not name.startswith("."):
                packed.write(folder / name, name)
    return archive


def _sync(path: Path) -> None:
    with suppress(OSError):  # Some file systems cannot sync a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
