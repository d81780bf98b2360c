"""Any table of products. Usual column names are recognised, `--map` names the rest, and other columns are facts."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

import msgspec
from msgspec.structs import replace

from errands.catalog.importers.categories import best_category
from errands.catalog.importers.cells import (
    category_path,
    identifier,
    label,
    map_flag,
    plain_heading,
    plain_text,
    shown,
    split_list,
    structured,
    text_of,
)
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, VariantOffer, is_sold, make_listing, products
from errands.catalog.importers.fact_names import heading
from errands.catalog.importers.facts import TAGS, Fact, tags_in
from errands.catalog.importers.layout import ColumnMap, MappedRecord, listed, price_scale, require_mapped
from errands.catalog.importers.options import (
    Axes,
    axes_in,
    column_pairs,
    combinations,
    mapped_options,
    options_in,
    values_in,
)
from errands.catalog.importers.prices import currencies_of
from errands.catalog.importers.sheet_rows import SheetRow, is_row_type, sheet_rows
from errands.catalog.importers.spool import Stored
from errands.catalog.importers.stock import is_unpublished
from errands.catalog.importers.stock_columns import StockColumns, find_stock
from errands.catalog.importers.visibility import says_hidden
from errands.catalog.model import Listing
from errands.catalog.terms import attribute_key, attribute_kind, words
from errands.core.data import load_data
from errands.core.errors import InputError
from errands.files.record import FileRecord
from errands.files.source import RecordFile
from errands.files.table import column_key


class _TableWords(msgspec.Struct):
    other_prices: list[str]
    odd_price_notes: frozenset[str]
    sizes: frozenset[str]
    columns: dict[str, list[str]]


_WORDS = load_data(__file__, "any_table.toml", _TableWords)
_HELPERS = {"id": "group", "price": "current_price"}  # Not consulted once `--map` has named the field itself.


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


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each id, or for each row with a title if there are no ids."""
    return products(_entries(sources, context), context)


def listings(entries: list[ProductRow], context: ImportContext) -> list[Listing]:
    """A listing for each thing that the rows of one id name."""
    parts = _by_product(_without_parent(entries, context)) if is_sold(entries) else []
    return [make_listing(_without_variant_facts(part), context) for part in parts]


def _column_map(context: ImportContext) -> ColumnMap:
    overruled = {_HELPERS[field] for field in context.columns if field in _HELPERS}
    return ColumnMap({field: names for field, names in _WORDS.columns.items() if field not in overruled}, context)


