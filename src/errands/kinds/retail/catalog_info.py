"""Which retail families and levels a catalog gives, and why it gives no others."""

from errands.catalog.catalog import Catalog
from errands.catalog.sources import published
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.kinds.retail.compose.composer import RetailComposer
from errands.kinds.retail.compose.families import FAMILIES
from errands.kinds.retail.store.storefront import Storefront

LEVELS = (1, 4, 16)  # A task of a higher level takes seconds.


def catalog_info(catalog: Catalog) -> JsonObject:
    """A level counts only if a task of it has just been composed and certified."""
    try:
        composer = RetailComposer(Storefront(published(catalog)), 0)
    except InputError as error:  # Nothing is published, which is no reason to withhold the rest.
        why = dict.fromkeys(map(str, LEVELS), str(error).partition(";")[0])
        return {"retail": {family: {"levels": [], "unsupported": why} for family in FAMILIES}}
    found = {}
    for family in FAMILIES:
        levels = [level for level in LEVELS if composer.task(family, level)]
        why = {str(level): composer.given_up[family, level] for level in LEVELS if level not in levels}
        found[family] = {"levels": levels, "unsupported": why}
    return {"retail": found}
