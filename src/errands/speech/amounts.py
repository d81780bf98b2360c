"""The sums of money in a text: "$1,299.50", "1299.5 USD", "ARS 15.725,00", "45 dollars"."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import msgspec

from errands.catalog.importers.prices import currencies_of, readings
from errands.core.data import load_data


class _Money(msgspec.Struct):
    decimal_point: str
    words: dict[str, str]


_MONEY = load_data(__file__, "amounts.toml", _Money)
_SYMBOL = r"[$\u00a3\u00a5\u0e3f\u20a0-\u20bf\uffe5]"
_SIGN_BEFORE = re.compile(rf"(\b[A-Z]{{1,2}}\$|{_SYMBOL}|S/|\b[^\W\d_]{{1,3}}\.?)[*_\s]{{0,3}}\Z")
_SIGN_AFTER = re.compile(rf"[*_]{{0,2}}[^\S\n]?(?:US |U\.S\. )?({_SYMBOL}(?!\s?\d)|[\u5186\u5143\uc6d0]|[^\W\d_]+)")


class Amount(NamedTuple):
    """A sum of money, and where it stands in its text, with its currency sign."""

    start: int
    end: int
    value: Decimal


def amounts_in(text: str, currency: str) -> list[Decimal]:
    """The sums of money in this currency, in order. A bare number is not one, and a minus sign is not read."""
    return [amount.value for amount in find_amounts(text, currency)]


def find_amounts(text: str, currency: str) -> Iterator[Amount]:
    """The same, with their places."""
    has_point = currency in _MONEY.decimal_point.split()
    taken = 0
    for number in _numbers(has_point).finditer(text):
        before = _SIGN_BEFORE.search(text, max(taken, number.start() - 8), number.start())
        after = _SIGN_AFTER.match(text, number.end())
        start = before.start() if before and _stands_before(before[1], currency) else number.start()
        end = after.end() if after and _stands_for(after[1], currency) else number.end()
        found = readings(re.sub(r"[\s\u2019]", " ", number[1]))
        if found and (start, end) != number.span():
            # Only "1,299" and "1.299" have two readings.
            is_fraction = has_point and "." in number[1]
            value = min(found.values()) if is_fraction else max(found.values())
            yield Amount(start, end, value * 1000 if number[2] else value)
            taken = end


@cache
def _numbers(has_point: bool) -> re.Pattern[str]:
    groups = r"'\u2019\u00a0\u202f" + ("" if has_point else " ")
    whole = rf"\d{{1,3}}(?:[{groups}]\d{{3}}(?!\d)){{1,4}}|\d+"
    return re.compile(rf"(?<!\d)((?:{whole})(?:[.,]\d+)*)([kK]\b)?", re.ASCII)


def _stands_before(sign: str, currency: str) -> bool:
    """A code such as TRY is an ordinary word in lower case."""
    return not (sign.isascii() and sign.islower() and len(sign) == 3 and sign.isalpha()) and _stands_for(sign, currency)


def _stands_for(sign: str, currency: str) -> bool:
    word = sign.lower()
    return currency in currencies_of(_MONEY.words.get(word) or _MONEY.words.get(word.removesuffix("s"), sign))
