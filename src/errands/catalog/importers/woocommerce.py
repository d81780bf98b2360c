"""WooCommerce's product CSV, in the store's own language. A variation names its parent by SKU or as `id:12`."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

import msgspec

from errands.catalog.importers.categories import best_category
from errands.catalog.importers.cells import category_path, identifier, label, plain_text, shown, text_of
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, VariantOffer, products
from errands.catalog.importers.facts import TAGS, Fact
from errands.catalog.importers.layout import ColumnMap, MappedRecord
from errands.catalog.importers.spool import Stored, lookup
from errands.catalog.importers.stock import is_unpublished, read_stock
from errands.catalog.importers.visibility import is_hidden_status
from errands.core.data import load_data
from errands.files.record import Value
from errands.files.source import RecordFile
from errands.files.table import column_key


class _WooWords(msgspec.Struct):
    types: frozenset[str]
    attribute: list[str]
    attribute_parts: dict[str, list[str]]
    columns: dict[str, list[str]]


class _WooAttribute(msgspec.Struct, frozen=True):
    name: str
    values: tuple[str, ...]
    visible: bool


_WORDS = load_data(__file__, "woocommerce.toml", _WooWords)
_MEASURES = ("weight", "length", "width", "height")
_COMMA = re.compile(r"(?<!\\),")  # A comma inside an item is written "\,".
_VALUE_COMMA = re.compile(r"(?<![\\0-9]),|(?<!\\),(?![0-9])|\|")
_SHORTCODE = re.compile(r"\[/?(?:[a-z]+_\w+|caption|gallery|embed|video)\b[^\[\]]*\]")
_SAMPLE_ROWS = 20


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file has columns that only WooCommerce writes, or its words for the types of product."""
    mapping = ColumnMap(_WORDS.columns, context)
    fields = mapping.fields(source) if source.is_grid else frozenset()
    if "visibility" in fields or (fields and _attribute_columns(tuple(source.names(mapping.is_header) or ()))):
        return True
    views = list(islice(mapping.peek(source), _SAMPLE_ROWS)) if "type" in fields else []
    # "External" and "Simple" are also ordinary words, in a table with a plain "Price".
    typed = any(_type(view) in _WORDS.types for view in views)
    return typed and ("parent" in fields or column_key(views[0].columns.get("price", "")) != "price")


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each simple product, and for each variable one with its variations."""
    mapping = ColumnMap(_WORDS.columns, context)
    with lookup(_parents(sources, mapping), str) as parent_named:
        yield from products(_entries(sources, mapping, parent_named, context), context)


def _parents(sources: Sequence[RecordFile], mapping: ColumnMap) -> Iterator[tuple[str, str]]:
    """Each way to name a variable product, with its id."""
    for view in (view for source in sources for view in mapping.peek(source) if _type(view).startswith("variable")):
        number, sku = identifier(view.text("id")), identifier(view.text("sku"))
        yield from ((name, number or sku) for name in (sku, number and f"id:{number}", number) if name)


def _entries(
    sources: Sequence[RecordFile], mapping: ColumnMap, parent_named: Callable[[str], str | None], context: ImportContext
) -> Iterator[tuple[str, ProductRow]]:
    for source in sources:
        for view in mapping.views(source):
            kind, parent = _type(view), identifier(view.text("parent"))
            entry = _entry(view, str(source.path))
            if kind == "grouped":
                context.tally.skip("grouped_product")
            elif kind.startswith("variable"):
                context.tally.skip("parent_row")
                yield entry.id, msgspec.structs.replace(entry, hidden=_is_hidden(view))
            elif parent and (kind.endswith("variation") or not kind):
                parent_id = parent_named(parent)
                if parent_id is None:
                    parent_id = parent.removeprefix("id:")
                    context.tally.warn("the variation's parent is not in the export", f"{view.place} ({shown(parent)})")
                options = {each.name: ", ".join(each.values) for each in _attributes(view)}
                if offer := _offer(view, options, entry.file, context):
                    offer = msgspec.structs.replace(offer, aliases=view.ids("id"))
                    yield parent_id, msgspec.structs.replace(entry, id=parent_id, facts={}, aliases=(), offer=offer)
            elif offer := _offer(view, {}, entry.file, context):
                yield f"{entry.id}\n{entry.title}", msgspec.structs.replace(entry, offer=offer)


def _entry(view: MappedRecord, file: str) -> ProductRow:
    texts = (_description(view.text(field)) for field in ("summary", "description"))
    return ProductRow(
        file=file,
        place=view.place,
        id=identifier(view.text("id")) or identifier(view.text("sku")),
        title=label(view.text("title")),
        brand=_brand(view),
        category=best_category(map(category_path, _items(view.text("category"), _COMMA))),
        description="\n".join(dict.fromkeys(filter(None, texts))),
        facts=_facts(view),
        aliases=view.ids("sku"),
    )


def _offer(view: MappedRecord, options: dict[str, str], file: str, context: ImportContext) -> VariantOffer | None:
    price = context.admit_price(view.text("price"), view.currency(), file, view.place)
    if price is None:
        return None
    backorders = view.text("backorders")
    in_stock = (
        view.in_stock()
        if view.text("stock")
        else read_stock(view.text("quantity")) is not False or backorders == "notify" or bool(read_stock(backorders))
    )
    return VariantOffer(identifier(view.text("sku")), options, price, in_stock, _is_hidden(view))


def _is_hidden(view: MappedRecord) -> bool:
    """A draft, a private product, or one that is kept out of both the shop's pages and its search."""
    return is_unpublished(view.text("published")) or is_hidden_status(view.text("visibility"))


