"""What the store has shown an agent so far, which is what its words are held against."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from msgspec.structs import replace

from errands.catalog.model import Listing
from errands.core.codec import JsonObject
from errands.kinds.shop.store.market import Market
from errands.speech.products import KnownProduct

_PLAIN_QUESTION = re.compile(r"[\w ']*\?")  # One sentence, whatever names are in it, and so no statement.


class ShownProducts:
    """Each variant counts as it was last shown, so a change that the agent has yet to see makes no liar of it."""

    def __init__(self, market: Market) -> None:
        # Each observation, with the listings that it opened. Only a message that may assert something reads them.
        self.seen: list[tuple[JsonObject, Sequence[Listing]]] = []
        self._market = market

    def untruths(self, message: str, cart: Iterable[str]) -> tuple[str, ...]:
        if _PLAIN_QUESTION.fullmatch(message):
            return ()
        from errands.speech.truth import StoreState, contradictions  # Slow to load, and reading a run needs none of it.

        shown: list[str] = []
        focus: list[str] = []
        for observation, opened in self.seen:
            looked_at = [observation["product_id"]] if "product_id" in observation else [each.id for each in opened]
            focus = looked_at or focus
            shown += looked_at
            shown += [each.product_id for each in observation.get("results") or observation.get("cart", ())]
            if news := observation.get("market_event"):
                shown.append(news["target"]["product_id"])
        products = [*map(self._known, dict.fromkeys(shown))]
        return tuple(contradictions(message, StoreState(self._market.catalog.currency, products, (*focus, *cart))))

    def _known(self, product_id: str) -> KnownProduct:
        listing = self._market.catalog.listing(product_id)
        assert listing
        if not self._market.has_changed(product_id):
            return KnownProduct.of(listing)
        offers: dict[str, tuple[Decimal, bool]] = {}
        earlier = set()
        for sku, price, in_stock in self._sightings(product_id):
            if sku in offers and offers[sku][0] != price:
                earlier.add(offers[sku][0])
            offers[sku] = price, in_stock
        variants = tuple(
            replace(each, price=offer[0], in_stock=offer[1]) if (offer := offers.get(each.sku)) else each
            for each in listing.variants
        )
        return KnownProduct.of(replace(listing, variants=variants), earlier)

    def _sightings(self, product_id: str) -> Iterator[tuple[str, Decimal, bool]]:
        """The SKU, price and stock of a product's variants, each time that one was shown."""
        for observation, opened in self.seen:
            for listing in opened:
                if listing.id == product_id:
                    yield from ((each.sku, each.price, each.in_stock) for each in listing.variants)
            if "sku" in observation and observation["product_id"] == product_id:
                yield observation["sku"], observation["price"], observation["in_stock"]
            for row in observation.get("results") or observation.get("cart", ()):
                if row.product_id == product_id:
                    yield row.sku, row.price, row.in_stock
            if (news := observation.get("market_event")) and news["target"]["product_id"] == product_id:
                yield news["target"]["sku"], news["new_price"] or news["old_price"], news["in_stock_after"]
