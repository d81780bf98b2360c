"""What a store sells: listings and their variants."""

from collections.abc import Iterable
from decimal import Decimal

import msgspec

from errands.catalog.terms import attribute_key

MAX_FIELD_BYTES = 1024 * 1024


class Variant(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One thing that can be ordered. Its SKU is unique within its listing."""

    sku: str
    options: dict[str, str]
    price: Decimal
    in_stock: bool
    unpublished: bool = False  # It stays in the catalog's folder, and is in no suite.
    aliases: tuple[str, ...] = ()  # What else the store's platform calls it: its own id or URL. No page shows them.


class Listing(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One product page."""

    id: str
    title: str
    brand: str = ""
    category_path: tuple[str, ...]  # From the widest category to the narrowest; never empty.
    description: str = ""
    facts: dict[str, str | tuple[str, ...]] = {}
    variants: tuple[Variant, ...]  # Never empty.
    source_id: str | None = None  # Listings split from one product, a size to each page say, share this.
    aliases: tuple[str, ...] = ()  # What else the store's platform calls it: ids, a handle, a URL. No page shows them.

    @property
    def product(self) -> str:
        """The same for all listings of one product."""
        return self.source_id or self.id

    @property
    def lowest_price(self) -> Decimal:
        """In stock or not."""
        return min(variant.price for variant in self.variants)

    def footprint(self) -> int:
        """Roughly the bytes of memory that it takes once read, without its description."""
        return 600 + 150 * len(self.facts) + (400 + 60 * len(self.variants[0].options)) * len(self.variants)

    def choices(self) -> Iterable[tuple[str, str]]:
        """Each option's name with each of its values, once."""
        return {choice: None for variant in self.variants for choice in variant.options.items()}

    def attributes(self, variant: Variant) -> dict[str, tuple[str, ...]]:
        """All that the page says of one variant, by attribute key. Its options overrule the listing's facts."""
        stated = {**self.facts, **variant.options}
        return {attribute_key(name): (value,) if isinstance(value, str) else value for name, value in stated.items()}


def variant_key(product_id: str, sku: str) -> str:
    """How tasks and ledgers name a variant."""
    return f"{product_id}::{sku}"
