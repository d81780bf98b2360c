"""A suite of shop tasks, in memory and on disk."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec

from errands.catalog.catalog import Catalog
from errands.catalog.suite import CatalogSuite, own_catalog
from errands.core.codec import JsonObject, encode
from errands.core.environment import RunContext
from errands.core.errors import InputError
from errands.core.fields import unknown_fields
from errands.core.kind import Kind
from errands.core.storage import read_lines, writing
from errands.core.suite import SuiteManifest
from errands.kinds.shop.events import Heard
from errands.kinds.shop.kind import SHOP
from errands.kinds.shop.shopper.parsers import IntentParsers
from errands.kinds.shop.store.store import Store
from errands.kinds.shop.task.model import RULES, KeyTable, ShopTask
from errands.kinds.shop.task.validation import faults

_TABLES = "tables.jsonl"


class _Rules(msgspec.Struct):
    rules: Annotated[int, msgspec.Meta(ge=1)] = 1


class _StoredTable(msgspec.Struct):
    id: str
    keys: list[str]


class ShopSuite(CatalogSuite[ShopTask]):
    """Its tasks share tables of variants. One counts in the digest through its id, which is a digest of its keys."""

    format_1_tools = Path(__file__).with_name("tools-format-1.json")
    mend = "restore it, or seal edits with `errands compose --tasks`"

    def __init__(
        self,
        catalog: Catalog,
        tasks: Sequence[ShopTask],
        settings: JsonObject | None = None,
        parsers: IntentParsers | None = None,
        kind: Kind = SHOP,
    ) -> None:
        """`parsers` are the catalog's, if the caller has built some already."""
        super().__init__(kind, catalog, tasks, settings)
        self._parsers = parsers or IntentParsers(catalog)

    @property
    def description(self) -> str:
        levels = {task.difficulty for task in self.tasks}
        level = levels.pop() if len(levels) == 1 else None
        return f"{level or ''} shop tasks {self.on_catalog}".lstrip()

    def environment(self, task: ShopTask, context: RunContext) -> Store:
        """Messages are read as in a replayed ledger, then by the shopper's model or the offline parser."""
        model = context.models.get("shopper")
        parser = self._parsers.model(task.situation, model) if model else self._parsers.offline(task.situation)
        events = (event for entry in self.typed(context.replayed) for event in entry.events)
        return Store(task, self.catalog, parser, [event for event in events if isinstance(event, Heard)])

    def encode_task(self, task: ShopTask) -> bytes:
        return task.to_json()

    def save_shared(self, folder: Path) -> None:
        super().save_shared(folder)
        tables = {table.id: table for task in self.tasks for table in task.grading.situation_tables.values()}
        with writing(folder / _TABLES), (folder / _TABLES).open("wb") as file:
            file.writelines(encode(_StoredTable(name, sorted(table.keys))) + b"\n" for name, table in tables.items())

    @classmethod
    def read(cls, kind: Kind, folder: Path, manifest: SuiteManifest, lines: Mapping[str, bytes]) -> "ShopSuite":
        return cls._of(kind, own_catalog(folder, manifest), shared_tables(folder), lines)

    @classmethod
    def from_documents(cls, kind: Kind, catalog: Catalog, documents: dict[str, bytes]) -> "ShopSuite":
        suite = cls._of(kind, catalog, {}, documents)
        suite.keep_tools_of(cls.format_1_tools)
        return suite

    @classmethod
    def _of(
        cls, kind: Kind, catalog: Catalog, shared: Mapping[str, KeyTable], lines: Mapping[str, bytes]
    ) -> "ShopSuite":
        tasks = [read_task(line, shared, place) for place, line in lines.items()]
        for place, task in zip(lines, tasks, strict=True):
            require_valid(task, catalog, place)
        return cls(catalog, tasks, kind=kind)


def shared_tables(folder: Path) -> dict[str, KeyTable]:
    """A suite folder's tables, by id."""
    tables = (KeyTable(stored.keys) for _, stored in read_lines(folder / _TABLES, _StoredTable))
    return {table.id: table for table in tables}


def read_task(line: bytes | msgspec.Raw, shared: Mapping[str, KeyTable], place: str) -> ShopTask:
    """Decode one task. A table is `{key: true}`, or the id of a shared one."""

    def read_table(_: type, given: Any) -> KeyTable:
        if isinstance(given, dict):
            return KeyTable(key for key, holds in given.items() if holds)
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
        fault = f"{error}; docs/shop.md describes a task"
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            fault = next(unknown_fields(msgspec.json.decode(line), ShopTask), fault)
        raise InputError(f"{place}: {fault}") from error


def require_valid(task: ShopTask, catalog: Catalog, place: str) -> None:
    """Refuse a task for the first of its faults."""
    if fault := next(faults(task, catalog.currency), None):
        raise InputError(f"{place}: task {task.id}: {fault}")
