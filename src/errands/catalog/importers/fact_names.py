"""The usual form of a fact's name and of its numbers and units."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

import msgspec

from errands.catalog.importers.cells import plain_heading
from errands.catalog.importers.prices import readings
from errands.catalog.memo import memo
from errands.catalog.terms import attribute_key
from errands.core.data import load_data


class _UnitWords(msgspec.Struct):
    units: dict[str, list[str]]
    pairs: dict[str, frozenset[str]]


_UNIT_WORDS = load_data(__file__, "measures.toml", _UnitWords)
_UNITS = {name.lower(): unit for unit, names in _UNIT_WORDS.units.items() for name in (unit, *names)}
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
    return None if value is None else f"{match['minus']}{value.normalize():f} {unit}".rstrip().replace(" %", "%")


def pair(text: str, key: str) -> str | None:
    """Two numbers that are one value, by the fact's name: a resolution of "1920 x 1080", a range of "15 - 25"."""
    match = _PAIR.fullmatch(text) if len(text) <= _MAX_CHARS else None
    if not match or len(match[2]) < 2:  # A resolution of 12,5 is in megapixels.
        return None
    joiner = next((joiner for joiner, names in _UNIT_WORDS.pairs.items() if not names.isdisjoint(key.split())), None)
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


class _NameWords(msgspec.Struct):
    capitals: frozenset[str]
    lengths: frozenset[str]
    measures: frozenset[str]
    not_units: frozenset[str]
    renamed: dict[str, str]


_WORDS = load_data(__file__, "fact_names.toml", _NameWords)
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z](?:[a-z]|[A-Z]*\b))|(?<=\b(?:is))(?=[A-Z])")
_BRACKET = re.compile(r"(.+?) ?[(\[] ?(?:in )?([^()\[\]]+?) ?[)\]]")
_WORD = re.compile(r"[^\W\d_]+")
MAX_NAME_CHARS = 80


class FactName(msgspec.Struct, frozen=True):
    """A fact's name, and the unit that its column gave."""

    name: str
    unit: str = ""


@memo
def heading(column: str) -> FactName:
    """The same for `screen_size_in`, `screenSize (in)` and `SCREEN SIZE [inches]`."""
    text = spaced(column)
    if (match := _BRACKET.fullmatch(text)) and (unit := unit_named(match[2])):
        return FactName(_spelled(match[1]), unit)
    stem, _, last = text.rpartition(" ")
    # "Made in" and "Max DPI" end in no unit.
    named = stem not in ("", "max", "min")
    if named and last not in _WORDS.not_units and (last not in ("in", "m") or stem.split()[-1] in _WORDS.lengths):
        unit = unit_named(last)
        return FactName(_spelled(stem.removesuffix(" in")), unit) if unit else FactName(_spelled(text))
    return FactName(_spelled(text))


@lru_cache(maxsize=4096)
def is_measure(column: str) -> bool:
    """Whether a column's name says that its numbers are no money, however they move with the price."""
    head = heading(column)
    named = set(attribute_key(head.name).split())
    return bool(head.unit or named & _WORDS.lengths or named & _WORDS.measures)


def spaced(column: str) -> str:
    """A column's name as lower-case words."""
    text = _HUMP.sub(" ", plain_heading(column[: MAX_NAME_CHARS * 2]))
    return " ".join(re.sub(r"_|\.(?=[^\W\d])", " ", text).lower().split()).rstrip(":?* ")


def _spelled(text: str) -> str:
    text = _WORD.sub(lambda word: word[0].upper() if word[0] in _WORDS.capitals else word[0], text)
    return _WORDS.renamed.get(text) or text[:1].upper() + text[1:]
