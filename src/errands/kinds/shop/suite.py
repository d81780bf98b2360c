"""A suite of shop tasks, in memory and on disk."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from errands.catalog.catalog import Catalog
from errands.catalog.folder import unreadable
from errands.core.codec import JsonObject, encode, pretty
from errands.core.episode import Episode
from errands.core.errors import InputError
from errands.core.fields import unknown_fields
from errands.core.ledger import Ledger
from errands.core.protocols import Chat
from errands.core.storage import PathLike, new_folder, read_lines, read_manifest
from errands.core.text import defused
from errands.core.verdict import Verdict
from errands.kinds.shop.events import Heard, ShopEntry
from errands.kinds.shop.grader.grade import grade
from errands.kinds.shop.shopper.parsers import IntentParsers, RecordedParser
from errands.kinds.shop.store.store import Store
from errands.kinds.shop.task.model import RULES, ShopTask, Table
from errands.kinds.shop.task.validation import faults

FORMAT_VERSION = 1
_MANIFEST, _TASKS, _TABLES, _CATALOG = "suite.json", "tasks.jsonl", "tables.jsonl", "catalog"
_MEND = "restore it, or seal edits with `errands compose --tasks`"


class _Manifest(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    kind: Literal["shop"]
    digest: str
    tasks: int
    catalog_digest: str
    settings: JsonObject


class _Rules(msgspec.Struct):
    rules: Annotated[int, msgspec.Meta(ge=1)] = 1


class _StoredTable(msgspec.Struct):
    id: str
    keys: list[str]


class ShopSuite:
    """A sealed set of shop tasks, with the catalog that they are about."""

    kind = "shop"
    folder: Path | None = None

    def __init__(
        self,
        catalog: Catalog,
        tasks: Sequence[ShopTask],
        settings: JsonObject | None = None,
        readers: IntentParsers | None = None,
    ) -> None:
        """`readers` are the catalog's, if the caller has built some already."""
        self.catalog = catalog
        self.tasks = tuple(tasks)
        self.settings = settings or {}  # How it was composed. No part of the digest.
        self._by_id = {task.id: task for task in tasks}
        self._readers = readers or IntentParsers(catalog)
        # As they were read, so that a later release, whose tasks have more fields, finds and writes the same digest.
        self._stored_lines: list[bytes] = []

    def __repr__(self) -> str:
        return f"<shop suite {self.digest[:12]}: {len(self.tasks)} tasks>"

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the catalog and the tasks. A table counts through its id, which is a digest of its keys."""
        hasher = hashlib.sha256(self.catalog.digest.encode())
        for line in self._lines():
            hasher.update(b"\n" + line)
        return hasher.hexdigest()

    @property
    def description(self) -> str:
        manifest, levels = self.catalog.manifest, {task.difficulty for task in self.tasks}
        level = levels.pop() if len(levels) == 1 else None
        source = "a synthetic catalog" if manifest.synthetic else "an imported catalog"
        return f"{level or ''} shop tasks on {source} of {manifest.listings:,} listings".lstrip()

    def task(self, task_id: str) -> ShopTask:
        if not isinstance(task_id, str):
            raise InputError(f"a task is named by its id, not by a {type(task_id).__name__}; pass task.id")
        if task_id not in self._by_id:
            raise InputError(f"the suite has no task {task_id!r}; its first task is {self.tasks[0].id}")
        return self._by_id[task_id]

    def start(self, task_id: str, *, recorded: Ledger = (), helper: Chat | None = None) -> Episode:
        """Begin an episode. Messages are read as in `recorded`, then by the model `helper` or the offline reader."""
        task = self.task(task_id)
        reader = self._readers.model(task.situation, helper) if helper else self._readers.offline(task.situation)
        if recorded:
            events = (event for entry in _typed(recorded) for event in entry.events)
            reader = RecordedParser([event.reading for event in events if isinstance(event, Heard)], reader)
        return Episode(Store(task, self.catalog, reader))

    def grade(self, task_id: str, ledger: Ledger) -> Verdict:
        """Grade a stored ledger."""
        return grade(self.task(task_id), _typed(ledger))

    def save(self, out: PathLike) -> None:
        """Write the suite, with its catalog, to a new folder."""
        tables = {table.id: table for task in self.tasks for table in task.grading.situation_tables.values()}
        manifest = _Manifest(
            kind="shop",
            digest=self.digest,
            tasks=len(self.tasks),
            catalog_digest=self.catalog.digest,
            settings=self.settings,
        )
        with new_folder(Path(out)) as folder:
            self.catalog.copy_to(folder / _CATALOG)
            with (folder / _TASKS).open("wb") as file:
                file.writelines(line + b"\n" for line in self._lines())
            with (folder / _TABLES).open("wb") as file:
                file.writelines(
                    encode(_StoredTable(name, sorted(table.keys))) + b"\n" for name, table in tables.items()
                )
            (folder / _MANIFEST).write_bytes(pretty(manifest))

    @classmethod
    def load(cls, folder: Path) -> "ShopSuite":
        """Read a suite, and refuse it if any part is faulty or has changed since it was sealed."""
        try:
            return cls._read(folder)
        except OSError as error:
            raise unreadable(folder, error) from error
        except InputError as error:  # It may quote a damaged file, line breaks and escape codes included.
            raise InputError(defused(str(error))) from error

    @classmethod
    def _read(cls, folder: Path) -> "ShopSuite":
        manifest = read_manifest(folder, "suite", _Manifest, FORMAT_VERSION)
        catalog = _own_catalog(folder / _CATALOG, manifest.catalog_digest)
        shared = shared_tables(folder)
        lines = {f"{folder / _TASKS}, line {number}": line for number, line in read_lines(folder / _TASKS, msgspec.Raw)}
        tasks = [read_task(line, shared, place) for place, line in lines.items()]
        for place, task in zip(lines, tasks, strict=True):
            require_valid(task, catalog, place)
        if len(tasks) != manifest.tasks or not tasks:
            raise InputError(
                f"{folder / _TASKS} has {len(tasks)} tasks, but {_MANIFEST} says {manifest.tasks}; {_MEND}"
            )
        suite = cls(catalog, tasks, manifest.settings)
        suite.folder = folder
        suite._stored_lines = [bytes(line) for line in lines.values()]
        if suite.digest != manifest.digest:
            raise InputError(f"{folder} has changed since it was sealed; {_MEND}")
        return suite

    def _lines(self) -> Iterable[bytes]:
        return self._stored_lines or (task.to_json() for task in self.tasks)


def shared_tables(folder: Path) -> dict[str, Table]:
    """A suite folder's tables, by id."""
    tables = (Table(stored.keys) for _, stored in read_lines(folder / _TABLES, _StoredTable))
    return {table.id: table for table in tables}


