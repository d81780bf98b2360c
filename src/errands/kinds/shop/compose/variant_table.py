"""Which of a category's variants meet a predicate. They are rows, cheapest first, so any set is a bit mask.

Stores file things loosely, so listings whose category a person might dispute are marked as in doubt.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import cached_property, reduce
from itertools import chain, compress, filterfalse, pairwise
from operator import attrgetter, or_
from typing import TypeVar

import msgspec

from errands.catalog.catalog import Catalog
from errands.catalog.category import MAX_VARIANTS, CategoryListings, Cheapest, cheapest, shelved
from errands.catalog.flags import flag_of, truth
from errands.catalog.model import Listing, Variant, variant_key
from errands.catalog.naming import label_of, name_of
from errands.catalog.quantities import Comparison, reaches, suggests
from errands.catalog.query import Filter
from errands.catalog.terms import attribute_key, attribute_kind, name_key, nouns
from errands.catalog.values import Match, canonical, is_variant_word, match, terms_in
from errands.core.data import load_data
from errands.kinds.shop.compose.wishes import is_stated_only, wishes_on
from errands.kinds.shop.task.model import PRICE, KeyTable
from errands.kinds.shop.task.situation import Attribute, Brand, Budget, Category, Choice, Predicate

T = TypeVar("T")
_ONE = ord("1")
_ROW_BYTES, _TABLE_KEY_BYTES = 300, 60
_TABLES_KEPT = 256
_BITS = bytes.maketrans(b"01", b"\0\1")


class VariantRow(msgspec.Struct, frozen=True, gc=False):
    key: str
    listing: Listing
    variant: Variant

    @property
    def attributes(self) -> dict[str, tuple[str, ...]]:
        return self.listing.attributes(self.variant)


class RowMasks(msgspec.Struct, frozen=True, gc=False):
    """The rows that surely meet some predicates, and those that a person might say do. The second holds the first."""

    sure: int
    plausible: int

    def __and__(self, other: "RowMasks") -> "RowMasks":
        return RowMasks(self.sure & other.sure, self.plausible & other.plausible)

    @property
    def size(self) -> int:
        return self.sure.bit_count()

    @property
    def in_doubt(self) -> bool:
        return self.sure != self.plausible


class VariantTable:
    """The variants of a category and of similar listings filed elsewhere, and which of them meet each predicate."""

    def __init__(self, catalog: Catalog, category: str, contents: CategoryListings | None = None) -> None:
        """`contents` are the category's listings, if the caller has them already."""
        self.catalog = catalog
        self.contents = contents or CategoryListings(catalog, category)
        self.attributes = self.contents.usable_attributes()
        self.wishes = {
            key: wishes_on(key, values, self.contents.values[key]) for key, values in self.attributes.items()
        }
        self.stated_only = [key for key, values in self.attributes.items() if is_stated_only(key, values)]
        self.brands = self.contents.usable_brands()
        self.labels = {key: label_of(key, name) for key, name in self.contents.written_names().items()}
        outsiders, horizon = lookalikes(catalog, self.contents)
        # Every variant that costs less than this has a row. None if all have.
        self.horizon = min(filter(None, (self.contents.horizon, horizon)), default=None)
        self._listings = (*self.contents.listings, *outsiders)
        self.rows = sorted(
            (
                VariantRow(variant_key(listing.id, variant.sku), listing, variant)
                for listing in self._listings
                for variant in listing.variants
            ),
            key=attrgetter("variant.price"),
        )
        self._keys = [row.key for row in self.rows]
        self._prices = [row.variant.price for row in self.rows]
        self._places: defaultdict[str, list[int]] = defaultdict(list)  # Each listing's rows.
        for index, row in enumerate(self.rows):
            self._places[row.listing.id].append(index)
        stocked = self._mask(index for index, row in enumerate(self.rows) if row.variant.in_stock)
        self.in_stock = RowMasks(stocked, stocked)
        self.everything = (1 << len(self.rows)) - 1
        self.in_category = self.everything & ~self._rows_of(outsiders)  # What a filter on the category shows.
        self.footprint = sum(each.footprint() for each in self._listings) + _ROW_BYTES * len(self.rows)  # Roughly.
        self._known: dict[Predicate, RowMasks] = {}
        self._values: dict[str, dict[str, int]] = {}
        self._tables: dict[int, KeyTable] = {}
        self._measures: dict[str, list[Decimal] | None] = {PRICE: self._prices}

    def meeting(self, predicates: Iterable[Predicate]) -> RowMasks:
        """The rows that meet all of these, in stock or not."""
        sure = plausible = self.everything
        for predicate in predicates:
            rows = self.of(predicate)
            sure, plausible = sure & rows.sure, plausible & rows.plausible
        return RowMasks(sure, plausible)

    def of(self, predicate: Predicate) -> RowMasks:
        """The rows that meet one predicate."""
        if isinstance(predicate, Choice):  # It asks nothing of an item: its branches do.
            return RowMasks(self.everything, self.everything)
        if (rows := self._known.get(predicate)) is None:
            rows = self._known[predicate] = self._judge(predicate)
        return rows

    def prices(self, mask: int) -> list[Decimal]:
        """The prices of a mask's rows, lowest first."""
        return list(_among(self._prices, mask))

    def select(self, mask: int) -> Iterator[VariantRow]:
        """The rows of a mask, cheapest first."""
        return _among(self.rows, mask)

    def table(self, mask: int) -> KeyTable:
        if mask not in self._tables:
            if len(self._tables) >= _TABLES_KEPT:  # A stream would add to them for ever.
                self.footprint -= _TABLE_KEY_BYTES * (oldest := next(iter(self._tables))).bit_count()
                del self._tables[oldest]
            self._tables[mask] = KeyTable(_among(self._keys, mask))
            self.footprint += _TABLE_KEY_BYTES * mask.bit_count()
        return self._tables[mask]

    def values(self, measure: str, mask: int) -> dict[str, Decimal] | None:
        """A measure's number for these rows, if every row of the table gives one in the same unit."""
        if measure not in self._measures:
            self._measures[measure] = _numbers(self._column(measure))
        numbers = self._measures[measure]
        return None if numbers is None else dict(zip(_among(self._keys, mask), _among(numbers, mask), strict=True))

    def _judge(self, predicate: Category | Attribute | Brand | Budget) -> RowMasks:
        match predicate:
            case Category():
                return RowMasks(self.in_category & ~self._rows_of(strays(self.contents)), self.everything)
            case Attribute(key, value, "at_least" | "at_most" as comparison):
                return self._judge_bound(attribute_key(key), comparison, value)
            case Attribute(key, value) if truth(value) is not None:
                return self._judge_flag(attribute_key(key), value)
            case Attribute(key, value):
                return self._judge_attribute(attribute_key(key), value)
            case Brand(value):
                return self._judge_brand(value)
            case Budget(most):
                cheap = (1 << bisect_right(self._prices, most)) - 1
                return RowMasks(cheap, cheap)

    def _judge_brand(self, wanted: str) -> RowMasks:
        sure = plausible = 0
        wanted_key, asked = name_key(wanted), set(nouns(wanted))
        for key, given, mask in self._brands:
            if key == wanted_key:
                sure |= mask
            elif given and (asked <= given or asked >= given):
                plausible |= mask
        return RowMasks(sure, sure | plausible | self._rows_of(self._titled(canonical(wanted, "other"))))

    def _judge_attribute(self, key: str, wanted: str) -> RowMasks:
        kind = attribute_kind(key)
        sure = plausible = having = 0
        for value, mask in self._values_of(key).items():
            verdict = match(wanted, value, kind)
            having |= mask
            sure |= mask if verdict is Match.YES else 0
            plausible |= mask if verdict is not Match.NO else 0
        if silent := self.everything & ~having:
            plausible |= silent & self._suggesting(wanted, kind)
        return self._doubting(sure, plausible, self._titled(canonical(wanted, kind)))

    def _judge_bound(self, key: str, comparison: Comparison, bound: str) -> RowMasks:
        """A list of figures is sure only if all of them reach the bound."""
        plausible = self._rows_with(key, lambda value: reaches(key, value, comparison, bound) is not Match.NO)
        unsure = self._rows_with(key, lambda value: reaches(key, value, comparison, bound) is not Match.YES)
        sure = plausible & ~unsure
        if silent := self.everything & ~(plausible | unsure):
            for other in dict.fromkeys(map(attribute_key, chain(*self._names))):
                plausible |= silent & self._rows_with(other, lambda value: suggests(key, value, comparison, bound))
        titled = [each for each in self._listings if suggests(key, each.title, comparison, bound)]
        return self._doubting(sure, plausible, titled)

    def _judge_flag(self, key: str, wanted: str) -> RowMasks:
        """A page that is silent may be taken for a no, but for a yes only if something else on it says so."""
        sure = self._rows_with(key, lambda value: truth(value) == truth(wanted))
        plausible = sure | self._rows_with(key, lambda value: truth(value) is None)
        words = flag.words if (flag := flag_of(key, wanted)) else ""
        if silent := self.everything & ~self._rows_with(key, lambda value: True):
            plausible |= silent & self._suggesting(words or key, "other") if truth(wanted) else silent
        return self._doubting(sure, plausible, self._titled(canonical(words, "other")))

    def _rows_with(self, key: str, passes: Callable[[str], bool]) -> int:
        return reduce(or_, (mask for value, mask in self._values_of(key).items() if passes(value)), 0)

    def _doubting(self, sure: int, plausible: int, titled: list[Listing]) -> RowMasks:
        """A title that names the value raises doubt, unless it is only naming one of its own listing's variants."""
        doubted = (each for each in titled if not any(plausible >> index & 1 for index in self._places[each.id]))
        return RowMasks(sure, plausible | self._rows_of(doubted))

    def _suggesting(self, wanted: str, kind: str) -> int:
        """Where a page has no such field, any other may be taken for it: "Frame Color", or a tag."""
        terms, mask = set(canonical(wanted, kind)), 0
        for key in dict.fromkeys(map(attribute_key, chain(*self._names))):
            is_akin = kind != "other" and attribute_kind(key) == kind
            for value, rows in self._values_of(key).items():
                if terms <= terms_in(value) or (is_akin and match(wanted, value, kind) is not Match.NO):
                    mask |= rows
        return mask

    def _values_of(self, key: str) -> dict[str, int]:
        """The rows that have each value of an attribute."""
        if key not in self._values:
            places: defaultdict[str | tuple[str, ...], list[int]] = defaultdict(list)
            for index, given in enumerate(self._column(key)):
                places[given].append(index)
            masks: dict[str, int] = {}
            for given, indexes in places.items():
                mask = self._mask(indexes)
                for value in (given,) if isinstance(given, str) else given:
                    masks[value] = masks.get(value, 0) | mask
            self._values[key] = masks
        return self._values[key]

    def _column(self, key: str) -> list[str | tuple[str, ...]]:
        """What each row's page says of an attribute. A variant's option overrules its listing's fact."""
        column: list[str | tuple[str, ...]] = [()] * len(self.rows)
        fact_names, option_names = ([name for name in each if attribute_key(name) == key] for each in self._names)
        for name in fact_names:
            column = [row.listing.facts.get(name, old) for row, old in zip(self.rows, column, strict=True)]
        for name in option_names:
            column = [row.variant.options.get(name, old) for row, old in zip(self.rows, column, strict=True)]
        return column

    def _titled(self, terms: tuple[str, ...]) -> list[Listing]:
        """The listings whose titles have all these words."""
        candidates = self._titles.get(terms[0], ()) if terms else ()
        return [listing for listing in candidates if terms_in(listing.title).issuperset(terms)]

    def _rows_of(self, listings: Iterable[Listing]) -> int:
        indexes = [index for listing in listings for index in self._places[listing.id]]
        return self._mask(indexes) if indexes else 0

    def _mask(self, indexes: Iterable[int]) -> int:
        bits = bytearray(b"0" * (len(self.rows) + 1))
        for index in indexes:
            bits[index] = _ONE
        return int(bits[::-1], 2)

    @cached_property
    def _names(self) -> tuple[list[str], list[str]]:
        """Every name that a fact has, and every name that an option has."""
        facts = {name for listing in self._listings for name in listing.facts}
        return sorted(facts), sorted(set().union(*(row.variant.options for row in self.rows)))

    @cached_property
    def _brands(self) -> list[tuple[str, set[str], int]]:
        """The key, the words and the rows of each way that a brand is written."""
        listings: defaultdict[str, list[Listing]] = defaultdict(list)
        for listing in self._listings:
            listings[listing.brand].append(listing)
        return [(name_key(brand), set(nouns(brand)), self._rows_of(each)) for brand, each in listings.items()]

    @cached_property
    def _titles(self) -> dict[str, list[Listing]]:
        listings: defaultdict[str, list[Listing]] = defaultdict(list)
        for listing in self._listings:
            for term in terms_in(listing.title):
                listings[term].append(listing)
        return listings


