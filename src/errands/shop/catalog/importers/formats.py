"""The formats that can be imported, and the import that runs over whichever one the files are in."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from errands.core.errors import InputError
from errands.files.text import TextFile, open_text
from errands.shop.catalog.importers import shopify_csv
from errands.shop.catalog.importers.job import Job
from errands.shop.catalog.model import Listing

IMPORT_VERSION = 3  # Raise it whenever the same files and flags would give other listings.


class Format(msgspec.Struct, frozen=True):
    """One kind of export."""

    name: str
    looks_like: str
    recognises: Callable[[TextFile], bool]
    read: Callable[[Sequence[TextFile], Job], Iterator[Listing]]


FORMATS = (Format("shopify_csv", shopify_csv.LOOKS_LIKE, shopify_csv.recognises, shopify_csv.read),)


class Import:
    """Files being read. `currency`, `skipped` and `warnings` are complete once `listings()` is exhausted."""

    def __init__(self, format: Format, files: Sequence[TextFile], job: Job) -> None:
        self.format = format.name
        self.currency = ""
        self.skipped: dict[str, int] = {}
        self.warnings: list[str] = []
        self._listings = self._read(format, files, job)

    def listings(self) -> Iterator[Listing]:
        """The listings, in the order in which the files first name them. They can be gone through once."""
        return self._listings

    def _read(self, format: Format, files: Sequence[TextFile], job: Job) -> Iterator[Listing]:
        kept = 0
        for listing in format.read(files, job):
            kept += 1
            yield listing
        self.skipped = job.tally.skipped()
        if not kept:
            raise self._nothing_kept(files, job)
        self.currency = job.currency.settle(job.tally)
        self.warnings = job.tally.warnings()

    def _nothing_kept(self, files: Sequence[TextFile], job: Job) -> InputError:
        names = ", ".join(str(file.path) for file in files)
        if not self.skipped:
            return InputError(f"{names}: has a header but no rows; export the products again")
        if "other_currency" in self.skipped:
            return InputError(f"{names}: no price is in {job.currency.chosen}; correct --currency or leave it out")
        reasons = ", ".join(f"{reason}: {count}" for reason, count in self.skipped.items())
        return InputError(f"{names}: no product has a price above 0 (rows skipped: {reasons}); fill in the prices")


def read_files(
    paths: Sequence[Path], *, currency: str | None = None, category: str | None = None, decimal: str | None = None
) -> Import:
    """Start to import one export, which may be split over several files.

    Bad flags and files of the wrong kind are refused here; a fault further into a file, by `listings()`.
    """
    if not paths:
        raise InputError("no file to import; name at least one")
    job = Job(currency=currency, category=category, decimal=decimal)
    files = [open_text(path) for path in paths]
    format = _detect(files[0], FORMATS)
    for file in files[1:]:
        _detect(file, [format])
    for file in files:
        if file.guessed:
            job.tally.warn(
                f"is not UTF-8 and was read as {file.encoding}; if letters look wrong, save it as UTF-8", str(file.path)
            )
    return Import(format, files, job)


def _detect(file: TextFile, formats: Sequence[Format]) -> Format:
    for format in formats:
        if format.recognises(file):
            return format
    if not any(line.strip() for line in file.lines()):
        raise InputError(f"{file.path}: is empty; export it again")
    raise InputError(f"{file.path}: is not {' or '.join(format.looks_like for format in formats)}")
