"""Excel workbooks: a line for each row, with each cell's address, its value as shown and its formula."""

import re
from collections import defaultdict

from errands.files.documents import limits
from errands.files.documents.builder import DocumentBuilder, abridged
from errands.files.documents.model import InputFile
from errands.files.documents.ooxml import sheet_features
from errands.files.documents.ooxml.addresses import Ranges
from errands.files.documents.ooxml.cell_styles import CellStyles
from errands.files.documents.ooxml.column_fit import ColumnFit
from errands.files.documents.ooxml.graphics import Graphics
from errands.files.documents.ooxml.number_formats import formatted
from errands.files.documents.ooxml.package import Package, attribute
from errands.files.documents.ooxml.recalculation import Recalculation
from errands.files.documents.ooxml.rewriting import with_rows_hidden
from errands.files.documents.ooxml.text_styles import describe
from errands.files.documents.ooxml.theme import Theme
from errands.files.documents.ooxml.workbook import SheetCell, SheetReader, Workbook, Worksheet
from errands.files.errors import damaged

_MOST_STYLES = 60
_MOST_RANGES = 100
_MOST_ROWS_RENDERED = 2000
_TOP_ROWS = 15  # Of a sheet that is longer than that.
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
        self._filled: set[str] = set()
        self._hashed: list[str] = []
        self._clipped: list[str] = []
        self._long: list[Worksheet] = []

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
        if self._hashed:
            builder.note_fault(f"shows #### where a column is too narrow: {abridged(self._hashed)}")
        if self._clipped:
            builder.note(f"Text is cut off by the next cell, as its column is too narrow: {abridged(self._clipped)}.")
        if not self._filled:
            builder.note_empty("has only empty sheets")
        self._render(source)

    def _sheet(self, sheet: Worksheet) -> None:
        self._builder.heading(f"Sheet: {_title(sheet)}")
        grid = SheetReader(self._book, sheet)
        text_styles: defaultdict[str, Ranges] = defaultdict(Ranges)
        fit = ColumnFit(self._styles, from_1904=self._book.from_1904)
        with self._builder.part(f"Sheet {sheet.name}", following=1):
            for cells, hidden in grid.rows():
                shown = self._row(sheet, cells, hidden, text_styles)
                fit.add([] if hidden or sheet.hidden else shown)
        reached = grid.last_row
        if not grid.stream.complete:
            self._builder.note_unchecked(
                f"Sheet {sheet.name} was read only to row {reached:,}: the workbook is too large."
            )
        if grid.skipped_blanks:
            self._builder.note(f"Sheet {sheet.name} has a great many blank cells, whose fills are not all listed.")
        root = grid.stream.rest()
        extent = re.search(r"\d{1,7}$", attribute(root, "dimension", "ref") or "")
        if max(reached, int(extent[0]) if extent else 0) > _MOST_ROWS_RENDERED:
            self._long.append(sheet)
        drawn = list(sheet_features.drawings(sheet.part, self._package, self._graphics))
        self._filled |= {sheet.name} if drawn else set()
        for cell in fit.too_wide(root):
            (self._clipped if isinstance(cell.value, str) else self._hashed).append(f"{sheet.name}!{cell.address}")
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
    ) -> list[SheetCell]:
        """Write a row, and give its filled cells with their current values."""
        filled = [(cell, self._current(sheet, cell)) for cell in cells if not cell.blank]
        self._filled |= {sheet.name} if filled else set()
        shown = [current for _, current in filled]
        if self._builder.checking:  # A check needs no text, so it is not cut where the text would be.
            return shown
        for cell in cells:
            if words := self._styles.words(cell.style, blank=cell.blank):
                text_styles[words].add(cell.row, cell.column)
        if filled:
            self._builder.write(" | ".join(self._cell(*pair) for pair in filled) + (" {hidden row}" if hidden else ""))
        return shown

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
        """A sheet with a chart is drawn whole. Of the others, if they are wanted, the top left corner is."""
        builder, sheets = self._builder, self._book.sheets
        if builder.pictures == "none":
            return
        is_long = bool(self._long)
        if self._charted and is_long:
            builder.note(f"Charts were not rendered: a sheet runs past row {_MOST_ROWS_RENDERED:,}.")
        plain = [each.name for each in sheets if each.name in self._filled - self._charted and not each.hidden]
        plain = plain if builder.pictures == "all" else []
        if len(plain) > limits.RENDERED_PAGES:
            builder.note(f"Only the first {limits.RENDERED_PAGES} sheets without a chart were rendered.")
        is_whole = dict.fromkeys(plain[: limits.RENDERED_PAGES], False)
        is_whole |= {} if is_long else dict.fromkeys(self._charted, True)
        if not is_whole:
            return
        from errands.files.documents.pdf import render_sheets

        if is_long:
            shortened = with_rows_hidden(self._package, [each.part for each in self._long], _TOP_ROWS)
            source = InputFile(source.name, shortened, source.kind)
        labels = {each: f"Sheet {each.name}{', first rows' * (each in self._long)}" for each in sheets}
        views = [(labels[each], is_whole[each.name]) if each.name in is_whole else None for each in sheets]
        render_sheets(source, builder, views)


def _title(sheet: Worksheet) -> str:
    return sheet.name + (" (hidden)" if sheet.hidden else "") + (" (chart sheet)" if "chartsheet" in sheet.part else "")
