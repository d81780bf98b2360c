"""Workbooks, with their formulas evaluated."""

import io
import re
from contextlib import suppress
from datetime import date, datetime
from typing import TypeAlias

from msgspec.structs import replace

from errands.files.documents import OfficeError
from errands.kinds.desk.office import find_office
from errands.kinds.desk.samples.papers.model import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    Paper,
    Unopened,
    Grid,
    row_lines,
)
from errands.kinds.desk.samples.papers.values import fold

_MAX_SHEETS = 30
_Book: TypeAlias = dict[str, dict[tuple[int, int], str]]  # Each sheet's filled cells, by row and column.


def read_xlsx(data: bytes) -> Paper:
    written = _cells(data, results=False)
    formulas = {name: frozenset(at for at, text in cells.items() if text[0] == "=") for name, cells in written.items()}
    book, caveat = _evaluated(data, formulas) if any(formulas.values()) else (written, "")
    grids = tuple(Grid.of(name, _rows(cells), formulas.get(name, frozenset())) for name, cells in book.items())
    return _with_workings(Paper(tuple(line for grid in grids for line in row_lines(grid)), grids, caveat=caveat), data)


def _with_workings(paper: Paper, data: bytes) -> Paper:
    """Adds what lies behind the values: formulas, number formats and defined names."""
    import openpyxl
    from openpyxl.styles.numbers import is_builtin

    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
    names, grids = dict(workbook.defined_names), {grid.title: grid for grid in paper.grids}
    for sheet in workbook.worksheets:
        if (grid := grids.get(sheet.title)) and grid.rows:
            rows = sheet.iter_rows(min_row=1, min_col=1, max_row=len(grid.rows), max_col=len(grid.rows[0]))
            cells = {(r, c): cell for r, row in enumerate(rows) for c, cell in enumerate(row) if cell.value is not None}
            sources = {at: str(getattr(c.value, "text", c.value)) for at, c in cells.items() if at in grid.formulas}
            formats = {}
            with suppress(IndexError):  # A damaged style costs no value.
                # A built-in format shows the reader's own currency, and [$...-809] only wraps a sign with its locale.
                codes = {at: c.number_format for at, c in cells.items() if not is_builtin(c.number_format)}
                formats = {at: re.sub(r"\[\$|[0#]", "", code) for at, code in codes.items()}
            grids[grid.title] = replace(grid, sources=sources, formats=formats)
            names |= sheet.defined_names
    targets = {fold(name): each.attr_text or "" for name, each in names.items()}
    return replace(paper, grids=tuple(grids.values()), names=targets)


def _evaluated(data: bytes, formulas: dict[str, frozenset[tuple[int, int]]]) -> tuple[_Book, str]:
    """openpyxl saves no result beside a formula, and XlsxWriter saves 0. Any other saved result is believed."""
    saved = _cells(data, results=True)
    if all(saved[name].get(at, "0") != "0" for name, places in formulas.items() for at in places):
        return saved, ""
    if not (office := find_office()):
        return saved, "its formulas could not be evaluated, as that takes LibreOffice and the sandbox"
    try:
        return _cells(office.convert(data, "xlsx", "xlsx"), results=True), ""
    except OfficeError as error:
        return saved, f"its formulas could not be evaluated, as {error}"


def _cells(data: bytes, *, results: bool) -> _Book:
    import openpyxl

    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results, keep_links=False)
    book: _Book = {}
    for sheet in workbook.worksheets[:_MAX_SHEETS]:
        rows = sheet.iter_rows(min_row=1, min_col=1, max_row=MAX_ROWS, max_col=MAX_COLUMNS, values_only=True)
        cells = {(r, c): _text(value) for r, row in enumerate(rows) for c, value in enumerate(row) if value is not None}
        if sheet.sheet_state == "visible":
            book[sheet.title] = {at: text for at, text in cells.items() if text}
        if sum(map(len, book.values())) > MAX_CELLS:
            raise Unopened("holds far more than was asked for")
    return book


def _rows(cells: dict[tuple[int, int], str]) -> list[list[str]]:
    height, width = (max((at[axis] + 1 for at in cells), default=0) for axis in (0, 1))
    return [[cells.get((r, c), "") for c in range(width)] for r in range(height)]


def _text(value: object) -> str:
    if isinstance(value, date):
        return (value.date() if isinstance(value, datetime) else value).isoformat()
    if isinstance(value, float):
        return f"{value:.8f}".rstrip("0").rstrip(".")
    if isinstance(value, str | int):
        return str(value)
    return "=" if hasattr(value, "ref") else str(value)  # An array formula is an object.
