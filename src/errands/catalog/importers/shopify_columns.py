"""Which column of a Shopify CSV holds what, and what the words in its cells mean."""

import re
from collections.abc import Mapping, Sequence

import msgspec

from errands.catalog.importers.cells import YES_NO, label, plain_text, shown, split_list
from errands.catalog.importers.fact_names import is_private
from errands.catalog.importers.facts import Fact
from errands.catalog.importers.ignored import Ignored
from errands.catalog.importers.layout import TOTALS
from errands.catalog.terms import attribute_key
from errands.core.data import load_data
from errands.files.source import VariantTable
from errands.files.table import Row, column_key


class _Words(msgspec.Struct):
    placeholder_option: str
    placeholder_value: str
    renamed_placeholder: str
    private_metafields: list[str]
    marks: list[str]
    mapped: dict[str, str]
    answers: dict[str, dict[str, bool]]
    columns: dict[str, list[str]]


WORDS = load_data(__file__, "shopify.toml", _Words)

_ANSWERS = {field: YES_NO | own for field, own in WORDS.answers.items()}
_KEYS = {field: [column_key(name) for name in names] for field, names in WORDS.columns.items()}
_METAFIELD = re.compile(r"(?:(?P<name>.*)\(\s*)?product\.metafields\.(?P<path>[^()]+)\)?", re.IGNORECASE)
_REFERENCE = re.compile(r"\b(?:gid|https?|shopify)://|^www\.|^shopify--", re.IGNORECASE)


def is_header(names: Sequence[str]) -> bool:
    """A handle and a column that few others have: enough to say which column is missing, if one is."""
    keys = set(map(column_key, names))
    return not keys.isdisjoint(_KEYS["handle"]) and not keys.isdisjoint(map(column_key, WORDS.marks))


class Columns:
    """Reads the rows of one table by field."""

    def __init__(self, table: VariantTable, mapped: Mapping[str, str], ignored: Ignored) -> None:
        self._table = table
        self._names = _KEYS | {WORDS.mapped.get(field, field): [column_key(name)] for field, name in mapped.items()}
        header = ["" if ignored.column(name) else name for name in table.header.cells]
        self._keys = [column_key(name) for name in header]
        self._index = {field: index for field in _KEYS if (index := self._find(field)) is not None}
        self._metafields = [(name, i) for i, column in enumerate(header) if (name := _fact_name(column))]
        for field in ("title", "price"):
            if field not in self._index:
                names = " or ".join(map(repr, WORDS.columns[field]))
                raise table.error(table.header.line, f"the header has no {names} column; export products from Shopify")

    def cells(self, row: Row) -> dict[str, str]:
        """The row's cell for each field, blank where the table has no such column."""
        return dict.fromkeys(_KEYS, "") | {field: row.cells[index] for field, index in self._index.items()}

    def has(self, field: str) -> bool:
        """Whether the table has a column for the field."""
        return field in self._index

    def repeats_header(self, row: Row) -> bool:
        """Whether the row is the header again, as where two exports were joined."""
        return all(column_key(row.cells[self._index[field]]) in self._names[field] for field in ("handle", "price"))

    def is_total(self, row: Row) -> bool:
        """Whether the row is called "Total" and lacks what a product of that name would have."""
        names = (row.cells[self._index[field]] for field in ("handle", "title"))
        if not any(name.casefold().rstrip(":") in TOTALS for name in names):
            return False
        cells = self.cells(row)
        return not (cells["handle"] and cells["title"]) and not (cells["value1"] or cells["sku"] or cells["image"])

    def answer(self, row: Row, field: str) -> bool | None:
        """What a yes-or-no cell says; None if it is blank."""
        cell = row.cells[self._index[field]] if field in self._index else ""
        if cell and cell.casefold() not in _ANSWERS[field]:
            column = self._table.header.cells[self._index[field]]
            choices = " or ".join(WORDS.answers[field] or ("true", "false"))
            raise self._table.error(row.line, f"{shown(column)} is {shown(cell)}; write {choices}")
        return _ANSWERS[field].get(cell.casefold())

    def facts(self, row: Row) -> dict[str, Fact]:
        """The row's metafields."""
        return {
            name: fact for name, index in self._metafields if row.cells[index] and (fact := _fact(row.cells[index]))
        }

    def _find(self, field: str) -> int | None:
        for key in self._names[field]:
            if self._keys.count(key) > 1:
                name = self._table.header.cells[self._keys.index(key)]
                raise self._table.error(self._table.header.line, f"two columns are named {shown(name)}; remove one")
            if key in self._keys:
                return self._keys.index(key)
        return None


def _fact_name(column: str) -> str | None:
    """The fact that a column such as "Fabric (product.metafields.shopify.fabric)" holds, if shoppers may see it."""
    match = _METAFIELD.fullmatch(label(column))
    if not match:
        return None
    words = f" {attribute_key(column)} "
    if any(f" {private} " in words for private in WORDS.private_metafields):
        return None
    name = (match["name"] or "").strip() or re.sub("[_-]", " ", match["path"].rpartition(".")[2]).strip()
    return None if is_private(name) else name


def _fact(cell: str) -> Fact:
    """One value, or several; nothing if the cell only points at something else."""
    items = _json_items(cell) if cell[0] in "[{" else None
    if items is None:
        items = split_list(plain_text(cell).replace("\n", ";"), ";")
    values = tuple(dict.fromkeys(item for item in items if item and not _REFERENCE.search(item)))
    return values[0] if len(values) == 1 else values


class _Measure(msgspec.Struct):
    """A weight, length or rating. Any other JSON object has no `value`, and is left out."""

    value: str | int | float = ""
    unit: str = ""


_Item = str | int | float | _Measure


def _json_items(cell: str) -> tuple[str, ...] | None:
    """The values of a metafield that is stored as JSON; None if it is not JSON."""
    try:
        parsed = msgspec.json.decode(cell, type=list[_Item] | _Measure)
    except (msgspec.ValidationError, RecursionError):
        return () if cell.endswith(("]", "}")) else None
    except msgspec.DecodeError:
        return None
    items = parsed if isinstance(parsed, list) else [parsed]
    return tuple(label(f"{item.value} {item.unit}" if isinstance(item, _Measure) else str(item)) for item in items)
