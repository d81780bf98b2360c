"""A catalog on disk: `catalog.json`, `listings.jsonl` and a search index."""

import hashlib
import mmap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import accumulate, chain, islice
from pathlib import Path

import msgspec

from errands.catalog.index import INDEX_VERSION, IndexEntry, index_entry, seal_index, write_entries
from errands.catalog.model import Listing
from errands.catalog.terms import name_key
from errands.core.codec import digest, encode, file_digest, pretty
from errands.core.errors import InputError
from errands.core.storage import read_manifest, write_file, writing

FORMAT_VERSION = 1
MANIFEST = "catalog.json"
LISTINGS = "listings.jsonl"
INDEX = f"index-{INDEX_VERSION}"
_MAPPED_BYTES = 64 * 2**20
_MAPPED_AROUND = 64 * 2**10  # What Linux maps along with a page that is read.
_BATCH = 256
_MEND = "restore it from a copy, or import the catalog again"


class Origin(msgspec.Struct, frozen=True):
    """Where listings came from. An importer knows this only once it has read every row."""

    format: str
    currency: str
    skipped: dict[str, int] = {}
    synthetic: bool = False


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """The content of `catalog.json`."""

    format_version: int = FORMAT_VERSION
    format: str
    listings: int
    variants: int
    unpublished: int | msgspec.UnsetType = msgspec.UNSET  # Of the variants. Release 0.1 did not mark them.
    currency: str
    min_price: Decimal
    max_price: Decimal
    digest: str
    skipped: dict[str, int]
    synthetic: bool
    categories: dict[str, int]  # Each narrowest category with its number of listings, largest first.


class Lines:
    """A file's lines, by offset. They can still be read after the file has been moved or deleted."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._can_outgrow = len(self._data) > _MAPPED_BYTES and hasattr(mmap, "MADV_DONTNEED")
        self._mapped = 0

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        offset = 0
        while offset < len(self._data):
            yield offset, (line := self.at(offset))
            offset += len(line)

    def at(self, offset: int) -> bytes:
        """The line that starts here, with its ending."""
        line = self._data[offset : self._data.find(b"\n", offset) + 1 or None]
        self._mapped += len(line) + _MAPPED_AROUND
        if self._can_outgrow and self._mapped > _MAPPED_BYTES:  # Or in time the whole file would count as our memory.
            self._data.madvise(mmap.MADV_DONTNEED)
            self._mapped = 0
        return line


def open_listings(folder: Path) -> tuple[Manifest, Lines]:
    """A folder's manifest, and its listings. Refuses a folder in which the two do not agree."""
    path = folder / LISTINGS
    try:
        manifest = read_manifest(folder, "catalog", Manifest, FORMAT_VERSION)
        if manifest.listings != sum(manifest.categories.values()):
            raise InputError(f"{folder / MANIFEST}: the categories do not add up to `listings`; {_MEND}")
        if not path.is_file() or catalog_digest(manifest.currency, file_digest(path)) != manifest.digest:
            raise InputError(f"{path} is missing or does not match the digest in {MANIFEST}; {_MEND}")
        return manifest, Lines(path)
    except OSError as error:
        raise unreadable(folder, error) from error


def unreadable(place: Path, error: OSError) -> InputError:
    """The error for a file that is there, but that the system will not hand over."""
    return InputError(f"cannot read {error.filename or place}: {error.strerror}; check the path and its permissions")


def catalog_digest(currency: str, listings_digest: str) -> str:
    """A catalog is its listings and its currency. The file that it came from does not count."""
    return digest([currency, listings_digest])


class Batch(msgspec.Struct, frozen=True):
    """One or more listings, with all the work done on them that needs no others."""

    lines: list[bytes]
    entries: list[IndexEntry]
    categories: Counter[str]
    variants: int
    unpublished: int
    lowest: Decimal
    highest: Decimal


def make_batch(listings: Iterable[Listing]) -> Batch:
    lines, entries, categories, prices, unpublished = [], [], [], [], 0
    for listing in listings:
        lines.append(encode(listing) + b"\n")
        entries.append(index_entry(listing))
        categories.append(listing.category_path[-1])
        for variant in listing.variants:
            prices.append(variant.price)
            unpublished += variant.unpublished
    return Batch(lines, entries, Counter(categories), len(prices), unpublished, min(prices), max(prices))


def write_catalog(folder: Path, listings: Iterable[Listing], origin: Callable[[], Origin]) -> Manifest:
    """Stream one or more listings into an empty folder. `origin` is called after the last of them."""
    remaining = iter(listings)
    return write_batches(folder, map(make_batch, iter(lambda: list(islice(remaining, _BATCH)), [])), origin)


def write_batches(folder: Path, batches: Iterator[Batch], origin: Callable[[], Origin]) -> Manifest:
    """As `write_catalog`, for listings in batches."""
    hasher = hashlib.sha256()
    categories: Counter[str] = Counter()
    variants, unpublished, lowest, highest = 0, 0, Decimal("Infinity"), Decimal(0)
    first = list(islice(batches, 1))  # An import forks its workers now, before the index has threads.

    def written() -> Iterator[tuple[int, IndexEntry]]:
        nonlocal variants, unpublished, lowest, highest
        with writing(folder / LISTINGS), (folder / LISTINGS).open("wb") as file:
            for batch in chain(first, batches):
                yield from zip(accumulate(map(len, batch.lines), initial=file.tell()), batch.entries, strict=False)
                file.write(text := b"".join(batch.lines))
                hasher.update(text)
                variants, unpublished = variants + batch.variants, unpublished + batch.unpublished
                lowest, highest = min(lowest, batch.lowest), max(highest, batch.highest)
                categories.update(batch.categories)

    (folder / INDEX).mkdir()
    write_entries(folder / INDEX, written())
    source = origin()
    manifest = Manifest(
        format=source.format,
        listings=categories.total(),
        variants=variants,
        unpublished=unpublished,
        currency=source.currency,
        min_price=lowest,
        max_price=highest,
        digest=catalog_digest(source.currency, hasher.hexdigest()),
        skipped=dict(sorted(source.skipped.items())),
        synthetic=source.synthetic,
        categories=_merge_spellings(categories),
    )
    seal_index(folder / INDEX, manifest.digest)
    write_file(folder / MANIFEST, pretty(manifest))
    return manifest


def _merge_spellings(categories: Counter[str]) -> dict[str, int]:
    """Count "Lock" and "Locks" as one, under the commoner spelling."""
    names: dict[str, str] = {}
    merged: Counter[str] = Counter()
    for name, count in categories.most_common():
        merged[names.setdefault(name_key(name), name)] += count
    return dict(merged.most_common())
