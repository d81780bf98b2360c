"""Attributes whose value is yes or no, such as "Wireless" or "Microphone"."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

from errands.catalog.values import is_placeholder
from errands.core.data import load_data


class _FlagWords(msgspec.Struct):
    yes: frozenset[str]
    no: frozenset[str]
    prefixes: frozenset[str]
    unwanted: frozenset[str]
    adjectives: frozenset[str]
    adjective_endings: tuple[str, ...]
    things: frozenset[str]
    features: frozenset[str]
    opposites: dict[str, str]


_WORDS = load_data(__file__, "flags.toml", _FlagWords)


class Flag(NamedTuple):
    """How a shopper asks for a yes or a no."""

    words: str  # "wireless", "wired", "microphone"
    form: Literal["adjective", "thing", "feature", "label"]


def truth(value: str) -> bool | None:
    """Whether a value says yes or no, if it says either."""
    word = value.strip().casefold()
    return True if word in _WORDS.yes else False if word in _WORDS.no else None


def is_flag(values: Iterable[str]) -> bool:
    """Whether these values say yes and no, and nothing else."""
    return {truth(each) for each in values if truth(each) is not None or not is_placeholder(each)} == {True, False}


def flag_of(key: str, value: str) -> Flag | None:
    """None if the value is no yes or no, or is one that nobody would ask for."""
    first, _, rest = key.partition(" ")
    name = rest if rest and first in _WORDS.prefixes else key
    if truth(value) is False and name in _WORDS.opposites:
        return Flag(_WORDS.opposites[name], "adjective")
    if not truth(value) or not _WORDS.unwanted.isdisjoint(name.split()):
        return None
    last = name.rpartition(" ")[2]
    if last in _WORDS.things:
        return Flag(name, "thing")
    if last in _WORDS.adjectives or last.endswith(_WORDS.adjective_endings):
        return Flag(name, "adjective")
    return Flag(name, "feature" if last in _WORDS.features else "label")
