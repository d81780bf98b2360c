"""A shelf: the listings of one category, and the attributes that a shopper could care about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import msgspec

from errands.catalog.catalog import Catalog
from errands.catalog.flags import is_flag
from errands.catalog.model import Listing
from errands.catalog.query import Filter
from errands.catalog.terms import attribute_key, attribute_kind, name_key
from errands.catalog.values import canonical, is_placeholder, spoken_form
from errands.core.data import load_data

MAX_LISTINGS = 2000  # A larger category is known by its cheapest listings, and budgets stay within them.
MAX_VARIANTS = 12_000  # So is one with more variants, since a task's tables name each of them.
MIN_LISTINGS = 3  # With fewer there is nothing to choose from.
COMMON_SHARE = 0.6  # Where many pages are silent on an attribute, a right item would often be marked wrong.


class _CategoryRules(msgspec.Struct):
    not_needs: frozenset[str]
    bookkeeping: frozenset[str]
    jargon: frozenset[str]


_RULES = load_data(__file__, "category.toml", _CategoryRules)


class Cheapest(NamedTuple):
    """Some listings, or the cheapest of them if they are too many."""

    listings: list[Listing]
    horizon: Decimal | None  # Every variant that costs less than this is here. None if all are.


def shelved(catalog: Catalog, wanted: Filter) -> Cheapest:
    """As many of the listings that pass as a shelf holds."""
    return cheapest(catalog.by_price(wanted, MAX_LISTINGS + 1), MAX_LISTINGS)


def cheapest(by_price: Iterable[Listing], most: int | None = None) -> Cheapest:
    """The first listings, until there are `most` or they have variants enough to fill a shelf."""
    kept: list[Listing] = []
    variants = 0
    for listing in by_price:
        if len(kept) == most or variants >= MAX_VARIANTS:
            return Cheapest(kept, kept[-1].lowest_price)
        kept.append(listing)
        variants += len(listing.variants)
    return Cheapest(kept, None)


class CategoryListings:
    """One category's listings, cheapest first."""

    def __init__(self, catalog: Catalog, category: str) -> None:
        self.category = category
        self.listings, self.horizon = shelved(catalog, Filter(category=category))
        self.brands = tuple(sorted({listing.brand for listing in self.listings} - {""}))
        self.values = _count_values(self.listings)

    def usable_attributes(self) -> dict[str, list[str]]:
        """The attributes that a need can be about, each with the values that a shopper might ask for."""
        return self._usable

    def patchy_attributes(self) -> dict[str, int]:
        """Those that would be usable if more listings gave them, each with how many do."""
        patchy = self._patchy()
        return {key: patchy[key] for key in self._askable_among(patchy)}

    @cached_property
    def _usable(self) -> dict[str, list[str]]:
        patchy = self._patchy()
        return self._askable_among(key for key in self.values if key not in patchy)

    @cached_property
    def _names(self) -> Counter[str]:
        """How many listings give each name, as it is written."""
        return Counter(chain.from_iterable({**each.facts, **each.variants[0].options} for each in self.listings))

    def _askable_among(self, keys: Iterable[str]) -> dict[str, list[str]]:
        lists = ((name, fact) for each in self.listings for name, fact in each.facts.items() if isinstance(fact, tuple))
        spans = {attribute_key(name) for name, fact in lists if _is_span(fact)}
        kinds = ((key, attribute_kind(key)) for key in keys)
        usable = {key: _askable(self.values[key], kind) for key, kind in kinds if key not in spans or kind == "size"}
        return {key: values for key, values in usable.items() if len(values) >= 2 and key not in _RULES.jargon}

    def _patchy(self) -> dict[str, int]:
        having: Counter[str] = Counter()
        for name, count in self._names.items():
            having[attribute_key(name)] += count
        enough = max(MIN_LISTINGS, len(self.listings) * COMMON_SHARE)
        return {key: having[key] for key in self.values if having[key] < enough}

    def usable_brands(self) -> list[str]:
        """One spelling of each brand that has two listings or more."""
        spellings: dict[str, str] = {}
        totals: Counter[str] = Counter()
        for brand, count in Counter(listing.brand for listing in self.listings).most_common():
            if brand and not is_placeholder(brand):
                totals[spellings.setdefault(name_key(brand), brand)] += count
        return sorted(brand for brand, count in totals.items() if count >= 2)

    def written_names(self) -> dict[str, str]:
        """The store's commonest spelling of each attribute's name."""
        return {attribute_key(name): name for name, _ in reversed(self._names.most_common())}


def _is_span(fact: tuple[str, ...]) -> bool:
    """Bare numbers in a list are a range or dimensions, and no one of them is a value: [20, 20000]."""
    return len(fact) > 1 and all(each.replace(".", "").isdigit() for each in fact)


def _count_values(listings: Sequence[Listing]) -> dict[str, Counter[str]]:
    """For each attribute, how many listings have each value."""
    said: list[tuple[str, str | tuple[str, ...]]] = []
    for listing in listings:
        said += listing.facts.items()
        said += listing.choices()
    by_name: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (name, fact), count in Counter(said).items():
        values = by_name[name]
        for value in (fact,) if isinstance(fact, str) else fact:
            values[value] = values.get(value, 0) + count
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, values in by_name.items():
        key = attribute_key(name)
        if key not in _RULES.not_needs and _RULES.bookkeeping.isdisjoint(key.split()):
            counts[key].update(values)
    return dict(sorted(counts.items()))


def _askable(counts: Counter[str], kind: str) -> list[str]:
    """One spelling of each value. A value that only one listing has is more likely a name than a need."""
    if is_flag(counts):
        return ["No", "Yes"]
    spellings: dict[tuple[str, ...], str] = {}
    totals: Counter[str] = Counter()
    for value, count in counts.most_common():
        if spoken := spoken_form(value, kind):
            totals[spellings.setdefault(canonical(spoken, kind), spoken)] += count
    if kind == "color":  # Colors in another language are asked for by name, like any other value.
        return sorted(totals) if len(totals) >= 2 else _askable(counts, "other")
    return sorted(value for value, count in totals.items() if count >= 2)
