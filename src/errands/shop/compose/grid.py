"""One category's variants as rows, cheapest first, so that any set of them is a bit mask."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import NamedTuple

from errands.shop.catalog.catalog import Catalog
from errands.shop.catalog.model import Listing, Variant, variant_key
from errands.shop.catalog.shelf import Shelf
from errands.shop.catalog.terms import attribute_key, attribute_kind, name_key, nouns
from errands.shop.catalog.values import Match, canonical, match, terms_in
from errands.shop.compose.lookalikes import lookalikes, strays
from errands.shop.task.model import PRICE, Table
from errands.shop.task.situation import Attribute, Brand, Budget, Category, Predicate


class Row(NamedTuple):
    key: str
    listing: Listing
    variant: Variant
    attributes: dict[str, tuple[str, ...]]


class Rows(NamedTuple):
    """The rows that surely meet some predicates, and those that a person might say do. The second holds the first."""

    sure: int
    plausible: int

    def __and__(self, other: "Rows") -> "Rows":
        return Rows(self.sure & other.sure, self.plausible & other.plausible)

    @property
    def size(self) -> int:
        return self.sure.bit_count()

    @property
    def in_doubt(self) -> bool:
        return self.sure != self.plausible


class Grid:
    def __init__(self, catalog: Catalog, category: str) -> None:
        self.catalog = catalog
        self.shelf = Shelf(catalog, category)
        self.attributes = self.shelf.usable_attributes()
        counts = Counter(listing.brand for listing in self.shelf.listings if listing.brand)
        self.brands = sorted(brand for brand, count in counts.items() if count >= 2)
        outsiders = lookalikes(catalog, self.shelf)
        self.rows = sorted(
            (
                Row(variant_key(listing.id, variant.sku), listing, variant, listing.attributes(variant))
                for listing in (*self.shelf.listings, *outsiders)
                for variant in listing.variants
            ),
            key=lambda row: row.variant.price,
        )
        self._prices = [row.variant.price for row in self.rows]
        self._listings = self._masks((row.listing.id,) for row in self.rows)
        stocked = sum(1 << index for index, row in enumerate(self.rows) if row.variant.in_stock)
        self.in_stock = Rows(stocked, stocked)
        self.everything = (1 << len(self.rows)) - 1
        self.on_shelf = self.everything & ~self._rows_of(outsiders)  # What a filter on the category shows.
        self._known: dict[Predicate, Rows] = {}
        self._tables: dict[int, Table] = {}
        self._measures: dict[str, list[Decimal] | None] = {PRICE: self._prices}

    def meeting(self, predicates: Iterable[Predicate]) -> Rows:
        """The rows that meet all of these, in stock or not."""
        rows = Rows(self.everything, self.everything)
        for predicate in predicates:
            rows &= self.of(predicate)
        return rows

    def of(self, predicate: Predicate) -> Rows:
        if isinstance(predicate, Budget):
            cheap = (1 << bisect_right(self._prices, predicate.max)) - 1
            return Rows(cheap, cheap)
        if not isinstance(predicate, Attribute | Brand | Category):
            return Rows(self.everything, self.everything)
        if predicate not in self._known:
            self._known[predicate] = self._judge(predicate)
        return self._known[predicate]

    def select(self, mask: int) -> Iterator[Row]:
        """The rows of a mask, cheapest first."""
        return (self.rows[index] for index in _indexes(mask))

    def table(self, mask: int) -> Table:
        if mask not in self._tables:
            self._tables[mask] = Table(row.key for row in self.select(mask))
        return self._tables[mask]

    def values(self, measure: str, mask: int) -> dict[str, Decimal] | None:
        """A measure's number for these rows, if every row of the grid gives one in the same unit."""
        if measure not in self._measures:
            self._measures[measure] = _numbers([row.attributes.get(measure, ("",))[0] for row in self.rows])
        numbers = self._measures[measure]
        return None if numbers is None else {self.rows[index].key: numbers[index] for index in _indexes(mask)}

    def _judge(self, predicate: Attribute | Brand | Category) -> Rows:
        if isinstance(predicate, Category):
            return Rows(self.on_shelf & ~self._rows_of(strays(self.shelf)), self.everything)
        if isinstance(predicate, Attribute):
            return self._judge_attribute(attribute_key(predicate.key), predicate.value)
        sure = plausible = 0
        wanted = set(nouns(predicate.value))
        for brand, mask in self._brands.items():
            if name_key(brand) == name_key(predicate.value):
                sure |= mask
            elif brand and (wanted <= set(nouns(brand)) or wanted >= set(nouns(brand))):
                plausible |= mask
        return Rows(sure, sure | plausible | self._mentioning(self._title_terms, canonical(predicate.value, "other")))

    def _judge_attribute(self, key: str, wanted: str) -> Rows:
        kind = attribute_kind(key)
        sure = plausible = having = 0
        for value, mask in self._values[key].items():
            verdict = match(wanted, value, kind)
            having |= mask
            sure |= mask if verdict is Match.YES else 0
            plausible |= mask if verdict is not Match.NO else 0
        terms = canonical(wanted, kind)
        if silent := self.everything & ~having:  # With no such field, anything on the page may be taken for it.
            plausible |= silent & self._mentioning(self._page_terms, terms)
        # A title that names the value raises doubt, unless it is only naming one of its own listing's variants.
        titled = self.select(self._mentioning(self._title_terms, terms) & ~plausible)
        return Rows(
            sure,
            plausible | self._rows_of(row.listing for row in titled if not self._listings[row.listing.id] & plausible),
        )

    def _mentioning(self, index: dict[str, int], terms: tuple[str, ...]) -> int:
        mask = self.everything
        for term in terms:
            mask &= index.get(term, 0)
        return mask

    def _rows_of(self, listings: Iterable[Listing]) -> int:
        mask = 0
        for listing in listings:
            mask |= self._listings[listing.id]
        return mask

    def _masks(self, labels: Iterable[Iterable[str]]) -> dict[str, int]:
        """From each row's labels to each label's rows."""
        masks: defaultdict[str, int] = defaultdict(int)
        for index, row_labels in enumerate(labels):
            for label in row_labels:
                masks[label] |= 1 << index
        return masks

    @cached_property
    def _values(self) -> dict[str, dict[str, int]]:
        masks = {key: self._masks(row.attributes.get(key, ()) for row in self.rows) for key in self.shelf.values}
        return defaultdict(dict, masks)

    @cached_property
    def _brands(self) -> dict[str, int]:
        return self._masks((row.listing.brand,) for row in self.rows)

    @cached_property
    def _title_terms(self) -> dict[str, int]:
        terms = {title: terms_in(title) for title in {row.listing.title for row in self.rows}}
        return self._masks(terms[row.listing.title] for row in self.rows)

    @cached_property
    def _page_terms(self) -> dict[str, int]:
        texts = (
            [row.listing.title, *(value for each in row.attributes.values() for value in each)] for row in self.rows
        )
        return self._masks(set().union(*map(terms_in, text)) for text in texts)


def _indexes(mask: int) -> Iterator[int]:
    return (index for index, bit in enumerate(reversed(f"{mask:b}")) if bit == "1")


def _numbers(texts: list[str]) -> list[Decimal] | None:
    parsed = [canonical(text, "other") for text in texts]
    try:
        numbers = [Decimal(tokens[0]) for tokens in parsed]
    except (IndexError, InvalidOperation):
        return None
    return numbers if len({tokens[1:] for tokens in parsed}) == 1 and all(map(Decimal.is_finite, numbers)) else None
