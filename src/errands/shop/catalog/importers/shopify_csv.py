"""Shopify's product CSV. A row is a variant or an extra image; one row of each handle also describes the product."""

import re
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from errands.files.table import Row, find_table
from errands.files.text import TextFile
from errands.shop.catalog.importers.cells import category_path, identifier, label, plain_text, shown, slug, split_list
from errands.shop.catalog.importers.job import UNCATEGORIZED, Job
from errands.shop.catalog.importers.shopify_columns import WORDS, Columns, Fact, is_header
from errands.shop.catalog.importers.skus import with_unique_skus
from errands.shop.catalog.importers.spool import grouped
from errands.shop.catalog.model import MAX_FIELD_BYTES, Listing, Variant

LOOKS_LIKE = "a Shopify product CSV (no header has Handle, Title and Variant Price); export one from Products > Export"

_QUANTITY = re.compile(r"'?(?P<minus>[-\u2212(])?\+?(?P<digits>[0-9][0-9.,'\u2019\s]*)(?:[eE]\+[0-9]+)?\)?")
_TAXONOMY_ID = re.compile(r"gid://.*|[a-z]{2}(?:-[0-9]+)+|[0-9]+")


class _Offer(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What a row says of its variant."""

    sku: str
    values: tuple[str, ...]
    price: str
    available: bool


class _Record(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """One row, the same for old headers and new."""

    file: int
    line: int
    handle: str
    title: str
    vendor: str
    description: str
    type: tuple[str, ...]
    category: tuple[str, ...]
    facts: dict[str, Fact]
    names: tuple[str, ...]
    hidden: bool
    offer: _Offer | None


def recognises(file: TextFile) -> bool:
    """Whether the file has Shopify's header near its top."""
    return find_table(file, is_header) is not None


def read(files: Sequence[TextFile], job: Job) -> Iterator[Listing]:
    """A listing for each handle that has a priced variant."""
    export = _Export(files, job)
    for records in grouped(export.records(), _Record):
        if any(record.offer for record in records):
            yield export.listing(records)


class _Export:
    """The two passes over an export: its rows one by one, then the rows of each handle together."""

    def __init__(self, files: Sequence[TextFile], job: Job) -> None:
        self._files = files
        self._job = job
        self._has_categories = False

    def records(self) -> Iterator[tuple[str, _Record]]:
        for number, file in enumerate(self._files):
            table = find_table(file, is_header)
            assert table is not None
            columns = Columns(table)
            for row in table.rows(MAX_FIELD_BYTES):
                if columns.repeats_header(row):
                    self._job.tally.skip("repeated_header")
                elif columns.is_total(row):
                    self._job.tally.skip("total_row")
                elif record := self._record(number, row, columns):
                    self._has_categories |= bool(record.type or record.category)
                    yield record.handle, record
        self._job.check_prices()

    def _record(self, file: int, row: Row, columns: Columns) -> _Record | None:
        cells = columns.cells(row)
        title = label(cells["title"])
        handle = identifier(cells["handle"]) or slug(title)  # As Shopify does when it imports a row with no handle.
        if not handle:
            self._job.tally.skip("no_handle")
            self._warn("the row has no handle or title, so it was skipped", file, row.line)
            return None
        tags = split_list(cells["tags"], ",")
        return _Record(
            file=file,
            line=row.line,
            handle=handle,
            title=title,
            vendor=label(cells["vendor"]),
            description=plain_text(cells["description"]),
            type=category_path(cells["type"]),
            category=_taxonomy_path(cells["category"]),
            facts=columns.facts(row) | ({"Tags": tags} if tags else {}),
            names=(label(cells["name1"]), label(cells["name2"]), label(cells["name3"])),
            hidden=False in (columns.answer(row, "published"), columns.answer(row, "status")),
            offer=self._offer(file, row, columns, cells),
        )

    def _offer(self, file: int, row: Row, columns: Columns, cells: dict[str, str]) -> _Offer | None:
        sku = identifier(cells["sku"])
        values = (label(cells["value1"]), label(cells["value2"]), label(cells["value3"]))
        if cells["image"] and not (cells["price"] or cells["title"] or sku or any(values)):
            self._job.tally.skip("image_only")
            return None
        price = self._job.admit_price(cells["price"], cells["currency"], self._files[file].path, row.line)
        if price is None:
            return None
        untracked = columns.has("tracker") and not cells["tracker"]
        available = columns.answer(row, "policy") or untracked or self._has_stock(cells["quantity"], file, row.line)
        return _Offer(sku, values, price, available)

    def _has_stock(self, quantity: str, file: int, line: int) -> bool:
        """An absent quantity is not 0: Shopify leaves it out of the export of a store with several locations."""
        if match := _QUANTITY.fullmatch(quantity):
            return not match["minus"] and bool(re.search("[1-9]", match["digits"]))
        if quantity:
            self._warn("the quantity is not a number, so the variant is out of stock", file, line, quantity)
        return not quantity

    def listing(self, records: Sequence[_Record]) -> Listing:
        ranked = sorted(records, key=lambda record: not record.title)  # Sorting a sheet moves the product's own row.
        main = ranked[0]
        self._check_title(ranked)
        facts = {name: fact for record in reversed(ranked) for name, fact in record.facts.items()}
        return Listing(
            id=main.handle,
            title=main.title or main.handle,
            brand=_first(record.vendor for record in ranked),
            category_path=self._category(ranked),
            description=_first(record.description for record in ranked),
            facts=dict(sorted(facts.items())),
            variants=with_unique_skus(main.handle, self._variants(records)),
        )

    def _category(self, records: Sequence[_Record]) -> tuple[str, ...]:
        for path in [record.type for record in records] + [record.category for record in records]:
            if path:
                return path
        return self._job.default_category(self._files[records[0].file].path, others_have_one=self._has_categories)

    def _check_title(self, records: Sequence[_Record]) -> None:
        main = records[0]
        if not main.title:
            self._warn("no row of this handle has a title, so the handle is used", main.file, main.line, main.handle)
        elif other := next((record for record in records if record.title not in ("", main.title)), None):
            self._warn("the handle has a second title; the first was kept", other.file, other.line, other.handle)

    def _variants(self, records: Sequence[_Record]) -> list[Variant]:
        names = self._option_names(records)
        hidden = any(record.hidden for record in records)
        variants: dict[object, Variant] = {}
        choices: set[tuple[str, ...]] = set()
        for record in records:
            if (offer := record.offer) is None:
                continue
            price = self._job.amount(offer.price, self._files[record.file].path)
            if (offer.sku, offer.values, price) in variants:
                self._job.tally.skip("duplicate_variant")
                continue
            if offer.values in choices:
                self._warn(
                    "two variants have the same options; both were kept", record.file, record.line, record.handle
                )
            choices.add(offer.values)
            options = {name: offer.values[slot] for slot, name in names.items() if offer.values[slot]}
            variants[offer.sku, offer.values, price] = Variant(
                offer.sku, options, price, offer.available and not hidden
            )
        return list(variants.values())

    def _option_names(self, records: Sequence[_Record]) -> dict[int, str]:
        """The name of each of the three options that the product really has."""
        names: dict[int, str] = {}
        for slot in range(3):
            name = _first(record.names[slot] for record in records) or f"Option {slot + 1}"
            values = {record.offer.values[slot] for record in records if record.offer}
            if name.casefold() == WORDS.placeholder_option:
                name = WORDS.renamed_placeholder if len(values) > 1 else ""
            elif len(values) == 1 and min(values).casefold() in ("", WORDS.placeholder_value):
                name = ""
            if name:
                names[slot] = self._job.option_names.spell(name, taken=names.values())
        return names

    def _warn(self, problem: str, file: int, line: int, cell: str = "") -> None:
        self._job.tally.warn(problem, f"{self._files[file].path}, line {line}" + (f" ({shown(cell)})" if cell else ""))


def _taxonomy_path(cell: str) -> tuple[str, ...]:
    """The Product Category, unless it is a bare id or Shopify's word for none."""
    return () if cell == UNCATEGORIZED or _TAXONOMY_ID.fullmatch(cell) else category_path(cell)


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")