def _among(column: list[T], mask: int) -> Iterator[T]:
    return compress(column, f"{mask:b}"[::-1].encode().translate(_BITS))


def _numbers(column: list[str | tuple[str, ...]]) -> list[Decimal] | None:
    parsed = {given: canonical(given if isinstance(given, str) else " ".join(given), "other") for given in set(column)}
    units = {tokens[1:] if tokens and tokens[0][0].isdecimal() else None for tokens in parsed.values()}
    if len(units) != 1 or None in units:
        return None
    numbers = {given: Decimal(tokens[0]) for given, tokens in parsed.items()}
    return [numbers[given] for given in column]


class _AccessoryWords(msgspec.Struct):
    accessories: frozenset[str]


_WORDS = load_data(__file__, "lookalikes.toml", _AccessoryWords)
_SEARCH_DEPTH = 200
_OFTEN, _USUALLY = 0.4, 0.6  # Shares of the titles that name the product. Where few do, a title tells nothing.
_AFTERTHOUGHT = re.compile(r"[,(|]|\s(?:-|\u2013|with|for|in|by)\s", re.IGNORECASE)


def lookalikes(catalog: Catalog, contents: CategoryListings) -> Cheapest:
    """Listings filed elsewhere that may be the same kind of thing: a "Premium Fixed Gear Bike", say."""
    name, own = nouns(contents.category), Filter(category=contents.category)
    near = catalog.elsewhere(contents.category, _SEARCH_DEPTH)
    found = _joined(Cheapest([], None), Cheapest([each for each in near if _passes_for(each, name)], None), own)
    for other in dict.fromkeys(listing.category_path[-1] for listing in near):
        if name_key(other) != name_key(contents.category) and _is_a(nouns(other), name):
            found = _joined(found, shelved(catalog, Filter(category=other, max_price=found.horizon)), own)
    return found


