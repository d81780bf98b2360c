"""An open catalog. Listings are read from disk as they are needed, so its size does not matter."""

import copy
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from errands.catalog.folder import INDEX, LISTINGS, MANIFEST, open_listings
from errands.catalog.full_text import FULL_TEXT, FullTextIndex, write_full_text
from errands.catalog.index import SearchIndex, is_sealed, seal_index, write_index
from errands.catalog.model import Listing
from errands.catalog.query import Filter
from errands.core.cache import cache_root, cached_folder
from errands.core.codec import pretty
from errands.core.storage import copy_file, link_or_copy, write_file

T = TypeVar("T")
_KEPT_BYTES = 26_000_000  # Of listings. Their pages may take a quarter as much again.
_FILTER_DEPTH_STEP = 50  # Fetching this many at a time lets the next pages of a filter come from memory.
_decode_listing = msgspec.json.Decoder(Listing).decode


class Catalog:
    """An immutable, content-addressed set of listings, with search.

    Only iteration gives descriptions. No task or page uses them, and long ones would fill memory.
    """

    def __init__(self, folder: Path) -> None:
        self.manifest, self._lines = open_listings(folder)
        self.folder = folder.resolve()
        self.digest = self.manifest.digest
        self.currency = self.manifest.currency
        self._by_offset: dict[int, Listing] = {}
        self._by_id: dict[str, Listing] = {}
        self._offsets: dict[str, int] = {}
        self._kept_bytes = 0
        self.pages: dict[str, msgspec.Raw] = {}  # A store's pages, each kept for as long as its listing is.
        self._derived: dict[Callable[[Catalog], Any], Any] | None = None
        self._search = lru_cache(maxsize=64)(lambda text, depth: self._index.search(text, depth))
        self._matching = lru_cache(maxsize=64)(lambda text, scope, depth: self._full_text.matching(text, scope, depth))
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
        return self._read(self._search(text, depth))

    def elsewhere(self, category: str, depth: int) -> list[Listing]:
        """The `depth` listings outside a category that best match all the words of its name."""
        return self._read(self._index.elsewhere(category, depth))

    def filter(self, wanted: Filter, start: int, stop: int) -> tuple[list[Listing], int]:
        """A slice of the listings that pass, by price, and how many pass in all."""
        offsets, total = self._filter(wanted, -(-stop // _FILTER_DEPTH_STEP) * _FILTER_DEPTH_STEP)
        return self._read(offsets[start:stop]), total

    def by_price(self, wanted: Filter, depth: int) -> Iterator[Listing]:
        """The first `depth` listings that pass, each read only when it is reached."""
        return (self._by_offset.get(offset) or self._load(offset) for offset in self._filter(wanted, depth)[0])

    def matching(self, text: str, scope: Filter, depth: int) -> list[Listing]:
        """The best matches in a category and brand, by descriptions too: those with all the words, or else with any."""
        return self._read(self._matching(text, scope, depth))

    def known_as(self, name: str) -> list[Listing]:
        """The listings that have this as a SKU, or as an id on their own platform."""
        return self._read(self._full_text.known_as(name))

    def description(self, listing_id: str) -> str:
        known = self._offsets.get(listing_id)
        offsets = self._index.find(listing_id) if known is None else [known]
        found = (_decode_listing(self._lines.at(offset)) for offset in offsets)
        return next((listing.description for listing in found if listing.id == listing_id), "")

    def for_reuse(self) -> "Catalog":
        """The same catalog, but keeping what `derived` builds. It is for one composer after another, as in a stream."""
        reused = copy.copy(self)
        reused._derived = {}
        return reused

    def derived(self, build: Callable[["Catalog"], T]) -> T:
        """`build(catalog)`, which must depend on nothing else. It is kept only by a catalog that is `for_reuse`."""
        if self._derived is None:
            return build(self)
        if build not in self._derived:
            self._derived[build] = build(self)
        built: T = self._derived[build]
        return built

    def open_full_text(self) -> None:
        """As `open_index`, for `matching` and `known_as`."""
        _ = self._full_text

    def open_index(self) -> SearchIndex:
        """Build it now if need be, so that the wait, or the error, does not fall in an episode."""
        return self._index

    def copy_to(self, folder: Path) -> None:
        """Put the catalog into a suite. The index goes to the cache instead, as its bytes differ with each build."""
        folder.mkdir()
        try:
            copy_file(self.folder / LISTINGS, folder / LISTINGS)
        except FileNotFoundError:  # The folder has been moved or deleted since it was opened.
            with (folder / LISTINGS).open("wb") as file:
                file.writelines(line for _, line in self._lines)
        write_file(folder / MANIFEST, pretty(self.manifest))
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
        was_cached = cached.is_dir()  # One that appears from now on is another process's, and is sound.
        for folder in (self.folder / INDEX, cached):
            if is_sealed(folder, self.digest):
                with suppress(OSError, ValueError):
                    return SearchIndex(folder)
        if was_cached:
            shutil.rmtree(cached, ignore_errors=True)
        return SearchIndex(cached_folder(self._cached_index, self._build_index))

    @cached_property
    def _full_text(self) -> FullTextIndex:
        """It is built only when it is first needed, and kept in the cache alone."""

        def build(folder: Path) -> None:
            write_full_text(folder, self._scan())
            seal_index(folder, self.digest)

        cached = cache_root() / (name := f"{FULL_TEXT}-{self.digest[:32]}")
        if cached.is_dir() and not is_sealed(cached, self.digest):
            shutil.rmtree(cached, ignore_errors=True)
        return FullTextIndex(cached_folder(name, build))

    def _build_index(self, folder: Path) -> None:
        write_index(folder, self._scan())
        seal_index(folder, self.digest)

    def _scan(self) -> Iterator[tuple[int, Listing]]:
        return ((offset, _decode_listing(line)) for offset, line in self._lines)

    def _read(self, offsets: Sequence[int]) -> list[Listing]:
        known = self._by_offset
        return [known.get(offset) or self._load(offset) for offset in offsets]

    def _load(self, offset: int) -> Listing:
        if self._kept_bytes >= _KEPT_BYTES:
            for kept in (self._by_offset, self._by_id, self._offsets, self.pages):
                kept.clear()
            self._kept_bytes = 0
        listing = msgspec.structs.replace(_decode_listing(self._lines.at(offset)), description="")
        self._kept_bytes += listing.footprint()
        self._by_offset[offset] = self._by_id[listing.id] = listing
        self._offsets[listing.id] = offset
        return listing
