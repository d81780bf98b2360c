"""Shopify's `products.json`, from a storefront or the REST Admin API."""

from collections.abc import Iterator, Sequence

from errands.catalog.importers.cells import YES_NO, category_path, identifier, label, plain_text, slug, text_of
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, VariantOffer, products
from errands.catalog.importers.facts import tags_in
from errands.catalog.importers.shopify_csv import named_options, shopify_ids
from errands.catalog.importers.spool import Stored
from errands.catalog.importers.visibility import says_hidden
from errands.core.errors import InputError
from errands.files.record import Value
from errands.files.source import RecordFile

_Object = dict[str, Value]
_SLOTS = 3
_ON_PAGE = ("title", "vendor", "product_type", "type", "body_html", "description")


def recognises(source: RecordFile, context: ImportContext) -> bool:
    """Whether the records have variants with Shopify's numbered options, or with a handle and a body."""
    names = {name.removeprefix("product.") for name in (None if source.is_grid else source.names(any)) or ()}
    return "variants.price" in names and ("variants.option1" in names or {"handle", "body_html"} <= names)


def read(sources: Sequence[RecordFile], context: ImportContext) -> Iterator[Stored]:
    """The rows of a listing for each handle. Pages that overlap do not double a product."""
    if context.columns or context.option_columns:
        raise InputError(f"{sources[0].path}: Shopify's JSON has no columns to choose from; leave out --map")
    entries = (
        (entry.id or entry.place, entry)
        for source in sources
        for record in source.records(any)
        for entry in _entries(record.fields, str(source.path), record.place, context)
    )
    return products(entries, context)


def _entries(fields: _Object, file: str, place: str, context: ImportContext) -> Iterator[ProductRow]:
    product = inner if isinstance(inner := fields.get("product"), dict) else fields
    title = label(_text(product, "title"))
    handle = identifier(_text(product, "handle")) or slug(title) or identifier(_text(product, "id"))
    yield ProductRow(
        file=file,
        place=place,
        id=handle,
        title=title,
        brand=label(_text(product, "vendor")),
        category=category_path(_text(product, "product_type", "type")),
        description=plain_text(_text(product, "body_html", "description")),
        facts=tags_in(product.get("tags", "")) | context.policy.collect_requested(product),
        aliases=(*shopify_ids("Product", _text(product, "id")), identifier(_text(product, "url", "online_store_url"))),
        hidden=product.get("published_at") == "" or says_hidden(product),
    )
    for name in filter(product.get, product):
        if name not in ("variants", "options"):
            context.policy.note_columns([name], on_page=name in _ON_PAGE)
    # A product's own `.js` address gives cents, which only its `price_min` betrays.
    if "price_min" in product:
        raise InputError(f"{place}: has prices in cents, as a theme's product.js does; export /products.json instead")
    variants = [variant for variant in _list(product, "variants") if isinstance(variant, dict)] or [{}]
    prices = [
        context.admit_price(_text(each, "price"), _text(each, "price_currency"), file, place) for each in variants
    ]
    sold = [(variant, price) for variant, price in zip(variants, prices, strict=True) if price]
    names = [*(label(text_of(option)) for option in _list(product, "options")), *[""] * _SLOTS][:_SLOTS]
    values = [[label(_text(variant, f"option{slot + 1}")) for slot in range(_SLOTS)] for variant, _ in sold]
    for (variant, price), options in zip(sold, named_options(names, values), strict=True):
        sku, aliases = identifier(_text(variant, "sku")), shopify_ids("ProductVariant", _text(variant, "id"))
        offer = VariantOffer(sku, options, price, _available(variant, place, context), aliases=aliases)
        yield ProductRow(file=file, place=place, id=handle, offer=offer)


def _available(variant: _Object, place: str, context: ImportContext) -> bool:
    """A storefront says so outright. The Admin API gives the same three settings as the CSV."""
    if (available := YES_NO.get(_text(variant, "available").lower())) is not None:
        return available
    untracked = variant.get("inventory_management") == ""
    keeps_selling = _text(variant, "inventory_policy").lower() == "continue"
    return untracked or keeps_selling or context.in_stock(_text(variant, "inventory_quantity"), place)


def _text(members: _Object, *names: str) -> str:
    return text_of([members.get(name, "") for name in names])


def _list(members: _Object, name: str) -> list[Value]:
    value = members.get(name)
    return value if isinstance(value, list) else []
