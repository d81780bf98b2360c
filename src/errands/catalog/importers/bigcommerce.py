"""BigCommerce's product CSV, current and Bulk Edit. The rows under a product are its variants, rules and images."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice

from msgspec.structs import replace

from errands.catalog.importers.categories import best_category
from errands.catalog.importers.cells import (
    identifier,
    label,
    shown,
    split_list,
    structured,
)
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, products
from errands.catalog.importers.layout import MappedRecord
from errands.catalog.importers.options import options_in
from errands.catalog.importers.platforms import PLATFORMS, skip_orphan
from errands.catalog.importers.spool import Stored
from errands.catalog.importers.stock import sells_at_zero
from errands.files.source import RecordFile
from errands.files.table import column_key

_BIGCOMMERCE = PLATFORMS["bigcommerce"]
_VARIANTS = ("variant", "sku")
_MEDIA = ("image", "video")
_SAMPLE_ROWS = 20
_OPTION = re.compile(r"Type=\w*\|Name=([^|]*)\|Value=")
_OLD_OPTION = re.compile(r",?\s*\[[A-Z]{1,2}\]([^=\[]*)=")
_SWATCH = re.compile(r"\[(?:#|https?:)[^\]]*\]$|:(?:#[0-9a-fA-F]{3}|https?:|\S+\.(?:png|jpe?g|gif)).*")
_CHANGE = re.compile(r"\[(FIXED|ADD|REMOVE)\](.*?)(%?)", re.IGNORECASE)
_CUSTOM_FIELD = re.compile(r'"((?:[^"]|"")*)"|([^;]+)')
_LEVEL = re.compile(r"(?<!\\)/")


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the file has one of BigCommerce's columns, and calls its rows products and variants."""
    mapping = _BIGCOMMERCE.mapping(context)
    if not (source.is_grid and {"type", "mark"} <= mapping.fields(source)):
        return False
    return any(_type(view) == "product" for view in islice(mapping.peek(source), _SAMPLE_ROWS))


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each product's row, with the variants below it."""
    families = (rows for source in sources for rows in _families(source, context))
    entries = (
        (identifier(rows[0].text("id")) or rows[0].place, entry) for rows in families for entry in _entries(*rows)
    )
    return products(entries, context)


def _families(source: RecordFile, context: ImportContext) -> Iterator[list[MappedRecord]]:
    """Each product's row, with its variants and rules."""
    mapping = _BIGCOMMERCE.mapping(context)
    mapping.settle_decimal(source, "price")
    rows: list[MappedRecord] = []
    for view in mapping.views(source):
        if _type(view) in _MEDIA:
            context.tally.skip("image_only")
        elif _type(view) not in (*_VARIANTS, "rule"):
            yield from filter(None, [rows])
            rows = [view]
        elif rows:
            rows.append(view)
        else:
            skip_orphan(view.place, context)
    yield from filter(None, [rows])


def _entries(product: MappedRecord, *children: MappedRecord) -> Iterator[ProductRow]:
    variants = [view for view in children if _type(view) in _VARIANTS]
    rules = [view for view in children if _type(view) == "rule"]
    yield _product(product)
    for reason in ["parent_row"] * bool(variants) + ["rule_row"] * len(rules):
        product.context.tally.skip(reason)
    for view in variants or [product]:
        own = [view, *(rule for rule in rules if _applies(rule, view))] if variants else []
        if price := _price(product, own):
            orderable = all(each.answer("orderable") is not False for each in (product, *own))
            options, aliases = (_options(view), view.ids("id")) if variants else ({}, ())
            yield _BIGCOMMERCE.variant(
                view, options, price, available=orderable and _in_stock(view, product), aliases=aliases
            )


def _product(view: MappedRecord) -> ProductRow:
    paths = (_LEVEL.split(path) for path in split_list(view.text("category"), ";"))
    category = best_category(tuple(filter(None, (label(part.replace("\\", "")) for part in path))) for path in paths)
    if not (category or view.context.has_category) and view.text("category")[:1].isdigit():
        problem = f"{shown(view.columns['category'])} has ids and no names"
        view.context.tally.warn(f"{problem}; pass --category NAME, or export with the Bulk Edit template", view.place)
    custom = structured(view.value("custom"))
    if isinstance(custom, str):
        fields = (
            (quoted.replace('""', '"') or plain).partition("=") for quoted, plain in _CUSTOM_FIELD.findall(custom)
        )
        custom = [{"name": name.strip(), "value": value} for name, _, value in fields]
    facts = [("attributes", custom), ("Warranty", view.value("warranty"))]
    if view.answer("shows_condition"):
        facts.append(("Condition", view.value("condition")))
    product = _BIGCOMMERCE.product(view, category, facts)
    return replace(product, aliases=view.ids("url", "sku"))


def _options(view: MappedRecord) -> dict[str, str]:
    """The options in "Type=Swatch|Name=Color|Value=Red[#f00]", or in the old "[CS]Color=Red:#f00,[RB]Size=M"."""
    cell = view.text("options") or view.text("title")
    _, *parts = (_OPTION if _OPTION.search(cell) else _OLD_OPTION).split(cell)
    options = {label(name): _SWATCH.sub("", label(value)) for name, value in zip(parts[::2], parts[1::2], strict=True)}
    return options or options_in(view.text("options"), "Option")


def _applies(rule: MappedRecord, variant: MappedRecord) -> bool:
    """A rule names a variant by its SKU, or names values of its options."""
    if rule.ids("sku"):
        return rule.ids("sku") == variant.ids("sku")
    return bool(chosen := _options(rule)) and chosen.items() <= _options(variant).items()


def _price(product: MappedRecord, rows: Sequence[MappedRecord]) -> str | None:
    """The product's price, as changed by a variant's row and its rules: "12", "[FIXED]12", "[ADD]2", "[REMOVE]10%"."""
    cell, plus, context = product.text("price"), Decimal(0), product.context
    for row in rows:
        change = _CHANGE.fullmatch(row.text("price"))
        if change and change[1].upper() != "FIXED":
            amount = context.value(change[2], row.file)
            if amount is None:
                return row.price(row.text("price"))
            amount *= ((context.value(cell, row.file) or 0) + plus) / 100 if change[3] else 1
            plus += round(amount if change[1].upper() == "ADD" else -amount, 2)
        elif (own := change[2] if change else row.text("price")) and context.value(own, row.file) != 0:
            cell, plus = own, Decimal(0)
    return (rows[0] if rows else product).price(cell, plus=plus, currency=product.currency())


def _in_stock(view: MappedRecord, product: MappedRecord) -> bool:
    """Stock is counted for the product, for each variant, or not at all."""
    tracked = product.text("tracked")
    return sells_at_zero(tracked, "") or (product if "product" in tracked.casefold() else view).in_stock()


def _type(view: MappedRecord) -> str:
    return column_key(view.text("type"))
