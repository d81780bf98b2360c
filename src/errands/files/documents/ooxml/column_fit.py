"""Finding the cells that are wider than their columns: a number then shows as ####, and a text is cut off."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from errands.files.documents.ooxml.addresses import column_of
from errands.files.documents.ooxml.cell_styles import CellStyles
from errands.files.documents.ooxml.number_formats import formatted
from errands.files.documents.ooxml.package import Element, attribute, number
from errands.files.documents.ooxml.workbook import SheetCell

_ROWS_SEEN = 20_000
_MERGED = re.compile(r"([A-Z]{1,3}(\d{1,7})):[A-Z]{1,3}\d{1,7}")
_NARROW = frozenset(" .,:;'!|()[]-/iljtfrI")
_EXACT_VALUE = re.compile(r" ?\[[^\[]*\]$")
_PADDING = 0.7  # A stored width includes it.
_DOUBT = 1.2  # Fonts differ, so a cell must be this many digits too wide.


class ColumnFit:
    """Keeps the widest number and the widest blocked text of each column. Widths are in digits of the default font."""

    def __init__(self, styles: CellStyles, *, from_1904: bool) -> None:
        self._styles, self._from_1904 = styles, from_1904
        self._widest: dict[tuple[int, bool], tuple[float, SheetCell]] = {}
        self._scales: dict[str, float] = {}
        self._rows = 0

    def add(self, cells: Sequence[SheetCell]) -> None:
        """Take the filled cells of the next row."""
        self._rows += 1
        taken = {cell.column for cell in cells}
        for cell in cells if self._rows <= _ROWS_SEEN else ():
            if isinstance(cell.value, float) and (code := self._styles.code(cell.style)).lower() != "general":
                shown = _EXACT_VALUE.sub("", formatted(cell.value, code, from_1904=self._from_1904))
            elif isinstance(cell.value, str) and cell.column + 1 in taken and not self._styles.wraps(cell.style):
                shown = cell.value[:300]
            else:  # A number with no format is rounded to fit, and a text runs on into an empty cell.
                continue
            if cell.style not in self._scales:
                self._scales[cell.style] = self._styles.scale(cell.style)
            key, width = (cell.column, isinstance(cell.value, str)), _width(shown) * self._scales[cell.style]
            if key not in self._widest or width > self._widest[key][0]:
                self._widest[key] = width, cell

    def too_wide(self, sheet: Element) -> Iterator[SheetCell]:
        """For each column, the number and the text that fit it worst, if they do not fit."""
        usual = number(attribute(sheet, "sheetFormatPr", "defaultColWidth"))
        usual = usual or number(attribute(sheet, "sheetFormatPr", "baseColWidth"), 8) + 2 * _PADDING
        merges = (_MERGED.fullmatch(merge.get("ref", "")) for merge in sheet.iterfind("mergeCells/mergeCell"))
        merged = {(int(found[2]), column_of(found[1])) for found in merges if found}
        columns = sheet.findall("cols/col")
        for (column, _), (width, cell) in sorted(self._widest.items(), key=lambda item: item[0]):
            own = next((each for each in columns if number(each.get("min")) <= column <= number(each.get("max"))), None)
            room = usual if own is None else number(own.get("width"), usual)
            is_hidden = not room or (own is not None and own.get("hidden") in ("1", "true"))
            if not is_hidden and (cell.row, column) not in merged and width > room - _PADDING + _DOUBT:
                yield cell


def _width(text: str) -> float:
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(char) == "W" for char in text)
    return len(text) + wide - 0.45 * sum(char in _NARROW for char in text)
