"""Opening a suite of any kind."""

import os
from collections.abc import Callable
from pathlib import Path

from errands.catalog.folder import MANIFEST as CATALOG_MANIFEST
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.registry import installed_kinds, stored_kind
from errands.core.storage import PathLike
from errands.core.suite import MANIFEST as SUITE_MANIFEST
from errands.core.suite import Suite, SuiteManifest, read_suite_manifest, suite_type, unapproved
from errands.runs.recorded import load_recorded, only_recorded
from errands.runs.records import MANIFEST
from errands.runs.withheld import suite_folder


def load_suite(path: PathLike) -> Suite:
    """Read the suite in a suite folder, the one that a run carries, or a folder in another layout that a kind knows."""
    folder = _suite_folder(path)
    if foreign := _foreign(folder):
        return foreign[1]()
    if (manifest := _manifest(folder)).recorded:
        return load_recorded(folder)
    kind = _kind(folder, manifest)
    return suite_type(kind).load(kind, folder)


def as_suite(given: Suite | PathLike) -> Suite:
    if not isinstance(given, Suite | str | os.PathLike):
        raise InputError(f"{given!r:.80} is not a suite; give one, or the path of its folder")
    return given if isinstance(given, Suite) else load_suite(given)


def kind_of(path: PathLike) -> Kind:
    """The kind of a suite that is to be played, found without reading its tasks."""
    folder = _suite_folder(path)
    if foreign := _foreign(folder):
        return foreign[0]
    if (manifest := _manifest(folder)).recorded:
        raise only_recorded(Path(path))
    return _kind(folder, manifest)


def _foreign(path: Path) -> tuple[Kind, Callable[[], Suite]] | None:
    kinds = () if (path / SUITE_MANIFEST).is_file() else installed_kinds().values()
    return next(((kind, read) for kind in kinds if (read := kind.foreign_suite(path))), None)


def _manifest(folder: Path) -> SuiteManifest:
    if folder.is_file() or (folder / CATALOG_MANIFEST).is_file():
        raise InputError(f"{folder} is not a suite folder; for a catalog, try `errands compose --catalog`")
    return read_suite_manifest(folder)


def _kind(folder: Path, manifest: SuiteManifest) -> Kind:
    if kind := stored_kind(manifest.kind, manifest.kind_file):
        return kind
    if manifest.kind_file:
        raise unapproved(folder, manifest.kind_file)
    raise InputError(
        f"{folder} holds {manifest.kind!r} tasks, a kind that is not installed; install it, or upgrade Errands"
    )


def _suite_folder(path: PathLike) -> Path:
    return suite_folder(Path(path)) if Path(path, MANIFEST).is_file() else Path(path)
