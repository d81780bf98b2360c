"""What would let a catalog carry more tasks. Each piece of advice comes from a count of its own listings."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from errands.catalog.category import COMMON_SHARE, CategoryListings
from errands.catalog.naming import is_nameless
from errands.kinds.shop.compose.wishes import is_stated_only, wishes_on

_ROOMY = 12  # Listings. A hidden need leaves a quarter of them, and a right answer must survive two changes.
_ENOUGH_ATTRIBUTES = 3  # A hidden need, and two wishes to weigh up.
_WORTH_FILLING = 0.15
_EXAMPLES = 3


class Aisle(NamedTuple):
    shelf: CategoryListings
    usable: dict[str, list[str]]

    @property
    def hideable(self) -> list[str]:
        return [key for key, values in self.usable.items() if not is_stated_only(key, values)]


def advice(aisles: Sequence[Aisle]) -> list[str]:
    """`aisles` are the largest categories, largest first."""
    return [text for rule in _RULES for text in rule(aisles)] if aisles else []


def _unnamed(aisles: Sequence[Aisle]) -> Iterator[str]:
    for shelf, _ in aisles:
        if is_nameless(shelf.category):
            yield (
                f'No shopper asks for "{shelf.category}", which has {len(shelf.listings):,} of the listings. '
                "Name the kind of product with --map category=COLUMN, or in the export."
            )


def _small(aisles: Sequence[Aisle]) -> Iterator[str]:
    shelf = aisles[0].shelf
    if (size := len(shelf.listings)) < _ROOMY:
        yield (
            f"The largest category, {shelf.category}, has only {size} listing{'s' * (size != 1)}; most families need "
            f"about {_ROOMY}. Export more products, or use a wider category with --map category=COLUMN."
        )


def _sold_out(aisles: Sequence[Aisle]) -> Iterator[str]:
    stock = [variant.in_stock for aisle in aisles for each in aisle.shelf.listings for variant in each.variants]
    if sum(stock) * 2 < len(stock):
        yield (
            f"Only {sum(stock):,} of {len(stock):,} variants are in stock, and only those can be answers. "
            "If that is wrong, name the stock column with --map stock=COLUMN."
        )


def _brandless(aisles: Sequence[Aisle]) -> Iterator[str]:
    if any(len(aisle.shelf.usable_brands()) > 1 for aisle in aisles):
        return
    if any(aisle.shelf.brands for aisle in aisles):
        yield (
            "Brand tasks need a category with two brands of two listings each, and none has. "
            "If another column holds the maker, name it with --map brand=COLUMN."
        )
        return
    yield "No listing has a brand, which brand tasks need. Add a brand column, or name one with --map brand=COLUMN."
    titles = [each.title.split() for each in aisles[0].shelf.listings]
    starts = Counter(title[0] for title in titles if title).most_common(_EXAMPLES)
    if len(starts) == _EXAMPLES and starts[-1][1] >= max(3, len(titles) / 20):
        yield f"Many titles begin with {', '.join(word for word, _ in starts)}. If those are brands, copy them there."


def _few_attributes(aisles: Sequence[Aisle]) -> Iterator[str]:
    best = max(aisles, key=lambda aisle: len(aisle.hideable))
    if len(keys := best.hideable) < _ENOUGH_ATTRIBUTES:
        has = f"{best.shelf.category} has the most: {' and '.join(keys)}" if keys else "no category has any"
        yield (
            f"Priorities and changes of mind need up to {_ENOUGH_ATTRIBUTES} attributes that can be hidden; {has}. "
            "Add columns such as color, size or material, or name a variant's with --map options=COLUMN,COLUMN."
        )


def _only_bounds(aisles: Sequence[Aisle]) -> Iterator[str]:
    for aisle in aisles[:_EXAMPLES]:
        wishes = [wish for key in aisle.hideable for wish in wishes_on(key, aisle.usable[key], aisle.shelf.values[key])]
        if wishes and all(wish.comparison != "equals" for wish in wishes):
            yield (
                f"In {aisle.shelf.category} only figures can be hidden, and an agent may meet those unasked by taking "
                "the best. Add an attribute of which no value is best, such as color."
            )


def _patchy(aisles: Sequence[Aisle]) -> Iterator[str]:
    """The attributes that would be usable on the most listings, if the blanks were filled."""
    gaps = [
        (having, key, shelf)
        for shelf, _ in aisles
        if len(shelf.listings) >= _ROOMY
        for key, having in shelf.patchy_attributes().items()
        if having >= len(shelf.listings) * _WORTH_FILLING
    ]
    for having, key, shelf in sorted(gaps, key=lambda gap: -gap[0])[:_EXAMPLES]:
        yield (
            f'In {shelf.category}, "{key}" is on only {having * 100 // len(shelf.listings)}% of listings. '
            f"Fill it in on {COMMON_SHARE:.0%} or more, and shoppers can ask for it."
        )


_RULES: tuple[Callable[[Sequence[Aisle]], Iterator[str]], ...] = (
    _unnamed,
    _small,
    _sold_out,
    _brandless,
    _few_attributes,
    _only_bounds,
    _patchy,
)
