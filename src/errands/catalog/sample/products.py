"""Inventing one product: its name, facts, variants and price level."""

from itertools import product as cross
from math import sqrt

import msgspec
from msgspec.structs import replace

from errands.catalog.sample.categories import Attribute, Category, Value, Weight
from errands.catalog.sample.dice import Dice
from errands.catalog.sample.names import EDITIONS, MODELS, Brand

# How many values of each option a product comes in, by the number of options. Both make about four variants.
_GRIDS = {
    1: ((2,), (3,), (4,), (4,), (5,), (6,)),
    2: ((1, 3), (1, 4), (2, 2), (2, 2), (2, 3), (3, 2), (2, 1), (3, 1)),
}
_EDITION_SHARE = 0.3
_BRAND_PULL = 0.4  # How much of a product's place in the price range is its brand's tier. The rest is chance.
_HEFT_PULL = 0.6


class Product(msgspec.Struct, frozen=True, gc=False):
    category: Category
    brand: Brand
    model: str
    noun: str
    description: str
    facts: tuple[tuple[Value, ...], ...]  # The values of each of the category's facts.
    mentions: tuple[int, ...]  # Which of those the title names.
    variants: tuple[tuple[Value, ...], ...]  # The options of each variant.
    base_price: float  # Before the attributes have their say.
    measures: dict[str, str]


def invent(category: Category, brand: Brand, dice: Dice) -> Product:
    model = dice.pick(MODELS)
    if dice.roll() < _EDITION_SHARE:
        model = f"{model} {dice.pick(EDITIONS)}"
    facts = tuple([dice.pick(fact.subsets[2 if fact.several and dice.roll() < 0.5 else 1]) for fact in category.facts])
    measures = _reception(dice)
    if category.weight:
        measures["Weight"] = _weight(category.weight, facts, dice)
    return Product(
        category=category,
        brand=brand,
        model=model,
        noun=dice.pick(category.nouns),
        description=dice.pick(category.descriptions).format(brand=brand.name, model=model),
        facts=facts,
        mentions=dice.pick(category.mentions),
        variants=_variants(category.options, dice),
        base_price=_base_price(category, brand, dice),
        measures=measures,
    )


def near_duplicate(original: Product, dice: Dice) -> Product:
    """The same product but for one fact, its price and its reviews."""
    place = dice.pick(range(len(original.facts)))
    other = dice.pick([value for value in original.category.facts[place].values if value not in original.facts[place]])
    # The price steps the way that the new value pulls it, or the two could cancel out.
    pull = other.price_factor - original.facts[place][0].price_factor
    dearer = pull > 0 if pull else dice.roll() < 0.5
    step = 1.15 + 0.1 * dice.roll()
    return replace(
        original,
        facts=(*original.facts[:place], (other,), *original.facts[place + 1 :]),
        base_price=original.base_price * step if dearer else original.base_price / step,
        measures=original.measures | _reception(dice),
    )


def split(whole: Product) -> dict[str, Product]:
    """One part for each value of the first option, under the words that its title gains."""
    titles = dict.fromkeys(options[0].title for options in whole.variants)
    return {
        title: replace(whole, variants=tuple(options for options in whole.variants if options[0].title == title))
        for title in titles
    }


def _variants(options: tuple[Attribute, ...], dice: Dice) -> tuple[tuple[Value, ...], ...]:
    grid = zip(options, dice.pick(_GRIDS[len(options)]), strict=True)
    return tuple(cross(*[dice.pick(option.subsets[min(count, len(option.values))]) for option, count in grid]))


def _base_price(category: Category, brand: Brand, dice: Dice) -> float:
    """Cheap products outnumber dear ones. A square root is exact on every platform, as a logarithm is not."""
    low, high = category.price
    place = _BRAND_PULL * brand.tier + (1 - _BRAND_PULL) * dice.roll()
    root = sqrt(low) + (sqrt(high) - sqrt(low)) * place
    return root * root


def _reception(dice: Dice) -> dict[str, str]:
    """Most products are liked, and few are much reviewed."""
    fame = dice.roll()
    tenths = 30 + int(21 * sqrt(dice.roll() * (0.6 + 0.4 * dice.roll())))
    reviews = 3 + int(fame * (150 + 2500 * fame * fame * fame * fame))
    return {"Rating": f"{tenths // 10}.{tenths % 10}", "Reviews": str(reviews)}


def _weight(weight: Weight, facts: tuple[tuple[Value, ...], ...], dice: Dice) -> str:
    place = dice.roll()
    for values in facts:
        if values[0].heft is not None:
            place += _HEFT_PULL * (values[0].heft - place)
    amount = weight.low + (weight.high - weight.low) * place
    if weight.unit == "kg":
        return f"{amount:.1f} kg"
    return f"{int(amount) if amount < 500 else int(amount) // 10 * 10} g"
