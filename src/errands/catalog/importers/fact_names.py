"""What a fact is called, and which columns are the store's own business and never facts."""

import re
from functools import lru_cache

import msgspec

from errands.catalog.importers.cells import label
from errands.catalog.importers.currency import currencies_of
from errands.catalog.importers.measures import unit_named
from errands.catalog.importers.stock import is_inverted
from errands.catalog.terms import attribute_key
from errands.core.data import load_data


class _Private(msgspec.Struct):
    anywhere: list[str]
    first: frozenset[str]
    last: frozenset[str]
    whole: frozenset[str]
    money: frozenset[str]
    beside_money: frozenset[str]
    never: frozenset[str]


class _Words(msgspec.Struct):
    capitals: frozenset[str]
    lengths: frozenset[str]
    measures: frozenset[str]
    not_units: frozenset[str]
    renamed: dict[str, str]
    private: _Private


_WORDS = load_data(__file__, "fact_names.toml", _Words)
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z](?:[a-z]|[A-Z]*\b))|(?<=\b(?:is))(?=[A-Z])")
_BRACKET = re.compile(r"(.+?) ?[(\[] ?(?:in )?([^()\[\]]+?) ?[)\]]")
_WORD = re.compile(r"[^\W\d_]+")
MAX_NAME_CHARS = 80


class Heading(msgspec.Struct, frozen=True):
    """A fact's name, and the unit that its column gave."""

    name: str
    unit: str = ""


@lru_cache(maxsize=4096)
def heading(column: str) -> Heading:
    """The same for `screen_size_in`, `screenSize (in)` and `SCREEN SIZE [inches]`."""
    text = _spaced(column)
    if (match := _BRACKET.fullmatch(text)) and (unit := unit_named(match[2])):
        return Heading(_spelled(match[1]), unit)
    stem, _, last = text.rpartition(" ")
    # "Made in" and "Max DPI" end in no unit.
    named = stem not in ("", "max", "min")
    if named and last not in _WORDS.not_units and (last not in ("in", "m") or stem.split()[-1] in _WORDS.lengths):
        unit = unit_named(last)
        return Heading(_spelled(stem.removesuffix(" in")), unit) if unit else Heading(_spelled(text))
    return Heading(_spelled(text))


@lru_cache(maxsize=4096)
def is_private(column: str) -> bool:
    """Whether a column holds ids, addresses, money, stock, dates, flags or text for search engines."""
    key = attribute_key(_spaced(column))
    named = [word for word in key.split() if word[0].isalpha()]
    if not named or column.startswith("_") or len(column) > MAX_NAME_CHARS:
        return True
    rules, bare = _WORDS.private, " ".join(named)
    if bare in rules.never:
        return False
    return (
        bare.removeprefix("is ") in rules.whole
        or (named[0] in rules.first and len(named) > 1)
        or named[-1] in rules.last
        or _is_money(named)
        or is_inverted(column)
        or any(f" {run} " in f" {bare} " for run in rules.anywhere)
    )


@lru_cache(maxsize=4096)
def is_measure(column: str) -> bool:
    """Whether a column's name says that its numbers are no money, however they move with the price."""
    head = heading(column)
    named = set(attribute_key(head.name).split())
    return bool(head.unit or named & _WORDS.lengths or named & _WORDS.measures)


def _is_money(named: list[str]) -> bool:
    """True of "Net" and "Unit net (EUR)", but not of "Net weight" or "Fair trade"."""
    rules = _WORDS.private
    others = [word for word in named if word not in rules.money]
    return len(others) < len(named) and all(word in rules.beside_money or currencies_of(word) for word in others)


def _spaced(column: str) -> str:
    text = _HUMP.sub(" ", label(column[: MAX_NAME_CHARS * 2]))
    return " ".join(re.sub(r"_|\.(?=[^\W\d])", " ", text).lower().split()).rstrip(":?* ")


def _spelled(text: str) -> str:
    text = _WORD.sub(lambda word: word[0].upper() if word[0] in _WORDS.capitals else word[0], text)
    return _WORDS.renamed.get(text) or text[:1].upper() + text[1:]
