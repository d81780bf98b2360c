"""Setting aside a copy of an attached sheet, which a workbook may keep beside its answer."""

from collections.abc import Sequence

from msgspec.structs import replace

from errands.kinds.desk.samples.papers.model import Grid, Paper, Row, row_lines
from errands.kinds.desk.samples.papers.values import fold, number


def without_copies(paper: Paper, given: Sequence[Row]) -> Paper:
    """The workbook with each run of the given rows blanked. A given row of one cell is known by that label alone."""
    grids = tuple(_blanked(grid, given) for grid in paper.grids)
    return replace(paper, grids=grids, lines=tuple(line for grid in grids for line in row_lines(grid)))


def _blanked(grid: Grid, given: Sequence[Row]) -> Grid:
    old = [_contents(row) for row in given]
    filled = [(r, _contents(row)) for r, row in enumerate(grid.rows) if any(row)]
    runs = (filled[start : start + len(old)] for start in range(len(filled) - len(old) + 1))
    copied = {r for run in runs if _is_copy([row for _, row in run], old) for r, _ in run}
    return replace(grid, rows=tuple(("",) * len(row) if r in copied else row for r, row in enumerate(grid.rows)))


def _contents(row: Row) -> list[float | str]:
    return [fold(cell) if (value := number(cell)) is None else round(value, 2) for cell in row if cell]


def _is_copy(rows: list[list[float | str]], old: list[list[float | str]]) -> bool:
    """Remarks may stand beside some rows. New numbers, or a whole new column, make it the agent's own table."""
    pairs = list(zip(rows, old, strict=True))
    if any(row[: len(was)] != was for row, was in pairs):
        return False
    added = [row[len(was) :] for row, was in pairs if len(row) > len(was) > 1]
    return len(added) * 2 <= len(old) and all(isinstance(cell, str) for cells in added for cell in cells)
