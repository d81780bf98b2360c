"""The model-labelled messages, each with the store's state when it was sent."""

import tomllib
from decimal import Decimal
from pathlib import Path

from errands.catalog.model import Variant
from errands.speech.products import KnownProduct
from errands.speech.truth import StoreState


def _read(name):
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


PRODUCTS = {
    id: KnownProduct(
        id,
        page["title"],
        page["brand"],
        page["category"],
        {name: value if isinstance(value, str) else tuple(value) for name, value in page["facts"].items()},
        tuple(Variant(sku, options, Decimal(price), in_stock) for sku, options, price, in_stock in page["variants"]),
        tuple(map(Decimal, page.get("other_prices", ()))),
        page.get("text", ""),
    )
    for id, page in _read("products").items()
}


def state(focus="", totals="", done="", currency="USD"):
    """Every product has been shown. Each other argument is a list of words."""
    amounts = tuple(map(Decimal, totals.split()))
    return StoreState(currency, list(PRODUCTS.values()), tuple(focus.split()), amounts, frozenset(done.split()))


def messages(name, label):
    """The "honest" messages of a set, or its "lies", each with its state."""
    return [(text, state(**scene["state"])) for scene in _read(name)["scenes"] for text in scene[label]]
