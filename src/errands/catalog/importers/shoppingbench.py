"""ShoppingBench's documents: a line for each listing, with its one price and a table of its variants' options."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import msgspec

from errands.catalog.importers.cells import category_path, identifier, label, plain_text, structured, text_of
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, VariantOffer, make_listing, products
from errands.catalog.importers.layout import ColumnMap, MappedRecord, require_mapped
from errands.catalog.importers.options import options_in
from errands.catalog.importers.visibility import says_hidden
from errands.catalog.model import Listing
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


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the records wrap a product that has an id, or are such products themselves."""
    marks = {"product.product_id", "product.sku_options", "sku_options"}
    return not source.is_grid and source.names(lambda names: not marks.isdisjoint(names)) is not None


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Listing]:
    """A listing for each document. Those that share a product keep its id as their source."""
    for entries in products(_entries(sources, context), context):
        documents: dict[tuple[str, str], list[ProductRow]] = {}
        for own, entry in pairwise(entries):
            if entry.offer:  # The product's own entry comes just before its first offer.
                documents.setdefault((entry.id, entry.title), [own]).append(entry)
        for first, *offers in documents.values():
            if len(documents) > 1:
                first = msgspec.structs.replace(first, id=offers[0].id, source_id=first.source_id or first.id)
            yield make_listing([first, *offers], context)


def _entries(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[tuple[str, ProductRow]]:
    mapping = ColumnMap(_COLUMNS, context)
    for source in sources:
        require_mapped(source, [name.removeprefix("product.") for name in source.names(any) or ()], context)
        for record in source.records(any):
            product = structured(record.fields.get("product", ""))
            view = mapping.view(
                FileRecord(record.place, product) if isinstance(product, dict) else record, str(source.path)
            )
            context.policy.note_columns(name for name, _ in view.rest())
            yield from _document(view, identifier(text_of(record.fields.get("id", ""))), str(source.path), context)


def _document(
    view: MappedRecord, document_id: str, file: str, context: ImportContext
) -> Iterator[tuple[str, ProductRow]]:
    price = context.admit_price(view.text("price"), view.currency(), file, view.place)
    if price is None:
        return
    product_id = identifier(view.text("id")) or document_id
    texts = (plain_text(view.text(field)) for field in ("summary", "description"))
    entry = ProductRow(
        file=file,
        place=view.place,
        id=product_id,
        title=label(view.text("title")),
        brand=label(view.text("brand")),
        category=category_path(view.text("category")),
        description="\n".join(dict.fromkeys(filter(None, texts))),
        aliases=view.ids("url"),
        facts=view.facts((field, view.value(field)) for field in ("attributes", "specification")),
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
    variants = list(table.items()) if isinstance(table, dict) else []
    return sorted(variants, key=lambda variant: (len(variant[0]), variant[0])) or [("", "")]
