"""What the kinds that are set in a store have in common: a suite that carries its catalog."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from errands.catalog.catalog import Catalog
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.suite import MANIFEST, Suite, SuiteManifest
from errands.core.task import Task

T = TypeVar("T", bound=Task)
CATALOG = "catalog"


class CatalogSuite(Suite[T]):
    """A sealed set of tasks, with the catalog that they are about."""

    def __init__(self, kind: Kind, catalog: Catalog, tasks: Sequence[T], settings: JsonObject | None = None) -> None:
        super().__init__(kind, tasks, settings)
        self.catalog, self.basis = catalog, catalog.digest

    @property
    def on_catalog(self) -> str:
        """The end of its description."""
        manifest = self.catalog.manifest
        return f"on {'a synthetic' if manifest.synthetic else 'an imported'} catalog of {manifest.listings:,} listings"

    def save_shared(self, folder: Path) -> None:
        self.catalog.copy_to(folder / CATALOG)

    @classmethod
    def from_documents(cls, kind: Kind, catalog: Catalog, documents: dict[str, bytes]) -> "CatalogSuite[Any]":
        """The suite of tasks that a dataset of format 1 holds, each as `to_dict` gave it and by its place there."""
        raise InputError(f"an archive of {kind.name} tasks must hold their suite; get the archive again")


def own_catalog(suite: Path, manifest: SuiteManifest) -> Catalog:
    """The catalog in a suite's folder."""
    if not (folder := suite / CATALOG).is_dir():
        raise InputError(f"{folder} is missing, and a suite needs its catalog; restore it from a copy")
    catalog = Catalog(folder)
    if catalog.digest != manifest.catalog_digest:
        raise InputError(f"{folder} is not the catalog that {MANIFEST} names; restore the suite from a copy")
    return catalog


def catalog_beside(tasks: Path) -> Path | None:
    """If a file of tasks lies in a suite folder, that suite's catalog."""
    return tasks.parent / CATALOG if (tasks.parent / MANIFEST).is_file() else None
