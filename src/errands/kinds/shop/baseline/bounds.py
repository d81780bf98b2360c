"""Wishes such as "at least 27 inches" and "1 ms or less"."""

import re
from functools import lru_cache
from typing import NamedTuple

from errands.kinds.shop.baseline.english import CUES

_NUMBER = r"\d[\d,]*(?:\.\d+)?"
_FIGURE = re.compile(rf'({_NUMBER}(?: ?x ?{_NUMBER})?)(?:[ -]?("|(?!(?:or|and|at|for|is|will|on)\b)[a-z]+\b))?', re.I)
_THAN = re.compile(r"(\bnot? )?(more|less) than$")


class Figure(NamedTuple):
    amounts: list[float]  # Two for "1920 x 1080".
    unit: str


class Bound(NamedTuple):
    text: str
    figure: Figure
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


def _figure(found: re.Match[str]) -> Figure:
    amounts = [float(number.replace(",", "")) for number in re.findall(_NUMBER, found[1])]
    return Figure(amounts, (found[2] or "").casefold())


def _converted(figure: Figure) -> Figure:
    unit, factor = CUES.units.get(figure.unit) or CUES.units.get(figure.unit.removesuffix("s"), (figure.unit, 1))
    return Figure([amount * factor for amount in figure.amounts], unit)
