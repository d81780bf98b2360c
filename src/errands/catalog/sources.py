"""Where a catalog comes from: a folder, a store's export, or the built-in generator."""

import logging
import shutil
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from errands.catalog.catalog import Catalog
from errands.catalog.folder import Origin, make_batch, unreadable, write_batches, write_catalog
from errands.catalog.options import CatalogOptions
from errands.catalog.published import is_all_published, write_published
from errands.catalog.sample import DEFAULT_SIZE, SAMPLE_VERSION, sample_listings
from errands.catalog.suite import catalog_beside
from errands.core.cache import cached_folder
from errands.core.codec import digest, encode, file_digest, pretty
from errands.core.errors import InputError
from errands.core.limits import require_counts
from errands.core.options import given
from errands.core.storage import PathLike, new_folder, parse, write_file

if TYPE_CHECKING:  # The importers are slow to load, and only an export needs them.
    from errands.catalog.importers.formats import Import

log = logging.getLogger(__name__)
_WARNINGS = "warnings.json"  # Kept beside a cached import, so that the second run warns as the first did.
_COLUMNS = "columns.json"  # Not in the manifest, which every suite and export carries.


def open_catalog(
    source: PathLike | None = None,
    *,
    currency: str | None = None,
    category: str | None = None,
    decimal: str | None = None,
    columns: Sequence[str] = (),
) -> Catalog:
    """Open a catalog folder, a store's export, or the built-in catalog. The last two are built once and cached.

    The keywords are those of `import_catalog`, and only an export takes them.
    """
    flags = given(currency=currency, category=category, decimal=decimal, map=list(columns) or None)
    if source is None:
        _refuse(flags, "the built-in catalog is not imported", "name an export")
        return _cached(f"sample-{SAMPLE_VERSION}", lambda folder: _write_sample(folder, DEFAULT_SIZE, 0))
    path = Path(source)
    try:
        if path.is_dir():
            _refuse(flags, f"{path} is a folder, which is not imported again", "name the export itself")
            return Catalog(path)
        if not path.is_file():
            raise InputError(f"{path} does not exist; give a catalog folder or a store's export")
        from errands.catalog.importers.formats import IMPORT_VERSION, read_files

        name = f"import-{IMPORT_VERSION}-{digest([path.name, file_digest(path), flags])[:32]}"
    except OSError as error:
        raise unreadable(path, error) from error
    read = partial(read_files, [path], currency=currency, category=category, decimal=decimal, columns=columns)
    return _cached(name, lambda folder: _write_import(folder, read()))


def catalog_for(options: CatalogOptions) -> Catalog:
    """The catalog to compose from."""
    if isinstance(options.catalog, Catalog):
        return options.catalog
    if not isinstance(options.catalog, Path | None):
        raise InputError(f"--catalog must be a path, not {options.catalog!r:.80}")
    return open_catalog(options.catalog or (options.tasks and catalog_beside(options.tasks)), **options.reading)


def import_catalog(
    files: Sequence[PathLike],
    out: PathLike,
    *,
    currency: str | None = None,
    category: str | None = None,
    decimal: str | None = None,
    columns: Sequence[str] = (),
) -> Catalog:
    """Read a store's export into a new catalog folder. Each of `columns` is "FIELD=COLUMN"."""
    from errands.catalog.importers.formats import read_files

    with new_folder(Path(out)) as folder:
        paths = [Path(file) for file in files]
        read = read_files(paths, currency=currency, category=category, decimal=decimal, columns=columns)
        warnings = _write_import(folder, read)
    for warning in warnings:
        log.warning(warning)
    return Catalog(Path(out))


def sample_catalog(out: PathLike, *, size: int = DEFAULT_SIZE, seed: int = 0) -> Catalog:
    """Generate a synthetic catalog of any size into a new folder."""
    require_counts(size=size)
    with new_folder(Path(out)) as folder:
        _write_sample(folder, size, seed)
    return Catalog(Path(out))


def published(catalog: Catalog) -> Catalog:
    """The catalog without its unpublished products, as a new suite has it. It is built once and cached."""
    if is_all_published(catalog.manifest):
        return catalog
    return _cached(f"published-{digest(catalog.manifest)[:32]}", partial(write_published, catalog))


def imported_columns(catalog: Catalog) -> dict[str, list[str]]:
    """The columns that the import made `shown`, and those that it `kept_out`. Empty if the folder has no record."""
    path = catalog.folder / _COLUMNS
    return parse(path.read_bytes(), dict[str, list[str]], str(path)) if path.is_file() else {}


def _refuse(flags: Collection[str], cause: str, fix: str) -> None:
    if flags:
        raise InputError(f"{cause}; leave out {', '.join(f'--{name}' for name in flags)}, or {fix}")


def _write_import(folder: Path, read: "Import") -> list[str]:
    with closing(read.batches(make_batch)) as batches:  # So that its workers end even if writing fails.
        write_batches(folder, batches, lambda: Origin(read.format, read.currency, dict(read.skipped)))
    write_file(folder / _COLUMNS, pretty({"shown": read.shown, "kept_out": read.kept_out}))
    return read.warnings


def _write_sample(folder: Path, size: int, seed: int) -> list[str]:
    write_catalog(folder, sample_listings(size, seed), lambda: Origin("sample", "USD", synthetic=True))
    return []


def _cached(name: str, write: Callable[[Path], list[str]]) -> Catalog:
    def build(folder: Path) -> None:
        (folder / _WARNINGS).write_bytes(encode(write(folder)))

    folder = cached_folder(name, build)
    try:
        return _reopen(folder)
    except (InputError, OSError):  # Suites share the cache's listings by hard link, so an edit to one damages both.
        shutil.rmtree(folder, ignore_errors=True)
        return _reopen(cached_folder(name, build))


def _reopen(folder: Path) -> Catalog:
    catalog = Catalog(folder)
    for warning in parse((folder / _WARNINGS).read_bytes(), list[str], _WARNINGS):
        log.warning(warning)
    return catalog
