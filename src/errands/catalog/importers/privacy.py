"""Telling the seller's business from a product's facts, by a column's name and by its values."""

import math
import re
from collections import Counter
from decimal import Decimal
from functools import lru_cache

import msgspec

from errands.catalog.importers.fact_names import MAX_NAME_CHARS, is_measure, spaced
from errands.catalog.importers.prices import currencies_of, likeliest, parse_price
from errands.catalog.importers.stock import is_inverted
from errands.catalog.memo import memo
from errands.catalog.terms import attribute_key, words
from errands.core.data import load_data


class _ValueWords(msgspec.Struct):
    never_zero: frozenset[str]
    descriptive: frozenset[str]
    firms: frozenset[str]
    given_names: str


class _PrivateWords(msgspec.Struct):
    anywhere: list[str]
    first: frozenset[str]
    last: frozenset[str]
    whole: frozenset[str]
    alone: frozenset[str]
    modifiers: frozenset[str]
    public_by: frozenset[str]
    private_from: frozenset[str]
    tags: frozenset[str]
    never: frozenset[str]
    unspaced: list[str]
    values: _ValueWords


_WORDS = load_data(__file__, "privacy.toml", _PrivateWords)
_GIVEN_NAMES = frozenset(_WORDS.values.given_names.split())
_ZERO = re.compile(r"0+(?:[.,]0+)?(?: ?[x\u00d7*] ?0+(?:[.,]0+)?)* ?[^\W\d]{0,6}")  # "0", "0.00 kg", "0 x 0 x 0"
_BIN = re.compile(
    r"[A-Z]{1,2}-?[0-9]{1,3}(?:-[A-Z]?[0-9]{1,3}[A-Z]?){1,3}|[A-Z]-[0-9]{2}|(?i:aisle|bin|rack|shelf|bay) \w{1,4}\b.*"
)
_INITIAL = re.compile(r"[A-Z]\. ?[A-Z][a-z]+")
_MAX_NAME_CHARS = 60  # Of a person or a firm.
_MIN_ROWS = 4
_MOST = 0.8  # The rest may be placeholders and slips.
_MOST_NAMES = 0.6  # No list has every name.
_LOWEST, _HIGHEST = 0.05, 2  # A cost as a share of the price. A former price is above it.
_MIN_CORRELATION = {True: 0.8, False: 0.95}  # By whether it has cents: a whole number may well be a count.
_MIN_T = 5  # Student's t, so that a few rows do not agree by chance.


@memo
def is_private(column: str) -> bool:
    """Whether a name is that of ids, addresses, money, stock, sales, staff, dates, flags or text for search engines."""
    named = [word for word in attribute_key(spaced(column)).split() if word[0].isalpha()]
    if not named or column.startswith("_") or len(column) > MAX_NAME_CHARS:
        return True
    bare = " ".join(named)
    if bare in _WORDS.never:
        return False
    others = [word for word in named if word not in _WORDS.alone]
    return (
        bare.removeprefix("is ") in _WORDS.whole
        or (named[0] in _WORDS.first and len(named) > 1)
        or named[-1] in _WORDS.last
        or (named[-1] == "by" and _WORDS.public_by.isdisjoint(named))
        or (named[-1] == "from" and named[0] in _WORDS.private_from)
        or (len(others) < len(named) and all(word in _WORDS.modifiers or currencies_of(word) for word in others))
        or is_inverted(column)
        or any(f" {run} " in f" {bare} " for run in _WORDS.anywhere)
        or any(part in column for part in _WORDS.unspaced)
    )


def is_private_tag(tag: str) -> bool:
    """Whether a tag is a note for the store's staff."""
    return not _WORDS.tags.isdisjoint(words(tag))


def is_zero(cell: str) -> bool:
    """Whether a cell is 0, with or without a unit."""
    return cell[:1] == "0" and bool(_ZERO.fullmatch(cell))


@lru_cache(maxsize=4096)
def is_never_zero(column: str) -> bool:
    """Whether a name is that of a weight, a length, a rating or the like, which no product has none of."""
    return not _WORDS.values.never_zero.isdisjoint(words(spaced(column)))


