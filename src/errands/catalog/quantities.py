"""Figures with units: which way is better, and whether one reaches another."""

import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from errands.catalog.figures import plain_figures
from errands.catalog.values import Match, canonical, is_placeholder
from errands.core.data import load_data

Comparison: TypeAlias = Literal["equals", "at_least", "at_most"]


class _Known(msgspec.Struct):
    more: list[str]
    less: list[str]
    more_units: frozenset[str]
    customary: dict[str, str]
    units: dict[str, tuple[str, Decimal]]
    resolutions: dict[str, tuple[Decimal, Decimal]]


_KNOWN = load_data(__file__, "quantities.toml", _Known)
_NUMBER = r"\d{1,15}(?:\.\d{1,9})?"
_ONE = re.compile(rf'{_NUMBER}[ -]?(?:"|[^\W\d_]*\.?)')
_PIXELS = re.compile(r"(\d{3,5}) ?[x\u00d7] ?(\d{3,5})(?: ?(?:px|pixels))?", re.IGNORECASE)
_SEVERAL = re.compile(rf"(?:up to )?((?:{_NUMBER} ?(?:[-\u2013/,]|to|or) ?)*{_NUMBER}) ?([^\W\d_]*)", re.IGNORECASE)
_IN_TEXT = re.compile(rf'(?<![\w.])(?:\d+ ?x ?\d+|{_NUMBER}[ -]?(?:"|[^\W\d_]+\b))')
_ROUNDED = frozenset({"in", "oz", "gb", "mb"})  # 23.8 inches is sold as 24, 12 oz as 350 g, and 1024 GB as 1 TB.
_ROUNDING = Decimal("0.025")


class Quantity(NamedTuple):
    amounts: tuple[Decimal, ...]  # One, but for a resolution.
    unit: str = ""
    is_rounded: bool = False


@lru_cache(maxsize=16384)
def quantity(key: str, value: str) -> Quantity | None:
    """The value as one figure in a known unit, or in none. A range, a list or a word is not one."""
    text = plain_figures(with_unit(key, value)).strip()
    if pixels := _PIXELS.fullmatch(text):
        return Quantity(tuple(map(Decimal, pixels.groups())), "px")
    tokens = canonical(text, "other")
    if key.endswith("resolution") and (named := _KNOWN.resolutions.get(" ".join(tokens))):
        return Quantity(named, "px")
    if not _ONE.fullmatch(text) or not re.fullmatch(r"[\d.]+", tokens[0]):
        return None
    if len(tokens) == 1:
        return Quantity((Decimal(tokens[0]),))
    if tokens[1] not in _KNOWN.units:
        return None
    unit, factor = _KNOWN.units[tokens[1]]
    return Quantity((Decimal(tokens[0]) * factor,), unit, tokens[1] in _ROUNDED)


def with_unit(key: str, value: str) -> str:
    """A bare number gets its attribute's customary unit, if there is one: a refresh rate of 144 is "144 Hz"."""
    unit = _KNOWN.customary.get(key)
    return f"{value} {unit}" if unit and re.fullmatch(_NUMBER, value) else value


def direction(key: str, unit: str) -> Comparison:
    """How a person would ask for a figure of this attribute."""
    name = f" {key}"
    if name.endswith(tuple(f" {each}" for each in _KNOWN.less)):
        return "at_most"
    is_more = unit in _KNOWN.more_units or name.endswith(tuple(f" {each}" for each in _KNOWN.more))
    return "at_least" if is_more else "equals"


@lru_cache(maxsize=65536)
def reaches(key: str, value: str, comparison: Comparison, bound: str) -> Match:
    """Whether a page's value is at least, or at most, the bound. What is not one plain figure is never sure."""
    wanted, given = quantity(key, bound), quantity(key, value)
    if wanted is None or is_placeholder(value):
        return Match.NO
    if given is not None:
        return _compare(given, wanted, comparison)
    if several := _SEVERAL.fullmatch(plain_figures(value)):
        ends = (quantity(key, f"{number} {several[2]}".strip()) for number in re.findall(_NUMBER, several[1]))
        if all(end and _compare(end, wanted, comparison) is Match.NO for end in ends):
            return Match.NO
    return Match.UNCLEAR


@lru_cache(maxsize=65536)
def suggests(key: str, text: str, comparison: Comparison, bound: str) -> bool:
    """Whether a title or another field has a figure, in a like unit, that reaches the bound."""
    wanted = quantity(key, bound)
    found = (quantity(key, figure) for figure in _IN_TEXT.findall(text))
    return any(
        wanted and each and each.unit == wanted.unit and _compare(each, wanted, comparison) is not Match.NO
        for each in found
    )


def is_same(key: str, one: str, other: str) -> bool:
    """Whether two values are one figure: for a refresh rate, "144 Hz" and "144"."""
    first, second = quantity(key, one), quantity(key, other)
    return bool(first and second and (first.amounts, first.unit) == (second.amounts, second.unit))


def _compare(given: Quantity, wanted: Quantity, comparison: Comparison) -> Match:
    if given.unit != wanted.unit:
        return Match.UNCLEAR
    more, less = (given, wanted) if comparison == "at_least" else (wanted, given)
    if all(one >= other for one, other in zip(more.amounts, less.amounts, strict=True)):
        return Match.YES
    slack = _ROUNDING if given.is_rounded or wanted.is_rounded else 0
    return Match.UNCLEAR if math.prod(more.amounts) >= math.prod(less.amounts) * (1 - slack) else Match.NO
