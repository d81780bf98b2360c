"""A workbook's sheets and cells, streamed from the XML. Empty rows are skipped without being parsed."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import msgspec

from errands.files.documents.ooxml.addresses import address, column_of
from errands.files.documents.ooxml.package import Element, Package, PartStream, attribute, too_complex

if TYPE_CHECKING:
    from openpyxl.formula.translate import Translator

_BLANK_CELLS = 10_000  # Their fills may draw a plan or a calendar, but whole columns are often filled too.
_WIDEST_ARRAY = 256
_RANGE = re.compile(r"([A-Z]+\d+):([A-Z]+(\d+))")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


class Worksheet(msgspec.Struct, frozen=True):
    """A sheet's name, and the part that holds its cells."""

    name: str
    part: str
    hidden: bool


class SheetCell(msgspec.Struct, frozen=True, gc=False):
    """A cell's position, style index, saved value and formula."""

    row: int
    column: int
    style: str
    value: str | float | bool | None
    is_error: bool
    formula: str | None

    @property
    def address(self) -> str:
        """Its address, such as "B3"."""
        return address(self.row, self.column)

    @property
    def blank(self) -> bool:
        """Whether it has neither a value nor a formula."""
        return self.value in (None, "") and self.formula is None


class Workbook:
    """A workbook's list of sheets, its date system and its shared strings."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.root = package.tree(package.main)
        self.from_1904 = attribute(self.root, "workbookPr", "date1904") in ("1", "true")
        self.sheets = [
            Worksheet(
                entry.get("name", ""),
                package.target(package.main, entry.get("r-id")),
                hidden=entry.get("state", "visible") != "visible",
            )
            for entry in self.root.iterfind("sheets/sheet")
        ]

    @cached_property
    def strings(self) -> list[str]:
        """The table of texts that cells refer to by index."""
        strings: list[str] = []
        for name in self.package.linked(self.package.main, "sharedStrings")[:1]:
            stream = PartStream(self.package, name, "sst", "si")
            strings += map(_string, stream.items())
            if not stream.complete:
                raise too_complex(name)
        return strings


class SheetReader:
    """Streams the rows of one sheet, once."""

    def __init__(self, book: Workbook, sheet: Worksheet) -> None:
        self._book = book
        self._shared: dict[str, tuple[str, str]] = {}  # A formula that was filled down, and the cell it was written in.
        self._arrays: dict[int, tuple[int, str]] = {}  # For a column, the last row and text of an array formula.
        self._blanks = 0
        self.stream = PartStream(book.package, sheet.part, "sheetData", "row")
        self.skipped_blanks = False
        self.last_row = 0

    def rows(self) -> Iterator[tuple[list[SheetCell], bool]]:
        """The cells of each row, and whether it is hidden."""
        for row in self.stream.items(self._wanted):
            self.last_row = int(row.get("r") or self.last_row + 1)
            cells: list[SheetCell] = []
            for element in row.iterchildren("{*}c"):
                column = column_of(element.get("r", "")) or (cells[-1].column + 1 if cells else 1)
                cells.append(self._cell(element, column))
            self._blanks += sum(cell.blank for cell in cells)
            yield cells, row.get("hidden") in ("1", "true")

    def _wanted(self, piece: bytes) -> bool:
        has_values = b"v>" in piece or b"is>" in piece or b"f>" in piece
        has_cells = b"<c " in piece or b":c " in piece
        if has_values or (has_cells and self._blanks < _BLANK_CELLS):
            return True
        self.skipped_blanks |= has_cells
        self.last_row += piece.count(b"row ") + piece.count(b"row/>") + piece.count(b"<row>")
        return False

    def _cell(self, element: Element, column: int) -> SheetCell:
        kind, saved, formula = element.get("t", "n"), None, None
        for child in element:
            tag = str(child.tag).rpartition("}")[2]
            if tag == "v":
                saved = child.text or ("" if kind == "str" else None)
            elif tag == "is":
                saved, kind = _string(child), "inlineStr"
            elif tag == "f":
                formula = self._formula(child, address(self.last_row, column))
        if formula is None and (array := self._arrays.get(column)) and self.last_row <= array[0]:
            formula = array[1]
        value = None if saved is None else self._value(saved, kind)
        return SheetCell(self.last_row, column, element.get("s", "0"), value, kind == "e" and bool(value), formula)

    def _value(self, saved: str, kind: str) -> str | float | bool:
        if kind == "s":
            return self._book.strings[int(saved)]
        if kind == "b":
            return saved in ("1", "true")
        try:
            return float(saved) if kind == "n" else saved
        except ValueError:
            return saved

    def _formula(self, element: Element, here: str) -> str:
        if element.get("t") == "array" and (covered := _RANGE.fullmatch(element.get("ref", ""))):
            columns = range(column_of(covered[1]) or 1, (column_of(covered[2]) or 0) + 1)[:_WIDEST_ARRAY]
            self._arrays |= dict.fromkeys(columns, (int(covered[3]), element.text or ""))
        if element.get("t") != "shared":
            return element.text or ""
        if element.text:
            self._shared[element.get("si", "")] = (element.text, here)
            return element.text
        return _moved(*self._shared.get(element.get("si", ""), ("", here)), here)


def _moved(formula: str, origin: str, here: str) -> str:
    try:
        return str(_translator(formula, origin).translate_formula(here))[1:]
    except Exception:  # openpyxl's tokeniser and translator raise classes of their own, and IndexError.
        return f"{formula}, moved here from {origin}"


@lru_cache(maxsize=256)
def _translator(formula: str, origin: str) -> "Translator":
    from openpyxl.formula.translate import Translator  # Slow to import, and most workbooks can do without.

    return Translator(f"={formula}", origin)


def _string(item: Element) -> str:
    """The text of a string, without the phonetic guide that Japanese ones carry."""
    pieces = (
        child if str(child.tag).endswith("}t") else child.find("{*}t") for child in item.iterchildren("{*}t", "{*}r")
    )
    text = "".join(piece.text or "" for piece in pieces if piece is not None)
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
