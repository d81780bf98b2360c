"""JSON Lines in blocks that can be parsed apart. This reads only the plainest files, and `json_records` the rest."""

import re
from collections.abc import Iterator
from contextlib import closing

import msgspec

from errands.core.errors import InputError
from errands.files.json_records import DECODER
from errands.files.record import MAX_RECORD_CHARS, FileRecord, make_record, narrow, number
from errands.files.text import TextFile

_BLOCK_CHARS = 512 * 1024
_MINUS_ZERO = re.compile(r"-0[\s,\]}]")
_decode = msgspec.json.Decoder(float_hook=number).decode


class LineBlock(msgspec.Struct, frozen=True):
    """Whole lines of a file."""

    file: str
    first_line: int
    text: str
    max_field_bytes: int


class BlockRecords:
    """A block's records, up to the first line that is neither blank nor one sound record."""

    def __init__(self, block: LineBlock) -> None:
        self._block = block
        self.count = 0
        self.is_whole = False

    def __iter__(self) -> Iterator[FileRecord]:
        file, limit = self._block.file, self._block.max_field_bytes
        for at, line in enumerate(self._block.text.split("\n"), self._block.first_line):
            if line.startswith("{"):
                try:
                    record = narrow(make_record(f"{file}, line {at}", _parsed(line).items(), limit), len(line))
                except (ValueError, RecursionError, InputError):
                    return
                self.count += 1
                yield record
            elif line.strip():
                return
        self.is_whole = True


def _parsed(line: str) -> dict[str, object]:
    """msgspec is the quicker. It refuses some lines that `json_records` takes, and drops the sign of -0."""
    try:
        fields: dict[str, object] = DECODER.decode(line) if _MINUS_ZERO.search(line) else _decode(line)
    except msgspec.DecodeError:
        fields = DECODER.decode(line)
    return fields


def line_blocks(file: TextFile, max_field_bytes: int) -> Iterator[LineBlock | None]:
    """The file's blocks. They end with None if the rest cannot be read, or has too long a line."""
    lines: list[str] = []
    first_line, line, size = 1, 1, 0
    with closing(file.pieces()) as pieces:
        try:
            for piece in pieces:
                lines.append(piece)
                line += piece[-1:] == "\n"
                if (size := size + len(piece)) < _BLOCK_CHARS:
                    continue
                if size > MAX_RECORD_CHARS:
                    yield None
                    return
                if piece.endswith("\n"):
                    yield LineBlock(str(file.path), first_line, "".join(lines), max_field_bytes)
                    lines, first_line, size = [], line, 0
        except InputError:
            yield None
            return
    yield LineBlock(str(file.path), first_line, "".join(lines), max_field_bytes)
