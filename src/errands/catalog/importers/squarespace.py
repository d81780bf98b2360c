"""Squarespace's product CSV. A product's first row is its first variant too, and the rows after it have no title."""

from collections.abc import Iterator, Sequence

from errands.catalog.importers.categories import best_category
from errands.catalog.importers.cells import category_path, label, split_list
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, products
from errands.catalog.importers.layout import MappedRecord
from errands.catalog.importers.platforms import PLATFORMS, SLOTS, skip_orphan
from errands.catalog.importers.spool import Stored
from errands.files.source import RecordFile

_SQUARESPACE = PLATFORMS["squarespace"]


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file has a column that only Squarespace writes."""
    return source.is_grid and "mark" in _SQUARESPACE.mapping(context).fields(source)


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each row with a title, with the variants below it."""
    return products(_entries(sources, context), context)


def _entries(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[tuple[str, ProductRow]]:
    mapping = _SQUARESPACE.mapping(context)
    for source in sources:
        head: MappedRecord | None = None
        for view in mapping.views(source):
            if view.text("title"):
                head = view
                yield _key(view), _SQUARESPACE.product(view, _category(view.text("category")))
            elif not (head or view.ids("id")):
                skip_orphan(view.place, context)
                continue
            parent = head if head and view.ids("id") in ((), head.ids("id")) else view
            if price := view.price(view.text("price") or parent.text("price")):
                names = (
                    label(view.text(f"name{slot}") or parent.text(f"name{slot}")) or f"Option {slot}" for slot in SLOTS
                )
                options = {name: label(view.text(f"value{slot}")) for slot, name in zip(SLOTS, names, strict=True)}
                yield (
                    _key(parent),
                    _SQUARESPACE.variant(
                        view, options, price, available=view.in_stock(), aliases=view.ids("variant_id")
                    ),
                )


def _key(view: MappedRecord) -> str:
    return next(iter(view.ids("id", "handle")), view.place)


def _category(cell: str) -> tuple[str, ...]:
    """The deepest of "/tops/rain-jackets, /sale"."""
    return best_category(category_path(path.replace("/", ">").replace("-", " ")) for path in split_list(cell, ","))
