"""Putting a product on sale: its title, ids, shelf prices and stock."""

from decimal import Decimal
from functools import lru_cache

from errands.catalog.model import Listing, Variant
from errands.catalog.sample.dice import Dice
from errands.catalog.sample.products import Product, split

_SOLD_OUT_LISTINGS = 0.015
_SOLD_OUT_VARIANTS = 0.105  # In the other listings, which makes 12% in all.


class Pages:
    """Makes listings whose ids and SKUs never repeat, and tell nothing of the product."""

    def __init__(self, dice: Dice) -> None:
        self._roll = dice.roll
        self._codes = dice.codes()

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
            shelf_price = _shelf_price(int(price), product.brand.cents)
            variants.append(Variant(f"S{next(self._codes)}", options, shelf_price, in_stock))
        return tuple(variants)


def _title(product: Product, label: str) -> str:
    mentions = [product.facts[place][0].title for place in product.mentions]
    if label:
        mentions = [label, *mentions[:1]]
    return " ".join([product.brand.name, product.model, *mentions, product.noun])


@lru_cache(maxsize=4096)
def _shelf_price(dollars: int, cents: int) -> Decimal:
    """Above $100, shops move in steps of five: 144.99, 149.99."""
    if dollars >= 100:
        dollars = dollars // 5 * 5 + 4
    return Decimal(f"{dollars}.{cents:02}")
