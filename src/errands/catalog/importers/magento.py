"""Magento 2's product CSV. A configurable product lists the SKUs of its children, which usually come before it."""

import re
from collections.abc import Callable, Iterator, Sequence

import msgspec

from errands.catalog.importers.categories import best_category
from errands.catalog.importers.cells import YES_NO, identifier, label, plain_text, text_of
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, VariantOffer, products
from errands.catalog.importers.fact_names import heading
from errands.catalog.importers.layout import ColumnMap, MappedRecord
from errands.catalog.importers.spool import Stored, lookup
from errands.catalog.importers.stock import is_unpublished, read_stock
from errands.core.data import load_data
from errands.files.record import Value
from errands.files.source import RecordFile
from errands.files.table import column_key


class _MagentoWords(msgspec.Struct):
    system: list[str]
    columns: dict[str, list[str]]


class _Child(msgspec.Struct, frozen=True, array_like=True):
    parent: str
    options: dict[str, str]


_WORDS = load_data(__file__, "magento.toml", _MagentoWords)
_SYSTEM = tuple(map(column_key, _WORDS.system))
_NAME = re.compile(r"(?:^|[,;])\s*([A-Za-z][\w-]{0,60})=")  # A value may hold commas, so pairs are found by name.
_NEXT_CHILD = re.compile(r"\|(?=\s*\w+=)")
_NEXT_PATH = re.compile(r"(?<!\\),(?! )|\|")
_LEVEL = re.compile(r"(?<!\\)/")
_DISABLED = "2"
_NOT_VISIBLE = ("1", "notvisibleindividually")


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file has a SKU and a column that only Magento writes."""
    fields = ColumnMap(_WORDS.columns, context).fields(source) if source.is_grid else frozenset()
    return "sku" in fields and not fields.isdisjoint({"attribute_set", "store_view", "variations", "attributes"})


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each configurable product with its children, and for each other product."""
    mapping = ColumnMap(_WORDS.columns, context)
    with lookup(_links(sources, mapping), _Child) as find:
        yield from products(_entries(sources, mapping, find, context), context)


def _links(sources: Sequence[RecordFile], mapping: ColumnMap) -> Iterator[tuple[str, _Child]]:
    """Each child's parent, and under "main SKU" each product that has a row for no one store view."""
    for view in (view for source in sources for view in mapping.peek(source)):
        sku = identifier(view.text("sku"))
        if not view.text("store_view"):
            yield f"main {sku}", _Child(sku, {})
        labels = _pairs(view.text("labels"))
        for variation in _NEXT_CHILD.split(view.text("variations")):
            pairs = _pairs(variation)
            if child := identifier(pairs.pop("sku", "")):
                chosen = {name: value for name, value in pairs.items() if name not in ("default", "price", "image")}
                options = {label(labels.get(name, "")) or heading(name).name: label(chosen[name]) for name in chosen}
                yield f"child {child}", _Child(sku, {name: value for name, value in options.items() if name and value})


def _entries(
    sources: Sequence[RecordFile], mapping: ColumnMap, find: Callable[[str], _Child | None], context: ImportContext
) -> Iterator[tuple[str, ProductRow]]:
    for source in sources:
        for view in mapping.views(source):
            sku, kind = identifier(view.text("sku")), label(view.text("type")).casefold().rstrip(".")
            if view.text("store_view") and find(f"main {sku}"):
                context.tally.skip("store_view")
            elif kind == "grouped":
                context.tally.skip("grouped_product")
            elif kind == "configurable" or view.text("variations"):
                context.tally.skip("parent_row")
                yield (
                    sku,
                    msgspec.structs.replace(_entry(view, source), hidden=_is_disabled(view) or _has_no_page(view)),
                )
            elif price := context.admit_price(view.text("price"), view.currency(), str(source.path), view.place):
                linked = find(f"child {sku}")  # A child has no page of its own, and is shown on its parent's.
                child, hidden = linked or _Child(sku, {}), _is_disabled(view) or (not linked and _has_no_page(view))
                offer = VariantOffer(sku, child.options, price, _in_stock(view, context), hidden)
                entry = _entry(view, source)
                if linked:
                    offer = msgspec.structs.replace(offer, aliases=entry.aliases)
                    entry = msgspec.structs.replace(entry, aliases=())
                yield child.parent or f"\n{entry.title}", msgspec.structs.replace(entry, id=child.parent, offer=offer)


def _entry(view: MappedRecord, source: RecordFile) -> ProductRow:
    packed = _pairs(view.text("attributes"))
    columns: dict[str, Value] = {**dict(view.rest()), **packed}
    brands = (text_of(packed.get(name, "")) for name in _WORDS.columns["brand"])
    texts = (plain_text(view.text(field)) for field in ("summary", "description"))
    paths = (_LEVEL.split(path) for path in _NEXT_PATH.split(view.text("category")))
    return ProductRow(
        file=str(source.path),
        place=view.place,
        id=identifier(view.text("id") or view.text("sku")),
        title=label(view.text("title")),
        brand=label(view.text("brand") or next(filter(None, brands), "")),
        category=best_category(tuple(filter(None, (label(part.replace("\\", "")) for part in path))) for path in paths),
        description="\n".join(dict.fromkeys(filter(None, texts))),
        aliases=view.ids("handle"),
        facts=view.facts((name, value) for name, value in columns.items() if not column_key(name).startswith(_SYSTEM)),
    )


def _in_stock(view: MappedRecord, context: ImportContext) -> bool:
    if not view.in_stock():
        return False
    untracked = read_stock(view.text("tracked")) is False and not read_stock(view.text("tracked_by_default"))
    return untracked or bool(read_stock(view.text("backorders"))) or context.in_stock(view.text("quantity"), view.place)


def _is_disabled(view: MappedRecord) -> bool:
    online = view.text("online").removesuffix(".0")
    return online == _DISABLED or is_unpublished(online) or YES_NO.get(online) is False


def _has_no_page(view: MappedRecord) -> bool:
    return column_key(view.text("visibility").removesuffix(".0")) in _NOT_VISIBLE


def _pairs(cell: str) -> dict[str, str]:
    """The pairs of `size=M,climate="Cool"|"Windy"`."""
    _, *parts = _NAME.split(cell)
    return {name: _unquoted(value.strip()) for name, value in zip(parts[::2], parts[1::2], strict=True)}


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] == '"':
        return value[1:-1].replace('"|"', "|").replace('""', '"')
    return value
