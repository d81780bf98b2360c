"""Which column holds which field, by its usual names or by `--map`. Every format's records are read through this."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import msgspec

from errands.catalog.importers.cells import label, shown
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.prices import currencies_of
from errands.core.data import load_data
from errands.core.errors import InputError
from errands.files.record import FileRecord, Value
from errands.files.source import RecordFile
from errands.files.table import MAX_NAME_CHARS, column_key
from errands.files.workbook import SheetTable


class _LayoutWords(msgspec.Struct):
    totals: frozenset[str]
    main_members: list[str]


_WORDS = load_data(__file__, "layout.toml", _LayoutWords)
TOTALS = _WORDS.totals

_NOTE = re.compile(r"(.*)[(\[]([^()\[\]]*)[)\]]\s*")
_LAST_WORD = re.compile(r"(.*)[\s_](\S{1,4})")
_NAMES_SHOWN = 12


class MappedRecord:
    """One record, read by field."""

    def __init__(self, record: FileRecord, flat: Mapping[str, Value], columns: Mapping[str, str]) -> None:
        self.place = record.place
        self.fields = record.fields
        self.flat = flat
        self.columns = columns

    def value(self, field: str) -> Value:
        """Whatever the field holds; blank if it has no column."""
        return self.flat[self.columns[field]] if field in self.columns else ""

    def text(self, field: str) -> str:
        """The field's one value."""
        return text_of(self.flat[self.columns[field]]) if field in self.columns else ""

    def in_stock(self, context: ImportContext) -> bool:
        """What the stock column says."""
        return context.in_stock(self.text("stock"), self.place, self.columns.get("stock", ""))

    def rest(self) -> Iterator[tuple[str, Value]]:
        """The columns that are no field's."""
        used = set(self.columns.values())
        return ((name, value) for name, value in self.fields.items() if value and name not in used)

    def currency(self) -> str:
        """The currency in a column of its own, or in the price's heading."""
        return self.text("currency") or _heading(self.columns.get("price", ""))[1]


class ColumnMap:
    """The names that one format gives each field, the likeliest first."""

    def __init__(self, aliases: Mapping[str, Sequence[str]], context: ImportContext) -> None:
        self._context = context
        named = {field: [column] for field, column in context.columns.items() if field != "options"}
        # A column that is mapped is no other field's, except that a title or a SKU can also serve as an id.
        taken = [column for field, column in context.columns.items() if field not in ("id", "sku")]
        claimed = set(map(column_key, [*taken, *context.option_columns]))
        free = {field: [name for name in names if column_key(name) not in claimed] for field, names in aliases.items()}
        self._keys = {field: [column_key(name) for name in names] for field, names in (free | named).items()}
        self._all_keys = {key for keys in self._keys.values() for key in keys}
        self.columns = lru_cache(maxsize=64)(self._columns)
        self._may_be_field = lru_cache(maxsize=4096)(lambda name: not self._all_keys.isdisjoint(_keys_of(name)))

    def is_header(self, names: Sequence[str]) -> bool:
        """Whether there are columns for a title and a price."""
        return {"title", "price"} <= self._candidates([name[:MAX_NAME_CHARS] for name in names]).keys()

    def fields(self, source: RecordFile) -> frozenset[str]:
        """The fields that the file has columns for; none if it lacks a title or a price."""
        return frozenset(self.columns(tuple(source.names(self.is_header) or ())))

    def view(self, record: FileRecord) -> MappedRecord:
        """Read one record by field. A nested value is also the column "outer.inner"."""
        if self._context.ignored:
            record = FileRecord(record.place, self._context.ignored.without(record.fields))
        flat = _flat(record.fields) if dict in map(type, record.fields.values()) else record.fields
        # JSON records differ in their other names, and would each need a search of their own.
        return MappedRecord(record, flat, self.columns(tuple(filter(self._may_be_field, flat))))

    def peek(self, source: RecordFile) -> Iterator[MappedRecord]:
        """The file's records, with nothing counted."""
        return map(self.view, source.records(self.is_header))

    def views(self, source: RecordFile) -> Iterator[MappedRecord]:
        """The file's records, less the rows that a spreadsheet or a join has added."""
        names = source.names(self.is_header if source.is_grid else any) or ()
        self._check(source, names)
        if source.kind == "xlsx" and isinstance(sheet := source.grid(self.is_header), SheetTable):
            self._context.note_other_sheets(sheet)
        for view in self.peek(source):
            if source.is_grid and all(view.text(field) == view.columns[field] for field in ("title", "price")):
                self._context.tally.skip("repeated_header")
            elif source.is_grid and _is_total(view):
                self._context.tally.skip("total_row")
            else:
                yield view

    def _columns(self, names: tuple[str, ...]) -> dict[str, str]:
        return {field: rivals[0] for field, rivals in self._candidates(names).items()}

    def _candidates(self, names: Sequence[str]) -> dict[str, list[str]]:
        """For each field, the columns with the best claim to it. An exact name beats one with a note in brackets."""
        exact: dict[str, list[str]] = {}
        noted: dict[str, list[str]] = {}
        kept = (name for name in names if not self._context.ignored.column(name))
        for name in sorted(
            kept, key=lambda name: self._context.currency.chosen not in currencies_of(_heading(name)[1])
        ):
            for index, key in zip((exact, noted), _keys_of(name), strict=True):
                index.setdefault(key, []).append(name)
        found = {}
        for field, keys in self._keys.items():
            if rivals := next((index[key] for key in keys for index in (exact, noted) if key in index), None):
                found[field] = rivals
        return found

    def _check(self, source: RecordFile, names: Sequence[str]) -> None:
        require_mapped(source, names, self._context)
        for field in ("title", "price"):
            first, *others = self._candidates(names).get(field, [""])
            settled = field == "price" and self._context.currency.chosen in currencies_of(_heading(first)[1])
            if others and source.is_grid and not settled:
                raise InputError(
                    f"{source.path}: both {shown(first)} and {shown(others[0])} could be the {field}; "
                    f"remove one, or pass --map {field}=COLUMN if their names differ"
                )


