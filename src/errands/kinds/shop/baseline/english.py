"""Matching words and phrases, whatever their case, punctuation or plural."""

import re
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from errands.core.data import load_data


class Goal(msgspec.Struct, frozen=True):
    """A way to rank the items that fit."""

    measure: str
    highest: bool
    cues: tuple[str, ...]


class Cues(msgspec.Struct, frozen=True):
    """The lists in `english.toml`, which explains each."""

    filler: str
    rejection: tuple[str, ...]
    release: tuple[str, ...]
    insistence: tuple[str, ...]
    preference: tuple[str, ...]
    tradeoff: tuple[str, ...]
    evidence: tuple[str, ...]
    price: tuple[str, ...]
    currency: tuple[str, ...]
    floor: tuple[str, ...]
    ceiling: tuple[str, ...]
    units: dict[str, tuple[str, float]]
    opposites: dict[str, str]
    everyday: dict[str, tuple[str, ...]]
    spellings: dict[str, str]
    goals: tuple[Goal, ...]


CUES = load_data(__file__, "english.toml", Cues)
FILLER = frozenset(CUES.filler.split())
_WORD = re.compile(r"\w+(?:['.]\w+)*")
_ENDING = re.compile(r"(?<=\w\w\w)(es|e|s)(?= )")


def words(text: str) -> list[str]:
    text = text.casefold()
    for spelling, usual in CUES.spellings.items():
        text = text.replace(spelling, usual)
    return _WORD.findall(text)


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?;])\s+|\n+", text)


def keywords(text: str, without: Iterable[str] = ()) -> str:
    skipped = FILLER.union(words("\n".join(without)))
    return " ".join(dict.fromkeys(word for word in words(text) if word not in skipped))


@lru_cache(maxsize=8192)
def plain(text: str) -> str:
    """Word stems with a space on each side, so that `in` finds whole phrases only."""
    return _ENDING.sub("", f" {' '.join(words(text))} ")


def mentioned(text: str, phrases: Iterable[str]) -> list[str]:
    """The phrases that occur in the text, longest first."""
    stems = plain(text)
    return sorted([phrase for phrase in phrases if plain(phrase) in stems], key=lambda phrase: (-len(phrase), phrase))
