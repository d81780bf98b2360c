"""Opening a suite of any kind."""

import os
from collections.abc import Callable
from pathlib import Path

import msgspec

from errands.catalog.folder import MANIFEST as CATALOG_MANIFEST
from errands.core.errors import InputError
from errands.core.protocols import Suite
from errands.core.storage import PathLike, read_manifest
from errands.kinds.desk.oneday.tasks import load_oneday, oneday_data
from errands.kinds.desk.suite import DeskSuite
from errands.kinds.shop.suite import FORMAT_VERSION, ShopSuite
from errands.runs.recorded import load_recorded, only_recorded
from errands.runs.records import MANIFEST
from errands.runs.withheld import suite_folder

LOADERS: dict[str, Callable[[Path], Suite]] = {"shop": ShopSuite.load, "desk": DeskSuite.load}


class _Kind(msgspec.Struct):
    kind: str
    recorded: bool = False


def load_suite(path: PathLike) -> Suite:
    """Read the suite in a suite folder, the one that a run carries, or a folder in AgentIF-OneDay's layout."""
    if data := oneday_data(Path(path)):
        return load_oneday(data)
    stamp, folder = _stamp(path), _suite_folder(path)
    return load_recorded(folder) if stamp.recorded else LOADERS[stamp.kind](folder)


def as_suite(given: Suite | PathLike) -> Suite:
    return load_suite(given) if isinstance(given, str | os.PathLike) else given


def kind_of(path: PathLike) -> str:
    """The kind of errand in a suite that is to be played, found without reading its tasks."""
    if oneday_data(Path(path)):
        return "desk"
    if (stamp := _stamp(path)).recorded:
        raise only_recorded(Path(path))
    return stamp.kind


def _stamp(path: PathLike) -> _Kind:
    folder = _suite_folder(path)
    if folder.is_file() or (folder / CATALOG_MANIFEST).is_file():
        raise InputError(f"{folder} is not a suite folder; for a catalog, try `errands compose --catalog`")
    stamp = read_manifest(folder, "suite", _Kind, FORMAT_VERSION)
    if stamp.kind not in LOADERS and not stamp.recorded:
        raise InputError(f"{folder} holds {stamp.kind!r} tasks, which this release does not know; upgrade Errands")
    return stamp


def _suite_folder(path: PathLike) -> Path:
    return suite_folder(Path(path)) if Path(path, MANIFEST).is_file() else Path(path)
