"""The formats that can be imported, and the import that runs over whichever one the files are in."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from errands.catalog.importers import (
    any_table,
    magento,
    merchant,
    shopify_csv,
    shopify_json,
    shoppingbench,
    woocommerce,
)
from errands.catalog.importers.job import Job
from errands.catalog.importers.spellings import Spellings
from errands.catalog.importers.spool import uniquely_keyed
from errands.catalog.model import MAX_FIELD_BYTES, Listing
from errands.core.errors import InputError
from errands.files.source import Source

IMPORT_VERSION = 6  # Raise it whenever the same files and flags would give other listings.


class Format(msgspec.Struct, frozen=True):
    """One kind of export."""

    name: str
    recognises: Callable[[Source, Job], bool]
    read: Callable[[Sequence[Source], Job], Iterator[Listing]]


FORMATS = (  # A file is of the first that recognises it.
    Format("shopify_csv", shopify_csv.recognises, shopify_csv.read),
    Format("shopify_json", shopify_json.recognises, shopify_json.read),
    Format("magento_csv", magento.recognises, magento.read),
    Format("woocommerce_csv", woocommerce.recognises, woocommerce.read),
    Format("google_merchant", merchant.recognises, merchant.read),
    Format("shoppingbench", shoppingbench.recognises, shoppingbench.read),
    Format("table", any_table.recognises, any_table.read),
)


class Import:
    """Files being read. `currency`, `skipped` and `warnings` are complete once `listings()` is exhausted."""

    def __init__(self, format: Format, files: Sequence[Source], job: Job) -> None:
        self.format = format.name
        self.currency = ""
        self.skipped: dict[str, int] = {}
        self.warnings: list[str] = []
        self._listings = self._read(format, files, job)

    def listings(self) -> Iterator[Listing]:
        """The listings by id, so that the order of an export does not change the digest. They can be read once."""
        return self._listings

    def _read(self, format: Format, files: Sequence[Source], job: Job) -> Iterator[Listing]:
        kept = 0
        spellings = Spellings()
        for listing_id, listing in uniquely_keyed(_observed(format.read(files, job), spellings), Listing):
            kept += 1
            yield msgspec.structs.replace(spellings.respell(listing), id=listing_id)
        self.skipped = job.tally.skipped()
        if not kept:
            raise self._nothing_kept(files, job)
        job.ignored.check(", ".join(str(file.path) for file in files))
        self.currency = job.currency.settle(job.tally)
        self.warnings = job.tally.warnings()

    def _nothing_kept(self, files: Sequence[Source], job: Job) -> InputError:
        names = ", ".join(str(file.path) for file in files)
        if not self.skipped:
            return InputError(f"{names}: has a header but no rows; export the products again")
        if "other_currency" in self.skipped:
            return InputError(f"{names}: no price is in {job.currency.chosen}; correct --currency or leave it out")
        reasons = ", ".join(f"{reason}: {count}" for reason, count in self.skipped.items())
        return InputError(f"{names}: no product has a price above 0 (rows skipped: {reasons}); fill in the prices")


def read_files(
    paths: Sequence[Path],
    *,
    currency: str | None = None,
    category: str | None = None,
    decimal: str | None = None,
    columns: Sequence[str] = (),
) -> Import:
    """Start to import one export, which may be split over several files. Each of `columns` is "FIELD=COLUMN".

    Bad flags and files of the wrong kind are refused here; a fault further into a file, by `listings()`.
    """
    if not paths:
        raise InputError("no file to import; name at least one")
    job = Job(currency=currency, category=category, decimal=decimal, columns=columns)
    files = [Source(path, MAX_FIELD_BYTES) for path in paths]
    format = _detect(files[0], job)
    for file in files[1:]:
        if (other := _detect(file, job)) != format:
            raise InputError(
                f"{file.path}: is in the format {other.name}, but {paths[0]} is in {format.name}; import them apart"
            )
    for file in files:
        if file.guessed_encoding:
            problem = f"is not UTF-8 and was read as {file.guessed_encoding}; if letters look wrong, save it as UTF-8"
            job.tally.warn(problem, str(file.path))
    return Import(format, files, job)


def _detect(file: Source, job: Job) -> Format:
    for format in FORMATS:
        if format.recognises(file, job):
            return format
    if file.is_blank():
        raise InputError(f"{file.path}: is empty of products; export it again")
    raise any_table.explain(file, job)


def _observed(listings: Iterator[Listing], spellings: Spellings) -> Iterator[tuple[str, Listing]]:
    for listing in listings:
        spellings.observe(listing)
        yield listing.id, listing
