"""Opening a suite of any kind."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from errands.core.errors import InputError
from errands.core.protocols import Suite
from errands.core.storage import PathLike, read_manifest
from errands.runs.records import MANIFEST, SUITE
from errands.shop.suite import FORMAT_VERSION, ShopSuite

LOADERS: dict[str, Callable[[Path], Suite]] = {"shop": ShopSuite.load}


class _Kind(msgspec.Struct):
    kind: str


def load_suite(path: PathLike) -> Suite:
    """Read the suite in a suite folder, or the one that a run carries."""
    folder = Path(path)
    if (folder / MANIFEST).is_file():
        folder /= SUITE
    kind = read_manifest(folder, "suite", _Kind, FORMAT_VERSION).kind
    if kind not in LOADERS:
        raise InputError(f"{folder} holds {kind!r} tasks, which this release does not know; upgrade Errands")
    return LOADERS[kind](folder)
