"""The products on sale in one episode: the catalog, as the task's layer changes it."""

from collections.abc import Iterable

from msgspec.structs import replace

from errands.catalog.catalog import Catalog
from errands.catalog.model import Listing, Variant, variant_key
from errands.catalog.references import find_product, find_variant
from errands.core.errors import ToolError
from errands.kinds.retail.model.events import Bought, Item
from errands.kinds.retail.model.layer import Layer
from errands.kinds.retail.model.task import Pick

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

    def named(self, reference: str) -> tuple[Listing, Variant | None]:
        """The product that has this id, handle, SKU or link, and the variant if it names one."""
        if found := find_product(self.catalog, reference):
            listing = self.current(found.listing)
            return listing, found.variant and find_variant(listing, found.variant.sku)
        for listing in map(self.current, filter(None, map(self.catalog.listing, self.layer.packs))):
            if pack := find_variant(listing, reference):
                return listing, pack
        raise ToolError(f"There is no product `{reference.strip()[:80]}`. `search` gives each product's `product_id`.")

    def listing(self, reference: str) -> Listing:
        return self.named(reference)[0]

    def variant(self, product_id: str | None, sku: str | None) -> tuple[Listing, Variant]:
        """Either name is enough where it leaves no doubt."""
        if not (reference := product_id or sku):
            raise ToolError("Each line needs a `product_id` and a `sku`.")
        listing = self.listing(reference)
        if found := find_variant(listing, sku or reference):
            return listing, found
        if not sku and len(listing.variants) == 1:
            return listing, listing.variants[0]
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
