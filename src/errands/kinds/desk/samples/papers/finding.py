"""Finding a table by what it holds, and a figure by its label."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from errands.kinds.desk.samples.papers.model import Grid, Paper, Row
from errands.kinds.desk.samples.papers.values import fold, has, number, numbers, phrase

_MAX_KEY_CELL = 70  # A longer cell is a remark that happens to mention the key.
_HEDGES = re.compile(r"\b(\d[\d.,]*|[a-z]|option|alt|alternative|version|variant|candidate|guess|maybe|or)\b|\W")
_NOTE = r"^\W*(notes?|n\.?b|comments?|remarks?)\b"
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+")


class Entry(NamedTuple):
    """A table's row about one thing."""

    key: str
    cells: Row
    caption: str  # The nearest title above it, or else the table's.

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


class Table(NamedTuple):
    headings: Row
    entries: list[Entry]
    strays: list[Entry]  # Its rows about none of the things, whose key is empty.

    def heading(self, index: int) -> str:
        return self.headings[index] if index < len(self.headings) else ""

    def column(self, index: int, key: str) -> list[str]:
        return [entry.cell(index) for entry in self.entries if entry.key == key]


class Statement(NamedTuple):
    """A label, and the numbers that are given for it."""

    label: str
    values: tuple[float, ...]
    computed: tuple[float, ...] = ()  # Those that come from formulas.


def stem(label: str) -> str:
    """What is left of a label without the words that only tell guesses apart: "Total (option 2)" is "total"."""
    return _HEDGES.sub("", fold(label))


def find_tables(paper: Paper, keys: Sequence[str]) -> list[Table]:
    """The tables with a row (or a column) for each of these things, fullest first. Equal headings make one table."""
    found: dict[Row, list[Entry]] = defaultdict(list)
    for grid in paper.grids:
        for headings, entry in max((list(_entries(view, keys)) for view in (grid, grid.turned())), key=_variety):
            found[headings].append(entry)
    tables = [
        Table(headings, entries, [row for row in rows if not row.key])
        for headings, rows in found.items()
        if (entries := [row for row in rows if row.key])
    ]
    return sorted(tables, key=lambda table: -len({entry.key for entry in table.entries}))


def _variety(entries: list[tuple[Row, Entry]]) -> int:
    return len({entry.key for _, entry in entries if entry.key})


def _entries(grid: Grid, keys: Sequence[str]) -> Iterator[tuple[Row, Entry]]:
    known = {fold(key): key for key in keys}
    pattern = re.compile("|".join(map(phrase, sorted(known, key=len, reverse=True))))
    headings: Row = ()
    caption, is_open = grid.title, True
    for row in grid.rows:
        filled = [cell for cell in row if cell]
        is_note = bool(filled) and has(_NOTE, filled[0])
        if len(filled) > 1 and not is_note and (key := _key(filled, known, pattern)):
            is_open = False
            yield headings, Entry(key, row, caption)
        elif len(filled) <= 1:
            caption, is_open = filled[0] if filled else caption, True
        elif is_open and all(number(cell) is None for cell in filled):
            headings = tuple(map(fold, row))
        elif (headings or not is_open) and not is_note:
            yield headings, Entry("", row, caption)


def _key(cells: list[str], known: dict[str, str], pattern: re.Pattern[str]) -> str | None:
    folded = [fold(cell) for cell in cells if len(cell) <= _MAX_KEY_CELL]
    mentions = (found[0] for found in map(pattern.findall, folded) if len(found) == 1)
    return known.get(next((cell for cell in folded if cell in known), None) or next(mentions, ""))


def find_statements(paper: Paper, label: str, section: str = "") -> list[Statement]:
    """Each sentence with this label, and each such cell with the numbers beside or beneath it."""
    lines = [line for line in paper.lines if line.role not in ("row", "note") and has(section, line.section)]
    sentences = (sentence for line in lines for sentence in _SENTENCE_END.split(line.text.replace("*", "")))
    found = [Statement(sentence, tuple(numbers(sentence))) for sentence in sentences if has(label, sentence)]
    for grid in paper.grids:
        if has(section, grid.title):
            places = ((r, c) for r, row in enumerate(grid.rows) for c, cell in enumerate(row) if cell)
            found += [_beside(grid, r, c) for r, c in places if has(label, grid.rows[r][c])]
    return [statement for statement in found if statement.values]


def _beside(grid: Grid, r: int, c: int) -> Statement:
    def held(places: list[tuple[int, int]]) -> dict[tuple[int, int], float]:
        return {(i, j): value for i, j in places if (value := number(grid.rows[i][j])) is not None}

    cells = held([(r, j) for j in range(c + 1, len(grid.rows[r]))])
    beneath = held([(i, c) for i in (r + 1, r + 2) if i < len(grid.rows)])
    if not cells and list(beneath) == [(r + 1, c)]:  # With more beneath, the label heads a column.
        cells = beneath
    text = grid.rows[r][c]
    computed = tuple(value for at, value in cells.items() if at in grid.formulas)
    return Statement(text, tuple(cells.values()) or tuple(numbers(" ".join(grid.rows[r][c : c + 2]))), computed)
