"""Rules about figures: their values, charts and units, and whether totals are formulas."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from errands.core.data import load_data
from errands.kinds.desk.samples.content.lookup import LabelledNumbers, find_statements, stem, trace
from errands.kinds.desk.samples.content.model import CellAddress, CellTable, Chart, FileContent
from errands.kinds.desk.samples.content.values import has, number, numbers, phrase, tidy
from errands.kinds.desk.samples.rules.rule import FileRule, RuleResult, quoted, unless

_NEAR = 0.3  # A number within this share of the answer could be taken for it.
_MAX_RIVALS, _MAX_NUMBERS = 3, 12

_UNITS = load_data(__file__, "units.toml", dict[str, dict[str, str]])
_DIGITS = re.compile(r"\d(?:[\d.,]*\d)?")

_PENNIES = 0.02
_MAX_TRIED = 4  # Of the cells that show one total.


class HasFigure(FileRule, frozen=True, tag="figure"):
    """This number stands with its label, and is not one guess among several."""

    label: str  # A pattern.
    value: float
    tolerance: float = 0.011
    section: str = ""  # A pattern for the heading that it must stand under.
    live: bool = False  # It must come from a formula.
    either_sign: bool = False  # Where that is a convention, as for a balance.

    def test(self, content: FileContent) -> RuleResult:
        statements = find_statements(content, self.label, self.section)
        right = [each for each in statements if any(map(self._is_right, each.computed if self.live else each.values))]
        if not right:
            given = ", ".join(f"{value:,.2f}" for value in [v for each in statements for v in each.values][:4])
            source = " from a formula" if self.live else ""
            return RuleResult(
                False, f"{self.value:,.2f}{source} is not given with its label (found: {given or 'none'})"
            )
        if all(self._is_hedged(each, statements) for each in right):
            return RuleResult(
                False, f"{self.value:,.2f} is only one of several figures given as {quoted(right[0].label)}"
            )
        return RuleResult(True, f"{self.value:,.2f} is given as {quoted(right[0].label)}")

    def _is_right(self, value: float) -> bool:
        return abs(abs(value) - abs(self.value) if self.either_sign else value - self.value) <= self.tolerance

    def _rivals(self, statement: LabelledNumbers) -> set[float]:
        near = (value for value in statement.values if abs(abs(value) - abs(self.value)) <= _NEAR * abs(self.value))
        return {value for value in near if abs(abs(value) - abs(self.value)) > max(self.tolerance, 0.5)}

    def _is_hedged(self, chosen: LabelledNumbers, statements: list[LabelledNumbers]) -> bool:
        if len(chosen.values) > _MAX_NUMBERS or (self._rivals(chosen) and has(r"\d\W* or \W*\d", chosen.label)):
            return True
        wrong = [each for each in statements if not any(map(self._is_right, each.values))]
        if any(stem(each.label) == stem(chosen.label) and self._rivals(each) for each in wrong):
            return True
        return len(self._rivals(chosen)) > _MAX_RIVALS or sum(bool(self._rivals(each)) for each in wrong) > _MAX_RIVALS


class Charted(FileRule, frozen=True):
    """A native chart plots one of these series, each value on its label.

    Tasks with rules 1 name no labels. There the values may stand in any order, and a picture does for a chart.
    """

    series: tuple[tuple[float, ...], ...]
    kinds: tuple[str, ...] = ()  # Any, if none is named.
    tolerance: float = 0.51
    replaced: str = ""  # A kind that must be gone.
    either_sign: bool = False
    labels: tuple[str, ...] = ()
    in_order: bool = False

    def test(self, content: FileContent) -> RuleResult:
        if any(chart.kind == self.replaced for chart in content.charts):
            return RuleResult(False, f"the {self.replaced} chart is still there")
        if not content.charts:
            if content.pictures and self.labels:
                return RuleResult(False, "there is a picture, but no chart that can be edited")
            if content.pictures:
                return RuleResult(True, "there is a picture that is not blank; what it shows is not checked")
            return RuleResult(False, "there is no chart")
        for chart in content.charts:
            if self._plots(chart) and chart.kind in (self.kinds or [chart.kind]):
                return RuleResult(True, f"a {chart.kind} chart plots the right values")
        where = " on the right labels" * bool(self.labels) + ", in order" * self.in_order
        return RuleResult(False, f"no {' or '.join(self.kinds) or 'native'} chart plots the right values{where}")

    def _plots(self, chart: Chart) -> bool:
        each = [list(zip(*pair, strict=True)) for pair in zip(chart.labels, chart.series, strict=True)]
        joined = [point for points in each for point in points]  # Each bar may be its own series.
        return any(self._is_right(points, series) for points in (*each, joined) for series in self.series)

    def _is_right(self, points: list[tuple[str, float]], series: tuple[float, ...]) -> bool:
        sign = -1 if self.either_sign and all(value <= 0 for _, value in points) else 1
        plotted = [(self._places(label), sign * value) for label, value in points]
        wanted = [([at] if self.labels else [], value) for at, value in enumerate(series)]
        if not self.in_order:
            plotted, wanted = sorted(plotted), sorted(wanted)
        return len(plotted) == len(wanted) and all(
            here == there and abs(a - b) <= self.tolerance
            for (here, a), (there, b) in zip(plotted, wanted, strict=True)
        )

    def _places(self, label: str) -> list[int]:
        """The positions of the things that a label names."""
        return [at for at, name in enumerate(self.labels) if has(phrase(name), label)]


class InUnit(FileRule, frozen=True, tag="measured"):
    """None of these numbers is given in a wrong unit: beside it, in its format, or by its heading, label or chart."""

    values: tuple[float, ...]
    tolerance: float
    right: str  # A pattern for the unit.
    wrong: str  # And one for the others.

    @classmethod
    def of(cls, unit: str, values: Iterable[float], tolerance: float = 0.021) -> "InUnit":
        """In one of the units of units.toml."""
        return cls(tuple(round(abs(value), 3) for value in values), tolerance, **_UNITS[unit])

    def test(self, content: FileContent) -> RuleResult:
        faults = [text for line in content.lines if line.role != "row" for text in self._in_text(line.text)]
        faults += [text for table in content.tables for text in self._in_table(table)]
        for chart in content.charts:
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

    def _in_table(self, table: CellTable) -> Iterator[str]:
        for r, row in enumerate(table.rows):
            for c, cell in enumerate(row):
                yield from self._in_text(cell)
                if (value := number(cell)) is not None and self._is_ours(value):
                    heading, label = _nearest_words(each[c] for each in table.rows[:r]), _nearest_words(row[:c])
                    yield from filter(self._names_another, (table.formats.get((r, c), ""), heading, label))


def _word(pattern: str) -> str:
    """Signs such as $ may touch a word, as in US$. Letters must stand apart."""
    return rf"(?<![a-z'])(?:{pattern})(?![a-z])|(?=[^\w\s])(?:{pattern})"


def _nearest_words(cells: Iterable[str]) -> str:
    return next((cell for cell in reversed(list(cells)) if cell and number(cell) is None), "")


class Live(FileRule, frozen=True):
    """Each total is a formula that draws on every line's numbers, and none has a total typed into it."""

    totals: tuple[float, ...]
    lines: dict[str, tuple[float, ...]]  # Each thing, and the numbers in its row, such as quantity and price.

    def test(self, content: FileContent) -> RuleResult:
        faults = (fault for total in self.totals for fault in self._faults(content, total))
        return unless(faults, "the formulas do not work", "the totals follow every line")

    def _faults(self, content: FileContent, total: float) -> list[str]:
        cells = (
            CellAddress(table.title, r, c)
            for table in content.tables
            for r, row in enumerate(table.rows)
            for c, text in enumerate(row)
            if (r, c) in table.formulas and abs((number(text) or 0) - total) <= _PENNIES
        )
        return min(
            (self._breaks(content, cell, total) for cell in islice(cells, _MAX_TRIED)),
            key=len,
            default=[f"none gives {total:,.2f}"],
        )

    def _breaks(self, content: FileContent, cell: CellAddress, total: float) -> list[str]:
        reached, typed = trace(content, cell)
        tables = {table.title: table for table in content.tables}
        constants = (at for at in reached if (at.row, at.column) not in tables[at.sheet].formulas)
        typed |= {number(tables[at.sheet].rows[at.row][at.column]) or 0 for at in constants}
        typed -= {round(value, 2) for values in self.lines.values() for value in values}  # A price may equal a total.
        if frozen := [each for each in self.totals if any(abs(each - value) <= _PENNIES for value in typed)]:
            return [f"{each:,.2f} is typed in" for each in frozen]
        used = _used(content, reached)
        return [
            f"{total:,.2f} does not follow the numbers for {thing}"
            for thing, values in self.lines.items()
            if not any(Counter(round(v, 2) for v in values) <= held and has(phrase(thing), text) for text, held in used)
        ]


def _used(content: FileContent, reached: set[CellAddress]) -> list[tuple[str, Counter[float]]]:
    """The text of each row and each column, with those of its numbers that are drawn on."""
    used = []
    for table in content.tables:
        rows = [
            [(text, CellAddress(table.title, r, c)) for c, text in enumerate(row)] for r, row in enumerate(table.rows)
        ]
        for line in (*rows, *zip(*rows, strict=True)):
            held = Counter(round(number(text) or 0, 2) for text, at in line if at in reached)
            used.append((" ".join(text for text, _ in line), held))
    return used
