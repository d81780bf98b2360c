"""Which column holds which field, by its usual names or by `--map`. Every format's records are read through this."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import takewhile

import msgspec

from errands.catalog.importers.cells import YES_NO, identifier, plain_heading, shown, text_of
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.facts import Fact
from errands.catalog.importers.prices import currencies_of, parse_price
from errands.catalog.memo import memo
from errands.core.data import load_data
from errands.core.errors import InputError
from errands.files.record import FileRecord, Value, number
from errands.files.source import RecordFile
from errands.files.table import MAX_NAME_CHARS, column_key
from errands.files.workbook import SheetTable


class _LayoutWords(msgspec.Struct):
    totals: frozenset[str]
    scales: dict[Decimal, list[str]]


_WORDS = load_data(__file__, "layout.toml", _LayoutWords)
TOTALS = _WORDS.totals

_NOTE = re.compile(r"(.*)[(\[]([^()\[\]]*)[)\]]\s*")
_LAST_WORD = re.compile(r"(.*)[\s_](\S{1,4})")
_SCALES = {word: scale for scale, names in _WORDS.scales.items() for word in names}
_HEADING_WORD = re.compile(r"[A-Z]?[a-z]+(?=[A-Z])|[^\s_.,'()\[\]]+")
_ON_PAGE = ("title", "brand", "category", "subcategory", "summary", "description", "price")
_NAMES_SHOWN = 12


class MappedRecord:
    """One record, read by field."""

    def __init__(
        self,
        record: FileRecord,
        flat: Mapping[str, Value],
        columns: Mapping[str, str],
        file: str,
        context: ImportContext,
    ) -> None:
        self.file = file
        self.place = record.place
        self.fields = record.fields
        self.flat = flat
        self.columns = columns
        self.context = context

    def value(self, field: str) -> Value:
        """Whatever the field holds; blank if it has no column."""
        return self.flat[self.columns[field]] if field in self.columns else ""

    def text(self, field: str) -> str:
        """The field's one value."""
        if field not in self.columns:
            return ""
        value = self.flat[self.columns[field]]
        return value if isinstance(value, str) else text_of(value)

    def ids(self, *fields: str) -> tuple[str, ...]:
        """The ids or addresses in some fields."""
        found: tuple[str, ...] = ()
        for field in fields:
            if field in self.columns and (text := identifier(self.text(field))):
                found += (text,)
        return found

    def answer(self, field: str) -> bool | None:
        """The field's yes or no; None if it is neither."""
        return YES_NO.get(identifier(self.text(field)).casefold())

    def in_stock(self) -> bool:
        """What the stock column says."""
        return self.context.in_stock(self.text("stock"), self.place, self.columns.get("stock", ""))

    def rest(self, without: tuple[str, ...] = ()) -> Iterator[tuple[str, Value]]:
        """The columns that are no field's, less those whose keys start in certain ways."""
        used = set(self.columns.values())
        rest = ((name, value) for name, value in self.fields.items() if value and name not in used)
        return (column for column in rest if not column_key(column[0]).startswith(without)) if without else rest

    def facts(self, columns: Iterable[tuple[str, Value]]) -> dict[str, Fact]:
        """The facts in some columns, and those that `--map show` asks for."""
        policy = self.context.policy
        return policy.collect(columns) | policy.collect_requested(self.flat)

    def currency(self) -> str:
        """The currency in a column of its own, or in the price's heading."""
        return self.text("currency") or _heading(self.columns.get("price", ""))[1]

    def amount(self, field: str) -> Decimal:
        """The sum of money in a field, or 0 if it is blank. `ColumnMap.settle_decimal` must have read the file."""
        amount = self.context.value(cell, self.file) if (cell := self.text(field)).strip("-") else Decimal(0)
        if amount is None:
            raise InputError(f"{self.place}: {shown(self.columns[field])} is {shown(cell)}; write an amount or nothing")
        return amount

    def price(self, cell: str, *, plus: Decimal = Decimal(0), currency: str = "") -> str | None:
        """A cell of the price column, admitted in that column's unit, with any surcharge."""
        currency, scale = self.currency() or currency, price_scale(self.columns.get("price", ""))
        if (plus or scale != 1) and (price := parse_price(cell)):
            total = ((self.context.value(cell, self.file) or 0) + plus) * scale
            cell, currency = number(f"{total:f}"), currency or price.sign
        return self.context.admit_price(cell, currency, self.file, self.place)


