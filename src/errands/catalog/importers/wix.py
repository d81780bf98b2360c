"""Wix's product CSV, old and new. A product's row is followed by one for each variant, with the same handle."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

import msgspec
from msgspec.structs import replace

from errands.catalog.importers.categories import best_category
from errands.catalog.importers.cells import (
    category_path,
    identifier,
    label,
    plain_text,
    split_list,
)
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, products
from errands.catalog.importers.layout import ColumnMap, MappedRecord
from errands.catalog.importers.options import combinations
from errands.catalog.importers.platforms import PLATFORMS, SLOTS, skip_orphan
from errands.catalog.importers.prices import parse_price
from errands.catalog.importers.spool import Stored, lookup
from errands.files.record import number
from errands.files.source import RecordFile
from errands.files.table import column_key

_WIX = PLATFORMS["wix"]
_SWATCH = re.compile(r"^(?:#[0-9a-f]{3,8}|rgba?\([^)]*\)) ?:", re.IGNORECASE)


class _WixProduct(msgspec.Struct, frozen=True, array_like=True):
    """What a variant takes from its product's row."""

    price: Decimal | None
    sign: str
    stock: str
    names: list[str]


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file has a handle and a `fieldType`."""
    return source.is_grid and {"id", "type"} <= _WIX.mapping(context).fields(source)


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each handle."""
    mapping = _WIX.mapping(context)
    for source in sources:
        mapping.settle_decimal(source, "price", "surcharge")
    with lookup(_parents(sources, mapping), _WixProduct) as find:
        views = (view for source in sources for view in mapping.views(source))
        entries = (
            (identifier(view.text("id")) or view.place, entry) for view in views for entry in _entries(view, find)
        )
        yield from products(entries, context)


def _parents(sources: Sequence[RecordFile], mapping: ColumnMap) -> Iterator[tuple[str, _WixProduct]]:
    """Each product under "product HANDLE", and a mark under "variant HANDLE" if it has rows for variants."""
    for view in (view for source in sources for view in mapping.peek(source)):
        price = parse_price(cell := view.text("price"))
        names = [label(view.text(f"name{slot}")) for slot in SLOTS]
        found = _WixProduct(
            view.context.value(cell, view.file), price.sign if price else "", label(view.text("stock")), names
        )
        yield f"{_type(view)} {identifier(view.text('id'))}", found


def _entries(view: MappedRecord, find: Callable[[str], _WixProduct | None]) -> Iterator[ProductRow]:
    handle, context = identifier(view.text("id")), view.context
    if _type(view) == "media":
        context.tally.skip("image_only")
    elif _type(view) == "variant":
        if parent := find(f"product {handle}"):
            yield from _variant(view, parent)
        else:
            skip_orphan(view.place, context)
    else:
        yield _product(view)
        if find(f"variant {handle}"):
            context.tally.skip("parent_row")
        elif price := view.price(view.text("price")):
            # Unless a store manages its variants, they have no rows, and share the product's price and stock.
            axes = {label(view.text(f"name{slot}")) or f"Option {slot}": _values(view, slot) for slot in SLOTS}
            available = bool(view.answer("preorder")) or view.in_stock()
            yield from (
                _WIX.variant(view, options, price, available=available) for options in combinations(axes, view.place)
            )


def _product(view: MappedRecord) -> ProductRow:
    names = split_list(view.text("category") or view.text("slugs"), ";")
    are_slugs = column_key(view.columns.get("category", "slug")).endswith("slug")
    product = _WIX.product(
        view, best_category(category_path(name.replace("-", " ") if are_slugs else name) for name in names)
    )
    sections = ((label(view.text(f"info_title{slot}")), plain_text(view.text(f"info{slot}"))) for slot in SLOTS)
    texts = [(f"{title}\n{text}" if "\n" in text else f"{title}: {text}") for title, text in sections if text]
    return replace(product, description="\n".join([product.description, *texts]).strip())


def _variant(view: MappedRecord, parent: _WixProduct) -> Iterator[ProductRow]:
    """The new export gives a variant's price, and the old one what it adds to the product's."""
    if view.text("price") or parent.price is None:
        price = view.price(view.text("price"))
    else:
        price = view.price(number(f"{parent.price:f}"), plus=view.amount("surcharge"), currency=parent.sign)
    if price:
        options = {
            name or f"Option {slot}": " / ".join(_values(view, slot))
            for slot, name in zip(SLOTS, parent.names, strict=True)
        }
        in_stock = view.context.in_stock(view.text("stock") or parent.stock, view.place, view.columns.get("stock", ""))
        available = bool(view.answer("preorder")) or in_stock
        yield _WIX.variant(view, options, price, available=available, hidden=view.answer("visible") is False)


def _values(view: MappedRecord, slot: int) -> list[str]:
    """The names in "#ffffff:White;rgb(0,0,0):Black"."""
    return [_SWATCH.sub("", value).strip() or value for value in split_list(view.text(f"value{slot}"), ";")]


def _type(view: MappedRecord) -> str:
    return column_key(view.text("type")) or ("product" if view.text("title") else "variant")
