"""The formats that can be imported, and the import that reads the files and gives each name one spelling."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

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
from errands.catalog.importers.facts import TAGS, Fact
from errands.catalog.importers.spool import uniquely_keyed
from errands.catalog.model import MAX_FIELD_BYTES, Listing, Variant
from errands.catalog.terms import attribute_key
from errands.core.errors import InputError
from errands.files.source import RecordFile

IMPORT_VERSION = 7  # Raise it whenever the same files and flags would give other listings.


_MAX_KEYS = 20_000  # Keeps memory flat. A name or value first seen after so many others keeps its own spelling.
_MAX_CHARS = 80
_NAMES, _BRAND = "", "Brand"
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])[ _-]+(?=[^\W\d])|(?<=[^\W\d])\.\Z")


class Spellings:
    """Gives each brand, fact name and value the spelling that the catalog uses most. It sees every listing first."""

    def __init__(self) -> None:
        self._counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def observe(self, listing: Listing) -> None:
        """Count the spellings in one listing."""
        self._count(_BRAND, listing.brand)
        for name, fact in listing.facts.items():
            self._count(_NAMES, name)
            for value in () if name == TAGS else (fact,) if isinstance(fact, str) else fact:
                self._count(name, value)
        for name, value in listing.choices():
            self._count(name, value)

    def respell(self, listing: Listing) -> Listing:
        """The listing with the usual spellings, and its facts in order of name."""
        facts: dict[str, Fact] = {}
        for name, fact in sorted(listing.facts.items()):
            facts.setdefault(self._usual(_NAMES, name), self._fact(name, fact))
        return msgspec.structs.replace(
            listing,
            brand=self._usual(_BRAND, listing.brand),
            facts=dict(sorted(facts.items())),
            variants=self._variants(listing),
        )

    def _fact(self, name: str, fact: Fact) -> Fact:
        if isinstance(fact, str):
            return self._usual(name, fact)
        return tuple(dict.fromkeys(self._usual(name, item) for item in fact))

    def _variants(self, listing: Listing) -> tuple[Variant, ...]:
        """Left as they are if only their spelling tells two apart."""
        usual = {(name, value): self._usual(name, value) for name, value in listing.choices()}
        respelled = {(name, value) for (name, _), value in usual.items()}
        if len(respelled) < len(usual) or all(old == new for (_, old), new in usual.items()):
            return listing.variants
        return tuple(
            msgspec.structs.replace(variant, options={choice[0]: usual[choice] for choice in variant.options.items()})
            for variant in listing.variants
        )

    def _count(self, name: str, spelling: str) -> None:
        if 0 < len(spelling) <= _MAX_CHARS and not spelling[0].isdigit():
            key = _key(name, spelling)
            if key in self._counts or len(self._counts) < _MAX_KEYS:
                self._counts[key][spelling] += 1

    def _usual(self, name: str, spelling: str) -> str:
        return self._winners.get(_key(name, spelling), spelling) if len(spelling) <= _MAX_CHARS else spelling

    @cached_property
    def _winners(self) -> dict[tuple[str, str], str]:
        return {key: _commonest(counts) for key, counts in self._counts.items() if len(counts) > 1}


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda each: (-counts[each], each.isupper() or each.islower(), -len(each.split()), each))


@lru_cache(maxsize=32768)
def _key(name: str, spelling: str) -> tuple[str, str]:
    """A value keeps its signs and figures, since "A+" is not "A" and "1.5" is not "15"."""
    if name == _NAMES:
        return name, attribute_key(spelling).replace(" ", "")
    folded = unicodedata.normalize("NFKC", spelling).casefold().replace("gray", "grey")
    return _key(_NAMES, name)[1], _BETWEEN_LETTERS.sub("", folded)


class ImportFormat(msgspec.Struct, frozen=True):
    """One kind of export."""

    name: str
    recognises: Callable[[RecordFile, ImportContext], bool]
    read: Callable[[Sequence[RecordFile], ImportContext], Iterator[Listing]]


FORMATS = (  # A file is of the first that recognises it.
    ImportFormat("shopify_csv", shopify_csv.recognises, shopify_csv.read),
    ImportFormat("shopify_json", shopify_json.recognises, shopify_json.read),
    ImportFormat("wix_csv", wix.recognises, wix.read),
    ImportFormat("squarespace_csv", squarespace.recognises, squarespace.read),
    ImportFormat("bigcommerce_csv", bigcommerce.recognises, bigcommerce.read),
    ImportFormat("prestashop_csv", prestashop.recognises, prestashop.read),
    ImportFormat("etsy_csv", etsy.recognises, etsy.read),
    ImportFormat("lazada", lazada.recognises, lazada.read),
    ImportFormat("magento_csv", magento.recognises, magento.read),
    ImportFormat("woocommerce_csv", woocommerce.recognises, woocommerce.read),
    ImportFormat("google_merchant", merchant.recognises, merchant.read),
    ImportFormat("shoppingbench", shoppingbench.recognises, shoppingbench.read),
    ImportFormat("table", any_table.recognises, any_table.read),
)


class Import:
    """Files being read. All but `format` is complete once `listings()` is exhausted."""

    def __init__(self, format: ImportFormat, files: Sequence[RecordFile], context: ImportContext) -> None:
        self.format = format.name
        self.currency = ""
        self.skipped: dict[str, int] = {}
        self.warnings: list[str] = []
        self.shown: list[str] = []  # The columns, facts and options that pages show.
        self.kept_out: list[str] = []  # The columns that hold something, and that no page shows.
        self._listings = self._read(format, files, context)

    def listings(self) -> Iterator[Listing]:
        """The listings by id, so that the order of an export does not change the digest. They can be read once."""
        return self._listings

    def _read(self, format: ImportFormat, files: Sequence[RecordFile], context: ImportContext) -> Iterator[Listing]:
        kept, policy = 0, context.policy
        attributes: set[str] = set()
        spellings = Spellings()
        for listing_id, listing in uniquely_keyed(_observed(format.read(files, context), spellings), Listing):
            kept += 1
            respelled = spellings.respell(listing)
            if len(attributes) < _MAX_KEYS:
                attributes.update(respelled.facts, *(variant.options for variant in respelled.variants))
            yield msgspec.structs.replace(respelled, id=listing_id)
        self.skipped = context.tally.skipped()
        if not kept:
            raise self._nothing_kept(files, context)
        for named in (policy.ignored, policy.requested):
            named.check(", ".join(str(file.path) for file in files))
        for name, look in policy.suspects.items():
            context.tally.warn(
                f"left out {shown(name)}, whose values look like {look}; if it is a fact, {map_flag('show', name)}"
            )
        self.shown, self.kept_out = policy.report(attributes)
        self.currency = context.currency.settle(context.tally.warn)
        self.warnings = context.tally.warnings()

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


def _observed(listings: Iterator[Listing], spellings: Spellings) -> Iterator[tuple[str, Listing]]:
    for listing in listings:
        spellings.observe(listing)
        yield listing.id, listing
