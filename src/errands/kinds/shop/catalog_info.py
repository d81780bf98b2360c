"""What a catalog holds, which tasks it can carry, and what would let it carry more."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from errands.catalog.catalog import Catalog
from errands.catalog.category import COMMON_SHARE, CategoryListings
from errands.catalog.naming import is_nameless
from errands.core.codec import JsonObject
from errands.kinds.shop.compose.composer import Composer
from errands.kinds.shop.compose.plan import FAMILIES
from errands.kinds.shop.compose.wishes import is_stated_only, wishes_on

_ROOMY = 12  # Listings. A hidden need leaves a quarter of them, and a right answer must survive two changes.
_ENOUGH_ATTRIBUTES = 3  # A hidden need, and two wishes to weigh up.
_WORTH_FILLING = 0.15
_EXAMPLES = 3
MAX_CATEGORIES = 200  # The largest ones have their attributes listed.
_ADVISED_CATEGORIES = 40  # Their listings are all in memory at once.


class CategoryAttributes(NamedTuple):
    """A category's listings, and the values of each attribute that a shopper could ask for."""

    contents: CategoryListings
    usable: dict[str, list[str]]

    @property
    def hideable(self) -> list[str]:
        return [key for key, values in self.usable.items() if not is_stated_only(key, values)]


def _advice(largest: Sequence[CategoryAttributes]) -> list[str]:
    """Each piece of advice comes from a count of these categories, which are in order of size."""
    return [text for rule in _RULES for text in rule(largest)] if largest else []


def _unnamed(largest: Sequence[CategoryAttributes]) -> Iterator[str]:
    for contents, _ in largest:
        if is_nameless(contents.category):
            yield (
                f'No shopper asks for "{contents.category}", which has {len(contents.listings):,} of the listings. '
                "Name the kind of product with --map category=COLUMN, or in the export."
            )


def _small(largest: Sequence[CategoryAttributes]) -> Iterator[str]:
    contents = largest[0].contents
    if (size := len(contents.listings)) < _ROOMY:
        yield (
            f"The largest category, {contents.category}, has only {size} listing{'s' * (size != 1)}; "
            f"most families need about {_ROOMY}. "
            "Export more products, or use a wider category with --map category=COLUMN."
        )


def _sold_out(largest: Sequence[CategoryAttributes]) -> Iterator[str]:
    stock = [variant.in_stock for contents, _ in largest for each in contents.listings for variant in each.variants]
    if sum(stock) * 2 < len(stock):
        yield (
            f"Only {sum(stock):,} of {len(stock):,} variants are in stock, and only those can be answers. "
            "If that is wrong, name the stock column with --map stock=COLUMN."
        )


def _brandless(largest: Sequence[CategoryAttributes]) -> Iterator[str]:
    if any(len(each.contents.usable_brands()) > 1 for each in largest):
        return
    if any(each.contents.brands for each in largest):
        yield (
            "Brand tasks need a category with two brands of two listings each, and none has. "
            "If another column holds the maker, name it with --map brand=COLUMN."
        )
        return
    yield "No listing has a brand, which brand tasks need. Add a brand column, or name one with --map brand=COLUMN."
    titles = [each.title.split() for each in largest[0].contents.listings]
    starts = Counter(title[0] for title in titles if title).most_common(_EXAMPLES)
    if len(starts) == _EXAMPLES and starts[-1][1] >= max(3, len(titles) / 20):
        yield f"Many titles begin with {', '.join(word for word, _ in starts)}. If those are brands, copy them there."


def _few_attributes(largest: Sequence[CategoryAttributes]) -> Iterator[str]:
    best = max(largest, key=lambda each: len(each.hideable))
    if len(keys := best.hideable) < _ENOUGH_ATTRIBUTES:
        has = f"{best.contents.category} has the most: {' and '.join(keys)}" if keys else "no category has any"
        yield (
            f"Priorities and changes of mind need up to {_ENOUGH_ATTRIBUTES} attributes that can be hidden; {has}. "
            "Add columns such as color, size or material, or name a variant's with --map options=COLUMN,COLUMN."
        )


def _only_bounds(largest: Sequence[CategoryAttributes]) -> Iterator[str]:
    for each in largest[:_EXAMPLES]:
        wishes = [wish for key in each.hideable for wish in wishes_on(key, each.usable[key], each.contents.values[key])]
        if wishes and all(wish.comparison != "equals" for wish in wishes):
            yield (
                f"In {each.contents.category} only figures can be hidden, and an agent may meet those unasked "
                "by taking the best. Add an attribute of which no value is best, such as color."
            )


def _patchy(largest: Sequence[CategoryAttributes]) -> Iterator[str]:
    """The attributes that would be usable on the most listings, if the blanks were filled."""
    gaps = [
        (having, key, contents)
        for contents, _ in largest
        if len(contents.listings) >= _ROOMY
        for key, having in contents.patchy_attributes().items()
        if having >= len(contents.listings) * _WORTH_FILLING
    ]
    for having, key, contents in sorted(gaps, key=lambda gap: -gap[0])[:_EXAMPLES]:
        yield (
            f'In {contents.category}, "{key}" is on only {having * 100 // len(contents.listings)}% of listings. '
            f"Fill it in on {COMMON_SHARE:.0%} or more, and shoppers can ask for it."
        )


_RULES: tuple[Callable[[Sequence[CategoryAttributes]], Iterator[str]], ...] = (
    _unnamed,
    _small,
    _sold_out,
    _brandless,
    _few_attributes,
    _only_bounds,
    _patchy,
)


def catalog_info(catalog: Catalog) -> JsonObject:
    """A family counts as supported only if a standard task of it has just been composed and certified."""
    categories = catalog.manifest.categories
    loaded = (CategoryListings(catalog, name) for name in islice(categories, MAX_CATEGORIES))
    described = (CategoryAttributes(contents, contents.usable_attributes()) for contents in loaded)
    largest = list(islice(described, _ADVISED_CATEGORIES))
    attributes = {contents.category: usable for contents, usable in chain(largest, described) if usable}
    composer = Composer(catalog, 0, "standard", FAMILIES)
    return {
        "attributes": attributes,
        "families": [family for family in FAMILIES if next(composer.family(family), None)],
        "unsupported": composer.given_up,
        "advice": _advice(largest),
    }
