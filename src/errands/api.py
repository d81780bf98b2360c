"""The functions behind `errands.*`. The command line is a thin layer over them."""

from collections.abc import Sequence
from pathlib import Path

from errands.core.storage import PathLike
from errands.shop.catalog.sources import open_catalog
from errands.shop.compose import composer
from errands.shop.suite import ShopSuite


def compose(
    n: int = 90,
    seed: int = 0,
    *,
    catalog: PathLike | None = None,
    difficulty: str = "standard",
    families: Sequence[str] | None = None,
) -> ShopSuite:
    return composer.compose(open_catalog(catalog), n, seed, difficulty, families)


def load_suite(path: PathLike) -> ShopSuite:
    return ShopSuite.load(Path(path))
