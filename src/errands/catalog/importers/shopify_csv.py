"""Shopify's product CSV. A row is a variant or an extra image; one row of each handle also describes the product."""

import re
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

import msgspec

from errands.catalog.importers.categories import best_category
from errands.catalog.importers.cells import (
    YES_NO,
    category_path,
    identifier,
    label,
    plain_text,
    shown,
    slug,
    split_list,
)
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, VariantOffer, make_listing
from errands.catalog.importers.fact_policy import FactPolicy
from errands.catalog.importers.facts import TAGS, Fact
from errands.catalog.importers.layout import TOTALS, require_mapped
from errands.catalog.importers.privacy import is_private
from errands.catalog.importers.spool import Stored, runs
from errands.catalog.model import MAX_FIELD_BYTES, Listing
from errands.catalog.terms import attribute_key
from errands.core.data import load_data
from errands.core.errors import InputError
from errands.files.source import AnyTable, RecordFile
from errands.files.table import TableRow, column_key
from errands.files.workbook import SheetTable


class _ShopifyWords(msgspec.Struct):
    placeholder_option: str
    placeholder_value: str
    renamed_placeholder: str
    private_metafields: list[str]
    marks: list[str]
    mapped: dict[str, str]
    answers: dict[str, dict[str, bool]]
    columns: dict[str, list[str]]


WORDS = load_data(__file__, "shopify.toml", _ShopifyWords)

_ANSWERS = {field: YES_NO | own for field, own in WORDS.answers.items()}
_KEYS = {field: [column_key(name) for name in names] for field, names in WORDS.columns.items()}
_ON_PAGE = ("title", "description", "vendor", "type", "category", "price")
_METAFIELD = re.compile(r"(?:(?P<name>.*)\(\s*)?product\.metafields\.(?P<path>[^()]+)\)?", re.IGNORECASE)
_REFERENCE = re.compile(r"\b(?:gid|https?|shopify)://|^www\.|^shopify--", re.IGNORECASE)


def is_header(names: Sequence[str]) -> bool:
    """A handle and a column that few others have: enough to say which column is missing, if one is."""
    keys = set(map(column_key, names))
    return not keys.isdisjoint(_KEYS["handle"]) and not keys.isdisjoint(map(column_key, WORDS.marks))


class ShopifyColumns:
    """Reads the rows of one table by field."""

    def __init__(self, table: AnyTable, mapped: Mapping[str, str], policy: FactPolicy) -> None:
        self._table = table
        self._names = _KEYS | {WORDS.mapped.get(field, field): [column_key(name)] for field, name in mapped.items()}
        header = ["" if policy.ignored.column(name) else name for name in table.header.cells]
        self._keys = [column_key(name) for name in header]
        self._index = {field: index for field in _KEYS if (index := self._find(field)) is not None}
        self._blanks = dict.fromkeys(_KEYS, "")
        self._policy = policy
        self._facts = [(name, i) for i, column in enumerate(header) if (name := _fact_name(column, policy))]
        self._unmet = dict(enumerate(header))
        for field in ("title", "price"):
            if field not in self._index:
                names = " or ".join(map(repr, WORDS.columns[field]))
                raise table.error(table.header.line, f"the header has no {names} column; export products from Shopify")
        self._pick = itemgetter(*self._index.values())

    def cells(self, row: TableRow) -> dict[str, str]:
        """The row's cell for each field, blank where the table has no such column."""
        cells = self._blanks.copy()
        cells.update(zip(self._index, self._pick(row.cells), strict=True))
        return cells

    def has(self, field: str) -> bool:
        """Whether the table has a column for the field."""
        return field in self._index

    def repeats_header(self, row: TableRow) -> bool:
        """Whether the row is the header again, as where two exports were joined."""
        if column_key(row.cells[self._index["price"]]) not in self._names["price"]:
            return False
        return column_key(row.cells[self._index["handle"]]) in self._names["handle"]

    def is_total(self, row: TableRow) -> bool:
        """Whether the row is called "Total" and lacks what a product of that name would have."""
        handle, title = row.cells[self._index["handle"]], row.cells[self._index["title"]]
        if handle.casefold().rstrip(":") not in TOTALS and title.casefold().rstrip(":") not in TOTALS:
            return False
        cells = self.cells(row)
        return not (cells["handle"] and cells["title"]) and not (cells["value1"] or cells["sku"] or cells["image"])

    def answer(self, row: TableRow, field: str) -> bool | None:
        """What a yes-or-no cell says; None if it is blank."""
        cell = row.cells[self._index[field]] if field in self._index else ""
        if not cell:
            return None
        if (answer := _ANSWERS[field].get(cell.casefold())) is None:
            column = self._table.header.cells[self._index[field]]
            choices = " or ".join(WORDS.answers[field] or ("true", "false"))
            raise self._table.error(row.line, f"{shown(column)} is {shown(cell)}; write {choices}")
        return answer

    def facts(self, row: TableRow) -> dict[str, Fact]:
        """The row's metafields, and the columns that `--map show` asks for."""
        return {name: fact for name, index in self._facts if row.cells[index] and (fact := _fact(row.cells[index]))}

    def note_columns(self, row: TableRow) -> None:
        """Tell the policy of each column the first time that it holds something."""
        for index in list(filter(row.cells.__getitem__, self._unmet)):
            column = self._unmet.pop(index)
            field = next((field for field, at in self._index.items() if at == index), "")
            if column and field in ("", *_ON_PAGE):
                name = next((name for name, at in self._facts if at == index), column)
                self._policy.note_columns([name], on_page=bool(field))

    def _find(self, field: str) -> int | None:
        for key in self._names[field]:
            if self._keys.count(key) > 1:
                name = self._table.header.cells[self._keys.index(key)]
                raise self._table.error(self._table.header.line, f"two columns are named {shown(name)}; remove one")
            if key in self._keys:
                return self._keys.index(key)
        return None


