"""An open arena: its folder, its database, its clock, and where its seeds come from."""

import json
import os
import secrets
import shutil
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import msgspec
from sqlalchemy import inspect, select
from sqlalchemy.orm import Session

from errands.arena.db.database import Database, postgres_url
from errands.arena.db.tables import ArenaRow, EventRow
from errands.arena.rules import Rules
from errands.arena.shapes import Event
from errands.core.codec import JsonObject
from errands.core.errors import InputError, unknown
from errands.core.storage import read_manifest
from errands.core.suite import Suite
from errands.core.text import defused
from errands.formats.checksums import names_under
from errands.runs.suites import load_suite

FORMAT_VERSION = 2
MANIFEST, SQLITE, SUITES, RUNS, SCRATCH = "arena.json", "arena.db", "suites", "runs", "scratch"
ARCHIVES, PUBLIC_RUNS, STARTER = "archives", "public-runs", "starter.py"
_STARTERS = Path(__file__).parents[1] / "starters"
_LONGEST_REASON = 2000


class ArenaManifest(msgspec.Struct, frozen=True, kw_only=True):
    """The content of `arena.json`. It never holds a password."""

    format_version: int = FORMAT_VERSION
    id: str
    name: str
    database: str | None  # PostgreSQL's address. None means the SQLite file in the folder.
    public_suite: str
    rules: Rules
    options: JsonObject = {}  # For the kind's composer, unless a race is opened with others.
    contact: str | None = None  # Whom to ask for a token.
    install: str | None = None  # What to give pip for this release of Errands.
    publish_races: bool = False  # Each as it closes. If not, only those that `errands arena publish` is run for.


class Folder:
    """The arena's suites and runs on disk. Each is written before a database row names it, and never changes."""

    def __init__(self, path: Path) -> None:
        if path.is_dir() and not (path / MANIFEST).is_file():
            raise InputError(f"{path} is not an arena's folder: it has no {MANIFEST}; `errands arena init` makes one")
        if not path.is_dir():
            raise InputError(f"{path} is not a folder; `errands arena init` makes an arena's")
        self.path = path
        self.manifest = read_manifest(path, "arena", ArenaManifest, FORMAT_VERSION)
        _require_known(json.loads((path / MANIFEST).read_bytes()), self.manifest, path / MANIFEST)
        self._suites: dict[str, Suite] = {}
        self._guard = threading.Lock()

    def suite_path(self, digest: str) -> Path:
        return self.path / SUITES / digest

    def run_path(self, run_id: str) -> Path:
        return self.path / RUNS / run_id

    def archive_path(self, race: int) -> Path:
        return self.path / ARCHIVES / f"race-{race}.zip"

    @property
    def public_suite(self) -> Suite:
        return self.suite(self.manifest.public_suite)

    def starter(self) -> bytes | None:
        """The agent that entrants may begin with: the operator's own, or the one that comes for the arena's kind."""
        own, shipped = self.path / STARTER, _STARTERS / f"{self.public_suite.kind}.py.txt"
        return next((path.read_bytes() for path in (own, shipped) if path.is_file()), None)

    def suite(self, digest: str) -> Suite:
        with self._guard:
            if digest not in self._suites:
                self._suites[digest] = load_suite(self.suite_path(digest))
            return self._suites[digest]

    def add_suite(self, suite: Suite) -> None:
        with self._guard, self.scratch() as scratch:
            if not self.suite_path(suite.digest).exists():
                suite.save(scratch / "suite")
                keep(scratch / "suite", self.suite_path(suite.digest))

    def packed(self, folder: Path) -> Path:
        """A suite or a run as a zip, which is made once however often it is fetched."""
        archive = self.path / SCRATCH / f"{folder.name}.zip"
        if not archive.exists():
            self.pack(folder, archive)
        return archive

    def pack(self, folder: Path, archive: Path) -> None:
        archive.parent.mkdir(exist_ok=True)
        with self.scratch() as scratch:
            _sync(packed := _pack(folder, scratch / archive.name))
            packed.replace(archive)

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


class Arena:
    """`db` takes the place of the address in `arena.json`: to add its password, or because it has moved."""

    def __init__(
        self,
        path: Path,
        db: str | None = None,
        clock: Callable[[], float] = time.time,
        entropy: Callable[[int], bytes] = secrets.token_bytes,
    ) -> None:
        self.folder = Folder(path)
        self.manifest = self.folder.manifest
        self.rules = self.manifest.rules
        self.clock, self.entropy = clock, entropy
        self.admitting, self.publishing = threading.Lock(), threading.Lock()
        address = db or self.manifest.database
        if not address and not (path / SQLITE).is_file():
            raise InputError(f"{path / SQLITE} is missing; restore it from a backup")
        self.db = Database(postgres_url(address) if address else path / SQLITE)
        try:
            with self.db.explained(), self.db.writing() as session:
                is_arena = inspect(session.connection()).has_table(ArenaRow.__tablename__)
                if not is_arena or session.scalar(select(ArenaRow.id)) != self.manifest.id:
                    raise InputError(f"the database {self.db.label} is not that of {path}; name its own with --db")
                self.db.migrate(session)
        except BaseException:
            self.close()
            raise

    def log(self, session: Session, who: str, action: str, subject: str, reason: str | None = None) -> None:
        """Add a line to the arena's log, in the same transaction as the action."""
        said = reason and one_line(reason)
        session.add(EventRow(happened=self.clock(), who=who, action=action, subject=subject, reason=said))

    def events(self) -> list[Event]:
        with self.db.reading() as session:
            rows = session.scalars(select(EventRow).order_by(EventRow.id))
            return [Event(moment(row.happened), row.who, row.action, row.subject, row.reason) for row in rows]

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


def one_line(text: str) -> str:
    """A user's text, shortened and with its control characters made harmless."""
    return defused(text[:_LONGEST_REASON])
