"""A file's preview in the viewer: its text, pictures and first rows, from the reader that the judge uses."""

import csv
import io
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from errands.core.errors import InputError
from errands.core.storage import link_or_copy
from errands.files.documents import Office, OfficeError, read_document
from errands.files.documents.builder import DocumentBuilder
from errands.files.documents.formats import MALFORMED
from errands.files.documents.ooxml.addresses import letters
from errands.files.documents.ooxml.number_formats import formatted
from errands.files.errors import UnreadableError
from errands.formats.builder import safe_name
from errands.kinds.desk.office import find_office
from errands.kinds.desk.pages.files import embedded, head_of
from errands.viewer.prose import Clip, brief, clip

if TYPE_CHECKING:
    from errands.files.documents.ooxml import workbook


_LONGEST_TEXT = 100_000
_SUFFIX = re.compile(r"\.[A-Za-z0-9]{1,10}$")

MOST_ROWS, MOST_COLUMNS, MOST_SHEETS = 200, 40, 20
_SAMPLE = 20_000
_FILL = re.compile(r"fill (#[0-9A-Fa-f]{6})")
_EXACT = re.compile(r" \[([^\[\]]*)\]$")  # What the reader adds where a number's format hides something.
_NUMBER = re.compile(r"[-+]?[\d,]*\.?\d+%?")


class PreviewCell(NamedTuple):
    text: str = ""
    hint: str = ""  # Its formula, or its exact value.
    classes: str = ""
    fill: str = ""


class PreviewSheet(NamedTuple):
    name: str
    rows: dict[int, dict[int, PreviewCell]]  # By their numbers, from 1. Empty ones are left out.
    is_cut: bool

    @property
    def columns(self) -> dict[int, str]:
        last = max((max(cells) for cells in self.rows.values() if cells), default=0)
        return {number: letters(number) for number in range(1, min(last, MOST_COLUMNS) + 1)}


class Picture(NamedTuple):
    label: str
    source: str


class Preview(NamedTuple):
    kind: str = ""
    text: Clip = Clip("", 0)
    pictures: Sequence[Picture] = ()
    sheets: Sequence[PreviewSheet] = ()
    notes: Sequence[str] = ()
    other_sheets: Sequence[str] = ()  # The names of those that are not shown.


@lru_cache(maxsize=16)  # A stored file never changes, and LibreOffice takes seconds.
def preview_of(place: Path, name: str) -> Preview:
    suffix = found[0] if (found := _SUFFIX.search(name)) else ""
    with tempfile.TemporaryDirectory(prefix="errands-preview-") as scratch:
        link_or_copy(
            place, named := Path(scratch, safe_name(name.removesuffix(suffix))[:60] + suffix)
        )  # The reader goes by the suffix too.
        try:
            document = read_document(named, find_office())
        except InputError as error:
            return Preview(notes=[str(error).replace(str(named), name)])
    pictures = [Picture(each.label, embedded(each.media_type, each.data)) for each in document.images]
    if document.kind == "xml" and suffix.lower() == ".svg":  # As a picture it can neither run nor load anything.
        pictures = [Picture(name, embedded("image/svg+xml", head_of(place)))]
    sheets = _sheets(place, document.kind, document.text)
    shown, others = sheets[:MOST_SHEETS], [sheet.name for sheet in sheets[MOST_SHEETS:]]
    return Preview(document.kind, clip(document.text, _LONGEST_TEXT), pictures, shown, document.notes, others)


def _sheets(place: Path, kind: str, text: str) -> list[PreviewSheet]:
    if kind == "csv":
        return [csv_sheet(text)]
    office = find_office()
    with suppress(UnreadableError, OfficeError, *MALFORMED):  # Its text is then shown instead.
        if kind == "xlsx":
            return list(workbook_sheets(place.read_bytes(), office))
        if kind in ("xls", "xlsb", "ods") and office:
            return list(workbook_sheets(office.convert(place.read_bytes(), kind, "xlsx"), None))
    return []


def csv_sheet(text: str) -> PreviewSheet:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=_delimiter(text[:_SAMPLE]))
    lines: list[list[str]] = []
    is_whole = False
    with suppress(csv.Error):
        lines.extend(islice(reader, MOST_ROWS))
        is_whole = next(reader, None) is None
    rows = {
        number: {
            column: PreviewCell(
                brief(value, 300), "", "strong" if number == 1 else "num" * bool(_NUMBER.fullmatch(value))
            )
            for column, value in enumerate(line[:MOST_COLUMNS], 1)
        }
        for number, line in enumerate(lines, 1)
    }
    return PreviewSheet("", rows, not is_whole or any(len(line) > MOST_COLUMNS for line in lines))


def _delimiter(sample: str) -> str:
    """The one that splits the most lines into the same number of fields. A title, or a decimal comma, does not."""

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(line) for line in csv.reader(sample.split("\n"), delimiter=delimiter) if len(line) > 1)
        return max(((lines, width) for width, lines in widths.items()), default=(0, 0))

    return max(",;\t|", key=evenness)


def workbook_sheets(data: bytes, office: Office | None) -> Iterator[PreviewSheet]:
    """With the results that the judge sees: a workbook that code wrote has none saved.

    Sheets after the first `MOST_SHEETS` have only their names.
    """
    from errands.files.documents.ooxml.cell_styles import CellStyles  # These need the desk's extra.
    from errands.files.documents.ooxml.package import Package
    from errands.files.documents.ooxml.recalculation import Recalculation
    from errands.files.documents.ooxml.theme import Theme
    from errands.files.documents.ooxml.workbook import SheetReader, Workbook

    book = Workbook(package := Package(data, DocumentBuilder(office)))
    styles = CellStyles(package.first(package.main, "styles"), Theme(package.first(package.main, "theme")))
    results = Recalculation(data, package)

    def shown(sheet: "workbook.Worksheet", cell: "workbook.SheetCell") -> PreviewCell:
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
        yield PreviewSheet(sheet.name + " (hidden)" * sheet.hidden, rows, is_wide or len(lines) > MOST_ROWS)
    yield from (PreviewSheet(sheet.name, {}, is_cut=True) for sheet in book.sheets[MOST_SHEETS:])


def _cell(cell: "workbook.SheetCell", code: str, look: str, from_1904: bool) -> PreviewCell:
    formula = "" if cell.formula is None else f"={cell.formula}"
    fill = found[1] if (found := _FILL.search(look)) else ""
    classes = ["formula" * bool(formula), "strong" * ("bold" in look), "wrong" * cell.is_error, fill and _ink(fill)]
    text, exact = formula if cell.value is None else str(cell.value), ""
    if isinstance(cell.value, bool):
        text = text.upper()
    elif isinstance(cell.value, float):
        text, exact, *_ = *_EXACT.split(formatted(cell.value, code, from_1904=from_1904)), ""
        classes.append("num")
    return PreviewCell(brief(text, 300), brief(formula or exact, 300), " ".join(filter(None, classes)), fill)


def _ink(fill: str) -> str:
    red, green, blue = bytes.fromhex(fill[1:])
    return "on-light" if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else "on-dark"
