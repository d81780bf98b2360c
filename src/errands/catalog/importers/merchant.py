"""Google Merchant feeds, and Meta's like them: RSS, Atom or a table. An item is a variant of its `item_group_id`."""

from collections.abc import Iterator, Sequence

import msgspec

from errands.catalog.importers.categories import best_category
from errands.catalog.importers.cells import category_path, identifier, label, plain_text, text_of
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, VariantOffer, products
from errands.catalog.importers.facts import Fact
from errands.catalog.importers.layout import ColumnMap, MappedRecord
from errands.catalog.importers.options import mapped_options
from errands.catalog.importers.spool import Stored
from errands.catalog.importers.stock import is_unpublished
from errands.catalog.importers.visibility import says_hidden
from errands.core.data import load_data
from errands.files.source import RecordFile
from errands.files.table import column_key


class _FeedWords(msgspec.Struct):
    facts: list[str]
    options: list[str]
    settings: list[str]
    columns: dict[str, list[str]]


_WORDS = load_data(__file__, "merchant.toml", _FeedWords)
_COLUMNS = _WORDS.columns | {name: [name] for name in _WORDS.facts}
_SETTINGS = tuple(map(column_key, _WORDS.settings))


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file is a feed of priced items, or a table with columns that only such feeds have."""
    mapping = ColumnMap(_COLUMNS, context)
    if source.kind == "xml":
        return source.names(lambda names: "price" in mapping.columns(tuple(names))) is not None
    fields = mapping.fields(source)
    return "sku" in fields and ("mark" in fields or {"link", "stock", "condition"} <= fields)


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each group, and for each item that is in none."""
    return products(_entries(sources, context), context)


def _entries(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[tuple[str, ProductRow]]:
    mapping = ColumnMap(_COLUMNS, context)
    for source in sources:
        for view in mapping.views(source):
            entry = _entry(view, source, context)
            if entry.offer:
                # Items that share an id and are in no group are different products, unless their titles agree.
                yield entry.id if view.text("id") else f"{entry.id}\n{entry.title}", entry


def _entry(view: MappedRecord, source: RecordFile, context: ImportContext) -> ProductRow:
    file = str(source.path)
    sku, group = identifier(view.text("sku")), identifier(view.text("id"))
    price = context.admit_price(view.text("price"), view.currency(), file, view.place)
    options = {name: value for name in _WORDS.options if group and (value := label(view.text(name)))}
    options |= {name.lower(): value for name, value in mapped_options(view).items()}
    on_sale = bool(price) and view.in_stock() and not is_unpublished(view.text("status"))
    hidden = says_hidden(view.flat, view.columns.get("stock", ""))
    return ProductRow(
        file=file,
        place=view.place,
        id=group or sku,
        title=label(view.text("title")),
        brand=label(view.text("brand")),
        category=_category(view, "category") or _category(view, "taxonomy"),
        description=plain_text(view.text("description")),
        facts=_facts(view) | (_own_facts(view) if source.kind != "xml" else {}),
        offer=VariantOffer(sku, options, price, on_sale, hidden, view.ids("link") if group else ()) if price else None,
        aliases=() if group else view.ids("link"),
    )


def _category(view: MappedRecord, field: str) -> tuple[str, ...]:
    value = view.value(field)
    return best_category(category_path(text_of(item)) for item in (value if isinstance(value, list) else [value]))


def _facts(view: MappedRecord) -> dict[str, Fact]:
    """In a table, details are written "section:name:value", with commas between them."""
    details = view.value("details")
    if isinstance(details, str) or (isinstance(details, list) and not isinstance(next(iter(details), {}), dict)):
        cells = [details] if isinstance(details, str) else map(text_of, details)
        parts = (item.split(":", 2) for cell in cells for item in cell.split(","))
        details = {part[1].strip(' "'): part[2].strip(' "') for part in parts if len(part) == 3}
    stated = [(name.removeprefix("product "), view.value(name)) for name in _WORDS.facts if name in view.columns]
    return view.facts([*stated, ("product_detail", details)])


def _own_facts(view: MappedRecord) -> dict[str, Fact]:
    """A store may keep columns of its own in the table that it makes its feed from."""
    columns = ((name.removeprefix("g:"), value) for name, value in view.rest())
    return view.facts((name, value) for name, value in columns if not column_key(name).startswith(_SETTINGS))
