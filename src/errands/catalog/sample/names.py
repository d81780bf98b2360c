"""Invented brands and model names."""

from collections.abc import Sequence
from functools import cache
from math import sqrt

import msgspec

from errands.catalog.sample.categories import Category
from errands.catalog.sample.dice import Dice
from errands.core.data import load_data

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


class Brand(msgspec.Struct, frozen=True):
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
    departments: Sequence[Sequence[Category]], scale: float, dice: Dice
) -> list[tuple[Category, list[Brand]]]:
    """Each category with its brands, in a catalog `scale` times the default size. A brand keeps to one department."""
    stocked = []
    for place, categories in enumerate(departments):
        names = brand_names()[place :: len(departments)]
        growth = min(sqrt(max(scale, 1)), len(names) / _BRANDS_IN_DEPARTMENT)
        makers = _brands(names[: int(_BRANDS_IN_DEPARTMENT * growth)], dice)
        for category in categories:
            stocked.append((category, dice.shuffled(makers)[: int(dice.pick(_BRANDS_IN_CATEGORY) * growth)]))
    return stocked


def _brands(names: Sequence[str], dice: Dice) -> list[Brand]:
    return [
        Brand(name, tier=place / (len(names) - 1), cents=dice.pick(_PRICE_ENDINGS))
        for place, name in enumerate(dice.shuffled(names))
    ]
