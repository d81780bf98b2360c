"""Listings whose category a person might dispute. Stores file things loosely."""

import re
from itertools import filterfalse, pairwise
from operator import attrgetter

import msgspec

from errands.catalog.catalog import Catalog
from errands.catalog.category import MAX_VARIANTS, CategoryListings, Cheapest, cheapest, shelved
from errands.catalog.model import Listing
from errands.catalog.naming import name_of
from errands.catalog.query import Filter
from errands.catalog.terms import name_key, nouns
from errands.catalog.values import is_variant_word
from errands.core.data import load_data


class _Words(msgspec.Struct):
    accessories: frozenset[str]


_WORDS = load_data(__file__, "lookalikes.toml", _Words)
_SEARCH_DEPTH = 200
_OFTEN, _USUALLY = 0.4, 0.6  # Shares of the titles that name the product. Where few do, a title tells nothing.
_AFTERTHOUGHT = re.compile(r"[,(|]|\s(?:-|\u2013|with|for|in|by)\s", re.IGNORECASE)


def lookalikes(catalog: Catalog, shelf: CategoryListings) -> Cheapest:
    """Listings filed elsewhere that may be the same kind of thing: a "Premium Fixed Gear Bike", say."""
    name, own = nouns(shelf.category), Filter(category=shelf.category)
    near = catalog.elsewhere(shelf.category, _SEARCH_DEPTH)
    found = _joined(Cheapest([], None), Cheapest([each for each in near if _passes_for(each, name)], None), own)
    for other in dict.fromkeys(listing.category_path[-1] for listing in near):
        if name_key(other) != name_key(shelf.category) and _is_a(nouns(other), name):
            found = _joined(found, shelved(catalog, Filter(category=other, max_price=found.horizon)), own)
    return found


def _joined(found: Cheapest, more: Cheapest, own: Filter) -> Cheapest:
    """Both, less the dearest if they would overfill a shelf: "Shoes" has many kinds."""
    listings = list({each.id: each for each in (*found.listings, *filterfalse(own.covers, more.listings))}.values())
    horizon = None
    if sum(len(each.variants) for each in listings) > MAX_VARIANTS:
        listings, horizon = cheapest(sorted(listings, key=attrgetter("lowest_price")))
    return Cheapest(listings, min(filter(None, (found.horizon, more.horizon, horizon)), default=None))


def strays(shelf: CategoryListings) -> list[Listing]:
    """Listings filed here that may be something else: a saddle bag, or bar tape, among the saddles."""
    name = nouns(shelf.category)
    if not name or name_of(shelf.category).is_vague:
        return []
    titles = {listing.id: nouns(listing.title) for listing in shelf.listings}
    unnamed = {key for key, title in titles.items() if not any(name[-1] in word for word in title)}
    named_share = 1 - len(unnamed) / max(len(titles), 1)

    def is_stray(key: str) -> bool:
        if key not in unnamed:
            return _is_accessory(titles[key], name)
        is_another_thing = not _WORDS.accessories.isdisjoint(titles[key][-1:])
        return named_share >= (_OFTEN if is_another_thing else _USUALLY)

    return [listing for listing in shelf.listings if is_stray(listing.id)]


def _passes_for(listing: Listing, name: list[str]) -> bool:
    tags = listing.facts.get("Tags", ())
    tagged = nouns(tags if isinstance(tags, str) else " ".join(tags))
    return _is_a(_subject(listing.title), name) or (len(name) > 1 and set(tagged) >= set(name))


def _is_a(thing: list[str], name: list[str]) -> bool:
    """The last word says what a thing is: a "Snowboard Boot" is no snowboard."""
    return thing[-1:] == name[-1:] and set(thing) >= set(name)


def _subject(title: str) -> list[str]:
    """A title without what follows the thing itself: "Alpine Jacket XL - Red" is an Alpine Jacket."""
    subject = nouns(_AFTERTHOUGHT.split(title)[0])
    while subject and is_variant_word(subject[-1]):
        subject.pop()
    return subject


def _is_accessory(title: list[str], name: list[str]) -> bool:
    """A "Saddle Bag" or a "Cover for Saddles"."""
    return any(
        (word == name[-1] and following in _WORDS.accessories and following not in name)
        or (word in _WORDS.accessories and word not in name and following == "for" and name[-1] in title[index:])
        for index, (word, following) in enumerate(pairwise(title))
    )