def require_mapped(source: RecordFile, names: Sequence[str], context: ImportContext) -> None:
    """Refuse a `--map` that names a column which the file lacks."""
    keys = {column_key(name) for name in names}
    for field, column in [*context.columns.items(), *(("options", column) for column in context.option_columns)]:
        if column_key(column) not in keys:
            raise InputError(
                f"{source.path}: has no column {shown(column)} for --map {field}; choose from {listed(names)}"
            )


def listed(names: Sequence[str]) -> str:
    """Column names, for a message."""
    named = [name for name in names if name]
    return ", ".join(map(shown, named[:_NAMES_SHOWN])) + (", ..." if len(named) > _NAMES_SHOWN else "")


def text_of(value: Value) -> str:
    """One value: the first of a list, or the name or amount of an object."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return next(filter(None, map(text_of, value)), "")
    members = {column_key(name): member for name, member in value.items()}
    return text_of([members.get(name, "") for name in _WORDS.main_members])


def _flat(fields: Mapping[str, Value], prefix: str = "") -> dict[str, Value]:
    flat: dict[str, Value] = {}
    for name, value in fields.items():
        if name or not prefix:
            flat[prefix + name] = value
            if isinstance(value, dict):
                flat |= _flat(value, f"{prefix}{name}.")
    return flat


def _keys_of(name: str) -> tuple[str, str]:
    """A column's key as it stands, and without its note."""
    return column_key(name.strip().lower().removeprefix("g:")), _heading(name)[0]


@lru_cache(maxsize=4096)
def _heading(name: str) -> tuple[str, str]:
    """The key of "Price (EUR)" or "price_eur" without its note, and the currency in the note."""
    name = label(name[:MAX_NAME_CHARS])
    if match := _NOTE.fullmatch(name):
        return column_key(match[1]), next(filter(currencies_of, match[2].replace(",", " ").split()), "")
    if (match := _LAST_WORD.fullmatch(name)) and currencies_of(match[2]):
        return column_key(match[1].removesuffix(" in")), match[2]
    return column_key(name), ""


def _is_total(view: MappedRecord) -> bool:
    """Whether the row's only word is "Total"."""
    words = (cell for cell in view.fields.values() if isinstance(cell, str) and cell[:1].isalpha())
    first = next(words, "").casefold().rstrip(":")
    return first in TOTALS and all(any(map(str.isdigit, cell)) and cell == view.text("price") for cell in words)
