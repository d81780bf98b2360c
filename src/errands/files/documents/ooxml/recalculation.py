"""Recalculates a workbook's formulas, since the saved results may be stale, missing or placeholder zeros."""

import math
import re
from functools import cached_property

import msgspec

from errands.files.documents import limits
from errands.files.documents.builder import DocumentBuilder, abridged
from errands.files.documents.model import OfficeError
from errands.files.documents.ooxml.package import Package
from errands.files.documents.ooxml.workbook import SheetCell, SheetReader, Workbook, Worksheet
from errands.files.errors import UnreadableError

_LARGEST = 100 * limits.MB
# Excel marks its newer functions so. LibreOffice writes in lower case the names that it does not know.
_UNKNOWN = re.compile(r"_xlfn\.(?:_xlws\.)?([a-z][a-z0-9.]*)\(")
_STRING = re.compile(r'"[^"]*"')


class Recalculation:
    """The current results of one workbook's formulas. LibreOffice starts when the first is asked for."""

    def __init__(self, data: bytes, package: Package) -> None:
        self._data = data
        self._package = package
        self._builder = package.builder
        self._unknown: set[str] = set()

    def result(self, sheet: Worksheet, cell: SheetCell) -> SheetCell:
        """The cell with the value that its formula gives now, as far as that can be known."""
        fresh = self._cells.get((sheet.name, cell.row, cell.column))
        if fresh is None:
            broken = cell.value is None and "#REF!" in _STRING.sub("", cell.formula or "")
            return msgspec.structs.replace(cell, value="#REF!", is_error=True) if broken else cell
        # Any result may rest on an unknown function, so a saved one is better, and #NAME? proves nothing.
        if self._unknown and (cell.value is not None or fresh.value == "#NAME?" or "_xlfn." in (cell.formula or "")):
            return cell
        if _same(cell.value, fresh.value):
            return cell
        return msgspec.structs.replace(cell, value=fresh.value, is_error=fresh.is_error)

    @cached_property
    def _cells(self) -> dict[tuple[str, int, int], SheetCell]:
        try:
            cells = self._recalculate()
        except (OfficeError, UnreadableError) as error:
            cause = error if isinstance(error, OfficeError) else "LibreOffice's copy could not be read"
            self._builder.note_unchecked(
                f"Formulas were not recalculated, so only their saved results are known: {cause}."
            )
            return {}
        self._unknown = {name.upper() for cell in cells.values() for name in _UNKNOWN.findall(cell.formula or "")}
        if self._unknown:
            self._builder.note_unchecked(
                f"Not all formulas were recalculated: this LibreOffice lacks {abridged(sorted(self._unknown))}."
            )
        return cells

    def _recalculate(self) -> dict[tuple[str, int, int], SheetCell]:
        if self._package.archive.size > _LARGEST:
            raise OfficeError("the workbook is too large")
        book = Workbook(Package(self._builder.convert(self._data, "xlsx", "xlsx"), DocumentBuilder(None)))
        cells = {}
        for sheet in book.sheets:
            grid = SheetReader(book, sheet)
            for row, _ in grid.rows():
                cells.update({(sheet.name, cell.row, cell.column): cell for cell in row if cell.formula is not None})
            if not grid.stream.complete:
                raise OfficeError("the workbook is too large")
        return cells


def _same(saved: object, fresh: object) -> bool:
    if isinstance(saved, float | bool) and isinstance(fresh, float | bool):
        return math.isclose(saved, fresh, rel_tol=1e-9, abs_tol=1e-12)
    return saved == fresh
