"""Reading a deliverable for the rules. It may be hostile, so its size is bounded before any library sees it."""

import csv
import io
import re
import warnings
from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from errands.files.documents.text import decode
from errands.files.zips import ZipArchive
from errands.kinds.desk.samples.content import office, sheets
from errands.kinds.desk.samples.content.model import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_CHARS,
    MAX_LINE_CHARS,
    MAX_LINES,
    CannotCheck,
    CellTable,
    FileContent,
    TextLine,
    row_lines,
)
from errands.kinds.desk.task import RULES

T = TypeVar("T")

_HEADING = re.compile(r"#{1,6} +(.*)|\*\*([^*]+)\*\*:?")
_RULER = re.compile(r"[-=|: ]+")

_MAX_PARTS, _MAX_TAGS = 1000, 400_000
_PACKAGES = {".xlsx": sheets.read_xlsx, ".docx": office.read_docx, ".pptx": office.read_pptx}


def read_csv(text: str) -> FileContent:
    delimiter = max(",;\t", key=text.count)
    table = CellTable.of("", list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)))
    return FileContent(tuple(row_lines(table)), (table,))


def read_markdown(markdown: str) -> FileContent:
    """Emphasis is kept in paragraphs, where a house style may ask for it, and dropped in tables."""
    lines: list[TextLine] = []
    tables: list[CellTable] = []
    section = ""
    source = [line.strip()[:MAX_LINE_CHARS] for line in markdown.splitlines()]
    for is_table, run in groupby(source, key=lambda line: "|" in line):
        if is_table:
            rows = [re.sub(r"[*`]", "", row).strip("|").split("|") for row in run if not _RULER.fullmatch(row)]
            tables.append(CellTable.of(section, rows))
            lines += row_lines(tables[-1])
            continue
        for text in filter(None, run):
            if heading := _HEADING.fullmatch(text):
                section = heading[1] or heading[2] or ""
            lines.append(TextLine(section, section, "heading") if heading else TextLine(text, section))
    return FileContent(tuple(lines), tuple(tables))


def _decode(data: bytes, rules: int) -> str:
    if len(data) > MAX_CHARS:
        raise CannotCheck("holds far more than was asked for")
    if rules > 1:
        return decode(data)[0]
    try:  # Rules 1 know three encodings, and what was graded by them must be graded the same again.
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252")


_TEXTS = {".csv": read_csv, ".md": read_markdown}


def _read(data: bytes, suffix: str, rules: int) -> FileContent:
    if suffix in _TEXTS:
        return _TEXTS[suffix](_decode(data, rules))
    return office.read_picture(data) if suffix in office.SUFFIXES else _read_package(data, suffix)


def read_content(path: Path, suffix: str, rules: int = RULES) -> FileContent:
    """Read a file as the format that `suffix` names. Raises CannotCheck, and nothing else."""
    content = read_bounded(path, suffix, partial(_read, suffix=suffix, rules=rules))
    cells = sum(len(row) for table in content.tables for row in table.rows)
    if len(content.lines) > MAX_LINES or cells > MAX_CELLS or sum(len(line.text) for line in content.lines) > MAX_CHARS:
        raise CannotCheck("holds far more than was asked for")
    return content


def read_bounded(path: Path, suffix: str, read: Callable[[bytes], T]) -> T:
    """What `read` makes of a file that is not too large. Raises CannotCheck, and nothing else."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise CannotCheck("is larger than 20 MB")
        with warnings.catch_warnings(action="ignore"):
            return read(data)
    except CannotCheck:
        raise
    except Exception as error:  # The libraries raise errors of every kind on a damaged file.
        raise CannotCheck(f"does not open as a {suffix} file") from error


def _read_package(data: bytes, suffix: str) -> FileContent:
    parts = unpack(data)
    content = _PACKAGES[suffix](data)
    charts = office.charts(parts, content.tables)
    return replace(content, charts=charts, pictures=office.pictures(parts), asides=office.asides(parts))


def unpack(data: bytes) -> dict[str, bytes]:
    """The parts of an Office file. Raises CannotCheck if a library should not be given it."""
    archive = ZipArchive(io.BytesIO(data))
    if len(archive.members) > _MAX_PARTS or archive.size > MAX_BYTES:
        raise CannotCheck("unpacks to more than 20 MB or 1,000 parts")
    parts = {member.filename: archive.read(member) for member in archive.members}
    markup = [part.replace(b"\0", b"") for part in parts.values() if b"<" in part[:64]]
    if any(b"<!ENTITY" in part for part in markup):
        raise CannotCheck("declares XML entities")
    if sum(part.count(b"<") for part in markup) > _MAX_TAGS:
        raise CannotCheck("holds far more than was asked for")
    return parts
