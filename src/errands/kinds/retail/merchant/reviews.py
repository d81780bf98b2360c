"""Reading `--reviews`: a review app's export. Only the rating, the title and the text of a review are kept."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import msgspec

from errands.catalog.catalog import Catalog
from errands.catalog.flags import truth
from errands.catalog.importers.cells import identifier, label, one_line, plain_text, shown
from errands.catalog.model import MAX_FIELD_BYTES, Listing
from errands.catalog.references import find_product
from errands.catalog.values import is_placeholder
from errands.core.data import load_data
from errands.core.errors import InputError
from errands.core.text import count
from errands.files.record import FileRecord, number
from errands.files.source import RecordFile
from errands.files.table import column_key
from errands.kinds.retail.store.storefront import ProductReview

MOST_REVIEWS, LONGEST_REVIEW = 8, 600  # Ten pages are opened at once, and must fit a model's context.
_EMAIL = re.compile(r"(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")
_RATING = re.compile(r"([0-5](?:[.,]\d+)?)\s*(?:/\s*5|(?:out )?of 5)?\s*(?:stars?)?", re.I)

log = logging.getLogger(__name__)


class _ReviewColumns(msgspec.Struct):
    published: frozenset[str]
    nameless: frozenset[str]
    columns: dict[str, list[str]]


_KNOWN = load_data(__file__, "reviews.toml", _ReviewColumns)


def read_reviews(path: Path, catalog: Catalog) -> dict[str, list[ProductReview]]:
    """The first few published reviews of each product, by its id."""
    source, products = RecordFile(path, MAX_FIELD_BYTES), _ReviewedProducts(catalog)
    if source.names(_is_header) is None:
        raise InputError(
            f"{path}: has no header with a product (such as sku or product_handle) and a review (such as body or "
            "review); export the reviews again, or rename those columns"
        )
    found: dict[str, dict[ProductReview, None]] = {}
    left_out, unknown = Counter[str](), ""
    for record in source.records(_is_header):
        row = _ReviewRow(record)
        if not row.is_published:
            left_out["not published"] += 1
        elif not (listing := next(filter(None, map(products.find, row.cells("product"))), None)):
            left_out["of no product in the catalog"] += 1
            unknown = unknown or next(iter(row.cells("product")), "")
        elif not (review := row.review(listing)):
            left_out["with no text"] += 1
        elif len(found.setdefault(listing.id, {})) == MOST_REVIEWS:
            left_out[f"beyond a product's first {MOST_REVIEWS}"] += 1
        else:
            found[listing.id][review] = None
    why = ", ".join(f"{times:,} {reason}" for reason, times in left_out.items())
    if not found:
        fix = f"name each product as the catalog does, which has no {shown(unknown)}" if unknown else "export it again"
        raise InputError(f"{path}: has no review to show{why and f' ({why})'}; {fix}")
    if left_out:
        log.warning(f"{path}: left out {count(left_out.total(), 'review')}: {why}")
    return {product: list(reviews) for product, reviews in sorted(found.items())}


def _is_header(names: Sequence[str]) -> bool:
    keys = set(map(column_key, names))
    return not any(keys.isdisjoint(_KNOWN.columns[field]) for field in ("product", "text"))


class _ReviewedProducts:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self.find = catalog, cache(self._find)

    def _find(self, cell: str) -> Listing | None:
        if found := find_product(self._catalog, identifier(cell)):
            return found.listing
        titled = self._by_title.get(label(cell).casefold(), [])
        return self._catalog.listing(titled[0]) if len(titled) == 1 else None

    @cached_property
    def _by_title(self) -> dict[str, list[str]]:
        ids: dict[str, list[str]] = {}
        for listing in self._catalog:
            ids.setdefault(listing.title.casefold(), []).append(listing.id)
        return ids


class _ReviewRow:
    def __init__(self, record: FileRecord) -> None:
        self._place = record.place
        self._fields = {column_key(name): value for name, value in record.fields.items()}

    def cells(self, field: str) -> list[str]:
        """What each of the field's columns holds. In JSON, that may be an object such as {"name": ...}."""
        found: list[object] = []
        for value in map(self._fields.get, _KNOWN.columns[field]):
            if isinstance(value, dict):
                found += _ReviewRow(FileRecord(self._place, value)).cells(field)
            else:
                found += value if isinstance(value, list) else [value]
        return [each for each in found if each and isinstance(each, str)]

    @property
    def is_published(self) -> bool:
        is_removed = any(each == "1" or truth(each) for each in self.cells("removed"))
        return not is_removed and all(each.lower() in _KNOWN.published for each in self.cells("status")[:1])

    def review(self, listing: Listing) -> ProductReview | None:
        title, text = (self._anonymous("".join(self.cells(field)[:1]), listing) for field in ("title", "text"))
        return ProductReview(self._rating(), title, text) if title or text else None

    def _rating(self) -> float | None:
        cell = unicodedata.normalize("NFKC", "".join(self.cells("rating")[:1]))
        if not cell or is_placeholder(cell):
            return None
        found = _RATING.fullmatch(number(identifier(cell)))
        rating = float(found[1].replace(",", ".")) if found else cell.count("\u2605") or 6
        if rating > 5:
            raise InputError(f"{self._place}: the rating is not a number from 1 to 5; correct it, or leave it blank")
        return rating or None

    def _anonymous(self, markup: str, listing: Listing) -> str:
        """The text without any e-mail address, or the name with which its writer may have signed it."""
        text, own = _EMAIL.sub("[email]", one_line(plain_text(markup))), f"{listing.brand} {listing.title}".split()
        for name in map(one_line, self.cells("name")):
            parts = [part for part in re.findall(r"\w+", name) if part.lower() not in _KNOWN.nameless]
            words = [each for part in parts if len(part) > 1 and part not in own for each in (part, part.title())]
            whole = [f"(?i:{re.escape(name)})"] * (len(parts) > 1)
            if spellings := "|".join((*whole, *map(re.escape, words))):
                text = re.sub(rf"(?<![\w\[])(?:{spellings})(?!\w)", "[name]", text)
        return text[:LONGEST_REVIEW] + "..." * (len(text) > LONGEST_REVIEW)
