"""The rule that figures are in the unit that was asked for."""

import re
from collections.abc import Iterable, Iterator

from errands.core.data import load_data
from errands.kinds.desk.samples.papers.model import Grid, Paper
from errands.kinds.desk.samples.papers.values import has, number, numbers, tidy
from errands.kinds.desk.samples.rules.rule import Finding, Rule, quoted, unless

_UNITS = load_data(__file__, "units.toml", dict[str, dict[str, str]])
_DIGITS = re.compile(r"\d(?:[\d.,]*\d)?")


class Measured(Rule, frozen=True):
    """None of these numbers is given in a wrong unit: beside it, in its format, or by its heading, label or chart."""

    values: tuple[float, ...]
    tolerance: float
    right: str  # A pattern for the unit.
    wrong: str  # And one for the others.

    @classmethod
    def of(cls, unit: str, values: Iterable[float], tolerance: float = 0.021) -> "Measured":
        """In one of the units of units.toml."""
        return cls(tuple(round(abs(value), 3) for value in values), tolerance, **_UNITS[unit])

    def test(self, paper: Paper) -> Finding:
        faults = [text for line in paper.lines if line.role != "row" for text in self._in_text(line.text)]
        faults += [text for grid in paper.grids for text in self._in_grid(grid)]
        for chart in paper.charts:
            if any(self._is_ours(value) for series in chart.series for value in series):
                faults += filter(self._names_another, chart.captions)
        return unless(map(quoted, faults), "the unit is wrong", "no unit is wrong")

    def _is_ours(self, value: float) -> bool:
        return any(abs(abs(value) - each) <= self.tolerance for each in self.values)

    def _names_another(self, text: str) -> bool:
        return has(_word(self.wrong), text) and not has(_word(self.right), text)

    def _in_text(self, text: str) -> Iterator[str]:
        for found in _DIGITS.finditer(text := tidy(text.replace("*", ""))):
            if any(map(self._is_ours, numbers(found[0]))):
                before = re.search(r"(?:[£$€¥]|\b[A-Z]{3}) ?-?$|$", text[: found.start()])
                after = re.match(r" ?(?:[£$€¥%]|[A-Za-z]+)|", text[found.end() :])
                if before and after and self._names_another(shown := before[0] + found[0] + after[0]):
                    yield shown

    def _in_grid(self, grid: Grid) -> Iterator[str]:
        for r, row in enumerate(grid.rows):
            for c, cell in enumerate(row):
                yield from self._in_text(cell)
                if (value := number(cell)) is not None and self._is_ours(value):
                    heading, label = _nearest_words(each[c] for each in grid.rows[:r]), _nearest_words(row[:c])
                    yield from filter(self._names_another, (grid.formats.get((r, c), ""), heading, label))


def _word(pattern: str) -> str:
    """Signs such as $ may touch a word, as in US$. Letters must stand apart."""
    return rf"(?<![a-z'])(?:{pattern})(?![a-z])|(?=[^\w\s])(?:{pattern})"


def _nearest_words(cells: Iterable[str]) -> str:
    return next((cell for cell in reversed(list(cells)) if cell and number(cell) is None), "")
