"""Excel workbooks: a line for each row, with each cell's address, its value as shown and its formula."""

import re
from collections import defaultdict

from errands.files.documents.builder import DocumentBuilder, abridged
from errands.files.documents.model import InputFile
from errands.files.documents.ooxml import sheet_features
from errands.files.documents.ooxml.addresses import Ranges
from errands.files.documents.ooxml.cell_styles import CellStyles
from errands.files.documents.ooxml.graphics import Graphics
from errands.files.documents.ooxml.number_formats import formatted
from errands.files.documents.ooxml.package import Package, attribute
from errands.files.documents.ooxml.recalculation import Recalculation
from errands.files.documents.ooxml.text_styles import describe
from errands.files.documents.ooxml.theme import Theme
from errands.files.documents.ooxml.workbook import SheetCell, SheetReader, Workbook, Worksheet
from errands.files.errors import damaged

_MOST_STYLES = 60
_MOST_RANGES = 100
_MOST_ROWS_RENDERED = 2000
_NUMERIC = re.compile(r"\s*-?\d+(\.\d+)?\s*")
_NEWER = re.compile(r"_xl(fn|ws|pm)\.")


def read(source: InputFile, builder: DocumentBuilder, *, recalculated: bool = False) -> None:
    """Read every sheet. Formulas are recalculated unless the file has just been `recalculated`."""
    package = Package(source.data, builder)
    _XlsxReader(Workbook(package), None if recalculated else Recalculation(source.data, package)).read(source)


class _XlsxReader:
    """Writes the sheets of one workbook to its builder."""

    def __init__(self, book: Workbook, recalculation: Recalculation | None) -> None:
        self._book = book
        self._package = package = book.package
        self._builder = package.builder
        self._recalculation = recalculation
        theme = Theme(package.first(package.main, "theme"))
        self._styles = CellStyles(package.first(package.main, "styles"), theme)
        self._graphics = Graphics(package, theme)
        self._errors: list[str] = []
        self._charted: set[str] = set()
        self._has_content = False
        self._longest = 0

    def read(self, source: InputFile) -> None:
        sheets, builder = self._book.sheets, self._builder
        if not sheets:
            raise damaged("it has no sheets")
        builder.write(f"Sheets: {', '.join(map(_title, sheets))}")
        if usual := describe(self._styles.usual):
            builder.write(f"Usual style: {usual}")
        for name in self._book.root.iterfind("definedNames/definedName"):
            if not name.get("name", "").startswith("_xl"):
                builder.write(f"Name {name.get('name')}: ={name.text}")
        for done, sheet in enumerate(sheets, 1):
            with builder.part(f"Sheet {sheet.name}", following=len(sheets) - done):
                self._sheet(sheet)
        if self._errors:
            builder.note_fault(f"has formula errors: {abridged(self._errors, 10)}")
        if not self._has_content:
            builder.note_empty("has only empty sheets")
        self._render(source)

    def _sheet(self, sheet: Worksheet) -> None:
        self._builder.heading(f"Sheet: {_title(sheet)}")
        grid = SheetReader(self._book, sheet)
        text_styles: defaultdict[str, Ranges] = defaultdict(Ranges)
        with self._builder.part(f"Sheet {sheet.name}", following=1):
            for cells, hidden in grid.rows():
                self._row(sheet, cells, hidden, text_styles)
        reached = grid.last_row
        if not grid.stream.complete:
            self._builder.note_unchecked(
                f"Sheet {sheet.name} was read only to row {reached:,}: the workbook is too large."
            )
        if grid.skipped_blanks:
            self._builder.note(f"Sheet {sheet.name} has a great many blank cells, whose fills are not all listed.")
        root = grid.stream.rest()
        extent = re.search(r"\d{1,7}$", attribute(root, "dimension", "ref") or "")
        self._longest = max(self._longest, reached, int(extent[0]) if extent else 0)
        drawn = list(sheet_features.drawings(sheet.part, self._package, self._graphics))
        self._has_content |= bool(drawn)
        if any("[Chart (" in line for line in drawn):
            self._charted.add(sheet.name)
        self._builder.write(*sheet_features.comments(sheet.part, self._package), *drawn)
        self._builder.write(*sheet_features.layout(root, sheet.part, self._package, self._styles))
        for words, ranges in list(text_styles.items())[:_MOST_STYLES]:
            self._builder.write(f"Style of {abridged(ranges.spans(), _MOST_RANGES)}: {words}")
        if len(text_styles) > _MOST_STYLES:
            self._builder.note(
                f"Only {_MOST_STYLES} of the {len(text_styles):,} styles in sheet {sheet.name} are listed."
            )

    def _row(
        self, sheet: Worksheet, cells: list[SheetCell], hidden: bool, text_styles: defaultdict[str, Ranges]
    ) -> None:
        filled = [(cell, self._current(sheet, cell)) for cell in cells if not cell.blank]
        self._has_content |= bool(filled)
        if self._builder.checking:  # A check needs no text, so it is not cut where the text would be.
            return
        for cell in cells:
            if words := self._styles.words(cell.style, blank=cell.blank):
                text_styles[words].add(cell.row, cell.column)
        if filled:
            self._builder.write(" | ".join(self._cell(*pair) for pair in filled) + (" {hidden row}" if hidden else ""))

    def _current(self, sheet: Worksheet, cell: SheetCell) -> SheetCell:
        if cell.formula is not None and self._recalculation:
            cell = self._recalculation.result(sheet, cell)
        if cell.is_error:
            self._errors.append(f"{sheet.name}!{cell.address} is {cell.value}")
        return cell

    def _cell(self, saved: SheetCell, current: SheetCell) -> str:
        text = f"{current.address}: {self._shown(current)}"
        if current.formula is None:
            return text
        stale = f"; saved as {self._shown(saved)}" if saved.value not in (None, "", current.value) else ""
        return f"{text} (={_NEWER.sub('', current.formula)}{stale})"

    def _shown(self, cell: SheetCell) -> str:
        if cell.value is None:
            return "not calculated"
        if isinstance(cell.value, bool):
            return str(cell.value).upper()
        if isinstance(cell.value, float):
            return formatted(cell.value, self._styles.code(cell.style), from_1904=self._book.from_1904)
        text = cell.value.replace("\r\n", "\n").replace("\r", "\n").replace("\n", "\\n")
        # Quotes show what trips up a lookup or a sum: spaces at the ends, and numbers stored as text.
        return f'"{text}"' if not text or text != text.strip() or _NUMERIC.fullmatch(text) else text

    def _render(self, source: InputFile) -> None:
        """Only sheets with charts are drawn: the text says all there is to see of the others."""
        if not self._charted or self._builder.checking:
            return
        if self._longest > _MOST_ROWS_RENDERED:
            self._builder.note(f"Charts were not rendered: a sheet runs past row {_MOST_ROWS_RENDERED:,}.")
            return
        from errands.files.documents.pdf import render_sheets

        labels = [f"Sheet {sheet.name}" if sheet.name in self._charted else None for sheet in self._book.sheets]
        render_sheets(source, self._builder, labels)


def _title(sheet: Worksheet) -> str:
    return sheet.name + (" (hidden)" if sheet.hidden else "") + (" (chart sheet)" if "chartsheet" in sheet.part else "")