class ColumnMap:
    """The names that one format gives each field, the likeliest first. A header must have the `required` ones.

    The columns in `whole` hold objects whose members are no columns, unless a `--map` may name one.
    """

    def __init__(
        self,
        aliases: Mapping[str, Sequence[str]],
        context: ImportContext,
        required: tuple[str, ...] = ("title", "price"),
        whole: Collection[str] = (),
    ) -> None:
        self._whole = () if context.columns or context.option_columns or context.policy.requested else whole
        self._context = context
        self._required = required
        named = {field: [column] for field, column in context.columns.items() if field != "options"}
        # A column that is mapped is no other field's, except that a title or a SKU can also serve as an id.
        taken = [column for field, column in context.columns.items() if field not in ("id", "sku")]
        claimed = set(map(column_key, [*taken, *context.option_columns]))
        free = {field: [name for name in names if column_key(name) not in claimed] for field, names in aliases.items()}
        self._keys = {field: [column_key(name) for name in names] for field, names in (free | named).items()}
        self._all_keys = {key for keys in self._keys.values() for key in keys}
        self.columns = lru_cache(maxsize=64)(self._columns)
        self._may_be_field: Callable[[str], bool] = memo(lambda name: not self._all_keys.isdisjoint(_keys_of(name)))
        self._last_names: list[str] = []
        self._last_columns: dict[str, str] = {}

    def is_header(self, names: Sequence[str]) -> bool:
        """Whether there are columns for the required fields."""
        return set(self._required) <= self._candidates([name[:MAX_NAME_CHARS] for name in names]).keys()

    def fields(self, source: RecordFile) -> frozenset[str]:
        """The fields that the file has columns for; none if it lacks a required one."""
        return frozenset(self.columns(tuple(source.names(self.is_header) or ())))

    def rivals(self, names: Sequence[str], field: str) -> list[str]:
        """Every column whose name fits a field, the likeliest first."""
        kept = [name for name in names if not self._context.policy.ignored.column(name)]
        return list(dict.fromkeys(name for key in self._keys[field] for name in kept if key in _keys_of(name)))

    def view(self, record: FileRecord, file: str) -> MappedRecord:
        """Read one record by field. A nested value is also the column "outer.inner"."""
        if self._context.policy.ignored:
            record = FileRecord(record.place, self._context.policy.ignored.without(record.fields))
        flat = record.fields
        if dict in map(type, flat.values()):
            flat = {}
            for name, value in record.fields.items():
                flat[name] = value
                if type(value) is dict and name not in self._whole:
                    _flatten(value, f"{name}.", flat)
        if (names := list(flat)) != self._last_names:
            # JSON records differ in their other names, and would each need a search of their own.
            self._last_names, self._last_columns = names, self.columns(tuple(filter(self._may_be_field, names)))
        return MappedRecord(record, flat, self._last_columns, file, self._context)

    def peek(self, source: RecordFile) -> Iterator[MappedRecord]:
        """The file's records, with nothing counted."""
        return (self.view(record, str(source.path)) for record in source.records(self.is_header))

    def settle_decimal(self, source: RecordFile, *fields: str) -> None:
        """Find the file's decimal mark ahead of its rows, so that its amounts can be added up."""
        cells = ((view.text(field), view.place) for view in self.peek(source) for field in fields)
        self._context.settle_decimal(cells, str(source.path))

    def views(self, source: RecordFile) -> Iterator[MappedRecord]:
        """The file's records, less the rows that a spreadsheet or a join has added."""
        names = source.names(self.is_header if source.is_grid else any) or ()
        self._check(source, names)
        if source.kind == "xlsx" and isinstance(sheet := source.grid(self.is_header), SheetTable):
            self._context.note_other_sheets(sheet)
        policy = self._context.policy
        last: tuple[str, ...] = ()  # Most rows fill in the same columns as the one before.
        for view in self.peek(source):
            if source.is_grid and all(view.text(field) == view.columns[field] for field in self._required):
                self._context.tally.skip("repeated_header")
            elif source.is_grid and _is_total(view):
                self._context.tally.skip("total_row")
            else:
                if (filled := tuple(filter(view.fields.get, view.fields))) != last:
                    last = filled
                    policy.note_columns(name for name, _ in view.rest())
                    policy.note_columns((view.columns[field] for field in _ON_PAGE if view.value(field)), on_page=True)
                yield view

    def _columns(self, names: tuple[str, ...]) -> dict[str, str]:
        return {field: rivals[0] for field, rivals in self._candidates(names).items()}

    def _candidates(self, names: Sequence[str]) -> dict[str, list[str]]:
        """For each field, the columns with the best claim to it. An exact name beats one with a note in brackets."""
        exact: dict[str, list[str]] = {}
        noted: dict[str, list[str]] = {}
        kept = (name for name in names if not self._context.policy.ignored.column(name))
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
        if "price" in self._required:  # Any other file only adds to the products of one that has prices.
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


def _flatten(fields: Mapping[str, Value], prefix: str, flat: dict[str, Value]) -> None:
    for name, value in fields.items():
        if name:
            flat[prefix + name] = value
            if type(value) is dict:
                _flatten(value, f"{prefix}{name}.", flat)


@memo
def _keys_of(name: str) -> tuple[str, str]:
    """A column's key as it stands, and without its note."""
    return column_key(name.strip().lower().removeprefix("g:")), _heading(name)[0]


@lru_cache(maxsize=4096)
def _heading(name: str) -> tuple[str, str]:
    """The key of "Price (EUR)", "price_eur" or "price_cents" without its note, and the currency in the note."""
    name = plain_heading(name[:MAX_NAME_CHARS]).strip("* ")
    if match := _NOTE.fullmatch(name):
        return column_key(match[1]), next(filter(currencies_of, match[2].replace(",", " ").split()), "")
    if price_scale(name) != 1:
        kept = takewhile(lambda word: word.lower() not in _SCALES, _HEADING_WORD.findall(name))
        name = re.sub(" [Ii]n$", "", " ".join(kept))
    if (match := _LAST_WORD.fullmatch(name)) and currencies_of(match[2]):
        return column_key(match[1].removesuffix(" in")), match[2]
    return column_key(name), ""


@lru_cache(maxsize=4096)
def price_scale(column: str) -> Decimal:
    """What 1 is worth under a price's heading: 0.01 under "Price (cents)"."""
    notes = _HEADING_WORD.findall(plain_heading(column[:MAX_NAME_CHARS]))[1:]
    return next(filter(None, (_SCALES.get(word.lower() if len(word) > 1 else word) for word in notes)), Decimal(1))


def _is_total(view: MappedRecord) -> bool:
    """Whether the row's only word is "Total"."""
    words = (cell for cell in view.fields.values() if isinstance(cell, str) and cell[:1].isalpha())
    first = next(words, "").casefold().rstrip(":")
    return first in TOTALS and all(any(map(str.isdigit, cell)) and cell == view.text("price") for cell in words)
