"""Finding a product by any name that its platform has for it: an id, a global id, a handle, a SKU or a link."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from errands.catalog.catalog import Catalog
from errands.catalog.full_text import name_forms
from errands.catalog.model import Listing, Variant, variant_key

_VARIANT_PARAMETERS = ("variant", "variant_id", "variation_id", "sku")


class Referent(NamedTuple):
    """What a reference names."""

    listing: Listing
    variant: Variant | None  # None if it names the product as a whole.


def find_product(catalog: Catalog, reference: str) -> Referent | None:
    """None if no product goes by that name, or several do."""
    reference = reference.strip()
    if listing := catalog.listing(reference):
        return Referent(listing, None)
    for separator in re.finditer("(?=::)", reference):
        if (listing := catalog.listing(reference[: separator.start()])) and (found := find_variant(listing, reference)):
            return Referent(listing, found)
    for name in _names(reference):
        listings = catalog.known_as(name)
        if len(listings := [each for each in listings if each.id.casefold() == name] or listings) == 1:
            return Referent(listings[0], find_variant(listings[0], reference))
    return None


def find_variant(listing: Listing, reference: str) -> Variant | None:
    """The one variant of a listing that has this as its SKU, its key, its platform's id or its link."""
    reference = reference.strip()
    is_key = "::" in reference
    for variant in listing.variants:
        if reference == variant.sku or (is_key and reference == variant_key(listing.id, variant.sku)):
            return variant
    for name in _names(reference):
        known = [each for each in listing.variants if any(name in name_forms(own) for own in (each.sku, *each.aliases))]
        if len(known) == 1:
            return known[0]
    return None


def _names(reference: str) -> Iterator[str]:
    """What a reference may be known as, the most exact first."""
    yield reference.casefold()
    if reference.casefold().startswith("gid://"):
        yield reference.partition("?")[0].casefold()
        yield reference.partition("?")[0].rpartition("/")[2].casefold()  # An export may have only the number.
    elif "/" in reference or "?" in reference:
        path, _, query = reference.partition("#")[0].partition("?")
        yield from (value.casefold() for name, value in parse_qsl(query) if name.lower() in _VARIANT_PARAMETERS)
        yield from name_forms(f"/{path}")
        if parts := [unquote(each) for each in path.split("/") if each]:
            yield parts[-1].casefold()
