"""Opening a suite of any kind."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from errands.core.errors import InputError
from errands.core.protocols import Suite
from errands.core.storage import PathLike, read_manifest
from errands.desk.oneday import load_oneday, oneday_data
from errands.desk.suite import DeskSuite
from errands.runs.records import MANIFEST, SUITE
from errands.shop.catalog.folder import MANIFEST as CATALOG_MANIFEST
from errands.shop.suite import FORMAT_VERSION, ShopSuite

LOADERS: dict[str, Callable[[Path], Suite]] = {"shop": ShopSuite.load, "desk": DeskSuite.load}


class _Kind(msgspec.Struct):
    kind: str


def load_suite(path: PathLike) -> Suite:
    """Read the suite in a suite folder, the one that a run carries, or a folder in AgentIF-OneDay's layout."""
    if data := oneday_data(Path(path)):
        return load_oneday(data)
    return LOADERS[kind_of(path)](_suite_folder(path))


def kind_of(path: PathLike) -> str:
    """The kind of errand in a suite, found without reading its tasks."""
    if oneday_data(Path(path)):
        return "desk"
    folder = _suite_folder(path)
    if folder.is_file() or (folder / CATALOG_MANIFEST).is_file():
        raise InputError(f"{folder} is not a suite folder; if it is a catalog, pass it with --catalog")
    kind = read_manifest(folder, "suite", _Kind, FORMAT_VERSION).kind
    if kind not in LOADERS:
        raise InputError(f"{folder} holds {kind!r} tasks, which this release does not know; upgrade Errands")
    return kind


def _suite_folder(path: PathLike) -> Path:
    return Path(path, SUITE) if Path(path, MANIFEST).is_file() else Path(path)
