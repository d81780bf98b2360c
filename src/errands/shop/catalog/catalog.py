"""An open catalog. Listings are read from disk as they are needed, so its size does not matter."""

import mmap
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec

from errands.core.cache import cache_root, cached_folder
from errands.core.codec import file_digest
from errands.core.errors import InputError
from errands.core.storage import link_or_copy, read_manifest
from errands.shop.catalog.folder import FORMAT_VERSION, INDEX, LISTINGS, MANIFEST, Manifest, catalog_digest
from errands.shop.catalog.index import SearchIndex, write_index
from errands.shop.catalog.model import Listing
from errands.shop.catalog.query import Filter

_KEPT_LISTINGS = 20_000
_FILTER_DEPTH_STEP = 50  # Fetching this many at a time lets the next pages of a filter come from memory.
_decode_listing = msgspec.json.Decoder(Listing).decode


class Catalog:
    """An immutable, content-addressed set of listings, with search."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.manifest = read_manifest(folder, "catalog", Manifest, FORMAT_VERSION)
        self.digest = self.manifest.digest
        self.currency = self.manifest.currency
        path = folder / LISTINGS
        if not path.is_file() or catalog_digest(self.currency, file_digest(path)) != self.digest:
            raise InputError(f"{path} is missing or does not match the digest in {MANIFEST}; import the catalog again")
        with path.open("rb") as file:
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._by_offset: dict[int, Listing] = {}
        self._by_id: dict[str, Listing] = {}
        self._filter = lru_cache(maxsize=64)(lambda wanted, depth: self._index.filter(wanted, depth))

    def __iter__(self) -> Iterator[Listing]:
        return (listing for _, listing in self._scan())

    def listing(self, listing_id: str) -> Listing | None:
        """The listing with this id, if there is one."""
        if listing := self._by_id.get(listing_id):
            return listing
        return next((found for found in self._read(self._index.find(listing_id)) if found.id == listing_id), None)

    def search(self, text: str, depth: int) -> list[Listing]:
        """The `depth` listings that match the words best. Any text is a plain query."""
        return self._read(self._index.search(text, depth))

    def filter(self, wanted: Filter, start: int, stop: int) -> tuple[list[Listing], int]:
        """A slice of the listings that pass, by price, and how many pass in all."""
        offsets, total = self._filter(wanted, -(-stop // _FILTER_DEPTH_STEP) * _FILTER_DEPTH_STEP)
        return self._read(offsets[start:stop]), total

    def copy_to(self, folder: Path) -> None:
        """Put the catalog into a suite. The index goes to the cache instead, as its bytes differ with each build."""
        folder.mkdir()
        link_or_copy(self.folder / LISTINGS, folder / LISTINGS)
        shutil.copyfile(self.folder / MANIFEST, folder / MANIFEST)
        if (own := self.folder / INDEX).is_dir():
            cached_folder(
                self._cached_index,
                lambda scratch: shutil.copytree(own, scratch, copy_function=link_or_copy, dirs_exist_ok=True),
            )

    @property
    def _cached_index(self) -> str:
        return f"{INDEX}-{self.digest[:32]}"

    @cached_property
    def _index(self) -> SearchIndex:
        """The folder's own index, else the cache's. One that is absent, damaged or outdated is built again."""
        cached = cache_root() / self._cached_index
        for folder in (self.folder / INDEX, cached):
            try:
                index = SearchIndex(folder)
            except (OSError, ValueError):
                continue
            if len(index) == self.manifest.listings:
                return index
        shutil.rmtree(cached, ignore_errors=True)
        return SearchIndex(cached_folder(self._cached_index, lambda scratch: write_index(scratch, self._scan())))

    def _scan(self) -> Iterator[tuple[int, Listing]]:
        offset = 0
        while (end := self._data.find(b"\n", offset)) != -1:
            yield offset, _decode_listing(self._data[offset:end])
            offset = end + 1

    def _read(self, offsets: Sequence[int]) -> list[Listing]:
        known = self._by_offset
        return [known.get(offset) or self._load(offset) for offset in offsets]

    def _load(self, offset: int) -> Listing:
        if len(self._by_offset) >= _KEPT_LISTINGS:
            self._by_offset.clear()
            self._by_id.clear()
        listing = _decode_listing(self._data[offset : self._data.find(b"\n", offset)])
        self._by_offset[offset] = self._by_id[listing.id] = listing
        return listing
