"""CSV and Markdown."""

import csv
import io
import re
from itertools import groupby

from errands.kinds.desk.samples.papers.model import (
    MAX_CHARS,
    MAX_LINE_CHARS,
    Grid,
    Line,
    Paper,
    Unopened,
    row_lines,
)

_HEADING = re.compile(r"#{1,6} +(.*)|\*\*([^*]+)\*\*:?")
_RULER = re.compile(r"[-=|: ]+")


def read_csv(data: bytes) -> Paper:
    text = _decode(data)
    delimiter = max(",;\t", key=text.count)
    grid = Grid.of("", list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)))
    return Paper(tuple(row_lines(grid)), (grid,))


def read_markdown(data: bytes) -> Paper:
    """Emphasis is kept in paragraphs, where a house style may ask for it, and dropped in tables."""
    lines: list[Line] = []
    grids: list[Grid] = []
    section = ""
    source = [line.strip()[:MAX_LINE_CHARS] for line in _decode(data).splitlines()]
    for is_table, run in groupby(source, key=lambda line: "|" in line):
        if is_table:
            rows = [re.sub(r"[*`]", "", row).strip("|").split("|") for row in run if not _RULER.fullmatch(row)]
            grids.append(Grid.of(section, rows))
            lines += row_lines(grids[-1])
            continue
        for text in filter(None, run):
            if heading := _HEADING.fullmatch(text):
                section = heading[1] or heading[2] or ""
            lines.append(Line(section, section, "heading") if heading else Line(text, section))
    return Paper(tuple(lines), tuple(grids))


def _decode(data: bytes) -> str:
    if len(data) > MAX_CHARS:
        raise Unopened("holds far more than was asked for")
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252")
