"""Any table of products. Usual column names are recognised, `--map` names the rest, and other columns are facts."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

import msgspec

from errands.catalog.importers.categories import best_category
from errands.catalog.importers.cells import category_path, identifier, label, plain_text, split_list, structured
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, VariantOffer, make_listing, products
from errands.catalog.importers.fact_names import heading
from errands.catalog.importers.facts import TAGS, Fact, named_values, raw_facts
from errands.catalog.importers.layout import ColumnMap, MappedRecord, listed, require_mapped, text_of
from errands.catalog.importers.stock import is_unpublished
from errands.catalog.importers.stock_columns import StockColumns, find_stock
from errands.catalog.importers.visibility import says_hidden
from errands.catalog.model import Listing
from errands.catalog.terms import words
from errands.core.data import load_data
from errands.core.errors import InputError
from errands.files.record import FileRecord, Value
from errands.files.source import RecordFile
from errands.files.table import column_key

_COLUMNS = load_data(__file__, "any_table.toml", dict[str, list[str]])

_HELPERS = {"id": "group", "price": "current_price"}  # Not consulted once `--map` has named the field itself.
_OPTION = re.compile(r"(?:^|[;|,/])\s*([^\W\d][\w ]{0,30})[:=]")
_NUMBERED_OPTION = re.compile(r"option([0-9])(name|value)")


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file has columns for a title and a price."""
    return bool(_column_map(context).fields(source))


def explain(source: RecordFile, context: ImportContext) -> InputError:
    """Why a file is no table of products: which column it lacks, and which it has."""
    mapping = _column_map(context)
    names = source.names(lambda names: sum(map(bool, names)) > 1 and bool(mapping.columns(tuple(names))))
    names = names or source.names(lambda names: sum(map(bool, names)) > 1)
    if not names:
        return InputError(f"{source.path}: has no table of products near its top; export one with a title and a price")
    require_mapped(source, names, context)
    missing = [field for field in ("title", "price") if field not in mapping.columns(tuple(names))]
    flags = " ".join(f"--map {field}=COLUMN" for field in missing)
    return InputError(f"{source.path}: has no {' or '.join(missing)} column among {listed(names)}; pass {flags}")


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Listing]:
    """A listing for each id, or for each row if there are no ids."""
    for entries in products(_entries(sources, context), context):
        for part in _by_product(entries):
            yield make_listing(part, context)


def tags_in(value: Value) -> dict[str, Fact]:
    """The fact that a list of tags, or a cell of them, makes."""
    value = structured(value)
    items = map(text_of, value) if isinstance(value, list) else re.split("[,;|]", text_of(value))
    tags = tuple(filter(None, map(label, items)))
    return {TAGS: tags} if tags else {}


def options_in(value: Value, name: str) -> dict[str, str]:
    """The options in an object, in "Color: Red; Size: M", or in a cell that is the value of the option `name`."""
    value = structured(value)
    pairs = named_values(value)
    if pairs is None:
        text = " / ".join(map(text_of, value)) if isinstance(value, list) else text_of(value)
        before, *parts = _OPTION.split(text)
        pairs = list(zip(parts[::2], parts[1::2], strict=True)) if parts and not before else [(name, text)]
    options = {heading(key).name: label(text_of(item)) for key, item in pairs}
    return {key: item for key, item in sorted(options.items()) if key and item}


def mapped_options(view: MappedRecord, context: ImportContext) -> dict[str, str]:
    """The options in the columns that `--map options` names."""
    columns = (
        name for wanted in context.option_columns for name in view.flat if column_key(name) == column_key(wanted)
    )
    return {name: value for column in columns for name, value in options_in(view.flat[column], column).items()}


def _column_map(context: ImportContext) -> ColumnMap:
    overruled = {_HELPERS[field] for field in context.columns if field in _HELPERS}
    return ColumnMap({field: names for field, names in _COLUMNS.items() if field not in overruled}, context)


