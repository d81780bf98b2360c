"""The part of a catalog that a new suite's store has: what is published, priced in the currency's own minor unit."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from errands.catalog.catalog import Catalog
from errands.catalog.folder import Manifest, Origin, write_catalog
from errands.catalog.model import Listing
from errands.catalog.money import USUAL_PLACES, decimal_places, to_places
from errands.core.errors import InputError
from errands.core.text import count


def is_all_published(manifest: Manifest) -> bool:
    """Whether a store can have the catalog just as it is."""
    return not (manifest.unpublished or _is_unmarked(manifest)) and decimal_places(manifest.currency) == USUAL_PLACES


def write_published(catalog: Catalog, folder: Path) -> list[str]:
    """Write that part as a catalog of its own, into an empty folder. Returns the warnings."""
    source = catalog.manifest
    if next(_published(catalog), None) is None:
        raise InputError("no product in the catalog is published, so it has nothing to sell; export the live products")
    origin = Origin(source.format, source.currency, source.skipped, source.synthetic)
    left_out = source.listings - write_catalog(folder, _published(catalog), lambda: origin).listings
    if not (left_out and _is_unmarked(source)):
        return []
    return [
        f"Left out {count(left_out, 'listing')} that may be unpublished: the release that imported this catalog "
        "recorded those only as out of stock. To keep what has merely sold out, import it again."
    ]


def _is_unmarked(manifest: Manifest) -> bool:
    """Release 0.1 imported it, and marked an unpublished product only by taking all its variants out of stock."""
    return manifest.unpublished is msgspec.UNSET and not manifest.synthetic and manifest.format != "shoppingbench"


def _published(catalog: Catalog) -> Iterator[Listing]:
    from errands.catalog.importers.visibility import says_hidden  # The importers are slow to load.

    places, is_unmarked = decimal_places(catalog.currency), _is_unmarked(catalog.manifest)
    for listing in catalog:
        if is_unmarked and (says_hidden(listing.facts) or not any(each.in_stock for each in listing.variants)):
            continue
        variants = tuple(each for each in listing.variants if not each.unpublished)
        if places != USUAL_PLACES:
            variants = tuple(replace(each, price=to_places(each.price, places)) for each in variants)
        if variants:
            yield replace(listing, variants=variants)
