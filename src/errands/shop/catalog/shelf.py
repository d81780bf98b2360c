"""A shelf: the listings of one category, and the attributes that a shopper could care about."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec

from errands.core.data import load_data
from errands.shop.catalog.catalog import Catalog
from errands.shop.catalog.model import Listing
from errands.shop.catalog.query import Filter
from errands.shop.catalog.terms import attribute_key, attribute_kind
from errands.shop.catalog.values import canonical, spoken_form

MAX_LISTINGS = 2000  # A larger category is known by its cheapest listings, and budgets stay within them.
MIN_LISTINGS = 3  # With fewer there is nothing to choose from.


class _Rules(msgspec.Struct):
    not_needs: frozenset[str]


_RULES = load_data(__file__, "shelf.toml", _Rules)


class Shelf:
    """One category's listings, cheapest first."""

    def __init__(self, catalog: Catalog, category: str) -> None:
        self.category = category
        self.listings, total = catalog.filter(Filter(category=category), 0, MAX_LISTINGS)
        # Every variant that costs less than this is on the shelf. None when the whole category is.
        self.horizon = min(each.price for each in self.listings[-1].variants) if total > MAX_LISTINGS else None
        self.brands = tuple(sorted({listing.brand for listing in self.listings} - {""}))
        self.values = _count_values(self.listings)

    def usable_attributes(self) -> dict[str, list[str]]:
        """The attributes that a need can be about, each with the values that a shopper might ask for."""
        usable = {key: _askable(key, counts) for key, counts in self.values.items() if self._is_common(key)}
        return {key: values for key, values in usable.items() if len(values) >= 2}

    def _is_common(self, key: str) -> bool:
        """Nobody has a need that most of the shelf says nothing about."""
        having = sum(key in listing.attributes(listing.variants[0]) for listing in self.listings)
        return having >= max(MIN_LISTINGS, len(self.listings) * 0.4)


def _count_values(listings: Sequence[Listing]) -> dict[str, Counter[str]]:
    """For each attribute, how many listings have each value."""
    by_name: defaultdict[str, list[str]] = defaultdict(list)
    for listing in listings:
        for name, fact in listing.facts.items():
            by_name[name].extend((fact,) if isinstance(fact, str) else fact)
        for name, value in dict.fromkeys(pair for variant in listing.variants for pair in variant.options.items()):
            by_name[name].append(value)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, values in by_name.items():
        if (key := attribute_key(name)) not in _RULES.not_needs:
            counts[key].update(values)
    return dict(sorted(counts.items()))


def _askable(key: str, counts: Counter[str]) -> list[str]:
    """One spelling of each value. A value that only one listing has is more likely a name than a need."""
    kind = attribute_kind(key)
    spellings: dict[tuple[str, ...], str] = {}
    totals: Counter[str] = Counter()
    for value, count in counts.most_common():
        if spoken := spoken_form(value, kind):
            totals[spellings.setdefault(canonical(spoken, kind), spoken)] += count
    return sorted(value for value, count in totals.items() if count >= 2 or kind == "color")
