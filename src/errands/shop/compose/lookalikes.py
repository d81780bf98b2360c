"""Listings whose category a person might dispute. Stores file things loosely."""

from errands.shop.catalog.catalog import Catalog
from errands.shop.catalog.model import Listing
from errands.shop.catalog.query import Filter
from errands.shop.catalog.shelf import Shelf
from errands.shop.catalog.terms import nouns

_SEARCH_DEPTH = 200
_USUALLY = 0.6


def lookalikes(catalog: Catalog, shelf: Shelf) -> list[Listing]:
    """Listings filed elsewhere that may be the same kind of thing: a "Premium Fixed Gear Bike", say."""
    name, own = nouns(shelf.category), Filter(category=shelf.category)
    found = catalog.search(shelf.category, min(len(shelf.listings), 10 * _SEARCH_DEPTH) + _SEARCH_DEPTH)
    return [listing for listing in found if not own.covers(listing) and _passes_for(listing, name)]


def strays(shelf: Shelf) -> list[Listing]:
    """Where most titles name the product, those that do not may be something else: bar tape among the saddles."""
    head = nouns(shelf.category)[-1:]
    odd = [listing for listing in shelf.listings if head and not any(head[0] in word for word in nouns(listing.title))]
    return odd if len(odd) <= len(shelf.listings) * (1 - _USUALLY) else []


def _passes_for(listing: Listing, name: list[str]) -> bool:
    """The last word says what a thing is: a "Snowboard Boot" is no snowboard."""
    for text in (listing.category_path[-1], listing.title):
        words = nouns(text)
        if words[-1:] == name[-1:] and set(words) >= set(name):
            return True
    tags = listing.facts.get("Tags", ())
    return len(name) > 1 and set(nouns(" ".join(tags))) >= set(name)
