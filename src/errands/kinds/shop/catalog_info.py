"""What a catalog holds, and which tasks it can carry."""

from itertools import chain, islice

from errands.catalog.catalog import Catalog
from errands.catalog.category import CategoryListings
from errands.core.codec import JsonObject
from errands.kinds.shop.catalog_advice import Aisle, advice
from errands.kinds.shop.compose.composer import Composer
from errands.kinds.shop.compose.plan import FAMILIES

MAX_CATEGORIES = 200  # The largest ones have their attributes listed.
_ADVISED_CATEGORIES = 40  # Their listings are all in memory at once.


def catalog_info(catalog: Catalog) -> JsonObject:
    """A family counts as supported only if a standard task of it has just been composed and certified."""
    categories = catalog.manifest.categories
    shelves = (CategoryListings(catalog, name) for name in islice(categories, MAX_CATEGORIES))
    each_aisle = (Aisle(shelf, shelf.usable_attributes()) for shelf in shelves)
    aisles = list(islice(each_aisle, _ADVISED_CATEGORIES))
    attributes = {shelf.category: usable for shelf, usable in chain(aisles, each_aisle) if usable}
    composer = Composer(catalog, 0, "standard", FAMILIES)
    return {
        "attributes": attributes,
        "families": [family for family in FAMILIES if next(composer.family(family), None)],
        "unsupported": composer.given_up,
        "advice": advice(aisles),
    }
