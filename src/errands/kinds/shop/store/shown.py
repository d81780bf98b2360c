"""What the store has shown an agent so far, which is what its words are held against."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from msgspec.structs import replace

from errands.catalog.catalog import Catalog
from errands.core.codec import JsonObject
from errands.speech.products import KnownProduct


class ShownProducts:
    """Each variant counts as it was last shown, so a change that the agent has yet to see makes no liar of it."""

    def __init__(self, catalog: Catalog) -> None:
        self.unread: list[JsonObject] = []  # Observations. They are read only once there is a message to check.
        self._catalog = catalog
        self._offers: defaultdict[str, dict[str, tuple[Decimal, bool]]] = defaultdict(dict)  # By product, then SKU.
        self._prices: defaultdict[str, set[Decimal]] = defaultdict(set)
        self._opened: list[str] = []

    def untruths(self, message: str, cart: Iterable[str]) -> tuple[str, ...]:
        from errands.speech.truth import StoreState, contradictions  # Slow to load, and reading a run needs none of it.

        for observation in self.unread:
            self._read(observation)
        self.unread.clear()
        state = StoreState(self._catalog.currency, [*map(self._known, self._offers)], (*self._opened, *cart))
        return tuple(contradictions(message, state))

    def _read(self, seen: JsonObject) -> None:
        opened = seen.get("compared") or [seen] * ("product_id" in seen)
        self._opened = [each["product_id"] for each in opened] or self._opened
        for holder in (*opened, *seen.get("results", ()), *seen.get("cart", ())):
            for each in holder.get("variants", (holder,)):
                price = each["price" if "price" in each else "current_price"]
                self._note(holder["product_id"], each["sku"], price, each["in_stock"])
        if news := seen.get("market_event"):
            self._note(**news["target"], price=news["new_price"] or news["old_price"], in_stock=news["in_stock_after"])

    def _note(self, product_id: str, sku: str, price: Decimal, in_stock: bool) -> None:
        if (before := self._offers[product_id].get(sku)) and before[0] != price:
            self._prices[product_id].add(before[0])
        self._offers[product_id][sku] = price, in_stock

    def _known(self, product_id: str) -> KnownProduct:
        listing, offers = self._catalog.listing(product_id), self._offers[product_id]
        assert listing
        variants = tuple(
            replace(each, price=offer[0], in_stock=offer[1]) if (offer := offers.get(each.sku)) else each
            for each in listing.variants
        )
        return KnownProduct.of(replace(listing, variants=variants), self._prices[product_id])