def _entries(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[tuple[str, ProductRow]]:
    mapping, rows = _column_map(context), count()
    for number, source in enumerate(sources):
        records = (each for view in mapping.peek(source) for each in (view, *_variants(view, mapping)))
        stock = find_stock(records, str(source.path), context)
        for view in mapping.views(source):
            group = identifier(view.text("group"))
            own_id = group if group not in ("", "0") else identifier(view.text("id"))
            if not (own_id or view.text("title") or view.text("sku")):
                context.tally.skip("no_title")
                context.tally.warn("the row has no id or title, so it was skipped", view.place)
                continue
            # Two files may each count their rows from 1.
            key = f"{number} {own_id}" if own_id else str(next(rows))
            for entry in _row_entries(view, own_id, source, mapping, stock, context):
                yield key, entry


def _row_entries(
    view: MappedRecord, own_id: str, source: RecordFile, mapping: ColumnMap, stock: StockColumns, context: ImportContext
) -> Iterator[ProductRow]:
    """One entry; or, for a record with a list of variants inside it, its own and theirs."""
    variants = _variants(view, mapping)
    entry = ProductRow(
        file=str(source.path),
        place=view.place,
        id=own_id or identifier(view.text("sku")),
        title=label(view.text("title")),
        brand=label(view.text("brand")),
        category=_category(view),
        description=plain_text(view.text("description")),
        facts=_facts(view, stock, context) | tags_in(view.value("tags")),
    )
    if not variants:
        sku = view.text("sku") or (view.text("id") if identifier(view.text("id")) != own_id else "")
        yield msgspec.structs.replace(entry, offer=_offer(view, view, sku, entry.file, stock, context))
        return
    yield entry
    for inner in variants:
        offer = _offer(inner, view, inner.text("sku") or inner.text("id"), entry.file, stock, context)
        facts = _facts(inner, stock, context)
        if offer and not offer.options and not facts and len(variants) > 1:
            offer = msgspec.structs.replace(offer, options=options_in(inner.text("title"), "Option"))
        if offer:
            yield ProductRow(
                file=entry.file, place=view.place, id=entry.id, title=entry.title, facts=facts, offer=offer
            )


def _variants(view: MappedRecord, mapping: ColumnMap) -> list[MappedRecord]:
    items = structured(view.value("variants"))
    records = [each for each in items if isinstance(each, dict)] if isinstance(items, list) else []
    return [mapping.view(FileRecord(view.place, fields)) for fields in records]


def _offer(
    view: MappedRecord, outer: MappedRecord, sku: str, file: str, stock: StockColumns, context: ImportContext
) -> VariantOffer | None:
    """What a variant does not say of itself, the record around it may."""
    cell = view.text("price") or view.text("current_price") or outer.text("price")
    price = context.admit_price(cell, view.currency() or outer.currency(), file, view.place)
    if price is None:
        return None
    in_stock = (view if view.text("stock") else outer).in_stock(context)
    on_sale = all(
        not is_unpublished(each.text("status")) and stock.allow(each, context) for each in dict.fromkeys((view, outer))
    )
    hidden = any(says_hidden(each.flat, each.columns.get("stock", "")) for each in (view, outer))
    return VariantOffer(identifier(sku), _options(view, context), price, in_stock and on_sale, hidden)


def _options(view: MappedRecord, context: ImportContext) -> dict[str, str]:
    cells = {column_key(name): (name, value) for name, value in view.flat.items()}
    options = options_in(view.value("options"), "Option") | mapped_options(view, context)
    for key in sorted(cells):
        if (match := _NUMBERED_OPTION.fullmatch(key)) and match[2] == "value":
            name = text_of(cells.get(f"option{match[1]}name", ("", ""))[1])
            options |= options_in(cells[key][1], name or f"Option {match[1]}")
    return options


def _facts(view: MappedRecord, stock: StockColumns, context: ImportContext) -> dict[str, Fact]:
    options = set(map(column_key, context.option_columns))
    return raw_facts(
        (name, value)
        for name, value in view.rest()
        if name not in stock.worded
        and column_key(name) not in options
        and not _NUMBERED_OPTION.fullmatch(column_key(name))
    )


def _category(view: MappedRecord) -> tuple[str, ...]:
    """A list of plain names is one path, from wide to narrow. A list of paths or of objects is a choice."""
    value = structured(view.value("category"))
    items = list(map(text_of, value)) if isinstance(value, list) else list(split_list(text_of(value), "|"))
    paths = [category_path(item.replace(" / ", ">") if item.count(" / ") > 1 else item) for item in items]
    if all(len(path) == 1 for path in paths) and not any(isinstance(item, dict) for item in value):
        paths = [tuple(path[0] for path in paths)]
    return best_category(paths) + category_path(view.text("subcategory"))


def _by_product(entries: list[ProductRow]) -> list[list[ProductRow]]:
    """Rows that share an id but name different things are separate listings, which keep the id as their source."""
    if len({entry.title for entry in entries} - {""}) < 2 or not all(entry.offer for entry in entries):
        return [entries]
    cells = [(*entry.facts.values(), *entry.offer.options.values()) for entry in entries if entry.offer]
    varying = set().union(*cells) - set(cells[0]).intersection(*cells)
    ignored = {"size", *words(" ".join(cell for cell in varying if isinstance(cell, str)))}
    parts: dict[tuple[str, ...], list[ProductRow]] = {}
    stem: tuple[str, ...] = ()
    for entry in entries:
        stem = tuple(word for word in words(entry.title) if word not in ignored) if entry.title else stem
        parts.setdefault(stem, []).append(entry)
    if len(parts) == 1:
        return [entries]
    return [[msgspec.structs.replace(entry, source_id=entry.id) for entry in part] for part in parts.values()]
