"""The formats that can be imported, and the import that reads the files and gives each name one spelling."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from errands.catalog.importers import (
    any_table,
    bigcommerce,
    etsy,
    lazada,
    magento,
    merchant,
    prestashop,
    shopify_csv,
    shopify_json,
    shoppingbench,
    squarespace,
    wix,
    woocommerce,
)
from errands.catalog.importers.cells import map_flag, shown
from errands.catalog.importers.context import ImportContext
from errands.catalog.importers.entries import ProductRow, one_listing
from errands.catalog.importers.sharing import batches, shared, workers
from errands.catalog.importers.spellings import Respeller, Spelling, SpellingCounts, spellings_in
from errands.catalog.importers.spool import Stored, grouped, pack, rows_in, uniquely_keyed
from errands.catalog.model import MAX_FIELD_BYTES, Listing
from errands.core.errors import InputError
from errands.files.source import RecordFile

IMPORT_VERSION = 7  # Raise it whenever the same files and flags would give other listings.

_MAX_ATTRIBUTES = 20_000  # Keeps memory flat.
_unpack_listing = msgspec.msgpack.Decoder(Listing).decode

T = TypeVar("T")
Convert = Callable[[Iterable[Listing]], T]


class ImportFormat(msgspec.Struct, frozen=True):
    """One kind of export."""

    name: str
    recognises: Callable[[RecordFile, ImportContext], bool]
    read: Callable[[Sequence[RecordFile], ImportContext], Iterator[Stored]]  # Runs of rows, by product.
    listings: Callable[[list[Any], ImportContext], list[Listing]] = one_listing  # What all the rows of a key make.
    row: type = ProductRow


FORMATS = (  # A file is of the first that recognises it.
    ImportFormat("shopify_csv", shopify_csv.recognises, shopify_csv.read, shopify_csv.listings, shopify_csv.ShopifyRow),
    ImportFormat("shopify_json", shopify_json.recognises, shopify_json.read),
    ImportFormat("wix_csv", wix.recognises, wix.read),
    ImportFormat("squarespace_csv", squarespace.recognises, squarespace.read),
    ImportFormat("bigcommerce_csv", bigcommerce.recognises, bigcommerce.read),
    ImportFormat("prestashop_csv", prestashop.recognises, prestashop.read),
    ImportFormat("etsy_csv", etsy.recognises, etsy.read),
    ImportFormat("lazada", lazada.recognises, lazada.read, lazada.listings),
    ImportFormat("magento_csv", magento.recognises, magento.read),
    ImportFormat("woocommerce_csv", woocommerce.recognises, woocommerce.read),
    ImportFormat("google_merchant", merchant.recognises, merchant.read),
    ImportFormat("shoppingbench", shoppingbench.recognises, shoppingbench.read, shoppingbench.listings),
    ImportFormat("table", any_table.recognises, any_table.read, any_table.listings),
)


class Import:
    """Files being read. They are read once, and then all the fields are complete; `format` is from the start."""

    def __init__(self, format: ImportFormat, files: Sequence[RecordFile], context: ImportContext) -> None:
        self.format = format.name
        self.currency = ""
        self.skipped: dict[str, int] = {}
        self.warnings: list[str] = []
        self.shown: list[str] = []  # The columns, facts and options that pages show.
        self.kept_out: list[str] = []  # The columns that hold something, and that no page shows.
        self._format, self._files, self._context = format, files, context

    def listings(self) -> Iterator[Listing]:
        """The listings by id, so that the order of an export does not change the digest."""
        return chain.from_iterable(self.batches(list))

    def batches(self, convert: Convert[T]) -> Generator[T, None, None]:
        """The same listings in batches, each passed through a pure function, which a worker process may call."""
        files, context, policy = self._files, self._context, self._context.policy
        kept, spellings = False, SpellingCounts()
        attributes: set[str] = set()
        with workers(context, sum(file.size for file in files)):
            by_id = uniquely_keyed(self._listings(spellings))
            if first := next(by_id, None):  # By now every spelling has been counted.
                kept, finish = True, partial(_finished, spellings.winners(), convert)
                sized = ((row, len(row[1])) for row in chain([first], by_id))
                for converted, new_names in shared(finish, batches(sized, context), context):
                    for names in new_names:
                        attributes.update(names if len(attributes) < _MAX_ATTRIBUTES else ())
                    yield converted
        self.skipped = context.tally.skipped()
        if not kept:
            raise self._nothing_kept(files, context)
        for named in (policy.ignored, policy.requested):
            named.check(", ".join(str(file.path) for file in files))
        for name, look in policy.suspects.items():
            context.tally.warn(
                f"left out {shown(name)}, whose values look like {look}; if it is a fact, {map_flag('show', name)}"
            )
        self.shown, self.kept_out = policy.report(sorted(attributes))
        self.currency = context.currency.settle(context.tally.warn)
        self.warnings = context.tally.warnings()

    def _rows(self) -> Iterator[Stored]:
        yield from self._format.read(self._files, self._context)
        self._context.check_prices()
        self._context.policy.settle()

    def _listings(self, spellings: SpellingCounts) -> Iterator[Stored]:
        sized = ((group, sum(map(len, group))) for group in grouped(self._rows()))
        for listings, counts in shared(partial(_made, self._format), batches(sized, self._context), self._context):
            spellings.add(counts)
            yield from listings

    def _nothing_kept(self, files: Sequence[RecordFile], context: ImportContext) -> InputError:
        names = ", ".join(str(file.path) for file in files)
        if not self.skipped:
            return InputError(f"{names}: has a header but no rows; export the products again")
        if "other_currency" in self.skipped:
            return InputError(f"{names}: no price is in {context.currency.chosen}; correct --currency or leave it out")
        reasons = ", ".join(f"{reason}: {count}" for reason, count in self.skipped.items())
        blank = "titles" if self.skipped.keys() == {"no_title"} else "prices"
        return InputError(f"{names}: no product has a price above 0 (rows skipped: {reasons}); fill in the {blank}")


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
    context = ImportContext(currency=currency, category=category, decimal=decimal, columns=columns)
    files = [RecordFile(path, MAX_FIELD_BYTES) for path in paths]
    format = _detect(files[0], context)
    for file in files[1:]:
        if (other := _detect(file, context)) != format:
            raise InputError(
                f"{file.path}: is in the format {other.name}, but {paths[0]} is in {format.name}; import them apart"
            )
    for file in files:
        if file.guessed_encoding:
            problem = f"is not UTF-8 and was read as {file.guessed_encoding}; if letters look wrong, save it as UTF-8"
            context.tally.warn(problem, str(file.path))
    return Import(format, files, context)


def _detect(file: RecordFile, context: ImportContext) -> ImportFormat:
    for format in FORMATS:
        if format.recognises(file, context):
            return format
    if file.is_blank():
        raise InputError(f"{file.path}: is empty of products; export it again")
    raise any_table.explain(file, context)


def _made(
    format: ImportFormat, groups: list[list[bytes]], context: ImportContext
) -> tuple[list[Stored], Counter[Spelling]]:
    """The listings that some products' rows make, and the spellings in them."""
    stored: list[Stored] = []
    counts: Counter[Spelling] = Counter()
    products: Iterator[list[object]] = rows_in(groups, format.row)
    for rows in products:
        for listing in format.listings(rows, context):
            stored.append((listing.id, pack(listing)))
            counts.update(spellings_in(listing))
    return stored, counts


def _finished(
    winners: Mapping[tuple[str, str], str], convert: Convert[T], batch: list[Stored], _: ImportContext
) -> tuple[T, list[set[str]]]:
    """A batch respelled and converted, and the names of its facts and options."""
    respeller = Respeller(winners)
    converted = convert(respeller.respell(_unpack_listing(body), listing_id) for listing_id, body in batch)
    return converted, respeller.new_names
