"""Rules about single figures, and charts."""

from errands.kinds.desk.samples.papers.finding import Statement, find_statements, stem
from errands.kinds.desk.samples.papers.model import Chart, Paper
from errands.kinds.desk.samples.papers.values import has, phrase
from errands.kinds.desk.samples.rules.rule import Finding, Rule, quoted

_NEAR = 0.3  # A number within this share of the answer could be taken for it.
_MAX_RIVALS, _MAX_NUMBERS = 3, 12


class Figure(Rule, frozen=True):
    """This number stands with its label, and is not one guess among several."""

    label: str  # A pattern.
    value: float
    tolerance: float = 0.011
    section: str = ""  # A pattern for the heading that it must stand under.
    live: bool = False  # It must come from a formula.
    either_sign: bool = False  # Where that is a convention, as for a balance.

    def test(self, paper: Paper) -> Finding:
        statements = find_statements(paper, self.label, self.section)
        right = [each for each in statements if any(map(self._is_right, each.computed if self.live else each.values))]
        if not right:
            given = ", ".join(f"{value:,.2f}" for value in [v for each in statements for v in each.values][:4])
            source = " from a formula" if self.live else ""
            return Finding(False, f"{self.value:,.2f}{source} is not given with its label (found: {given or 'none'})")
        if all(self._is_hedged(each, statements) for each in right):
            return Finding(False, f"{self.value:,.2f} is only one of several figures given as {quoted(right[0].label)}")
        return Finding(True, f"{self.value:,.2f} is given as {quoted(right[0].label)}")

    def _is_right(self, value: float) -> bool:
        return abs(abs(value) - abs(self.value) if self.either_sign else value - self.value) <= self.tolerance

    def _rivals(self, statement: Statement) -> set[float]:
        near = (value for value in statement.values if abs(abs(value) - abs(self.value)) <= _NEAR * abs(self.value))
        return {value for value in near if abs(abs(value) - abs(self.value)) > max(self.tolerance, 0.5)}

    def _is_hedged(self, chosen: Statement, statements: list[Statement]) -> bool:
        if len(chosen.values) > _MAX_NUMBERS or (self._rivals(chosen) and has(r"\d\W* or \W*\d", chosen.label)):
            return True
        wrong = [each for each in statements if not any(map(self._is_right, each.values))]
        if any(stem(each.label) == stem(chosen.label) and self._rivals(each) for each in wrong):
            return True
        return len(self._rivals(chosen)) > _MAX_RIVALS or sum(bool(self._rivals(each)) for each in wrong) > _MAX_RIVALS


class Charted(Rule, frozen=True):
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

    def test(self, paper: Paper) -> Finding:
        if any(chart.kind == self.replaced for chart in paper.charts):
            return Finding(False, f"the {self.replaced} chart is still there")
        if not paper.charts:
            if paper.pictures and self.labels:
                return Finding(False, "there is a picture, but no chart that can be edited")
            if paper.pictures:
                return Finding(True, "there is a picture that is not blank; what it shows is not checked")
            return Finding(False, "there is no chart")
        for chart in paper.charts:
            if self._plots(chart) and chart.kind in (self.kinds or [chart.kind]):
                return Finding(True, f"a {chart.kind} chart plots the right values")
        where = " on the right labels" * bool(self.labels) + ", in order" * self.in_order
        return Finding(False, f"no {' or '.join(self.kinds) or 'native'} chart plots the right values{where}")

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
