"""Giving each variant of a listing a SKU of its own, whatever the order of the rows."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import msgspec

from errands.catalog.importers.cells import slug
from errands.catalog.model import Variant

_MAX_SLUG_CHARS = 60


def with_unique_skus(listing_id: str, variants: Sequence[Variant]) -> tuple[Variant, ...]:
    """Keep a SKU that is unique in the listing, and derive the rest from the options.

    No two of the variants may agree in SKU, options and price.
    """
    if len({variant.sku for variant in variants} - {""}) == len(variants):
        return tuple(variants)
    uses = Counter(variant.sku for variant in variants)
    own = {sku for sku, count in uses.items() if sku and count == 1}
    wanted = [variant.sku if variant.sku in own else _readable(listing_id, variant) for variant in variants]
    claims = Counter(wanted)
    return tuple(
        variant
        if variant.sku in own
        else msgspec.structs.replace(variant, sku=sku if claims[sku] == 1 else f"{sku}-{_fingerprint(variant)}")
        for variant, sku in zip(variants, wanted, strict=True)
    )


def _readable(listing_id: str, variant: Variant) -> str:
    options = slug(" ".join(variant.options.values()))[:_MAX_SLUG_CHARS].rstrip("-.")
    return "-".join(filter(None, (variant.sku, options))) or listing_id


def _fingerprint(variant: Variant) -> str:
    """Tells apart variants whose readable SKUs agree, such as sizes "S" and "S+"."""
    return hashlib.sha256(msgspec.json.encode((variant.sku, variant.options, variant.price))).hexdigest()[:8]
