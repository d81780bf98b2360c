"""Any file of records, told from its content: delimited text, a workbook, JSON, XML or Parquet, gzipped or not."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import islice
from pathlib import Path

from errands.files.json_lines import BlockRecords, LineBlock, line_blocks
from errands.files.json_records import is_json, json_records
from errands.files.parquet import parquet_records
from errands.files.record import FileRecord, Value, check_columns, narrow
from errands.files.table import CsvTable, TableRow, find_table
from errands.files.text import TextFile, open_bytes, open_text
from errands.files.workbook import SheetTable, WorkbookTables
from errands.files.xml_records import declared_encoding, is_xml, xml_records

IsHeader = Callable[[Sequence[str]], bool]
AnyTable = CsvTable | SheetTable

_SAMPLE_RECORDS = 100
_HEAD_CHARS = 4096


class RecordFile:
    """A file that can be read any number of times. `kind` is text, xlsx, json, xml or parquet."""

    def __init__(self, path: Path, max_field_bytes: int) -> None:
        self.path = path
        self.guessed_encoding: str | None = None
        self._limit = max_field_bytes
        with open_bytes(path) as raw:
            self.size = path.stat().st_size
            self.kind = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}.get(raw.read(4), "")
        if self.kind == "xlsx":
            self._workbook = WorkbookTables(path)
        elif not self.kind:
            self._open_text()

    @property
    def is_grid(self) -> bool:
        """Whether the names are in a header that has to be found, and not in each record."""
        return self.kind in ("text", "xlsx")

    def grid(self, is_header: IsHeader) -> AnyTable | None:
        """The rows under the first header near the top of the file."""
        grid: AnyTable | None = None
        if self.kind == "xlsx":
            grid = self._workbook.find_sheet(is_header)
        elif self.kind == "text":
            grid = find_table(self._text, is_header)
        if grid:  # A sheet's rows may be padded with blank cells.
            check_columns(grid.place(grid.header.line), sum(map(bool, grid.header.cells)))
        return grid

    def names(self, is_header: IsHeader) -> Sequence[str] | None:
        """The header, or the names that the first records use; None if `is_header` accepts no such thing."""
        if self.is_grid:
            grid = self.grid(is_header)
            return grid.header.cells if grid else None
        return self._first_names if is_header(self._first_names) else None

    def records(self, is_header: IsHeader) -> Iterator[FileRecord]:
        """Each record. The cells of columns that share a name are a list."""
        if self.kind == "parquet":
            yield from map(narrow, parquet_records(self.path, self._limit))
        elif self.kind == "json":
            yield from map(narrow, json_records(self._text, self._limit))
        elif self.kind == "xml":
            yield from map(narrow, xml_records(self._text, self._limit))
        elif grid := self.grid(is_header):
            for row in grid.rows(self._limit):
                yield FileRecord(grid.place(row.line), _fields(grid.header, row))

    def line_blocks(self) -> Iterator[LineBlock | None]:
        """JSON Lines in blocks, which hold what `records` gives, as far as the first None or the first odd line."""
        if self.kind == "json":
            blocks = line_blocks(self._text, self._limit)
            if first := next(blocks):
                # The first object may be no record, but a wrapper of them.
                head = list(islice(BlockRecords(first), 2))
                if len(head) == 2 and head == list(islice(self.records(any), 2)):
                    yield first
                    yield from blocks
                    return
        yield None

    def is_blank(self) -> bool:
        """Whether the file holds nothing to read."""
        if self.kind == "text":
            return not any(line.strip() for line in self._text.lines())
        return self.names(any) is None

    @cached_property
    def _first_names(self) -> list[str]:
        sample = islice(self.records(any), _SAMPLE_RECORDS)
        return list(dict.fromkeys(name for record in sample for name in _paths(record.fields)))

    def _open_text(self) -> None:
        self._text = open_text(self.path)
        head = ""
        with closing(self._text.pieces()) as pieces:
            for piece in pieces:
                head += piece.lstrip(" \t\n")
                if len(head) > _HEAD_CHARS:
                    break
        self.kind = "json" if is_json(head) else "xml" if is_xml(head) else "text"
        if self._text.guessed and (declared := declared_encoding(head)):
            self._text = TextFile(self.path, declared)
        elif self._text.guessed:
            self.guessed_encoding = self._text.encoding


def _fields(header: TableRow, row: TableRow) -> dict[str, Value]:
    fields: dict[str, Value] = dict(zip(header.cells, row.cells, strict=True))
    if len(fields) < len(header.cells):
        cells: dict[str, list[Value]] = {}
        for name, cell in zip(header.cells, row.cells, strict=True):
            cells.setdefault(name, []).append(cell)
        fields = {name: values[0] if len(values) == 1 else values for name, values in cells.items()}
    return fields


def _paths(fields: dict[str, Value]) -> Iterator[str]:
    """Each name, and each name inside it: "price", "price.amount". A list is known by its first item."""
    for name, value in fields.items():
        yield name
        inner = value[0] if isinstance(value, list) and value else value
        if isinstance(inner, dict):
            yield from (f"{name}.{path}" for path in _paths(inner) if path)
