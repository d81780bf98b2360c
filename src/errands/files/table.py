"""Delimited tables as people save them: commas, semicolons or tabs, blank rows, a title above the header."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from itertools import islice

import msgspec

from errands.core.errors import InputError
from errands.files.record import check_columns
from errands.files.text import MAX_LINE_CHARS, LongLineError, TextFile

HEADER_WITHIN_LINES = 100
MAX_NAME_CHARS = 200

_DELIMITERS = ",;\t|"
_DECLARATION = re.compile(r'"?sep=(.)', re.IGNORECASE)  # Excel's first line, such as `sep=;`.
_END_MARKS = (["\x1a"], ["```"])  # DOS ends a file with the first; a table pasted from a chat, with the second.
_MAX_HEADER_CHARS = 100_000


class TableRow(msgspec.Struct, frozen=True, gc=False):
    """One record: the line that it starts on, and a cell for each column, without outer spaces."""

    line: int
    cells: list[str]


class CsvTable(msgspec.Struct, frozen=True):
    """A text file whose header has been found."""

    file: TextFile
    delimiter: str
    header: TableRow

    def rows(self, max_cell_bytes: int) -> Iterator[TableRow]:
        """Each row under the header that is not blank."""
        # The limit is the whole process's, so it is only ever raised. Cells are measured below.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
        width = len(self.header.cells)
        shape = _WidthCheck(self)
        with closing(self.file.lines()) as source:
            lines = _LineFeed(islice(source, self.header.line, None), self.header.line)
            for row in self._records(lines, max_cell_bytes):
                if any(row.cells) and row.cells not in _END_MARKS:
                    if row.line != lines.number or len(lines.last) * 4 > max_cell_bytes:
                        self._check_size(row, max_cell_bytes)
                    shape.check(row, ends_line=lines.last.endswith("\n"))
                    missing = width - len(row.cells)
                    yield TableRow(row.line, row.cells[:width] + [""] * missing) if missing else row

    def place(self, line: int) -> str:
        """How a message names one line."""
        return f"{self.file.path}, line {line}"

    def error(self, line: int, problem: str) -> InputError:
        """The error for a problem on one line."""
        return InputError(f"{self.place(line)}: {problem}")

    def _records(self, lines: "_LineFeed", limit: int) -> Iterator[TableRow]:
        start = lines.number + 1
        try:
            for cells in csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True):
                yield TableRow(start, list(map(str.strip, cells)))
                start = lines.number + 1
        except (csv.Error, LongLineError) as error:
            if isinstance(error, LongLineError) or "field limit" in str(error):
                problem = f"a field is over {_megabytes(limit)}; shorten it, or close its quote"
            elif lines.ended:
                problem = "a quote opens in this row and never closes, so the file may be cut short; export it again"
            else:
                problem = (
                    f"text follows a closing quote on line {lines.number}; close each quoted cell, "
                    'and write a quote inside one as ""'
                )
            raise self.error(start, problem) from None

    def _check_size(self, row: TableRow, limit: int) -> None:
        if max(map(len, row.cells)) * 4 <= limit:  # No character takes more than four bytes.
            return
        for name, cell in zip(self.header.cells, row.cells, strict=False):
            if len(cell.encode()) > limit:
                raise self.error(row.line, f"the {name!r} field is over {_megabytes(limit)}; shorten it")


def find_table(file: TextFile, is_header: Callable[[Sequence[str]], bool]) -> CsvTable | None:
    """The table under the first line that, split at some delimiter, is a header. Only the top of the file is read."""
    delimiters = _DELIMITERS
    with closing(file.lines()) as lines, suppress(LongLineError):  # It is reported when the rows are read.
        for number, line in enumerate(islice(lines, HEADER_WITHIN_LINES), 1):
            if declared := _DECLARATION.match(line):
                delimiters = declared[1].strip('" ') + _DELIMITERS
            elif len(line) <= _MAX_HEADER_CHARS:
                for delimiter in delimiters:
                    names = [
                        name.strip()
                        for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                    ]
                    if is_header(names):
                        return CsvTable(file, delimiter, TableRow(number, names))
            elif number == 1:
                check_columns(f"{file.path}, line 1", 1 + max(map(line.count, delimiters)))
    return None


def column_key(name: str) -> str:
    """The same for every way to write one column's name: "Option 1 Name", "option1_name"."""
    return _key(name[:MAX_NAME_CHARS])


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _megabytes(size: int) -> str:
    return f"{size / 2**20:g} MB"


class _LineFeed:
    """Feeds lines to the CSV parser and remembers how far it has read."""

    def __init__(self, lines: Iterable[str], number: int) -> None:
        self._lines = lines
        self.number = number
        self.last = ""
        self.ended = False

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            self.number += 1
            self.last = line
            yield line
        self.ended = True


class _WidthCheck:
    """Refuses rows whose cells have slipped or been cut off.

    Some programs drop empty cells from the ends of rows, and others end every row with a delimiter, so an odd
    width is a fault only where the other rows show that this file is not written so.
    """

    def __init__(self, table: CsvTable) -> None:
        self._table = table
        self._width = len(table.header.cells)
        self._seen_exact = False
        self._seen_short = False
        self._first_long: TableRow | None = None

    def check(self, row: TableRow, *, ends_line: bool) -> None:
        if any(row.cells[self._width :]):
            raise self._slipped(row)
        if len(row.cells) == self._width:
            self._seen_exact = True
        elif len(row.cells) > self._width:
            self._first_long = self._first_long or row
        elif ends_line or self._seen_short or not self._seen_exact:
            self._seen_short = True
        else:
            raise self._error(row, "so the file looks cut short; export it again")
        if self._first_long and self._seen_exact:
            raise self._slipped(self._first_long)

    def _slipped(self, row: TableRow) -> InputError:
        return self._error(
            row, f"so its columns have slipped; put quotes around cells that hold {self._table.delimiter!r}"
        )

    def _error(self, row: TableRow, problem: str) -> InputError:
        return self._table.error(
            row.line, f"the header has {self._width} cells and this row {len(row.cells)}, {problem}"
        )
