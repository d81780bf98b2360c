"""The cells of an Excel workbook, read a row at a time by openpyxl, and the table under a header in them."""

import re
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

import msgspec

from errands.core.errors import InputError
from errands.files.record import FormattedNumber, MergedText, Number, cell_text, check_size, number
from errands.files.table import HEADER_WITHIN_LINES, TableRow
from errands.files.text import check_packing, open_seekable
from errands.files.zips import ZipArchive, check_member

_FREE_BYTES = 4 * 1024 * 1024
_LAST_ROW = 1_048_576  # Excel's own limit.
_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})["']""")
_CHUNK_BYTES = 2**20
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].')
_PLAIN_NUMBER = re.compile(r"([^#0?.,]*)[#,0]*[#0](?:\.([0#]{0,15}))?([^#0?.,]*)")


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
        """Each row under the header that is not blank. A merged cell holds for each row that it spans."""
        width = len(self.header.cells)
        with _workbook(self.path) as book, closing(_rows(book[self.name])) as rows:
            for row in _unmerged(islice(rows, self.header.line, None), _merges(book[self.name]), width):
                if any(cells := row.cells):
                    for name, cell in zip(self.header.cells, cells, strict=False):
                        check_size(self.place(row.line), name, cell, max_cell_bytes)
                    yield row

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
    rows = sheet.iter_rows()
    for line in range(1, _LAST_ROW + 1):
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            cells = next(rows, None)
        if cells is None:
            return
        yield TableRow(line, [_as_shown(cell) for cell in cells])


def _as_shown(cell: Any) -> str:
    text = cell_text(cell.value)
    if not isinstance(text, Number) or not (shape := _number_format(cell.number_format)):
        return text
    places, unit, width = shape
    stored = Decimal(text) * (100 if unit == "%" else 1)
    rounded = stored if stored.adjusted() > 10 else stored.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
    shown = FormattedNumber(number(f"{rounded:f}").zfill(width))
    shown.stored, shown.unit = Number(number(f"{stored:f}")), unit
    return shown


@lru_cache(maxsize=256)
def _number_format(code: str) -> tuple[int, str, int] | None:
    """The decimal places, unit and padded width of a format such as `0.0 "cm"`. None for a date or a fraction."""
    positive = code[:255].partition(";")[0]
    if not (match := _PLAIN_NUMBER.fullmatch(_LITERAL.sub("", positive))):
        return None
    literals = "".join(text for groups in _LITERAL.findall(positive) for text in groups)
    return len(match[2] or ""), (match[1] + literals + match[3]).strip(), 0 if positive.strip("0") else len(positive)


def _merges(sheet: Any) -> dict[int, dict[int, int]]:
    """By first row and column, the last row of each merged cell. Read-only openpyxl does not give them."""
    from openpyxl.utils import column_index_from_string

    merges: dict[int, dict[int, int]] = {}
    with sheet._get_source() as xml:
        tail = b""
        while chunk := xml.read(_CHUNK_BYTES):
            for column, first, last in _MERGE.findall(tail + chunk):
                merges.setdefault(int(first), {})[column_index_from_string(column.decode()) - 1] = int(last)
            tail = chunk[-200:]
    return merges


def _unmerged(rows: Iterable[TableRow], merges: dict[int, dict[int, int]], width: int) -> Iterator[TableRow]:
    spans: dict[int, tuple[int, str]] = {}
    for row in rows:
        cells = row.cells[:width] + [""] * (width - len(row.cells))
        spans = {column: span for column, span in spans.items() if span[0] >= row.line}
        for column, (_, text) in spans.items() if any(cells) else ():
            cells[column] = MergedText(text) if text and not isinstance(text, Number) else text
        spans |= {column: (last, cells[column]) for column, last in merges.get(row.line, {}).items() if column < width}
        yield TableRow(row.line, cells)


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