def _brand(view: MappedRecord) -> str:
    """Before WooCommerce had brands of its own, stores made them an attribute."""
    names = {name.casefold() for name in _WORDS.columns["brand"]}
    stated = (value for each in _attributes(view) if each.name.casefold() in names for value in each.values)
    brand = next(iter(_items(view.text("brand"), _COMMA)), "") or next(stated, "")
    return brand.rpartition(">")[2].strip()


def _facts(view: MappedRecord) -> dict[str, Fact]:
    facts = view.facts(
        [
            *((each.name, list[Value](each.values)) for each in _attributes(view) if each.visible),
            *((view.columns[field], view.value(field)) for field in _MEASURES if field in view.columns),
        ]
    )
    tags = _items(view.text("tags"), _COMMA)
    return facts | ({TAGS: tags} if tags else {})


def _attributes(view: MappedRecord) -> Iterator[_WooAttribute]:
    for columns in _attribute_columns(tuple(view.fields)):
        for column in columns.values():
            view.context.policy.note_used(column)
        cells = {part: text_of(view.fields[column]) for part, column in columns.items()}
        name, values = label(cells["name"]).removeprefix("pa_"), _items(cells["values"], _VALUE_COMMA)
        if name and values:
            yield _WooAttribute(name, values, visible=read_stock(cells.get("visible", "")) is not False)


@lru_cache(maxsize=16)
def _attribute_columns(names: tuple[str, ...]) -> list[dict[str, str]]:
    """The columns of each numbered attribute. Languages put the number and the words in any order."""
    found: dict[int, dict[str, str]] = {}
    for name in names:
        text = label(name).casefold()
        number = re.search("[0-9]{1,3}", text)
        if number and not text.startswith("meta") and any(word in text for word in _WORDS.attribute):
            parts = (part for part, signs in _WORDS.attribute_parts.items() if any(sign in text for sign in signs))
            found.setdefault(int(number[0]), {}).setdefault(next(parts, ""), name)
    return [columns for _, columns in sorted(found.items()) if {"name", "values"} <= columns.keys()]


def _type(view: MappedRecord) -> str:
    """The first word of "simple, downloadable, virtual"."""
    return label(view.text("type")).casefold().partition(",")[0].strip(". ")


def _items(cell: str, separator: re.Pattern[str]) -> tuple[str, ...]:
    items = (label(item.replace("\\,", ",")) for item in separator.split(label(cell.removeprefix("'"))))
    return tuple(dict.fromkeys(filter(None, items)))


def _description(cell: str) -> str:
    """The export writes a line break as a backslash and an n, and WordPress shows it as a break."""
    return plain_text(_SHORTCODE.sub("", cell).replace("\\n", "<br>"))
