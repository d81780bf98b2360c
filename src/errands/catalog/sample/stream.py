"""The catalog as a whole: ordinary products, mixed with the clutter of a real store."""

from collections.abc import Iterator

from errands.catalog.model import Listing
from errands.catalog.sample.categories import Category, departments
from errands.catalog.sample.dice import Dice
from errands.catalog.sample.names import Brand, stock_brands
from errands.catalog.sample.pages import Pages
from errands.catalog.sample.products import invent, near_duplicate, split
from errands.core.errors import require_at_least

DEFAULT_SIZE = 5000

_ACCESSORY_SHARE = 0.11
_DUPLICATED_SHARE = 0.05
_SPLIT_SHARE = 0.045  # Of which a quarter or so come in one value only, and stay whole.
_MIXING_WINDOW = 512


def sample_listings(size: int = DEFAULT_SIZE, seed: int = 0) -> Iterator[Listing]:
    """Exactly `size` listings, priced in USD, in constant memory. A size and seed give the same ones anywhere."""
    require_at_least("size", size, 1)
    return Dice(f"order {seed}").mixed(_listings(size, Dice(f"catalog {seed}")), _MIXING_WINDOW)


def _listings(size: int, dice: Dice) -> Iterator[Listing]:
    stocked = stock_brands(departments(), size / DEFAULT_SIZE, dice)
    pages = Pages(dice)
    room = size
    while room:
        # Every category gets a turn in each round, so that a small catalog is as even as a large one.
        for category, brands in dice.shuffled(stocked):
            listings = _one_product(category, dice.pick(brands), pages, dice)
            if len(listings) <= room:
                room -= len(listings)
                yield from listings


def _one_product(category: Category, brand: Brand, pages: Pages, dice: Dice) -> list[Listing]:
    if category.accessories and dice.roll() < _ACCESSORY_SHARE:
        return [pages.whole(invent(category.accessories, brand, dice))]
    product = invent(category, brand, dice)
    if dice.roll() < _DUPLICATED_SHARE:
        return [pages.whole(product), pages.whole(near_duplicate(product, dice))]
    if dice.roll() < _SPLIT_SHARE and len(split(product)) > 1:
        return pages.parts(product)
    return [pages.whole(product)]
