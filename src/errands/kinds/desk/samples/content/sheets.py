"""Workbooks, with their formulas evaluated."""

import io
import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any, TypeAlias

from msgspec.structs import replace

from errands.files.documents import OfficeError
from errands.files.workbook import open_workbook, visible_sheets
from errands.kinds.desk.office import find_office
from errands.kinds.desk.samples.content.model import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    CannotCheck,
    CellTable,
    FileContent,
    row_lines,
)
from errands.kinds.desk.samples.content.values import fold

_MAX_SHEETS = 30
_Cells: TypeAlias = dict[tuple[int, int], Any]  # openpyxl's cells, by row and column.
_Book: TypeAlias = dict[str, dict[tuple[int, int], str]]  # Each sheet's filled cells, by row and column.


def read_xlsx(data: bytes) -> FileContent:
    with open_workbook(io.BytesIO(data), formulas=True) as workbook:
        written = _filled_cells(workbook)
        defined = {sheet.title: sheet.defined_names for sheet in workbook.worksheets}
        names = dict(workbook.defined_names)
    texts = _texts(written)
    formulas = {name: frozenset(at for at, text in cells.items() if text[0] == "=") for name, cells in texts.items()}
    book, caveat = _evaluated(data, formulas) if any(formulas.values()) else (texts, "")
    tables = [CellTable.of(name, _rows(cells), formulas.get(name, frozenset())) for name, cells in book.items()]
    for table in tables:
        if table.rows:
            names |= defined.get(table.title, {})
    return FileContent(
        tuple(line for table in tables for line in row_lines(table)),
        tuple(_with_workings(table, written.get(table.title, {})) for table in tables),
        names={fold(name): each.attr_text or "" for name, each in names.items()},
        caveat=caveat,
    )


def _with_workings(table: CellTable, written: _Cells) -> CellTable:
    """Adds what lies behind the values: formulas and number formats."""
    from openpyxl.styles.numbers import is_builtin

    cells = {(r, c): cell for (r, c), cell in written.items() if r < len(table.rows) and c < len(table.rows[0])}
    sources = {at: str(getattr(c.value, "text", c.value)) for at, c in cells.items() if at in table.formulas}
    formats = {}
    with suppress(IndexError):  # A damaged style costs no value.
        # A built-in format shows the reader's own currency, and [$...-809] only wraps a sign with its locale.
        codes = {at: c.number_format for at, c in cells.items() if not is_builtin(c.number_format)}
        formats = {at: re.sub(r"\[\$|[0#]", "", code) for at, code in codes.items()}
    return replace(table, sources=sources, formats=formats)


def _evaluated(data: bytes, formulas: dict[str, frozenset[tuple[int, int]]]) -> tuple[_Book, str]:
    """openpyxl saves no result beside a formula, and XlsxWriter saves 0. Any other saved result is believed."""
    saved = _saved_values(data)
    if all(saved[name].get(at, "0") != "0" for name, places in formulas.items() for at in places):
        return saved, ""
    if not (office := find_office()):
        return saved, "its formulas could not be evaluated, as that takes LibreOffice and the sandbox"
    try:
        return _saved_values(office.convert(data, "xlsx", "xlsx")), ""
    except OfficeError as error:
        return saved, f"its formulas could not be evaluated, as {error}"


def _saved_values(data: bytes) -> _Book:
    with open_workbook(io.BytesIO(data)) as workbook:
        return _texts(_filled_cells(workbook))


def _filled_cells(workbook: Any) -> dict[str, _Cells]:
    book: dict[str, _Cells] = {}
    for sheet in visible_sheets(workbook.worksheets[:_MAX_SHEETS]):
        rows = sheet.iter_rows(min_row=1, min_col=1, max_row=MAX_ROWS, max_col=MAX_COLUMNS)
        cells = (((r, c), cell) for r, row in enumerate(rows) for c, cell in enumerate(row))
        book[sheet.title] = {at: cell for at, cell in cells if cell.value not in (None, "")}
        if sum(map(len, book.values())) > MAX_CELLS:
            raise CannotCheck("holds far more than was asked for")
    return book


def _texts(book: dict[str, _Cells]) -> _Book:
    return {name: {at: _text(cell.value) for at, cell in cells.items()} for name, cells in book.items()}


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
