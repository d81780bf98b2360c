"""A filter over a catalog, as a value."""

from decimal import Decimal

import msgspec

from errands.catalog.model import Listing, Variant
from errands.catalog.terms import name_key


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    """Which listings to show, and in which order. A listing is priced by its cheapest variant that passes."""

    category: str | None = None  # Any level of the path, or several joined by ">".
    brand: str | None = None
    max_price: Decimal | None = None
    in_stock: bool = False
    dearest_first: bool = False

    @property
    def category_keys(self) -> list[str]:
        """The levels that a listing's path must have."""
        return [name_key(part) for part in (self.category or "").split(">") if part.strip()]

    def covers(self, listing: Listing) -> bool:
        """Whether the listing is of this category and brand."""
        path = {name_key(part) for part in listing.category_path}
        return path.issuperset(self.category_keys) and (
            not self.brand or name_key(self.brand) == name_key(listing.brand)
        )

    def offer(self, listing: Listing) -> Variant | None:
        """The listing's cheapest variant that passes, if any does."""
        best = None
        for variant in listing.variants:
            if (variant.in_stock or not self.in_stock) and (best is None or variant.price < best.price):
                best = variant
        return best if best and (self.max_price is None or best.price <= self.max_price) else None
