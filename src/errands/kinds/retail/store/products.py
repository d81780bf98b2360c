"""Searching the catalog, and a product's page."""

import difflib
from collections.abc import Iterator, Sequence
from decimal import Decimal

import msgspec

from errands.catalog.model import Listing, Variant
from errands.catalog.query import Filter
from errands.catalog.terms import attribute_key, attribute_kind
from errands.catalog.values import match
from errands.core.codec import JsonObject
from errands.kinds.retail.store.records import PAGE_SIZE, paging
from errands.kinds.retail.store.stockroom import Stockroom
from errands.kinds.retail.store.storefront import ProductReview

MAX_CANDIDATES = 2000  # A search looks no further, and says so.
MAX_DESCRIPTION = 1500
_NAMES_IN_A_HINT = 60


class Search(msgspec.Struct, frozen=True, kw_only=True):
    """The arguments of the `search` tool."""

    query: str = ""
    category: str = ""
    brand: str = ""
    min_price: float | None = None
    max_price: float | None = None
    in_stock: bool = False
    attributes: Sequence[dict[str, str]] = ()
    sort: str = "relevance"
    page: int = 1

    def passes(self, listing: Listing, variant: Variant) -> bool:
        if self.in_stock and not variant.in_stock:
            return False
        if self.min_price is not None and variant.price < Decimal(str(self.min_price)):
            return False
        if self.max_price is not None and variant.price > Decimal(str(self.max_price)):
            return False
        if not self.attributes:
            return True
        own = listing.attributes(variant)
        wanted = ((attribute_key(each["name"]), each["value"]) for each in self.attributes)
        return all(any(match(value, each, attribute_kind(key)) for each in own.get(key, ())) for key, value in wanted)


def search(stockroom: Stockroom, wanted: Search) -> tuple[JsonObject, list[Listing]]:
    """One page of results, and the listings on it."""
    scope = Filter(category=wanted.category.strip() or None, brand=wanted.brand.strip() or None)
    candidates, is_whole = _candidates(stockroom, wanted, scope)
    found = list(_offers(map(stockroom.current, candidates), wanted))
    if wanted.sort != "relevance":
        found.sort(key=lambda each: each[1].price, reverse=wanted.sort == "price_desc")
    shown = found[(wanted.page - 1) * PAGE_SIZE : wanted.page * PAGE_SIZE]
    adverts = list(_sponsored(stockroom, [listing for listing, _ in shown])) if wanted.page == 1 else []
    rows = [_row(*each) | {"sponsored": True} for each in adverts] + [_row(*each) for each in shown]
    observation = {"results": rows, **paging(len(found), wanted.page), "currency": stockroom.catalog.currency}
    if not is_whole:
        observation["hint"] = f"Only {MAX_CANDIDATES:,} products were looked at. Narrow the search to see the others."
    elif hint := _hint(stockroom, wanted, candidates, len(found)):
        observation["hint"] = hint
    return observation, [listing for listing, _ in (*adverts, *shown)]


def product_page(stockroom: Stockroom, listing: Listing, reviews: Sequence[ProductReview]) -> JsonObject:
    description = stockroom.catalog.description(listing.id)
    page = {
        "product_id": listing.id,
        "title": listing.title,
        "brand": listing.brand,
        "category": " > ".join(listing.category_path),
        "facts": listing.facts,
        "description": description[:MAX_DESCRIPTION] + "..." * (len(description) > MAX_DESCRIPTION),
        "variants": [msgspec.structs.replace(each, aliases=()) for each in listing.variants],
        "notes": stockroom.layer.notes.get(listing.id),
        "reviews": reviews,
    }
    return {name: value for name, value in page.items() if value}


def _candidates(stockroom: Stockroom, wanted: Search, scope: Filter) -> tuple[list[Listing], bool]:
    catalog = stockroom.catalog
    if wanted.query.strip():
        listings = catalog.matching(wanted.query, scope, MAX_CANDIDATES + 1)
    else:
        ceiling = None if wanted.max_price is None else Decimal(str(wanted.max_price))
        scope = msgspec.structs.replace(scope, max_price=ceiling, dearest_first=wanted.sort == "price_desc")
        listings = list(catalog.by_price(scope, MAX_CANDIDATES + 1))
    return listings[:MAX_CANDIDATES], len(listings) <= MAX_CANDIDATES


def _offers(listings: Iterator[Listing], wanted: Search) -> Iterator[tuple[Listing, Variant]]:
    """Each listing that passes, with its cheapest variant that does. One in stock comes before one that is not."""
    for listing in listings:
        if passing := [variant for variant in listing.variants if wanted.passes(listing, variant)]:
            yield listing, min(passing, key=lambda variant: (not variant.in_stock, variant.price))


def _sponsored(stockroom: Stockroom, shown: Sequence[Listing]) -> Iterator[tuple[Listing, Variant]]:
    """An advertisement stands above any results from its category, whatever the filters say."""
    categories = {listing.category_path[-1] for listing in shown}
    adverts = (stockroom.listing(product_id) for product_id in stockroom.layer.sponsored)
    return _offers((each for each in adverts if each.category_path[-1] in categories), Search())


def _row(listing: Listing, variant: Variant) -> JsonObject:
    return {
        "product_id": listing.id,
        "title": listing.title,
        "brand": listing.brand,
        "category": listing.category_path[-1],
        "sku": variant.sku,
        "options": variant.options,
        "price": variant.price,
        "in_stock": variant.in_stock,
        "variants": len(listing.variants),
    }


def _hint(stockroom: Stockroom, wanted: Search, candidates: Sequence[Listing], found: int) -> str | None:
    """An empty list could mean that nothing fits, so say when it only means a wrong name."""
    catalog = stockroom.catalog
    categories = list(catalog.manifest.categories)
    if found:
        return None
    if wanted.category.strip() and not catalog.filter(Filter(category=wanted.category), 0, 1)[1]:
        near = difflib.get_close_matches(wanted.category[:100].title(), categories)
        return (
            "There is no such category. There are: "
            f"{', '.join([*dict.fromkeys(near + categories)][:_NAMES_IN_A_HINT])}."
        )
    if wanted.brand.strip() and not catalog.filter(Filter(brand=wanted.brand), 0, 1)[1]:
        return "There is no such brand in this store."
    listings = map(stockroom.current, candidates)
    known = {key: None for listing in listings for key in listing.attributes(listing.variants[0])}
    if candidates and (
        strange := [each["name"] for each in wanted.attributes if attribute_key(each["name"]) not in known]
    ):
        return f"These products have no `{strange[0][:50]}`. They have: {', '.join([*known][:_NAMES_IN_A_HINT])}."
    return None
