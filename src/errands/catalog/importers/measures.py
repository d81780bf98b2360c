"""Numbers in facts, written one way: "1.234,50" is "1234.5", and "27in" is "27 in". No unit is ever guessed."""

import re
import unicodedata
from decimal import Decimal

import msgspec

from errands.catalog.importers.prices import readings
from errands.core.data import load_data


class _Words(msgspec.Struct):
    units: dict[str, list[str]]
    pairs: dict[str, frozenset[str]]


_WORDS = load_data(__file__, "measures.toml", _Words)
_UNITS = {name.lower(): unit for unit, names in _WORDS.units.items() for name in (unit, *names)}
_MEASURE = re.compile(r"(?P<minus>-?)(?P<digits>[0-9](?:[0-9.,' ]*[0-9])?|\.[0-9]+) ?(?P<unit>[^0-9]{0,12})")
_SCIENTIFIC = re.compile(r"-?[0-9](?:[.,][0-9]+)?[eE][+-]?0*[0-9]")
_PAIR = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?[,x\u00d7] ?([0-9]+(?:\.[0-9]+)?)")
_MAX_CHARS = 40


def unit_named(text: str) -> str:
    """The usual sign of a unit, or nothing if this is not one."""
    return _UNITS.get(text.lower().rstrip("."), "")


def measure(text: str, unit: str, decimal: str | None) -> str | None:
    """A number with its own unit or else its column's; None if the text is not one number.

    `decimal` is the mark that the file's prices use.
    """
    if len(text) > _MAX_CHARS:
        return None
    text = unicodedata.normalize("NFKC", text) if "\uff10" <= text[0] <= "\uff19" else text
    if _SCIENTIFIC.fullmatch(text):
        return f"{Decimal(text.replace(',', '.')).normalize():f} {unit}".rstrip()
    if not (match := _MEASURE.fullmatch(text)) or re.match("0[0-9]", match["digits"]):
        return None
    if own := match["unit"]:
        unit = unit_named(own)
        if not unit or (len(own) == 1 and own != unit and own.isalpha() and own not in "lwv"):  # 5G is not 5 g.
            return None
    value = _value(match["digits"], decimal, has_unit=bool(unit))
    return None if value is None else f"{match['minus']}{value.normalize():f} {unit}".rstrip()


def pair(text: str, key: str) -> str | None:
    """Two numbers that are one value, by the fact's name: a resolution of "1920 x 1080", a range of "15 - 25"."""
    match = _PAIR.fullmatch(text) if len(text) <= _MAX_CHARS else None
    if not match or len(match[2]) < 2:  # A resolution of 12,5 is in megapixels.
        return None
    joiner = next((joiner for joiner, names in _WORDS.pairs.items() if not names.isdisjoint(key.split())), None)
    return f"{match[1]} {joiner} {match[2]}" if joiner else None


def _value(digits: str, decimal: str | None, *, has_unit: bool) -> Decimal | None:
    found = readings(digits)
    if re.fullmatch(r"[0-9]+,[0-9]{4,}", digits) and decimal != "comma":
        return None  # Two numbers, such as "600,1500".
    if decimal in found:
        return found[decimal]
    if len(set(found.values())) != 1 or (decimal == "point" and not has_unit):
        return None
    return next(iter(found.values()))