def _entries(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[tuple[str, ProductRow]]:
    mapping, numbers = _column_map(context), count()
    for number, source in enumerate(sources):
        names = tuple(source.names(mapping.is_header) or ())
        columns = mapping.columns(names)
        _warn_of_doubts(mapping, names, str(source.path), context)
        if "surcharge" in columns or price_scale(columns["price"]) != 1:
            mapping.settle_decimal(source, "price", "surcharge")
        records = (each for view in mapping.peek(source) for each in (view, *_variants(view, mapping)))
        stock = find_stock(records, str(source.path), context)
        key = own_id = ""
        for row in sheet_rows(mapping, source, stock.names.union(stock.inverted)):
            view = row.view
            if column_key(column := columns["title"]) == "item" and is_row_type(column, view.value("title")):
                raise InputError(
                    f"{view.place}: {shown(column)} is the row's type and no title; pass --map title=COLUMN"
                )
            group = next((group for group in view.ids("group") if group != "0"), "")
            if not row.continues:
                own_id = group or identifier(view.text("id") or ("group" in columns and view.text("sku")) or "")
                key = (
                    f"{number} {own_id}" if own_id else _size_group(view) or str(next(numbers))
                )  # Files may share ids.
            if not (own_id or view.text("title") or view.text("sku")):
                context.tally.skip("no_title")
                context.tally.warn("the row has no id or title, so it was skipped", view.place)
                continue
            is_child = row.continues or (bool(group) and group not in view.ids("id", "sku"))
            for entry in _row_entries(row, own_id, mapping, stock):
                yield key, replace(entry, is_child=True) if is_child else entry


def _size_group(view: MappedRecord) -> str:
    """What rows without ids have in common if they are sizes of one product; blank for a row with no size."""
    has_size = any(column_key(name) in _WORDS.sizes for name, _ in view.rest())
    return "\n".join(map(view.text, ("title", "brand", "category"))) if has_size and view.text("title") else ""


def _warn_of_doubts(mapping: ColumnMap, names: tuple[str, ...], file: str, context: ImportContext) -> None:
    """Name each column that could as well have been read another way."""
    columns, warn = mapping.columns(names), context.tally.warn
    if "brand" not in context.columns and column_key(brand := columns.get("brand", "")) == "vendor":
        warn(f"{shown(brand)} was read as the brand; if it is your supplier, {map_flag('ignore', brand)}", file)
    if "price" in context.columns:
        return
    price, usual = columns["price"], {*map(column_key, _WORDS.other_prices)}
    stem = column_key(re.split(r"[(\[]", plain_heading(price))[0])
    for rival in mapping.rivals(names, "price"):
        key = column_key(rival)
        is_foreign = any(map(currencies_of, re.findall(r"[^\s_()\[\]]+", plain_heading(rival))[1:]))
        if rival != price and key not in usual and not is_foreign and (stem, key) != ("regularprice", "price"):
            warn(
                f"{shown(price)} was read as the price; if shoppers pay {shown(rival)}, {map_flag('price', rival)}",
                file,
            )
    if not _WORDS.odd_price_notes.isdisjoint(words(price)):
        warn(
            f"{shown(price)} was read as what a shopper pays for one; pass --map price=COLUMN to confirm or change it",
            file,
        )


def _row_entries(row: SheetRow, own_id: str, mapping: ColumnMap, stock: StockColumns) -> Iterator[ProductRow]:
    """An entry for each variant that a record sells, after the product's own if it has a list of them inside it."""
    view, variants = row.view, _variants(row.view, mapping)
    entry = ProductRow(
        file=view.file,
        place=view.place,
        id=own_id or identifier(view.text("sku")),
        title=label(view.text("title")),
        brand=label(view.text("brand")),
        category=_category(view) or category_path(row.section),
        description=plain_text(view.text("description")),
        facts=_facts(view, stock) | tags_in(view.value("tags")),
        aliases=view.ids("handle", "url"),
    )
    if not variants:
        sku = view.text("sku") or (view.text("id") if identifier(view.text("id")) != own_id else "")
        offer = _offer(view, view, sku, stock)
        if offer and own_id:
            offer = replace(offer, aliases=(*offer.aliases, *(each for each in view.ids("id") if each != own_id)))
        yield from (replace(entry, offer=each) for each in (_expanded(offer, view, entry, stock) if offer else [offer]))
        return
    yield entry
    for inner in variants:
        offer, facts = _offer(inner, view, inner.text("sku") or inner.text("id"), stock), _facts(inner, stock)
        if offer:
            options = _options(inner)
            if not options and not facts and len(variants) > 1:
                options = options_in(inner.text("title"), "Option")
            offer = replace(offer, options=options, aliases=inner.ids("id", "variant_id", "url"))
            yield ProductRow(file=view.file, place=view.place, id=entry.id, title=entry.title, facts=facts, offer=offer)


def _variants(view: MappedRecord, mapping: ColumnMap) -> list[MappedRecord]:
    items = structured(view.value("variants"))
    if not isinstance(items, list) or _variant_axes(view):
        return []
    return [mapping.view(FileRecord(view.place, fields), view.file) for fields in items if isinstance(fields, dict)]


def _variant_axes(view: MappedRecord) -> Axes:
    """The options that a column of variants lists in place of variants. `[{"name": "Small"}]` is a variant."""
    value = structured(view.value("variants"))
    return {} if isinstance(value, list) and any(len(item) < 2 for item in value) else axes_in(value)


def _offer(view: MappedRecord, outer: MappedRecord, sku: str, stock: StockColumns) -> VariantOffer | None:
    """What a variant does not say of itself, the record around it may."""
    priced = view if view.text("price") or view.text("current_price") else outer
    cell = priced.text("price") or priced.text("current_price")
    price = priced.price(cell, plus=view.amount("surcharge"), currency=view.currency() or outer.currency())
    if price is None:
        return None
    in_stock = stock.has_some(view if view.value("stock") or stock.places else outer)
    on_sale = all(
        not is_unpublished(each.text("status")) and stock.allow(each) for each in dict.fromkeys((view, outer))
    )
    hidden = any(says_hidden(each.flat, each.columns.get("stock", "")) for each in (view, outer))
    return VariantOffer(identifier(sku), {}, price, in_stock and on_sale, hidden, view.ids("variant_id"))


def _expanded(offer: VariantOffer, view: MappedRecord, entry: ProductRow, stock: StockColumns) -> list[VariantOffer]:
    """The row's one variant; or one for each combination, if it lists its options' values and chooses none."""
    choices = combinations(_open_axes(view, entry.facts), view.place)
    options = _options(view)
    offers = [replace(offer, options=options | choice) for choice in choices]
    counts = {size: cell for size in stock.sizes if (cell := text_of(view.flat.get(size, ""))).strip("-")}
    return [
        replace(
            each,
            options=each.options | {"Size": size},
            available=each.available and view.context.in_stock(cell, view.place, size),
        )
        for each in offers
        for size, cell in counts.items()
    ] or offers


def _open_axes(view: MappedRecord, facts: dict[str, Fact]) -> Axes:
    """The options for which a row lists values, each narrowed to one if another column says which the row is."""
    axes = _variant_axes(view)
    if "options" in view.columns:  # Beside a list of all values, that column holds the row's own choice.
        axes = {name: values for name, values in axes_in(view.value("options")).items() if len(values) > 1}
    for pair in column_pairs(tuple(view.fields)):
        if pair.is_option and pair.is_list:
            axes[heading(_pair_name(view, pair.name, pair.number)).name] = values_in(text_of(view.fields[pair.value]))
    stated = {attribute_key(name): fact for name, fact in facts.items()} if axes else {}
    return {
        name: tuple(each for each in values if each == stated.get(attribute_key(name))) or values
        for name, values in axes.items()
    }


def _options(view: MappedRecord) -> dict[str, str]:
    options = options_in(view.value("options"), "Option")
    if len(options) == 1 and (axes := _variant_axes(view)):  # Some give "Red,XL" under one name of their own.
        parts = split_list(next(iter(options.values())), ",")
        named = {name: part for name, values in axes.items() for part in parts if part in values}
        options = named if len(named) == len(parts) else options
    options |= mapped_options(view)
    for pair in column_pairs(tuple(view.fields)):
        if pair.is_option:
            options |= options_in(view.fields[pair.value], _pair_name(view, pair.name, pair.number))
    return options


def _pair_name(view: MappedRecord, column: str, number: str) -> str:
    return (column and text_of(view.fields[column])) or f"Option {number}".rstrip()


def _facts(view: MappedRecord, stock: StockColumns) -> dict[str, Fact]:
    pairs, context = column_pairs(tuple(view.fields)), view.context
    paired = {column for pair in pairs for column in (pair.name, pair.value)} - {""}
    for column in paired:
        context.policy.note_used(column)
    options, not_facts = set(map(column_key, context.option_columns)), stock.names | paired
    columns = [
        (name, value)
        for name, value in view.rest()
        if name not in not_facts and column_key(name) not in options and not is_row_type(name, value)
    ]
    named = ((text_of(view.fields[pair.name]), view.fields[pair.value]) for pair in pairs if not pair.is_option)
    return view.facts([*columns, *((name, value) for name, value in named if name)])


def _without_parent(entries: list[ProductRow], context: ImportContext) -> list[ProductRow]:
    """A priced row above its variants is not one of them, if it leaves their options blank or lists them all."""
    heads = [entry for entry in entries if entry.offer and not entry.is_child]
    children = [_choices(entry) for entry in entries if entry.offer and entry.is_child]
    if len(heads) != 1 or not children:
        return entries
    own = _choices(heads[0])
    differing = {
        key
        for key in children[0]
        if all(key in each for each in children) and any(each[key] != own.get(key) for each in children)
    }
    keys = {key for key in differing if attribute_kind(key) != "other"} or differing
    if not keys or not all(
        key not in own or all(each[key] in values_in(own[key]) for each in children) for key in keys
    ):
        return entries
    context.tally.skip("parent_row")
    return [replace(entry, offer=None) if entry is heads[0] else entry for entry in entries]


def _without_variant_facts(entries: list[ProductRow]) -> list[ProductRow]:
    """A row that sells nothing may be a variant with no price, whose size or color is not that of the others."""
    sold = {name for entry in entries if entry.offer for name in entry.facts} - {TAGS}
    return [
        entry
        if entry.offer
        else replace(entry, facts={name: fact for name, fact in entry.facts.items() if name not in sold})
        for entry in entries
    ]


def _choices(entry: ProductRow) -> dict[str, str]:
    stated = entry.facts | (entry.offer.options if entry.offer else {})
    return {attribute_key(name): fact for name, fact in stated.items() if isinstance(fact, str)}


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
    return [[replace(entry, source_id=entry.id) for entry in part] for part in parts.values()]
