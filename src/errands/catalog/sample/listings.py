"""The built-in catalog's listings: ordinary products, accessories, near-duplicates and split products."""

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from errands.catalog.model import Listing, Variant
from errands.catalog.sample.categories import SampleCategory, departments
from errands.catalog.sample.products import (
    Product,
    SampleBrand,
    StableRandom,
    invent,
    near_duplicate,
    split,
    stock_brands,
)
from errands.core.errors import require_at_least

DEFAULT_SIZE = 5000

_ACCESSORY_SHARE = 0.11
_DUPLICATED_SHARE = 0.05
_SPLIT_SHARE = 0.045  # Of which a quarter or so come in one value only, and stay whole.
_MIXING_WINDOW = 512


_SOLD_OUT_LISTINGS = 0.015
_SOLD_OUT_VARIANTS = 0.105  # In the other listings, which makes 12% in all.


class ListingFactory:
    """Makes listings whose ids and SKUs never repeat, and tell nothing of the product."""

    def __init__(self, rng: StableRandom) -> None:
        self._roll = rng.roll
        self._codes = rng.codes()

    def whole(self, product: Product) -> Listing:
        return self._listing(product, "", None)

    def parts(self, product: Product) -> list[Listing]:
        """A listing for each value of the product's first option."""
        source_id = f"G{next(self._codes)}"
        return [self._listing(part, label, source_id) for label, part in split(product).items()]

    def _listing(self, product: Product, label: str, source_id: str | None) -> Listing:
        facts: dict[str, str | tuple[str, ...]] = {}
        price = product.base_price
        for attribute, values in zip(product.category.facts, product.facts, strict=True):
            facts[attribute.name] = tuple([value.text for value in values]) if attribute.several else values[0].text
            price *= values[0].price_factor
        facts.update(product.measures)
        return Listing(
            id=f"P{next(self._codes)}",
            title=_title(product, label),
            brand=product.brand.name,
            category_path=product.category.path,
            description=product.description,
            facts=facts,
            variants=self._variants(product, price),
            source_id=source_id,
        )

    def _variants(self, product: Product, listing_price: float) -> tuple[Variant, ...]:
        on_sale = self._roll() >= _SOLD_OUT_LISTINGS
        variants = []
        for values in product.variants:
            options, price = {}, listing_price
            for value in values:
                options[value.attribute] = value.text
                price *= value.price_factor
            in_stock = on_sale and self._roll() >= _SOLD_OUT_VARIANTS
            retail_price = _retail_price(int(price), product.brand.cents)
            variants.append(Variant(f"S{next(self._codes)}", options, retail_price, in_stock))
        return tuple(variants)


def _title(product: Product, label: str) -> str:
    mentions = [product.facts[place][0].title for place in product.mentions]
    if label:
        mentions = [label, *mentions[:1]]
    return " ".join([product.brand.name, product.model, *mentions, product.noun])


@lru_cache(maxsize=4096)
def _retail_price(dollars: int, cents: int) -> Decimal:
    """Above $100, shops move in steps of five: 144.99, 149.99."""
    if dollars >= 100:
        dollars = dollars // 5 * 5 + 4
    return Decimal(f"{dollars}.{cents:02}")


def sample_listings(size: int = DEFAULT_SIZE, seed: int = 0) -> Iterator[Listing]:
    """Exactly `size` listings, priced in USD, in constant memory. A size and seed give the same ones anywhere."""
    require_at_least("size", size, 1)
    return StableRandom(f"order {seed}").mixed(_listings(size, StableRandom(f"catalog {seed}")), _MIXING_WINDOW)


def _listings(size: int, rng: StableRandom) -> Iterator[Listing]:
    stocked = stock_brands(departments(), size / DEFAULT_SIZE, rng)
    factory = ListingFactory(rng)
    room = size
    while room:
        # Every category gets a turn in each round, so that a small catalog is as even as a large one.
        for category, brands in rng.shuffled(stocked):
            listings = _one_product(category, rng.pick(brands), factory, rng)
            if len(listings) <= room:
                room -= len(listings)
                yield from listings


def _one_product(
    category: SampleCategory, brand: SampleBrand, factory: ListingFactory, rng: StableRandom
) -> list[Listing]:
    if category.accessories and rng.roll() < _ACCESSORY_SHARE:
        return [factory.whole(invent(category.accessories, brand, rng))]
    product = invent(category, brand, rng)
    if rng.roll() < _DUPLICATED_SHARE:
        return [factory.whole(product), factory.whole(near_duplicate(product, rng))]
    if rng.roll() < _SPLIT_SHARE and len(split(product)) > 1:
        return factory.parts(product)
    return [factory.whole(product)]