def catalog_beside(tasks: Path) -> Path | None:
    """If a file of tasks lies in a suite folder, that suite's catalog."""
    return tasks.parent / _CATALOG if (tasks.parent / _MANIFEST).is_file() else None


def read_task(line: bytes | msgspec.Raw, shared: Mapping[str, Table], place: str) -> ShopTask:
    """Decode one task. A table is `{key: true}`, or the id of a shared one."""

    def read_table(_: type, given: Any) -> Table:
        if isinstance(given, dict):
            return Table(key for key, holds in given.items() if holds)
        if not isinstance(given, str) or given not in shared:
            raise ValueError(f"Table {str(given)[:40]!r} is missing from {_TABLES}, or has been changed")
        return shared[given]

    try:
        # This comes first, since a task of later rules may have fields that are unknown here.
        if (rules := msgspec.json.decode(line, type=_Rules).rules) > RULES:
            raise InputError(
                f"{place}: the task has rules {rules}, but this release knows up to {RULES}; upgrade Errands"
            )
        return msgspec.json.decode(line, type=ShopTask, dec_hook=read_table)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        fault = f"{error}; docs/tasks.md describes a task"
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            fault = next(unknown_fields(msgspec.json.decode(line), ShopTask), fault)
        raise InputError(f"{place}: {fault}") from error


def require_valid(task: ShopTask, catalog: Catalog, place: str) -> None:
    """Refuse a task for the first of its faults."""
    if fault := next(faults(task, catalog.currency), None):
        raise InputError(f"{place}: task {task.id}: {fault}")


def _own_catalog(folder: Path, digest: str) -> Catalog:
    if not folder.is_dir():
        raise InputError(f"{folder} is missing, and a suite needs its catalog; restore it from a copy")
    catalog = Catalog(folder)
    if catalog.digest != digest:
        raise InputError(f"{folder} is not the catalog that {_MANIFEST} names; restore the suite from a copy")
    return catalog


def _typed(ledger: Ledger) -> list[ShopEntry]:
    """A ledger read from a run has plain JSON for its events."""
    try:
        return msgspec.json.decode(encode(ledger), type=list[ShopEntry])
    except msgspec.ValidationError as error:
        raise InputError(f"not a shop ledger: {error}") from error
