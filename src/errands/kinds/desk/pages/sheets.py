"""The first rows of a workbook or a CSV file, as a grid."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from errands.files.documents import Office
from errands.files.documents.builder import DocumentBuilder
from errands.files.documents.ooxml.addresses import letters
from errands.files.documents.ooxml.number_formats import formatted
from errands.viewer.prose import brief

if TYPE_CHECKING:
    from errands.files.documents.ooxml import workbook

MOST_ROWS, MOST_COLUMNS, MOST_SHEETS = 200, 40, 20
_SAMPLE = 20_000
_FILL = re.compile(r"fill (#[0-9A-Fa-f]{6})")
_EXACT = re.compile(r" \[([^\[\]]*)\]$")  # What the reader adds where a number's format hides something.
_NUMBER = re.compile(r"[-+]?[\d,]*\.?\d+%?")


class Cell(NamedTuple):
    text: str = ""
    hint: str = ""  # Its formula, or its exact value.
    classes: str = ""
    fill: str = ""


class Sheet(NamedTuple):
    name: str
    rows: dict[int, dict[int, Cell]]  # By their numbers, from 1. Empty ones are left out.
    is_cut: bool

    @property
    def columns(self) -> dict[int, str]:
        last = max((max(cells) for cells in self.rows.values() if cells), default=0)
        return {number: letters(number) for number in range(1, min(last, MOST_COLUMNS) + 1)}


def csv_sheet(text: str) -> Sheet:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=_delimiter(text[:_SAMPLE]))
    lines: list[list[str]] = []
    is_whole = False
    with suppress(csv.Error):
        lines.extend(islice(reader, MOST_ROWS))
        is_whole = next(reader, None) is None
    rows = {
        number: {
            column: Cell(brief(value, 300), "", "strong" if number == 1 else "num" * bool(_NUMBER.fullmatch(value)))
            for column, value in enumerate(line[:MOST_COLUMNS], 1)
        }
        for number, line in enumerate(lines, 1)
    }
    return Sheet("", rows, not is_whole or any(len(line) > MOST_COLUMNS for line in lines))


def _delimiter(sample: str) -> str:
    """The one that splits the most lines into the same number of fields. A title, or a decimal comma, does not."""

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(line) for line in csv.reader(sample.split("\n"), delimiter=delimiter) if len(line) > 1)
        return max(((lines, width) for width, lines in widths.items()), default=(0, 0))

    return max(",;\t|", key=evenness)


def workbook_sheets(data: bytes, office: Office | None) -> Iterator[Sheet]:
    """With the results that the judge sees: a workbook that code wrote has none saved."""
    from errands.files.documents.ooxml.cell_styles import CellStyles  # These need the desk's extra.
    from errands.files.documents.ooxml.package import Package
    from errands.files.documents.ooxml.recalculation import Recalculation
    from errands.files.documents.ooxml.theme import Theme
    from errands.files.documents.ooxml.workbook import SheetReader, Workbook

    book = Workbook(package := Package(data, DocumentBuilder(office)))
    styles = CellStyles(package.first(package.main, "styles"), Theme(package.first(package.main, "theme")))
    results = Recalculation(data, package)

    def shown(sheet: "workbook.Worksheet", cell: "workbook.SheetCell") -> Cell:
        current = cell if cell.formula is None else results.result(sheet, cell)
        return _cell(current, styles.code(cell.style), styles.words(cell.style, blank=cell.blank), book.from_1904)

    for sheet in book.sheets[:MOST_SHEETS]:
        filled = (cells for cells, _ in SheetReader(book, sheet).rows() if not all(cell.blank for cell in cells))
        lines = list(islice(filled, MOST_ROWS + 1))
        rows = {
            cells[0].row: {cell.column: shown(sheet, cell) for cell in cells if cell.column <= MOST_COLUMNS}
            for cells in lines[:MOST_ROWS]
        }
        is_wide = any(cell.column > MOST_COLUMNS and not cell.blank for cells in lines for cell in cells)
        yield Sheet(sheet.name + " (hidden)" * sheet.hidden, rows, is_wide or len(lines) > MOST_ROWS)


def _cell(cell: "workbook.SheetCell", code: str, look: str, from_1904: bool) -> Cell:
    formula = "" if cell.formula is None else f"={cell.formula}"
    fill = found[1] if (found := _FILL.search(look)) else ""
    classes = ["formula" * bool(formula), "strong" * ("bold" in look), "wrong" * cell.is_error, fill and _ink(fill)]
    text, exact = formula if cell.value is None else str(cell.value), ""
    if isinstance(cell.value, bool):
        text = text.upper()
    elif isinstance(cell.value, float):
        text, exact, *_ = *_EXACT.split(formatted(cell.value, code, from_1904=from_1904)), ""
        classes.append("num")
    return Cell(brief(text, 300), brief(formula or exact, 300), " ".join(filter(None, classes)), fill)


def _ink(fill: str) -> str:
    red, green, blue = bytes.fromhex(fill[1:])
    return "on-light" if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else "on-dark"
