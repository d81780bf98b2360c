"""Prices as people write them ("54.9", "$1,299.00", "1.299,00 EUR"), and the one currency that they are in."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache

import msgspec

from errands.catalog.importers.cells import shown
from errands.core.data import load_data
from errands.core.errors import InputError

DEFAULT_CURRENCY = "USD"


class _Currencies(msgspec.Struct):
    codes: str
    signs: dict[str, str]


_DATA = load_data(__file__, "currency.toml", _Currencies)
_CODES = frozenset(_DATA.codes.split())
_MEANINGS = {code: (code,) for code in _CODES} | {
    sign.upper(): tuple(codes.split()) for sign, codes in _DATA.signs.items()
}


@lru_cache(maxsize=1024)
def currencies_of(sign: str) -> tuple[str, ...]:
    """The currencies that "EUR", "$" or "$ CAD" can stand for, the likeliest first; none if it is not a currency."""
    meanings = [
        _MEANINGS.get(part.upper().rstrip("."), ()) for part in unicodedata.normalize("NFKC", sign).split()
    ] or [()]
    return tuple(code for code in meanings[0] if all(code in meaning for meaning in meanings))


class Currency:
    """Narrows down the currency as prices are read."""

    def __init__(self, flag: str | None) -> None:
        self.chosen = None if flag is None else flag.strip().upper()
        if flag is not None and self.chosen not in _CODES:
            raise InputError(f"--currency {shown(flag)} is not an ISO 4217 code; give one such as USD, EUR or JPY")
        self._possible: tuple[str, ...] = ()
        self._sign = ""
        self._place = ""

    def admits(self, signs: Iterable[str], place: str) -> bool:
        """Whether a price marked with these signs belongs in the catalog. Without the flag, all must."""
        for sign in filter(None, signs):
            meanings = currencies_of(sign)
            if not meanings:
                raise InputError(f"{place}: {shown(sign)} is not a currency; write a code such as USD or EUR")
            if self.chosen is None:
                self._narrow(meanings, sign, place)
            elif self.chosen not in meanings:
                return False
        return True

    def settle(self, warn: Callable[[str], None]) -> str:
        """The catalog's currency, with a warning if it had to be assumed."""
        if self.chosen:
            return self.chosen
        code = self._possible[0] if self._possible else DEFAULT_CURRENCY
        if len(self._possible) != 1:
            cause = f"several currencies use {self._sign!r}" if self._possible else "no currency is named"
            warn(f"{cause}, so prices were read as {code}; pass --currency if that is wrong")
        return code

    def _narrow(self, meanings: tuple[str, ...], sign: str, place: str) -> None:
        possible = tuple(code for code in self._possible or meanings if code in meanings)
        if not possible:
            raise InputError(
                f"{place}: the price is in {shown(sign)}, but {self._place} is in {shown(self._sign)}, and a catalog "
                "has one currency; pass --currency CODE to keep only the rows in that currency"
            )
        if possible != self._possible:
            self._possible, self._sign, self._place = possible, sign, place


DECIMALS = ("point", "comma")

_MAX_CHARS = 48
_MAX_WHOLE_DIGITS = 12
_PRICE = re.compile(
    r"(?P<before>[^0-9]*?)(?P<digits>(?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,' ]*[0-9])?)(?:[.,]-{0,2})?(?P<after>[^0-9]*)"
)
_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?[eE][+-]?0*[0-8]")  # A larger exponent is a barcode, not a price.
_PUNCTUATION = str.maketrans({"\u2019": "'", "\u2212": "-", "\u2013": "-", "\u200e": None, "\u200f": None})


def _grammar(mark: str, separators: str) -> re.Pattern[str]:
    """Whole digits are plain, grouped in threes, or grouped in the Indian way (1,29,999)."""
    grouped = rf"[1-9][0-9]{{0,2}}(?P<by>[{separators}])(?:(?:[0-9]{{3}}(?P=by))*|(?:[0-9]{{2}}(?P=by))+)[0-9]{{3}}"
    return re.compile(rf"(?P<whole>[0-9]*|{grouped})(?:[{mark}](?P<fraction>[0-9]+))?")


