"""The bulk edit sheets of Lazada's Seller Center: prices and stock, and any others that describe the same products."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from errands.catalog.importers.cells import category_path, identifier, shown, text_of
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, is_sold, make_listing, products
from errands.catalog.importers.layout import MappedRecord
from errands.catalog.importers.options import options_in
from errands.catalog.importers.platforms import PLATFORMS
from errands.catalog.importers.spool import Stored
from errands.catalog.importers.stock import is_count, is_size, is_unpublished, read_stock
from errands.catalog.model import Listing
from errands.catalog.values import spoken_form
from errands.core.errors import InputError
from errands.files.source import RecordFile
from errands.files.table import column_key

_LAZADA = PLATFORMS["lazada"]
_REQUIRED = ("id", "category_id")
_UNNAMED = "Variation"


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file has a product's id beside `catId`, and a column that only Lazada writes."""
    mapping = _LAZADA.mapping(context, _REQUIRED)
    names = (source.names(mapping.is_header) if source.is_grid else None) or ()
    is_signed = any(column_key(name).endswith("md5key") for name in names)
    return is_signed or not {"variant_id", "shop_sku", "options"}.isdisjoint(mapping.columns(tuple(names)))


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each product id, with a variant for each row that has a price."""
    mapping = _LAZADA.mapping(context, _REQUIRED)
    if not any("price" in mapping.fields(source) for source in sources):
        raise InputError(
            f"{sources[0].path}: is a Lazada sheet with no price column; "
            "name the price and stock sheet too, or pass --map price=COLUMN"
        )
    views = (view for source in sources for view in mapping.views(source))
    entries = ((identifier(view.text("id")), entry) for view in views for entry in _entries(view))
    return products(entries, context)


def listings(entries: list[ProductRow], context: ImportContext) -> list[Listing]:
    """The listing of one product id, if it has a price."""
    return [make_listing(_with_option_names(entries), context)] if is_sold(entries) else []


def _entries(view: MappedRecord) -> Iterator[ProductRow]:
    if not any(map(str.isdigit, view.text("id")[:20])) or " " in view.text("id"):
        view.context.tally.skip("heading_row")  # Three rows of instructions follow the header.
        return
    product = _LAZADA.product(view, category_path(view.text("category")))
    if "price" not in view.columns:
        yield product
        return
    # A seller with several warehouses has a column named after each, in place of the quantity.
    counts = {} if "stock" in view.columns else {name: text_of(cell) for name, cell in _LAZADA.own_columns(view)}
    counts = {name: cell for name, cell in counts.items() if is_count(cell)}
    for name in counts:
        view.context.tally.warn(
            f"{shown(name)} was read as a warehouse's stock; pass --map stock=COLUMN if that is wrong"
        )
    yield replace(product, facts={})
    if price := view.price(view.text("price")):
        available = any(map(read_stock, counts.values())) if counts else view.in_stock()
        options = options_in(view.text("options"), _UNNAMED)
        if _UNNAMED in options:
            options = {
                f"{_UNNAMED} {slot}": value.strip() for slot, value in enumerate(options[_UNNAMED].split(","), 1)
            }
        hidden = is_unpublished(view.text("status"))
        row = _LAZADA.variant(
            view, options, price, available=available, hidden=hidden, aliases=view.ids("variant_id", "shop_sku")
        )
        yield replace(row, facts={name: fact for name, fact in row.facts.items() if name not in counts})


def _with_option_names(entries: list[ProductRow]) -> list[ProductRow]:
    """The sheet gives "Red,XL" and no names. Values that are all colors, or all sizes, are named so."""
    values: dict[str, list[str]] = {}
    for name, value in (choice for entry in entries if entry.offer for choice in entry.offer.options.items()):
        values.setdefault(name, []).append(value)
    names: dict[str, str] = {}
    for name, found in values.items():
        kind = (
            "Size"
            if all(map(is_size, found))
            else "Color"
            if all(spoken_form(each, "color") for each in found)
            else name
        )
        names[name] = kind if name.startswith(_UNNAMED) and kind not in names.values() else name
    return [
        replace(
            entry,
            offer=replace(entry.offer, options={names[name]: value for name, value in entry.offer.options.items()}),
        )
        if entry.offer
        else entry
        for entry in entries
    ]
