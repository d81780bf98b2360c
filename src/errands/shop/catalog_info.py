"""What a catalog holds, and which tasks it can carry."""

from itertools import islice

from errands.core.codec import JsonObject, plain
from errands.shop.catalog.catalog import Catalog
from errands.shop.catalog.shelf import Shelf
from errands.shop.compose.composer import Composer
from errands.shop.compose.plan import FAMILIES

MAX_CATEGORIES = 200  # The largest ones have their attributes listed.


def summary(catalog: Catalog) -> JsonObject:
    """What an import prints."""
    fields: JsonObject = plain(catalog.manifest)
    return {name: value for name, value in fields.items() if name not in ("format_version", "categories")}


def catalog_info(catalog: Catalog) -> JsonObject:
    """A family counts as supported only if a standard task of it has just been composed and certified."""
    categories = catalog.manifest.categories
    attributes = {name: Shelf(catalog, name).usable_attributes() for name in islice(categories, MAX_CATEGORIES)}
    composer = Composer(catalog, 0, "standard", FAMILIES)
    return {
        **summary(catalog),
        "categories": categories,
        "attributes": {name: usable for name, usable in attributes.items() if usable},
        "families": [family for family in FAMILIES if next(composer.family(family), None)],
        "unsupported": composer.given_up,
    }