def _joined(found: Cheapest, more: Cheapest, own: Filter) -> Cheapest:
    """Both, less the dearest if they hold too many variants: "Shoes" has many kinds."""
    listings = list({each.id: each for each in (*found.listings, *filterfalse(own.covers, more.listings))}.values())
    horizon = None
    if sum(len(each.variants) for each in listings) > MAX_VARIANTS:
        listings, horizon = cheapest(sorted(listings, key=attrgetter("lowest_price")))
    return Cheapest(listings, min(filter(None, (found.horizon, more.horizon, horizon)), default=None))


def strays(contents: CategoryListings) -> list[Listing]:
    """Listings filed here that may be something else: a saddle bag, or bar tape, among the saddles."""
    name = nouns(contents.category)
    if not name or name_of(contents.category).is_vague:
        return []
    titles = {listing.id: nouns(listing.title) for listing in contents.listings}
    unnamed = {key for key, title in titles.items() if not any(name[-1] in word for word in title)}
    named_share = 1 - len(unnamed) / max(len(titles), 1)

    def is_stray(key: str) -> bool:
        if key not in unnamed:
            return _is_accessory(titles[key], name)
        is_another_thing = not _WORDS.accessories.isdisjoint(titles[key][-1:])
        return named_share >= (_OFTEN if is_another_thing else _USUALLY)

    return [listing for listing in contents.listings if is_stray(listing.id)]


def _passes_for(listing: Listing, name: list[str]) -> bool:
    tags = listing.facts.get("Tags", ())
    tagged = nouns(tags if isinstance(tags, str) else " ".join(tags))
    return _is_a(_subject(listing.title), name) or (len(name) > 1 and set(tagged) >= set(name))


def _is_a(thing: list[str], name: list[str]) -> bool:
    """The last word says what a thing is: a "Snowboard Boot" is no snowboard."""
    return thing[-1:] == name[-1:] and set(thing) >= set(name)


def _subject(title: str) -> list[str]:
    """A title without what follows the thing itself: "Alpine Jacket XL - Red" is an Alpine Jacket."""
    subject = nouns(_AFTERTHOUGHT.split(title)[0])
    while subject and is_variant_word(subject[-1]):
        subject.pop()
    return subject


def _is_accessory(title: list[str], name: list[str]) -> bool:
    """A "Saddle Bag" or a "Cover for Saddles"."""
    return any(
        (word == name[-1] and following in _WORDS.accessories and following not in name)
        or (word in _WORDS.accessories and word not in name and following == "for" and name[-1] in title[index:])
        for index, (word, following) in enumerate(pairwise(title))
    )
