"""PrestaShop's product CSV, from its product list or its import template, and the CSV of combinations beside it."""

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
    shown,
    split_list,
)
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, products
from errands.catalog.importers.layout import MappedRecord
from errands.catalog.importers.platforms import PLATFORMS, skip_orphan
from errands.catalog.importers.spool import Stored, grouped, lookup, rows_in, runs
from errands.core.errors import InputError
from errands.files.source import RecordFile
from errands.files.table import column_key

_COLUMNS = PLATFORMS["prestashop"].columns
# Shoppers pay the price with tax, where the file has it.
_PRESTASHOP = replace(PLATFORMS["prestashop"], columns=_COLUMNS | {"price": _COLUMNS["price"] + _COLUMNS["net_price"]})
_COMBINATION = ("names", "values")
_POSITION = re.compile(r":[0-9]+(?::[01])?$")
_NEXT_VALUE = re.compile(r"(?<=:[0-9])\s*,|(?<=:[0-9]{2})\s*,")
_NEXT_FEATURE = re.compile(r",(?=[^,:]+:)")
_ROOTS = ("home", "accueil", "inicio", "startseite")


class _Combination(msgspec.Struct, frozen=True, array_like=True):
    """A variant that waits for its product's price."""

    parent: str
    row: ProductRow
    surcharge: Decimal


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file lists combinations, or has PrestaShop's names for a price without tax, an id or a reference."""
    if not source.is_grid:
        return False
    mapping = _PRESTASHOP.mapping(context)
    columns = mapping.columns(tuple(source.names(mapping.is_header) or ()))
    is_taxed = "net_price" in columns or column_key(columns.get("price", "")) == "pricetaxincluded"
    has_marks = {"id", "sku"} <= columns.keys() or "0/1" in columns.get("active", "")
    return (is_taxed and has_marks) or _lists_combinations(source, context)


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each product, with a variant for each of its combinations."""
    extras = [source for source in sources if _lists_combinations(source, context)]
    if len(extras) == len(sources):
        raise InputError(
            f"{sources[0].path}: has PrestaShop's combinations but no products; name the products' CSV too"
        )
    stored = runs((each.parent, each) for source in extras for each in _combinations(source, context))
    waiting = rows_in(grouped(stored), _Combination)
    with lookup(((group[0].parent, group) for group in waiting), list[_Combination]) as find:
        entries = _entries([source for source in sources if source not in extras], extras, find, context)
        yield from products(entries, context)


def _lists_combinations(source: RecordFile, context: ImportContext) -> bool:
    mapping = _PRESTASHOP.mapping(context, _COMBINATION)
    columns = mapping.columns(tuple(source.names(mapping.is_header) or ()))
    return "title" not in columns and ":" in columns.get("names", "")


def _combinations(source: RecordFile, context: ImportContext) -> Iterator[_Combination]:
    mapping = _PRESTASHOP.mapping(context, _COMBINATION)
    mapping.settle_decimal(source, "surcharge")
    for view in mapping.views(source):
        row = _PRESTASHOP.variant(view, _options(view), "", available=view.in_stock())
        yield _Combination(_parent(view), row, view.amount("surcharge"))


def _parent(view: MappedRecord) -> str:
    """How a combination names its product: by id, or else by reference."""
    return next(iter(_names(view, "parent_sku")), view.place)


def _names(view: MappedRecord, sku_field: str) -> list[str]:
    return [*(f"id {each}" for each in view.ids("id")), *(f"sku {each}" for each in view.ids(sku_field))]


def _options(view: MappedRecord) -> dict[str, str]:
    """The options in "Color:color:0, Size:select:1" and "Red:0, M:1"."""
    names = [name.partition(":")[0].strip() for name in split_list(view.text("names"), ",")]
    values = _NEXT_VALUE.split(cell := view.text("values"))
    values = values if len(values) == len(names) else cell.split(",")
    if cell and len(values) != len(names):
        raise InputError(f"{view.place}: has {len(names)} attributes and {len(values)} values; give each one value")
    return {name: _POSITION.sub("", label(value)) for name, value in zip(names, values, strict=False)}


def _entries(
    sources: Sequence[RecordFile],
    extras: Sequence[RecordFile],
    find: Callable[[str], list[_Combination] | None],
    context: ImportContext,
) -> Iterator[tuple[str, ProductRow]]:
    mapping, joined = _PRESTASHOP.mapping(context), set()
    for source in sources:
        mapping.settle_decimal(source, "price", "net_price")
        for view in mapping.views(source):
            key = identifier(view.text("id")) or view.place
            name = next(filter(find, _names(view, "sku")), "")
            if name:
                joined.add(name)
                context.tally.skip("parent_row")
            yield key, _product(view)
            own = _Combination("", _PRESTASHOP.variant(view, _options(view), "", available=view.in_stock()), Decimal(0))
            yield from ((key, row) for each in find(name) or [own] for row in _priced(each, view))
    for view in (view for source in extras for view in _PRESTASHOP.mapping(context, _COMBINATION).peek(source)):
        if _parent(view) not in joined:
            skip_orphan(view.place, context)


def _product(view: MappedRecord) -> ProductRow:
    if view.columns["price"] == view.columns.get("net_price") and "price" not in view.context.columns:
        view.context.tally.warn(f"{shown(view.columns['price'])} is the only price, so prices are without tax")
    paths = (category_path(path.replace("/", ">")) for path in split_list(view.text("category"), ","))
    category = best_category(tuple(part for part in path if part.casefold() not in _ROOTS) for path in paths)
    text = label(view.text("features"))
    cells = _NEXT_VALUE.split(text)  # "Body:Steel:1,Finish:Matt, brushed:2", or with no positions.
    cells = (
        cells if all(cell.count(":") > 1 and _POSITION.search(cell) for cell in cells) else _NEXT_FEATURE.split(text)
    )
    features = ([*cell.split(":"), ""][:2] for cell in cells)
    product = _PRESTASHOP.product(view, category, ((label(name), value) for name, value in features if value))
    hidden = view.answer("active") is False or view.text("visibility").casefold() == "none"
    return replace(product, hidden=hidden, aliases=view.ids("handle", "sku"))


def _priced(combination: _Combination, product: MappedRecord) -> Iterator[ProductRow]:
    """A combination's impact on the price is without tax, so it is raised as the product's price is."""
    cell, net = product.text("price") or product.text("net_price"), product.text("net_price")
    gross, base = (product.context.value(each, product.file) for each in (cell, net))
    plus = round(combination.surcharge * gross / base, 2) if gross and base else combination.surcharge
    if (offer := combination.row.offer) and (price := product.price(cell, plus=plus)):
        available = (offer.available or bool(product.answer("backorders"))) and product.answer("orderable") is not False
        yield replace(combination.row, file=product.file, offer=replace(offer, price=price, available=available))
