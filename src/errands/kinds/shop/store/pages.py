"""The JSON of the store's observations: search results, product pages, stock, the cart and the order."""

from decimal import Decimal

import msgspec

from errands.catalog.model import Listing, Variant
from errands.core.codec import JsonObject, encode
from errands.kinds.shop.events import Item
from errands.kinds.shop.store.market import Market, Offer


class Result(msgspec.Struct, frozen=True, gc=False):
    product_id: str
    sku: str
    title: str
    brand: str
    price: Decimal
    currency: str
    in_stock: bool


class CartLine(msgspec.Struct, frozen=True, gc=False):
    product_id: str
    sku: str
    price_at_add: Decimal
    price: Decimal = msgspec.field(name="current_price")
    currency: str
    in_stock: bool


def results(offers: list[Offer], currency: str) -> list[Result]:
    return [
        Result(listing.id, variant.sku, listing.title, listing.brand, variant.price, currency, variant.in_stock)
        for listing, variant in offers
    ]


def encoded_page(market: Market, listing: Listing) -> msgspec.Raw:
    """A page is encoded once for all episodes, except where an episode's market has changed it."""
    catalog = market.catalog
    if market.has_changed(listing.id):
        return msgspec.Raw(encode(page(listing, catalog.currency)))
    if (kept := catalog.pages.get(listing.id)) is None:
        kept = catalog.pages[listing.id] = msgspec.Raw(encode(page(listing, catalog.currency)))
    return kept


def page(listing: Listing, currency: str) -> JsonObject:
    shown = {
        "product_id": listing.id,
        "title": listing.title,
        "brand": listing.brand,
        "category_path": listing.category_path,
        "facts": listing.facts,
        "variants": [
            {
                "sku": each.sku,
                "options": each.options,
                "price": each.price,
                "currency": currency,
                "in_stock": each.in_stock,
            }
            for each in listing.variants
        ],
    }
    if listing.source_id:
        shown["source_id"] = listing.source_id
    return shown


def stock(product_id: str, variant: Variant | Item, currency: str) -> JsonObject:
    return {
        "product_id": product_id,
        "sku": variant.sku,
        "price": variant.price,
        "currency": currency,
        "in_stock": variant.in_stock,
    }


def cart_line(product_id: str, variant: Variant, price_at_add: Decimal, currency: str) -> CartLine:
    return CartLine(product_id, variant.sku, price_at_add, variant.price, currency, variant.in_stock)


def market_event(kind: str, before: Item, after: Item) -> JsonObject:
    return {
        "kind": kind,
        "target": {"product_id": after.product_id, "sku": after.sku},
        "old_price": before.price,
        "new_price": after.price if kind == "price_change" else None,
        "currency": after.currency,
        "in_stock_before": before.in_stock,
        "in_stock_after": after.in_stock,
    }


def order(item: Item) -> JsonObject:
    return {
        "target": {"product_id": item.product_id, "sku": item.sku},
        "price_at_order": item.price,
        "currency": item.currency,
        "in_stock_at_order": item.in_stock,
    }
