"""Etsy's download of listings. A row is a listing, with the values of up to two variations and one price for all."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from errands.catalog.importers.cells import category_path, identifier, label, split_list
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, products
from errands.catalog.importers.facts import tags_in
from errands.catalog.importers.layout import MappedRecord
from errands.catalog.importers.options import combinations
from errands.catalog.importers.platforms import PLATFORMS, SLOTS
from errands.catalog.importers.spool import Stored
from errands.files.record import Value
from errands.files.source import RecordFile

_ETSY = PLATFORMS["etsy"]


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file has Etsy's numbered variations, or its materials, images and currency."""
    fields = _ETSY.mapping(context).fields(source) if source.is_grid else frozenset()
    return {"type1", "value1"} <= fields or {"mark", "materials", "currency"} <= fields


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each row, with a variant for each combination of its variations."""
    views = (view for source in sources for view in _ETSY.mapping(context).views(source))
    entries = ((view.place, entry) for view in views for entry in _entries(view))
    return products(entries, context)


def _entries(view: MappedRecord) -> Iterator[ProductRow]:
    if not (price := view.price(view.text("price"))):
        return
    materials: list[Value] = [*split_list(view.text("materials").replace("_", " "), ",")]
    product = _ETSY.product(
        view, category_path(view.text("category")), [(view.columns.get("materials", "Materials"), materials)]
    )
    skus = split_list(identifier(view.text("sku")), ",")  # Nothing says which variant has which.
    yield replace(
        product,
        id=next(iter(view.ids("id") or (skus if len(skus) == 1 else ())), ""),
        facts=product.facts | tags_in(view.text("tags").replace("_", " ")),
        aliases=skus,
    )
    axes = {
        label(view.text(f"name{slot}") or view.text(f"type{slot}")) or f"Option {slot}": split_list(
            view.text(f"value{slot}"), ","
        )
        for slot in SLOTS
    }
    choices = combinations(axes, view.place)
    if len(choices) > 1:
        view.context.tally.warn(
            "Etsy gives one price and quantity for all of a listing's variations, so each has those", view.place
        )
    variant = _ETSY.variant(view, {}, price, available=view.in_stock())
    assert variant.offer
    for options in choices:
        offer = replace(variant.offer, sku=skus[0] if len(skus) == 1 else "", options=options | variant.offer.options)
        yield replace(variant, offer=offer)
