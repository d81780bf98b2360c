"""Matching words and phrases, whatever their case, punctuation or plural, and bounds such as "1 ms or less"."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import msgspec

from errands.core.data import load_data

_NUMBER = r"\d[\d,]*(?:\.\d+)?"
_FIGURE = re.compile(rf'({_NUMBER}(?: ?x ?{_NUMBER})?)(?:[ -]?("|(?!(?:or|and|at|for|is|will|on)\b)[a-z]+\b))?', re.I)
_THAN = re.compile(r"(\bnot? )?(more|less) than$")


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


class Measurement(NamedTuple):
    amounts: list[float]  # Two for "1920 x 1080".
    unit: str


class Bound(NamedTuple):
    text: str
    figure: Measurement
    is_floor: bool

    def allows(self, value: str) -> bool:
        """A page that gives no unit is taken to use the shopper's."""
        if not (found := _FIGURE.match(value)):
            return False
        given, wanted = _figure(found), self.figure
        if given.unit and wanted.unit:
            given, wanted = _converted(given), _converted(wanted)
        pairs = zip(given.amounts, wanted.amounts, strict=False)
        return all(have >= want if self.is_floor else have <= want for have, want in pairs)

    def shares_unit(self, value: str) -> bool:
        found = _FIGURE.match(value)
        return bool(found and found[2] and _converted(_figure(found)).unit == _converted(self.figure).unit)


@lru_cache(maxsize=1024)
def bound_in(text: str) -> Bound | None:
    """The first figure that has a cue just before or after it."""
    for found in _FIGURE.finditer(text):
        before, after = text[: found.start()].casefold().rstrip(), text[found.end() :].casefold().lstrip()
        for is_floor, cues in ((True, CUES.floor), (False, CUES.ceiling)):
            if before.endswith(cues) or after.startswith(cues):
                return _bound(found, is_floor)
        if than := _THAN.search(before):  # "No less than" is a floor.
            return _bound(found, is_floor=(than[2] == "more") != bool(than[1]))
    return None


def without_figures(text: str) -> str:
    return _FIGURE.sub(" ", text)


def _bound(found: re.Match[str], is_floor: bool) -> Bound:
    return Bound(f"{'at least' if is_floor else 'at most'} {found[0]}", _figure(found), is_floor)


def _figure(found: re.Match[str]) -> Measurement:
    amounts = [float(number.replace(",", "")) for number in re.findall(_NUMBER, found[1])]
    return Measurement(amounts, (found[2] or "").casefold())


def _converted(figure: Measurement) -> Measurement:
    unit, factor = CUES.units.get(figure.unit) or CUES.units.get(figure.unit.removesuffix("s"), (figure.unit, 1))
    return Measurement([amount * factor for amount in figure.amounts], unit)