_GRAMMARS = {"point": _grammar(".", ",' "), "comma": _grammar(",", ".' ")}


class Price(msgspec.Struct, frozen=True, gc=False):
    """A price cell taken apart. What its digits come to may depend on the rest of the file."""

    digits: str
    sign: str  # "$", "EUR" or nothing.
    above_zero: bool


@lru_cache(maxsize=16384)
def readings(digits: str) -> dict[str, Decimal]:
    """What digits come to under each decimal mark that makes sense of them."""
    found = {}
    for decimal, grammar in _GRAMMARS.items():
        if match := grammar.fullmatch(digits):
            whole = re.sub("[^0-9]", "", match["whole"])
            fraction = (match["fraction"] or "").rstrip("0").ljust(2, "0")
            if len(whole) <= _MAX_WHOLE_DIGITS:
                found[decimal] = Decimal(f"{whole}.{fraction}")
    return found


def parse_price(text: str) -> Price | None:
    """None unless the cell is one number and at most one currency, so that "2 for $5" is never taken for 2."""
    return _parsed(text) if len(text) <= _MAX_CHARS else None


@lru_cache(maxsize=16384)
def _parsed(text: str) -> Price | None:
    if _SCIENTIFIC.fullmatch(text):
        text = _written_out(text)
    match = _PRICE.fullmatch(unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).lstrip("'"))
    if not match or not readings(match["digits"]):
        return None
    around = f"{match['before']} {match['after']}"
    signs = around.translate(str.maketrans("-+()", "    ")).split()
    sign = " ".join(signs)
    if sign and not currencies_of(sign):
        return None
    negative = "-" in around or "(" in match["before"]
    return Price(match["digits"], sign, above_zero=not negative and any(readings(match["digits"]).values()))


def _written_out(scientific: str) -> str:
    """Plain digits for "1,2995E+03", with the same decimal mark and too many places to pass for thousands."""
    value = Decimal(scientific.replace(",", "."))
    return str(int(value)) if value == int(value) else f"{value:.8f}".replace(".", "," if "," in scientific else ".")


def likeliest(digits: str, decimal: str | None) -> Decimal:
    """What digits come to, while the file's decimal mark may be unsettled."""
    found = readings(digits)
    return found.get(decimal or "") or max(found.values())


def unmistakable(digits: str) -> str:
    """A stored number such as 1.299, written so that its point cannot pass for a mark of thousands."""
    return digits + "0" * (digits[-4:-3] == ".")


class Notation:
    """Works out from all of one file's prices whether it writes decimals with a point or a comma."""

    def __init__(self, decimal: str | None) -> None:
        self.decimal = decimal
        self._because = f"--decimal says {decimal}; correct the price or the flag"
        self._first_ambiguous: tuple[str, str] | None = None

    def observe(self, digits: str, place: str) -> None:
        """Take one price as evidence."""
        found = readings(digits)
        if len(found) == 1:
            (decimal,) = found
            if self.decimal is None:
                self.decimal = decimal
                where = place.rpartition(", ")[2]
                self._because = f"{digits!r} on {where} needs a decimal {decimal}; write all prices one way"
            elif decimal != self.decimal:
                raise InputError(f"{place}: the price {digits!r} needs a decimal {decimal}, but {self._because}")
        elif found["point"] != found["comma"]:
            self._first_ambiguous = self._first_ambiguous or (place, digits)

    def check(self) -> None:
        """Refuse to guess at a price such as 1,299 when no other price and no flag settles it."""
        if self.decimal is None and self._first_ambiguous:
            place, digits = self._first_ambiguous
            found = readings(digits)
            raise InputError(
                f"{place}: the price {digits!r} is ambiguous; pass --decimal point to read it as {found['point']}, "
                f"or --decimal comma for {found['comma']}"
            )

    def amount(self, digits: str) -> Decimal:
        """The value of an observed price, to two places, or more if it has more."""
        return readings(digits)[self.decimal or "point"]