class ColumnProfile:
    """What one column's cells look like beside their rows' prices, in constant memory."""

    def __init__(self, name: str) -> None:
        self._words = words(spaced(name))
        self._is_measure = is_measure(name)
        self._counts: Counter[str] = Counter()
        self._multiples: set[Decimal] = set()
        self._sums = [
            0.0
        ] * 5  # For the correlation of logarithms, in which a few dear products do not outweigh the rest.
        self._last = (0.0, 0.0)

    def observe(self, cell: str, price: Decimal, decimal: str | None) -> None:
        """Take one cell as evidence."""
        counts = self._counts
        counts["all"] += 1
        counts[look := _look(cell)] += 1
        if look == "number" and not self._is_measure and (money := parse_price(cell)) and money.above_zero:
            counts["signed"] += bool(money.sign) and not money.sign.isalpha()  # "2 CUP" and "5 ft" are no money.
            amount = likeliest(money.digits, decimal)
            if amount > price and amount % price == 0:
                counts["multiple"] += 1
                if len(self._multiples) < _MIN_ROWS:
                    self._multiples.add(amount / price)
            if _LOWEST <= amount / price <= _HIGHEST:
                counts["near"] += 1
                counts["below"] += amount < price
                counts["odd cents"] += amount * 10 % 1 != 0 and amount * 100 % 1 == 0
                counts["cents"] += bool(money.sign) or amount % 1 != 0 or money.digits.endswith((".00", ",00"))
                self._correlate(math.log(price), math.log(amount))

    def looks_like(self) -> str:
        """What of the seller's business the values look like; nothing if they may be facts."""
        counts = self._counts
        filled = counts["all"] - counts["zero"] - counts["short"]  # A cost that nobody has filled in is 0 or "n/a".
        if not filled:
            return ""
        if counts["signed"] >= _MOST * filled or (counts["near"] >= _MOST * filled and self._is_cost(filled)):
            return "costs or other prices"
        if counts["multiple"] >= _MOST * filled and len(self._multiples) >= _MIN_ROWS and counts["number"] > _MIN_ROWS:
            return "sales figures"
        if not _WORDS.values.descriptive.isdisjoint(self._words):
            return ""
        shares = {"suppliers": _MOST_NAMES, "people": _MOST_NAMES, "bin numbers": _MOST}
        return next((look for look, share in shares.items() if counts[look] >= share * (filled + counts["short"])), "")

    def zero_is_blank(self) -> bool:
        """Whether a 0 stands for no value: every cell is one, or the others are words."""
        counts = self._counts
        if "size" in self._words or self._words[:1] in (["is"], ["has"]):
            return False
        return not counts["number"] and (counts["zero"] < counts["all"] or counts["all"] > 1)

    def _correlate(self, x: float, y: float) -> None:
        if (x, y) != self._last:  # Sizes at one price are one piece of evidence.
            self._last = (x, y)
            self._counts["pairs"] += 1
            self._sums = [total + term for total, term in zip(self._sums, (x, y, x * x, y * y, x * y), strict=True)]

    def _is_cost(self, filled: int) -> bool:
        """Whether the numbers are odd amounts that are always under the price, or rise and fall with it."""
        counts, n = self._counts, self._counts["pairs"]
        if n > 1 and counts["below"] == filled and 2 * counts["odd cents"] >= filled:
            return True
        x, y, xx, yy, xy = (total / n for total in self._sums)
        spreads = (xx - x * x, yy - y * y)
        r = (xy - x * y) / math.sqrt(math.prod(spreads)) if min(spreads) > 1e-9 else 0.0
        is_sure = n >= _MIN_ROWS and r * r * (n - 2) >= _MIN_T**2 * (1 - r * r)
        return is_sure and r >= _MIN_CORRELATION[2 * counts["cents"] >= counts["near"]]


@lru_cache(maxsize=16384)
def _look(cell: str) -> str:
    if is_zero(cell):
        return "zero"
    if _BIN.fullmatch(cell):
        return "bin numbers"
    if any(map(str.isdigit, cell[:8])):
        return "number"
    parts = cell.replace(".", "").casefold().split() if len(cell) <= _MAX_NAME_CHARS else []
    if len(parts) > 1 and parts[-1] in _WORDS.values.firms:
        return "suppliers"
    if 0 < len(parts) <= 3 and (parts[0] in _GIVEN_NAMES or _INITIAL.fullmatch(cell)):
        return "people"
    return "text" if len(cell) > len("none") else "short"
