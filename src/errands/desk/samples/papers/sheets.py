"""Workbooks, with their formulas evaluated."""

import io
from datetime import date, datetime
from typing import TypeAlias

from errands.desk.office import find_office
from errands.desk.samples.papers.model import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Grid, Paper, Unopened, row_lines
from errands.files.documents import OfficeError

_MAX_SHEETS = 30
_Book: TypeAlias = dict[str, dict[tuple[int, int], str]]  # Each sheet's filled cells, by row and column.


def read_xlsx(data: bytes) -> Paper:
    written = _cells(data, results=False)
    formulas = {name: frozenset(at for at, text in cells.items() if text[0] == "=") for name, cells in written.items()}
    book, caveat = _evaluated(data, formulas) if any(formulas.values()) else (written, "")
    grids = tuple(Grid.of(name, _rows(cells), formulas.get(name, frozenset())) for name, cells in book.items())
    return Paper(tuple(line for grid in grids for line in row_lines(grid)), grids, caveat=caveat)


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
