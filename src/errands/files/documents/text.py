"""Text in any common encoding. It is given as it stands, so that what is quoted from it can be found in the file."""

import csv
import io
import json
import re
from collections import Counter
from xml.parsers import expat

from errands.files.documents import limits
from errands.files.documents.builder import DocumentBuilder
from errands.files.documents.model import InputFile
from errands.files.encoding import evident_encoding, guess_encoding
from errands.files.errors import declares_entities

_SAMPLE = 64 * 1024
_DELIMITERS = ",;\t|"
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x19]")
_MOST_BYTES = 4 * limits.TEXT_CHARS + 8  # Enough to overflow the reading, in any encoding.


def read(source: InputFile, builder: DocumentBuilder) -> None:
    """Read plain text."""
    builder.write(text_of(source.data[:_MOST_BYTES], builder))


def read_csv(source: InputFile, builder: DocumentBuilder) -> None:
    """Read a CSV file as text, and record a quote that never closes."""
    text = text_of(source.data[:_MOST_BYTES], builder)
    if len(source.data) <= _MOST_BYTES and (line := _unclosed_quote(text)):
        builder.note_fault(f"has a quote in the row at line {line} that never closes, so it may be cut short")
    builder.write(text)


def read_json(source: InputFile, builder: DocumentBuilder) -> None:
    """Read JSON as text, and record a syntax error."""
    text = text_of(source.data[:_MOST_BYTES], builder)
    if len(source.data) <= _MOST_BYTES and text.strip():
        try:
            json.loads(text, parse_int=str)
        except json.JSONDecodeError as error:
            builder.note_fault(f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}")
        except RecursionError:
            builder.note_unchecked("It is nested too deeply to be checked as JSON.")
    builder.write(text)


def read_xml(source: InputFile, builder: DocumentBuilder) -> None:
    """Read XML as text, and record a syntax error. Entities that could expand are refused."""

    def declared(_name: str, _is_parameter: bool, value: str | None, *_: object) -> None:
        # Drawing programs give short names to addresses in this way, which is harmless.
        if value is None or "&" in value or len(value) > 200:
            raise declares_entities()

    text = text_of(source.data[:_MOST_BYTES], builder)
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = declared
    try:
        parser.Parse(text.encode(errors="replace").decode(), len(source.data) <= _MOST_BYTES)
    except expat.ExpatError as error:
        builder.note_fault(f"is not valid XML: {error}")
    builder.write(text)


def text_of(data: bytes, builder: DocumentBuilder) -> str:
    """The decoded text, with notes on a guessed encoding and on invalid bytes."""
    text, encoding = decode(data)
    if not encoding.startswith("utf-"):
        builder.note(f"The encoding is not stated; it was read as {encoding}.")
    if bad := text.count("\ufffd"):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        builder.note(f"Bytes that are not valid {encoding} show as \ufffd: {bad:,} in all, the first on line {line}.")
    if not text.strip():
        builder.note_empty()
    return text


def decode(data: bytes) -> tuple[str, str]:
    """The text, and its encoding."""
    encoding = evident_encoding(data[:_SAMPLE]) or guess_encoding(_pieces(data))
    return data.decode(encoding, "replace").replace("\ufeff", ""), encoding


def is_text(head: bytes) -> bool:
    """Whether a file that starts with these bytes is text."""
    if (encoding := evident_encoding(head)) in ("utf-16-le", "utf-16-be"):  # Unmarked, so perhaps a table of numbers.
        head = head.decode(encoding, "replace").encode()
    elif encoding:
        return True
    return len(_CONTROL.findall(head)) <= max(len(head) / 50, head.count(b"\x1b"))


def is_table(head: str) -> bool:
    """Most of the first lines split into the same number of cells."""
    lines = [line for line in head.splitlines()[:50] if line.strip()]
    widths = Counter((mark, line.count(mark)) for line in lines for mark in _DELIMITERS if mark in line)
    return len(lines) > 1 and max(widths.values(), default=0) >= max(2, 0.8 * len(lines))


def _pieces(data: bytes) -> list[bytes]:
    """Pieces that end with a line, so that the guess can stop gathering words once it has enough."""
    file = io.BytesIO(data)
    return list(iter(lambda: file.read(_SAMPLE) + file.readline(_SAMPLE), b""))


def _unclosed_quote(text: str) -> int | None:
    """The line on which the last row starts, if the file ends inside one of its quotes."""
    if '"' not in text:
        return None
    csv.field_size_limit(max(csv.field_size_limit(), 2 * _MOST_BYTES))
    delimiter = max(_DELIMITERS, key=text[:_SAMPLE].count)
    rows = csv.reader(io.StringIO(f"{text}\nend", newline=None), delimiter=delimiter)
    start, next_start, last = 1, 1, ["end"]
    for row in rows:
        start, next_start, last = next_start, rows.line_num + 1, row
    return None if last == ["end"] else start
