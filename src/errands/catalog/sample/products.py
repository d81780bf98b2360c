"""Inventing one product of the built-in catalog: its brand, name, facts, variants and price level."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product as cross
from math import sqrt
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from errands.catalog.sample.categories import SampleAttribute, SampleCategory, Value, Weight
from errands.core.data import load_data

T = TypeVar("T")

_CODE_MASK = (1 << 40) - 1


class StableRandom:
    """Random choices that are the same on every platform and version of Python.

    Built on `random()` alone, the one method whose sequence Python promises to keep.
    """

    def __init__(self, seed: str) -> None:
        self.roll = random.Random(seed).random

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.roll() * len(items))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self.roll())

    def mixed(self, items: Iterable[T], window: int) -> Iterator[T]:
        """The items in a looser order, holding only `window` of them at a time."""
        held: list[T] = []
        for item in items:
            if len(held) < window:
                held.append(item)
                continue
            slot = int(self.roll() * window)
            yield held[slot]
            held[slot] = item
        yield from self.shuffled(held)

    def codes(self) -> Iterator[str]:
        """Ten-digit hexadecimal codes in no visible order. All 2**40 come up before any repeats."""
        code = int(self.roll() * _CODE_MASK)
        while True:
            code = (code * 0x9E3779B97D + 1) & _CODE_MASK  # A full cycle, since the factor is 1 modulo 4.
            yield f"{code ^ code >> 20:010X}"


_BRANDS_IN_CATEGORY = (6, 7, 8, 9)
_BRANDS_IN_DEPARTMENT = 12
_PRICE_ENDINGS = (99, 99, 99, 95, 95, 0)


class _Parts(msgspec.Struct, forbid_unknown_fields=True):
    brand_starts: tuple[str, ...]
    brand_links: tuple[str, ...]
    brand_ends: tuple[str, ...]
    model_starts: tuple[str, ...]
    model_ends: tuple[str, ...]
    editions: tuple[str, ...]


class SampleBrand(msgspec.Struct, frozen=True):
    name: str
    tier: float  # From 0 for budget to 1 for premium.
    cents: int  # How its prices end.


_PARTS = load_data(__file__, "names.toml", _Parts)
EDITIONS = _PARTS.editions
MODELS = tuple(start + end for start in _PARTS.model_starts for end in _PARTS.model_ends)


@cache
def brand_names() -> tuple[str, ...]:
    """Every brand there can be, the short ones first. Neighbours differ at both ends, so none are confused."""
    starts, ends = _PARTS.brand_starts, _PARTS.brand_ends
    return tuple(
        start + link + ends[(place + shift) % len(ends)]
        for link in _PARTS.brand_links
        for shift in range(len(ends))
        for place, start in enumerate(starts)
    )


def stock_brands(
    departments: Sequence[Sequence[SampleCategory]], scale: float, rng: StableRandom
) -> list[tuple[SampleCategory, list[SampleBrand]]]:
    """Each category with its brands, in a catalog `scale` times the default size. A brand keeps to one department."""
    stocked = []
    for place, categories in enumerate(departments):
        names = brand_names()[place :: len(departments)]
        growth = min(sqrt(max(scale, 1)), len(names) / _BRANDS_IN_DEPARTMENT)
        makers = _brands(names[: int(_BRANDS_IN_DEPARTMENT * growth)], rng)
        for category in categories:
            stocked.append((category, rng.shuffled(makers)[: int(rng.pick(_BRANDS_IN_CATEGORY) * growth)]))
    return stocked


def _brands(names: Sequence[str], rng: StableRandom) -> list[SampleBrand]:
    return [
        SampleBrand(name, tier=place / (len(names) - 1), cents=rng.pick(_PRICE_ENDINGS))
        for place, name in enumerate(rng.shuffled(names))
    ]


# How many values of each option a product comes in, by the number of options. Both make about four variants.
_VALUE_COUNTS = {
    1: ((2,), (3,), (4,), (4,), (5,), (6,)),
    2: ((1, 3), (1, 4), (2, 2), (2, 2), (2, 3), (3, 2), (2, 1), (3, 1)),
}
_EDITION_SHARE = 0.3
_BRAND_PULL = 0.4  # How much of a product's place in the price range is its brand's tier. The rest is chance.
_HEAVINESS_PULL = 0.6


class Product(msgspec.Struct, frozen=True, gc=False):
    category: SampleCategory
    brand: SampleBrand
    model: str
    noun: str
    description: str
    facts: tuple[tuple[Value, ...], ...]  # The values of each of the category's facts.
    mentions: tuple[int, ...]  # Which of those the title names.
    variants: tuple[tuple[Value, ...], ...]  # The options of each variant.
    base_price: float  # Before the attributes have their say.
    measures: dict[str, str]


def invent(category: SampleCategory, brand: SampleBrand, rng: StableRandom) -> Product:
    model = rng.pick(MODELS)
    if rng.roll() < _EDITION_SHARE:
        model = f"{model} {rng.pick(EDITIONS)}"
    facts = tuple([rng.pick(fact.subsets[2 if fact.several and rng.roll() < 0.5 else 1]) for fact in category.facts])
    measures = _reviews(rng)
    if category.weight:
        measures["Weight"] = _weight(category.weight, facts, rng)
    return Product(
        category=category,
        brand=brand,
        model=model,
        noun=rng.pick(category.nouns),
        description=rng.pick(category.descriptions).format(brand=brand.name, model=model),
        facts=facts,
        mentions=rng.pick(category.mentions),
        variants=_variants(category.options, rng),
        base_price=_base_price(category, brand, rng),
        measures=measures,
    )


def near_duplicate(original: Product, rng: StableRandom) -> Product:
    """The same product but for one fact, its price and its reviews."""
    place = rng.pick(range(len(original.facts)))
    other = rng.pick([value for value in original.category.facts[place].values if value not in original.facts[place]])
    # The price steps the way that the new value pulls it, or the two could cancel out.
    pull = other.price_factor - original.facts[place][0].price_factor
    dearer = pull > 0 if pull else rng.roll() < 0.5
    step = 1.15 + 0.1 * rng.roll()
    return replace(
        original,
        facts=(*original.facts[:place], (other,), *original.facts[place + 1 :]),
        base_price=original.base_price * step if dearer else original.base_price / step,
        measures=original.measures | _reviews(rng),
    )


def split(whole: Product) -> dict[str, Product]:
    """One part for each value of the first option, under the words that its title gains."""
    titles = dict.fromkeys(options[0].title for options in whole.variants)
    return {
        title: replace(whole, variants=tuple(options for options in whole.variants if options[0].title == title))
        for title in titles
    }


def _variants(options: tuple[SampleAttribute, ...], rng: StableRandom) -> tuple[tuple[Value, ...], ...]:
    counts = zip(options, rng.pick(_VALUE_COUNTS[len(options)]), strict=True)
    return tuple(cross(*[rng.pick(option.subsets[min(count, len(option.values))]) for option, count in counts]))


def _base_price(category: SampleCategory, brand: SampleBrand, rng: StableRandom) -> float:
    """Cheap products outnumber dear ones. A square root is exact on every platform, as a logarithm is not."""
    low, high = category.price
    place = _BRAND_PULL * brand.tier + (1 - _BRAND_PULL) * rng.roll()
    root = sqrt(low) + (sqrt(high) - sqrt(low)) * place
    return root * root


def _reviews(rng: StableRandom) -> dict[str, str]:
    """Most products are liked, and few are much reviewed."""
    fame = rng.roll()
    tenths = 30 + int(21 * sqrt(rng.roll() * (0.6 + 0.4 * rng.roll())))
    reviews = 3 + int(fame * (150 + 2500 * fame * fame * fame * fame))
    return {"Rating": f"{tenths // 10}.{tenths % 10}", "Reviews": str(reviews)}


def _weight(weight: Weight, facts: tuple[tuple[Value, ...], ...], rng: StableRandom) -> str:
    place = rng.roll()
    for values in facts:
        if values[0].heaviness is not None:
            place += _HEAVINESS_PULL * (values[0].heaviness - place)
    amount = weight.low + (weight.high - weight.low) * place
    if weight.unit == "kg":
        return f"{amount:.1f} kg"
    return f"{int(amount) if amount < 500 else int(amount) // 10 * 10} g"
