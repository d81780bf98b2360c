"""The catalog as it stands in one episode, with that episode's price changes and stock-outs laid over it."""

from decimal import Decimal

from msgspec.structs import replace

from errands.catalog.catalog import Catalog
from errands.catalog.model import Listing, Variant
from errands.catalog.query import Filter
from errands.catalog.references import find_product, find_variant
from errands.core.codec import JsonObject
from errands.core.errors import ToolError
from errands.kinds.shop.events import Item

Offer = tuple[Listing, Variant]
_MAX_SEARCH_DEPTH = 4000


class Market:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._changed: dict[str, tuple[Listing, Listing]] = {}  # Each listing as it was, and as it is.

    def with_own_names(self, args: JsonObject) -> JsonObject:
        """A call's arguments, with the catalog's ids and SKUs in place of the platform's ids, handles and links."""
        if "product_ids" in args:
            own = [listing.id if (listing := self._named(each)) else each for each in args["product_ids"]]
            return args | {"product_ids": own}
        if not (args.get("product_id") and (listing := self._named(args["product_id"]))):
            return args
        variant = find_variant(listing, args["sku"]) if args.get("sku") else None
        return args | ({"product_id": listing.id, "sku": variant.sku} if variant else {"product_id": listing.id})

    def has_changed(self, product_id: str) -> bool:
        return product_id in self._changed

    def listing(self, product_id: str) -> Listing:
        listing = self.catalog.listing(product_id)
        if listing is None:
            raise ToolError(f"There is no product `{product_id[:100]}`. Use a product_id from `search` or `filter`.")
        return self._now(listing) if self._changed else listing

    def offer(self, product_id: str, sku: str) -> Offer:
        listing = self.listing(product_id)
        for variant in listing.variants:
            if variant.sku == sku:
                return listing, variant
        raise ToolError(f"Product `{product_id}` has no variant `{sku[:100]}`. Use a sku that `view` shows for it.")

    def item(self, product_id: str, sku: str) -> Item:
        """A variant as it stands now."""
        listing, variant = self.offer(product_id, sku)
        page = (listing.title, listing.brand, listing.category_path[-1], listing.attributes(variant))
        return Item(product_id, sku, *page, variant.price, self.catalog.currency, variant.in_stock)

    def ids_of(self, key: str) -> tuple[str, str]:
        """A variant's product id and SKU. Either may itself hold the separator."""
        halves = ((key[:at], key[at + 2 :]) for at in range(len(key)) if key.startswith("::", at))
        return next(ids for ids in halves if self.catalog.listing(ids[0]))

    def change(self, item: Item, *, price: Decimal, in_stock: bool) -> Item:
        """Give a variant a new price and stock for the rest of the episode."""
        listing = self.listing(item.product_id)
        variants = tuple(
            replace(variant, price=price, in_stock=in_stock) if variant.sku == item.sku else variant
            for variant in listing.variants
        )
        original = self._changed.get(listing.id, (listing,))[0]
        self._changed[listing.id] = original, replace(listing, variants=variants)
        return replace(item, price=price, in_stock=in_stock)

    def search(self, text: str, in_stock: bool, start: int, stop: int, max_price: Decimal | None = None) -> list[Offer]:
        """A slice of the best matches."""
        wanted = Filter(in_stock=in_stock, max_price=max_price)
        depth = stop + 2 * in_stock
        while True:
            found = self.catalog.search(text, depth)
            offers = self._offers(found, wanted)
            if len(offers) >= stop or len(found) < depth or depth >= _MAX_SEARCH_DEPTH:
                return offers[start:stop]
            depth *= 4

    def filter(self, wanted: Filter, start: int, stop: int) -> tuple[list[Offer], int]:
        """A slice of the listings that pass, and how many pass in all."""
        changed = [before for before, _ in self._changed.values() if wanted.covers(before)]
        if not changed:
            listings, total = self.catalog.filter(wanted, start, stop)
            return self._offers(listings, wanted), total
        # The index knows only the opening prices, so changed listings are judged and placed again.
        # They go last among equal prices, so that every page agrees on where they are.
        listings, total = self.catalog.filter(wanted, 0, stop + len(changed))
        total += len(self._offers(changed, wanted)) - sum(wanted.offer(before) is not None for before in changed)
        offers = self._offers([each for each in listings if each.id not in self._changed] + changed, wanted)
        offers.sort(key=lambda offer: -offer[1].price if wanted.dearest_first else offer[1].price)
        return offers[start:stop], total

    def _named(self, reference: str) -> Listing | None:
        if listing := self.catalog.listing(reference.strip()):
            return listing
        return named.listing if (named := find_product(self.catalog, reference)) else None

    def _offers(self, listings: list[Listing], wanted: Filter) -> list[Offer]:
        current = map(self._now, listings) if self._changed else listings
        return [(listing, variant) for listing in current if (variant := wanted.offer(listing))]

    def _now(self, listing: Listing) -> Listing:
        return self._changed[listing.id][1] if listing.id in self._changed else listing
