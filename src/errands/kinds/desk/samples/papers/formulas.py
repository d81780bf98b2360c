"""Which cells a workbook's formulas draw on."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from errands.kinds.desk.samples.papers.model import Cell, Grid, Paper
from errands.kinds.desk.samples.papers.values import fold

_MAX_FORMULAS = 500  # Far beyond any right answer.
_AREA = re.compile(r"[A-Z]{1,3}\d+(:[A-Z]{1,3}\d+)?|[A-Z]{1,3}:[A-Z]{1,3}|\d+:\d+")
_TABLE_COLUMN = re.compile(r"\[@?([^\[\]#@]+)\]")


def trace(paper: Paper, start: Cell) -> tuple[set[Cell], set[float]]:
    """The cells that a cell's value comes from, at any remove, and the numbers that are typed into their formulas."""
    grids = {fold(grid.title): grid for grid in paper.grids}
    reached, typed, waiting = {start}, set(), [start]
    for cell in islice(waiting, _MAX_FORMULAS):
        for kind, operand in _operands(grids[fold(cell.sheet)].sources.get((cell.row, cell.column), "")):
            if kind == "NUMBER":
                typed.add(float(operand))
            elif kind == "RANGE":
                found = set(_cells(paper.names.get(fold(operand), operand), cell, grids)) - reached
                reached |= found
                waiting += sorted(at for at in found if (at.row, at.column) in grids[fold(at.sheet)].sources)
    return reached, typed


def _operands(formula: str) -> list[tuple[str, str]]:
    from openpyxl.formula.tokenizer import Tokenizer, TokenizerError

    try:
        return [(token.subtype, token.value) for token in Tokenizer(formula).items if token.type == "OPERAND"]
    except (TokenizerError, IndexError):  # The second is for a bracket too many.
        return []


def _cells(reference: str, origin: Cell, grids: Mapping[str, Grid]) -> Iterator[Cell]:
    """Those of an area such as `Costs!$D$2:$D$9`, or of a table's column such as `Costs[Price]`."""
    from openpyxl.utils import range_boundaries

    sheet, _, area = reference.replace("$", "").rpartition("!")
    grid = grids.get(fold(sheet.strip("'").replace("''", "'") or origin.sheet))
    if grid and _AREA.fullmatch(area.upper()):
        left, top, right, bottom = range_boundaries(area.upper())
        for r, row in list(enumerate(grid.rows))[(top or 1) - 1 : bottom]:
            yield from (Cell(grid.title, r, c) for c in range(len(row))[(left or 1) - 1 : right])
    elif headings := set(map(fold, _TABLE_COLUMN.findall(area))):
        for grid in grids.values():
            columns = {c for row in grid.rows for c, text in enumerate(row) if fold(text) in headings}
            yield from (Cell(grid.title, r, c) for r in range(len(grid.rows)) for c in columns)
