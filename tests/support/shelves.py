"""Small catalogs written in a test, and the real ones."""

import tempfile
from decimal import Decimal
from functools import cache
from itertools import cycle
from pathlib import Path

from errands.catalog.catalog import Catalog
from errands.catalog.folder import Origin, write_catalog
from errands.catalog.model import Listing, Variant
from errands.catalog.sources import open_catalog
from errands.kinds.shop.compose.composer import compose

COLORS = ("Black", "Blue", "Green", "Red", "White")
LIDS = ("straw", "spout", "screw cap", "flip top", "cork", "push button", "loop")


def listing(name, *, title=None, category="Kettles", brand="", price=20, in_stock=True, variants=None, **facts):
    """`variants` is a list of options; without it there is one variant. Each has the SKU v0, v1, ..."""
    return Listing(
        id=name,
        title=title or f"Model {name}",
        brand=brand,
        category_path=tuple(category.split(" > ")),
        facts=facts,
        variants=tuple(
            Variant(f"v{index}", options, Decimal(str(price)), in_stock)
            for index, options in enumerate(variants or [{}])
        ),
    )


def kettles(count=35, *, scale=1, **fields):
    """Five colors, seven lids and three brands that have nothing to do with each other, at rising prices."""
    rows = zip(range(count), cycle(COLORS), cycle(LIDS), cycle(("Acme", "Borel", "Corvo")))
    return [
        listing(
            f"k{n}",
            **{"brand": brand, "price": (20 + n) * scale, "Color": color, "Lid": lid, "Rating": f"4.{n % 9}"} | fields,
        )
        for n, color, lid, brand in rows
    ]


def catalog_of(parent, listings, currency="USD"):
    """A new catalog folder under `parent`, opened."""
    folder = Path(tempfile.mkdtemp(prefix="catalog-", dir=parent))
    write_catalog(folder, listings, lambda: Origin("test", currency))
    return Catalog(folder)


@cache
def opened(source, /):
    """A store's export, or for None the built-in catalog, opened once."""
    return open_catalog(source)


@cache
def composed(source, n, seed, difficulty, /):
    """A suite, composed once."""
    return compose(opened(source), n, seed, difficulty)


def built_in(difficulty):
    return composed(None, 90 if difficulty == "standard" else 40, 0, difficulty)


def verdicts_of(suite):
    for task in suite.tasks:
        episode = suite.start(task.id)
        for call in task.solution:
            episode.call(call["name"], **call["args"])
        yield episode.verdict()
