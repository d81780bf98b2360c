"""The rule that a workbook's totals still work when its numbers are changed."""

from collections import Counter
from itertools import islice

from errands.kinds.desk.samples.papers.formulas import trace
from errands.kinds.desk.samples.papers.model import Cell, Paper
from errands.kinds.desk.samples.papers.values import has, number, phrase
from errands.kinds.desk.samples.rules.rule import Finding, Rule, unless

_PENNIES = 0.02
_MAX_TRIED = 4  # Of the cells that show one total.


class Live(Rule, frozen=True):
    """Each total is a formula that draws on every line's numbers, and none has a total typed into it."""

    totals: tuple[float, ...]
    lines: dict[str, tuple[float, ...]]  # Each thing, and the numbers in its row, such as quantity and price.

    def test(self, paper: Paper) -> Finding:
        faults = (fault for total in self.totals for fault in self._faults(paper, total))
        return unless(faults, "the formulas do not work", "the totals follow every line")

    def _faults(self, paper: Paper, total: float) -> list[str]:
        cells = (
            Cell(grid.title, r, c)
            for grid in paper.grids
            for r, row in enumerate(grid.rows)
            for c, text in enumerate(row)
            if (r, c) in grid.formulas and abs((number(text) or 0) - total) <= _PENNIES
        )
        return min(
            (self._breaks(paper, cell, total) for cell in islice(cells, _MAX_TRIED)),
            key=len,
            default=[f"none gives {total:,.2f}"],
        )

    def _breaks(self, paper: Paper, cell: Cell, total: float) -> list[str]:
        reached, typed = trace(paper, cell)
        grids = {grid.title: grid for grid in paper.grids}
        constants = (at for at in reached if (at.row, at.column) not in grids[at.sheet].formulas)
        typed |= {number(grids[at.sheet].rows[at.row][at.column]) or 0 for at in constants}
        typed -= {round(value, 2) for values in self.lines.values() for value in values}  # A price may equal a total.
        if frozen := [each for each in self.totals if any(abs(each - value) <= _PENNIES for value in typed)]:
            return [f"{each:,.2f} is typed in" for each in frozen]
        used = _used(paper, reached)
        return [
            f"{total:,.2f} does not follow the numbers for {thing}"
            for thing, values in self.lines.items()
            if not any(Counter(round(v, 2) for v in values) <= held and has(phrase(thing), text) for text, held in used)
        ]


def _used(paper: Paper, reached: set[Cell]) -> list[tuple[str, Counter[float]]]:
    """The text of each row and each column, with those of its numbers that are drawn on."""
    used = []
    for grid in paper.grids:
        rows = [[(text, Cell(grid.title, r, c)) for c, text in enumerate(row)] for r, row in enumerate(grid.rows)]
        for line in (*rows, *zip(*rows, strict=True)):
            held = Counter(round(number(text) or 0, 2) for text, at in line if at in reached)
            used.append((" ".join(text for text, _ in line), held))
    return used
