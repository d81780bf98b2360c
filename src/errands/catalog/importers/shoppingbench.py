"""ShoppingBench's documents: a line for each listing, with its one price and a table of its variants' options."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from operator import attrgetter

import msgspec

from errands.catalog.importers.cells import category_path, identifier, label, plain_text, structured, text_of
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, VariantOffer, make_listing, products
from errands.catalog.importers.layout import ColumnMap, MappedRecord, require_mapped
from errands.catalog.importers.options import options_in
from errands.catalog.importers.sharing import shared
from errands.catalog.importers.spool import Stored
from errands.catalog.importers.visibility import says_hidden
from errands.catalog.model import Listing
from errands.files.json_lines import BlockRecords, LineBlock
from errands.files.record import FileRecord, Value
from errands.files.source import RecordFile

_COLUMNS = {
    "id": ["product_id"],
    "source": ["source_product_id", "source_listing_id", "source_id"],
    "url": ["product_url", "url"],
    "title": ["title"],
    "brand": ["brand"],
    "category": ["category"],
    "price": ["price"],
    "currency": ["currency"],
    "stock": ["in_stock", "stock"],
    "summary": ["short_description"],
    "description": ["description"],
    "variants": ["sku_options"],
    "attributes": ["attributes"],
    "specification": ["specification"],
}
_OFFER = attrgetter("offer")
_FACT_FIELDS = ("attributes", "specification")


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the records wrap a product that has an id, or are such products themselves."""
    marks = {"product.product_id", "product.sku_options", "sku_options"}
    return not source.is_grid and source.names(lambda names: not marks.isdisjoint(names)) is not None


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of each document. Plain JSON Lines are read in blocks, and from the first odd line, record by record."""
    for source in sources:
        require_mapped(source, [name.removeprefix("product.") for name in source.names(any) or ()], context)
        done = 0
        for rows, count, is_whole in shared(_read_block, source.line_blocks(), context):
            yield from rows
            done += count
            if not is_whole:
                rest = islice(source.records(any), done, None)
                yield from products(_entries(rest, str(source.path), context), context)
                break


def listings(entries: list[ProductRow], context: ImportContext) -> list[Listing]:
    """A listing for each document. Those that share a product keep its id as their source."""
    if all(map(_OFFER, entries[1:])):
        return [make_listing(entries, context)]
    documents: dict[tuple[str, str], list[ProductRow]] = {}
    for own, entry in pairwise(entries):
        if entry.offer:  # The product's own entry comes just before its first offer.
            documents.setdefault((entry.id, entry.title), [own]).append(entry)
    if len(documents) > 1:
        for rows in documents.values():
            rows[0] = msgspec.structs.replace(rows[0], id=rows[1].id, source_id=rows[0].source_id or rows[0].id)
    return [make_listing(rows, context) for rows in documents.values()]


def _read_block(block: LineBlock | None, context: ImportContext) -> tuple[list[Stored], int, bool]:
    """The rows of a block's records, how many records those are, and whether they are all of the block."""
    if block is None:
        return [], 0, False
    records = BlockRecords(block)
    rows = list(products(_entries(records, block.file, context), context))
    return rows, records.count, records.is_whole


def _entries(records: Iterable[FileRecord], file: str, context: ImportContext) -> Iterator[tuple[str, ProductRow]]:
    mapping = ColumnMap(_COLUMNS, context, whole=("sku_options", *_FACT_FIELDS))
    for record in records:
        product = structured(record.fields.get("product", ""))
        view = mapping.view(FileRecord(record.place, product) if isinstance(product, dict) else record, file)
        context.policy.note_columns(name for name, _ in view.rest())
        yield from _document(view, identifier(text_of(record.fields.get("id", ""))), file, context)


def _document(
    view: MappedRecord, document_id: str, file: str, context: ImportContext
) -> Iterator[tuple[str, ProductRow]]:
    price = context.admit_price(view.text("price"), view.currency(), file, view.place)
    if price is None:
        return
    product_id = identifier(view.text("id")) or document_id
    summary, description = view.text("summary"), plain_text(view.text("description"))
    if summary and (summary := plain_text(summary)) not in ("", description):
        description = f"{summary}\n{description}" if description else summary
    entry = ProductRow(
        file=file,
        place=view.place,
        id=product_id,
        title=label(view.text("title")),
        brand=label(view.text("brand")),
        category=category_path(view.text("category")),
        description=description,
        aliases=view.ids("url"),
        facts=view.facts([(field, value) for field in _FACT_FIELDS if (value := view.value(field))]),
        hidden=says_hidden(view.flat, view.columns.get("stock", "")),
        source_id=identifier(view.text("source")) or None,
    )
    key = product_id or view.place
    yield key, entry
    in_stock = view.in_stock()
    for sku, options in _variants(view.value("variants")):
        offer = VariantOffer(identifier(sku), options_in(options, "Option"), price, in_stock)
        yield key, ProductRow(file=file, place=view.place, id=document_id or product_id, title=entry.title, offer=offer)


def _variants(table: Value) -> list[tuple[str, Value]]:
    """Each SKU with its options, in order of number. A product with none has one plain variant."""
    table = structured(table)
    if isinstance(table, list):
        table = {str(number): options for number, options in enumerate(table, 1)}
    if not (table and isinstance(table, dict)):
        return [("", "")]
    return [(sku, table[sku]) for sku in sorted(sorted(table), key=len)]
