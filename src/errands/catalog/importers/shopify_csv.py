"""Shopify's product CSV. A row is a variant or an extra image; one row of each handle also describes the product."""

from collections.abc import Iterator, Sequence

import msgspec

from errands.catalog.importers.categories import best_category
from errands.catalog.importers.cells import category_path, identifier, label, plain_text, shown, slug, split_list
from errands.catalog.importers.entries import Entry, Offer, make_listing
from errands.catalog.importers.facts import TAGS
from errands.catalog.importers.job import Job
from errands.catalog.importers.layout import require_mapped
from errands.catalog.importers.shopify import named_options
from errands.catalog.importers.shopify_columns import Columns, is_header
from errands.catalog.importers.spool import grouped
from errands.catalog.model import MAX_FIELD_BYTES, Listing
from errands.core.errors import InputError
from errands.files.source import Source
from errands.files.table import Row
from errands.files.workbook import Sheet

_SLOTS = ("1", "2", "3")


class _Row(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A row's options have no names until the product's own row is found."""

    entry: Entry
    names: tuple[str, ...]
    values: tuple[str, ...]


def recognises(source: Source, job: Job) -> bool:
    """Whether the file has Shopify's header near its top."""
    return source.grid(is_header) is not None


def read(sources: Sequence[Source], job: Job) -> Iterator[Listing]:
    """A listing for each handle that has a priced variant."""
    for rows in grouped(_rows(sources, job), _Row):
        if any(row.entry.offer for row in rows):
            yield make_listing(_entries(rows, job), job)


def _rows(sources: Sequence[Source], job: Job) -> Iterator[tuple[str, _Row]]:
    if job.option_columns:
        raise InputError(f"{sources[0].path}: a Shopify export names its own options; leave out --map options")
    for source in sources:
        table = source.grid(is_header)
        assert table is not None
        require_mapped(source, table.header.cells, job)
        if isinstance(table, Sheet):
            job.note_other_sheets(table)
        columns = Columns(table, job.columns, job.ignored)
        for row in table.rows(MAX_FIELD_BYTES):
            if columns.repeats_header(row):
                job.tally.skip("repeated_header")
            elif columns.is_total(row):
                job.tally.skip("total_row")
            elif found := _row(str(source.path), table.place(row.line), row, columns, job):
                job.note_category(found.entry.file, found.entry.category)
                if found.entry.offer:
                    job.note_facts(found.entry.facts, found.entry.offer.price, found.entry.file)
                yield found.entry.id, found
    job.check_prices()


def _row(file: str, place: str, row: Row, columns: Columns, job: Job) -> _Row | None:
    cells = columns.cells(row)
    title = label(cells["title"])
    handle = identifier(cells["handle"]) or slug(title)  # As Shopify does when it imports a row with no handle.
    if not handle:
        job.tally.skip("no_handle")
        job.tally.warn("the row has no handle or title, so it was skipped", place)
        return None
    sku, tags = identifier(cells["sku"]), split_list(cells["tags"], ",")
    values = tuple(label(cells[f"value{slot}"]) for slot in _SLOTS)
    offer = None
    if cells["image"] and not (cells["price"] or title or sku or any(values)):
        job.tally.skip("image_only")
    elif price := job.admit_price(cells["price"], cells["currency"], file, place):
        # An absent quantity is not 0: Shopify leaves it out of the export of a store with several locations.
        untracked = columns.has("tracker") and not cells["tracker"]
        stock = job.columns.get("stock", "")
        offer = Offer(
            sku, {}, price, columns.answer(row, "policy") or untracked or job.in_stock(cells["quantity"], place, stock)
        )
    entry = Entry(
        file=file,
        place=place,
        id=handle,
        title=title,
        brand=label(cells["vendor"]),
        category=category_path(cells["type"]) or best_category([category_path(cells["category"])]),
        description=plain_text(cells["description"]),
        facts=columns.facts(row) | ({TAGS: tags} if tags else {}),
        hidden=False in (columns.answer(row, "published"), columns.answer(row, "status")),
        offer=offer,
    )
    return _Row(entry, tuple(label(cells[f"name{slot}"]) for slot in _SLOTS), values)


def _entries(rows: Sequence[_Row], job: Job) -> list[Entry]:
    """What each row says of the product, and then each variant."""
    ranked = sorted((row.entry for row in rows), key=lambda entry: not entry.title)  # Sorting moves the main row.
    if other := next((entry for entry in ranked if entry.title not in ("", ranked[0].title)), None):
        job.tally.warn("the handle has a second title; the first was kept", f"{other.place} ({shown(other.id)})")
    names = [next(filter(None, slot), "") for slot in zip(*(row.names for row in rows), strict=True)]
    sold = [(row.entry, row.entry.offer, row.values) for row in rows if row.entry.offer]
    options = named_options(names, [values for _, _, values in sold])
    return [msgspec.structs.replace(entry, offer=None) for entry in ranked] + [
        Entry(file=entry.file, place=entry.place, id=entry.id, offer=msgspec.structs.replace(offer, options=named))
        for (entry, offer, _), named in zip(sold, options, strict=True)
    ]
