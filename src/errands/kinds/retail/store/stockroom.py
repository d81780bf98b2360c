"""The products on sale in one episode: the catalog, as the task's layer changes it."""

from collections.abc import Iterable

from msgspec.structs import replace

from errands.catalog.catalog import Catalog
from errands.catalog.model import Listing, Variant, variant_key
from errands.core.errors import ToolError
from errands.kinds.retail.model.events import Bought, Item
from errands.kinds.retail.model.layer import Layer
from errands.kinds.retail.model.task import Pick
from errands.kinds.retail.store.storefront import find_listing

_SKUS_NAMED = 30


class Stockroom:
    """Finds products and variants by any name that an agent may have for them."""

    def __init__(self, catalog: Catalog, layer: Layer) -> None:
        self.catalog, self.layer = catalog, layer
        self._sold_out: dict[str, set[str]] = {}  # SKUs, by product.
        self._changed: dict[str, Listing] = {}
        self.sell_out(layer.sold_out)

    def sell_out(self, keys: Iterable[str]) -> None:
        for key in keys:
            product_id = next(each for each in _prefixes(key) if self.catalog.listing(each))
            self._sold_out.setdefault(product_id, set()).add(key.removeprefix(variant_key(product_id, "")))
            self._changed.pop(product_id, None)

    def current(self, listing: Listing) -> Listing:
        """A listing of the catalog, as it stands in this episode."""
        layer, name = self.layer, listing.id
        if name not in layer.facts and name not in layer.packs and name not in self._sold_out:
            return listing
        if name not in self._changed:
            gone, variants = self._sold_out.get(name, ()), (*listing.variants, *layer.packs.get(name, ()))
            self._changed[name] = replace(
                listing,
                facts={**listing.facts, **layer.facts.get(name, {})},
                variants=tuple(replace(each, in_stock=False) if each.sku in gone else each for each in variants),
            )
        return self._changed[name]

    def listing(self, reference: str) -> Listing:
        """By its id, its handle, its address or one of its SKUs."""
        reference = reference.strip()
        if found := find_listing(self.catalog, reference):
            return self.current(found)
        for product_id, packs in self.layer.packs.items():
            if any(pack.sku.casefold() == reference.casefold() for pack in packs):
                return self.listing(product_id)
        raise ToolError(f"There is no product `{reference[:80]}`. `search` gives each product's `product_id`.")

    def variant(self, product_id: str | None, sku: str | None) -> tuple[Listing, Variant]:
        """Either name is enough where it leaves no doubt."""
        if not (reference := product_id or sku):
            raise ToolError("Each line needs a `product_id` and a `sku`.")
        listing = self.listing(reference)
        wanted = (sku or reference).strip()
        found = [each for each in listing.variants if each.sku == wanted]
        found = found or [each for each in listing.variants if each.sku.casefold() == wanted.casefold()]
        if found or (not sku and len(listing.variants) == 1):
            return listing, (found or listing.variants)[0]
        skus = ", ".join(each.sku for each in listing.variants[:_SKUS_NAMED])
        lack = f"has no variant `{sku[:80]}`" if sku else "needs a `sku`"
        raise ToolError(f"{listing.title} {lack}. Its SKUs are: {skus}.")

    def bought(self, picks: Iterable[Pick]) -> tuple[Bought, ...]:
        """The lines of an order, with those of one variant added up."""
        lines: dict[str, Bought] = {}
        for pick in picks:
            item = Item.of(*self.variant(pick.product_id, pick.sku))
            lines[item.key] = Bought(item, pick.quantity + (lines[item.key].quantity if item.key in lines else 0))
        return tuple(lines.values())

    def lacking(self, lines: Iterable[Bought]) -> list[Item]:
        """Those that are out of stock."""
        return [each.item for each in lines if not self.variant(each.item.product_id, each.item.sku)[1].in_stock]


def _prefixes(key: str) -> list[str]:
    """An id may hold the separator of a key itself."""
    parts = key.split("::")
    return ["::".join(parts[:length]) for length in range(1, len(parts))]