def _fact_name(column: str, policy: FactPolicy) -> str | None:
    """The fact that a column such as "Fabric (product.metafields.shopify.fabric)" holds, if shoppers may see it."""
    match = _METAFIELD.fullmatch(label(column))
    if not match:
        return column if policy.requested.fact(column) else None
    name = (match["name"] or "").strip() or re.sub("[_-]", " ", match["path"].rpartition(".")[2]).strip()
    if policy.requested.column(column) or policy.requested.fact(name):
        policy.requested.include(name)
        return name
    words = f" {attribute_key(column)} "
    return None if is_private(name) or any(f" {private} " in words for private in WORDS.private_metafields) else name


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


_OPTION_NAMES, _OPTION_VALUES = itemgetter("name1", "name2", "name3"), itemgetter("value1", "value2", "value3")
_OF_THE_PRODUCT = itemgetter("title", "vendor", "type", "category", "description", "product_id", "url")


class ShopifyRow(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A row's options have no names until the product's own row is found."""

    entry: ProductRow
    names: tuple[str, ...]
    values: tuple[str, ...]


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file has Shopify's header near its top."""
    return source.grid(is_header) is not None


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each handle."""
    return runs(_rows(sources, context))


def listings(rows: list[ShopifyRow], context: ImportContext) -> list[Listing]:
    """The listing of one handle, if it has a priced variant."""
    return [make_listing(_entries(rows, context), context)] if any(row.entry.offer for row in rows) else []


def _rows(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[tuple[str, ShopifyRow]]:
    if context.option_columns:
        raise InputError(f"{sources[0].path}: a Shopify export names its own options; leave out --map options")
    for source in sources:
        table = source.grid(is_header)
        assert table is not None
        require_mapped(source, table.header.cells, context)
        if isinstance(table, SheetTable):
            context.note_other_sheets(table)
        columns = ShopifyColumns(table, context.columns, context.policy)
        for row in table.rows(MAX_FIELD_BYTES):
            if columns.repeats_header(row):
                context.tally.skip("repeated_header")
            elif columns.is_total(row):
                context.tally.skip("total_row")
            elif found := _row(str(source.path), table.place(row.line), row, columns, context):
                context.note_category(found.entry.file, found.entry.category)
                if found.entry.offer:
                    context.note_facts(found.entry.facts, found.entry.offer.price, found.entry.file)
                yield found.entry.id, found


def _row(file: str, place: str, row: TableRow, columns: ShopifyColumns, context: ImportContext) -> ShopifyRow | None:
    cells = columns.cells(row)
    columns.note_columns(row)
    title = label(cells["title"])
    handle = identifier(cells["handle"]) or slug(title)  # As Shopify does when it imports a row with no handle.
    if not handle:
        context.tally.skip("no_handle")
        context.tally.warn("the row has no handle or title, so it was skipped", place)
        return None
    sku, values = identifier(cells["sku"]), tuple(map(label, _OPTION_VALUES(cells)))
    offer = None
    if cells["image"] and not (cells["price"] or title or sku or any(values)):
        context.tally.skip("image_only")
    elif price := context.admit_price(cells["price"], cells["currency"], file, place):
        # An absent quantity is not 0: Shopify leaves it out of the export of a store with several locations.
        untracked = columns.has("tracker") and not cells["tracker"]
        stock = context.columns.get("stock", "")
        offer = VariantOffer(
            sku,
            {},
            price,
            columns.answer(row, "policy") or untracked or context.in_stock(cells["quantity"], place, stock),
            aliases=shopify_ids("ProductVariant", cells["variant_id"]),
        )
    facts = columns.facts(row)
    if cells["tags"] and (tags := split_list(cells["tags"], ",")):
        facts[TAGS] = tags
    hidden = False in (columns.answer(row, "published"), columns.answer(row, "status"))
    entry = ProductRow(file=file, place=place, id=handle, facts=facts, hidden=hidden, offer=offer)
    if any(_OF_THE_PRODUCT(cells)):
        entry = msgspec.structs.replace(
            entry,
            title=title,
            brand=label(cells["vendor"]),
            category=category_path(cells["type"]) or best_category([category_path(cells["category"])]),
            description=plain_text(cells["description"]),
            aliases=(*shopify_ids("Product", cells["product_id"]), identifier(cells["url"])),
        )
    names = _OPTION_NAMES(cells)
    return ShopifyRow(entry, tuple(map(label, names)) if any(names) else names, values)


def _entries(rows: Sequence[ShopifyRow], context: ImportContext) -> list[ProductRow]:
    """What each row says of the product, and then each variant."""
    ranked = sorted((row.entry for row in rows), key=lambda entry: not entry.title)  # Sorting moves the main row.
    if other := next((entry for entry in ranked if entry.title not in ("", ranked[0].title)), None):
        context.tally.warn("the handle has a second title; the first was kept", f"{other.place} ({shown(other.id)})")
    names = [next(filter(None, slot), "") for slot in zip(*(row.names for row in rows), strict=True)]
    sold = [(row.entry, row.entry.offer, row.values) for row in rows if row.entry.offer]
    options = named_options(names, [values for _, _, values in sold])
    return [msgspec.structs.replace(entry, offer=None) for entry in ranked] + [
        ProductRow(file=entry.file, place=entry.place, id=entry.id, offer=msgspec.structs.replace(offer, options=named))
        for (entry, offer, _), named in zip(sold, options, strict=True)
    ]


def shopify_ids(kind: str, cell: str) -> tuple[str, ...]:
    """A product's or a variant's id in both of Shopify's forms: a number, and the global id of its GraphQL APIs."""
    digits = cell and identifier(cell).rpartition("/")[2]
    return (digits, f"gid://shopify/{kind}/{digits}") if digits.isdigit() else ()


def named_options(names: Sequence[str], variants: Sequence[Sequence[str]]) -> list[dict[str, str]]:
    """Each variant's values under the names of the options that the product really has."""
    real: dict[int, str] = {}
    for slot, given in enumerate(names):
        name = given or f"Option {slot + 1}"
        values = {values[slot] for values in variants}
        if name.casefold() == WORDS.placeholder_option:
            name = WORDS.renamed_placeholder if len(values) > 1 else ""
        elif len(values) == 1 and min(values).casefold() in ("", WORDS.placeholder_value):
            name = ""
        if name:
            real[slot] = f"{name} {slot + 1}" if name in real.values() else name
    return [{name: values[slot] for slot, name in real.items() if values[slot]} for values in variants]
