"""The cells of an Excel workbook, read a row at a time by openpyxl, and the table under a header in them."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import msgspec

from errands.core.errors import InputError
from errands.files.record import cell_text, check_size
from errands.files.table import HEADER_WITHIN_LINES, TableRow
from errands.files.text import check_packing, open_seekable
from errands.files.zips import ZipArchive, check_member

_FREE_BYTES = 4 * 1024 * 1024
_LAST_ROW = 1_048_576  # Excel's own limit.


@contextmanager
def open_workbook(file: IO[bytes], *, formulas: bool = False) -> Iterator[Any]:
    """A read-only openpyxl workbook. A formula's cell holds its saved result, or with `formulas` its text.

    The caller first checks the size to which the file unpacks.
    """
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=not formulas, keep_links=False)
    with closing(book):
        yield book


def visible_sheets(sheets: Iterable[Any]) -> list[Any]:
    """The worksheets that are not hidden."""
    return [sheet for sheet in sheets if sheet.sheet_state == "visible"]


class SheetTable(msgspec.Struct, frozen=True):
    """A worksheet whose header has been found. It is read as a `Table` is."""

    path: Path
    name: str
    header: TableRow
    others: tuple[str, ...]  # Further sheets that have such a header.

    def rows(self, max_cell_bytes: int) -> Iterator[TableRow]:
        """Each row under the header that is not blank."""
        width = len(self.header.cells)
        with _workbook(self.path) as book, closing(_rows(book[self.name])) as rows:
            for row in islice(rows, self.header.line, None):
                if any(cells := row.cells[:width]):
                    for name, cell in zip(self.header.cells, cells, strict=False):
                        check_size(self.place(row.line), name, cell, max_cell_bytes)
                    yield TableRow(row.line, cells + [""] * (width - len(cells)))

    def place(self, line: int) -> str:
        """How a message names one row."""
        return f"{self.path}, sheet {self.name!r}, row {line}"

    def error(self, line: int, problem: str) -> InputError:
        """The error for a problem in one row."""
        return InputError(f"{self.place(line)}: {problem}")


class WorkbookTables:
    """The first rows of each visible sheet, where a header may be."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with _workbook(path) as book:
            self._tops = {
                sheet.title: [row for row in islice(_rows(sheet), HEADER_WITHIN_LINES) if any(row.cells)]
                for sheet in visible_sheets(book.worksheets)
            }

    def find_sheet(self, is_header: Callable[[Sequence[str]], bool]) -> SheetTable | None:
        """The first sheet that has a header."""
        headers = {
            name: header
            for name, top in self._tops.items()
            if (header := next((row for row in top if is_header(row.cells)), None))
        }
        if not headers:
            return None
        first, *others = headers
        return SheetTable(self._path, first, headers[first], tuple(others))


def _rows(sheet: Any) -> Generator[TableRow, None, None]:
    sheet.reset_dimensions()  # Many programs write a wrong size, and rows beyond it would be lost.
    rows = sheet.iter_rows(values_only=True)
    for line in range(1, _LAST_ROW + 1):
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            values = next(rows, None)
        if values is None:
            return
        yield TableRow(line, [cell_text(value) for value in values])


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    with open_seekable(path) as file:
        try:
            _check_archive(path, file)
            with open_workbook(file) as book:
                yield book
        except InputError:
            raise
        except Exception as error:  # A damaged workbook makes openpyxl raise almost anything.
            cause = (
                "declares XML entities" if "Forbidden" in repr(error.__cause__ or error) else "is damaged or cut short"
            )
            raise InputError(f"{path}: the Excel workbook {cause}; save it again, or save the sheet as CSV") from None


def _check_archive(path: Path, file: IO[bytes]) -> None:
    archive = ZipArchive(file)
    if not any(part.filename.startswith("xl/workbook.xml") for part in archive.members):
        raise InputError(f"{path}: is a zip archive but not an xlsx workbook; unpack it, or save the sheet as CSV")
    # A part is never unpacked beyond the size that the archive states for it.
    check_packing(path, archive.size, file.seek(0, 2), _FREE_BYTES)
    for part in archive.members:
        check_member(part)
        check_packing(path, part.file_size, part.compress_size, _FREE_BYTES)
