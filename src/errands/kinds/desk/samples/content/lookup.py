"""Finding things in a deliverable: tables, labelled figures, the cells that formulas use, and copies of inputs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from errands.kinds.desk.samples.content.model import CellAddress, CellTable, FileContent, Row, row_lines
from errands.kinds.desk.samples.content.values import fold, has, number, numbers, phrase

_MAX_KEY_CELL = 70  # A longer cell is a remark that happens to mention the key.
_HEDGES = re.compile(r"\b(\d[\d.,]*|[a-z]|option|alt|alternative|version|variant|candidate|guess|maybe|or)\b|\W")
_NOTE = r"^\W*(notes?|n\.?b|comments?|remarks?)\b"
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+")

_MAX_FORMULAS = 500  # Far beyond any right answer.
_AREA = re.compile(r"[A-Z]{1,3}\d+(:[A-Z]{1,3}\d+)?|[A-Z]{1,3}:[A-Z]{1,3}|\d+:\d+")
_TABLE_COLUMN = re.compile(r"\[@?([^\[\]#@]+)\]")


class MatchedRow(NamedTuple):
    """A table's row about one thing."""

    key: str
    cells: Row
    caption: str  # The nearest title above it, or else the table's.

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


class MatchedTable(NamedTuple):
    """A table that was found by the things that its rows are about."""

    headings: Row
    entries: list[MatchedRow]
    strays: list[MatchedRow]  # Its rows about none of the things, whose key is empty.

    def heading(self, index: int) -> str:
        return self.headings[index] if index < len(self.headings) else ""

    def column(self, index: int, key: str) -> list[str]:
        return [entry.cell(index) for entry in self.entries if entry.key == key]


class LabelledNumbers(NamedTuple):
    """A label, and the numbers that are given for it."""

    label: str
    values: tuple[float, ...]
    computed: tuple[float, ...] = ()  # Those that come from formulas.


def stem(label: str) -> str:
    """What is left of a label without the words that only tell guesses apart: "Total (option 2)" is "total"."""
    return _HEDGES.sub("", fold(label))


def find_tables(content: FileContent, keys: Sequence[str]) -> list[MatchedTable]:
    """The tables with a row (or a column) for each of these things, fullest first. Equal headings make one table."""
    found: dict[Row, list[MatchedRow]] = defaultdict(list)
    for table in content.tables:
        for headings, entry in max((list(_entries(view, keys)) for view in (table, table.turned())), key=_variety):
            found[headings].append(entry)
    tables = [
        MatchedTable(headings, entries, [row for row in rows if not row.key])
        for headings, rows in found.items()
        if (entries := [row for row in rows if row.key])
    ]
    return sorted(tables, key=lambda each: -len({entry.key for entry in each.entries}))


def _variety(entries: list[tuple[Row, MatchedRow]]) -> int:
    return len({entry.key for _, entry in entries if entry.key})


def _entries(table: CellTable, keys: Sequence[str]) -> Iterator[tuple[Row, MatchedRow]]:
    known = {fold(key): key for key in keys}
    pattern = re.compile("|".join(map(phrase, sorted(known, key=len, reverse=True))))
    headings: Row = ()
    caption, is_open = table.title, True
    for row in table.rows:
        filled = [cell for cell in row if cell]
        is_note = bool(filled) and has(_NOTE, filled[0])
        if len(filled) > 1 and not is_note and (key := _key(filled, known, pattern)):
            is_open = False
            yield headings, MatchedRow(key, row, caption)
        elif len(filled) <= 1:
            caption, is_open = filled[0] if filled else caption, True
        elif is_open and all(number(cell) is None for cell in filled):
            headings = tuple(map(fold, row))
        elif (headings or not is_open) and not is_note:
            yield headings, MatchedRow("", row, caption)


def _key(cells: list[str], known: dict[str, str], pattern: re.Pattern[str]) -> str | None:
    folded = [fold(cell) for cell in cells if len(cell) <= _MAX_KEY_CELL]
    mentions = (found[0] for found in map(pattern.findall, folded) if len(found) == 1)
    return known.get(next((cell for cell in folded if cell in known), None) or next(mentions, ""))


def find_statements(content: FileContent, label: str, section: str = "") -> list[LabelledNumbers]:
    """Each sentence with this label, and each such cell with the numbers beside or beneath it."""
    lines = [line for line in content.lines if line.role not in ("row", "note") and has(section, line.section)]
    sentences = (sentence for line in lines for sentence in _SENTENCE_END.split(line.text.replace("*", "")))
    found = [LabelledNumbers(sentence, tuple(numbers(sentence))) for sentence in sentences if has(label, sentence)]
    for table in content.tables:
        if has(section, table.title):
            places = ((r, c) for r, row in enumerate(table.rows) for c, cell in enumerate(row) if cell)
            found += [_beside(table, r, c) for r, c in places if has(label, table.rows[r][c])]
    return [statement for statement in found if statement.values]


def _beside(table: CellTable, r: int, c: int) -> LabelledNumbers:
    def held(places: list[tuple[int, int]]) -> dict[tuple[int, int], float]:
        return {(i, j): value for i, j in places if (value := number(table.rows[i][j])) is not None}

    cells = held([(r, j) for j in range(c + 1, len(table.rows[r]))])
    beneath = held([(i, c) for i in (r + 1, r + 2) if i < len(table.rows)])
    if not cells and list(beneath) == [(r + 1, c)]:  # With more beneath, the label heads a column.
        cells = beneath
    text = table.rows[r][c]
    computed = tuple(value for at, value in cells.items() if at in table.formulas)
    return LabelledNumbers(text, tuple(cells.values()) or tuple(numbers(" ".join(table.rows[r][c : c + 2]))), computed)


def trace(content: FileContent, start: CellAddress) -> tuple[set[CellAddress], set[float]]:
    """The cells that a cell's value comes from, at any remove, and the numbers that are typed into their formulas."""
    tables = {fold(table.title): table for table in content.tables}
    reached, typed, waiting = {start}, set(), [start]
    for cell in islice(waiting, _MAX_FORMULAS):
        for kind, operand in _operands(tables[fold(cell.sheet)].sources.get((cell.row, cell.column), "")):
            if kind == "NUMBER":
                typed.add(float(operand))
            elif kind == "RANGE":
                found = set(_cells(content.names.get(fold(operand), operand), cell, tables)) - reached
                reached |= found
                waiting += sorted(at for at in found if (at.row, at.column) in tables[fold(at.sheet)].sources)
    return reached, typed


def _operands(formula: str) -> list[tuple[str, str]]:
    from openpyxl.formula.tokenizer import Tokenizer, TokenizerError

    try:
        return [(token.subtype, token.value) for token in Tokenizer(formula).items if token.type == "OPERAND"]
    except (TokenizerError, IndexError):  # The second is for a bracket too many.
        return []


def _cells(reference: str, origin: CellAddress, tables: Mapping[str, CellTable]) -> Iterator[CellAddress]:
    """Those of an area such as `Costs!$D$2:$D$9`, or of a table's column such as `Costs[Price]`."""
    from openpyxl.utils import range_boundaries

    sheet, _, area = reference.replace("$", "").rpartition("!")
    table = tables.get(fold(sheet.strip("'").replace("''", "'") or origin.sheet))
    if table and _AREA.fullmatch(area.upper()):
        left, top, right, bottom = range_boundaries(area.upper())
        for r, row in list(enumerate(table.rows))[(top or 1) - 1 : bottom]:
            yield from (CellAddress(table.title, r, c) for c in range(len(row))[(left or 1) - 1 : right])
    elif headings := set(map(fold, _TABLE_COLUMN.findall(area))):
        for table in tables.values():
            columns = {c for row in table.rows for c, text in enumerate(row) if fold(text) in headings}
            yield from (CellAddress(table.title, r, c) for r in range(len(table.rows)) for c in columns)


def without_copies(content: FileContent, given: Sequence[Row]) -> FileContent:
    """The workbook with each run of the given rows blanked. A given row of one cell is known by that label alone."""
    tables = tuple(_blanked(table, given) for table in content.tables)
    return replace(content, tables=tables, lines=tuple(line for table in tables for line in row_lines(table)))


def _blanked(table: CellTable, given: Sequence[Row]) -> CellTable:
    old = [_contents(row) for row in given]
    filled = [(r, _contents(row)) for r, row in enumerate(table.rows) if any(row)]
    runs = (filled[start : start + len(old)] for start in range(len(filled) - len(old) + 1))
    copied = {r for run in runs if _is_copy([row for _, row in run], old) for r, _ in run}
    return replace(table, rows=tuple(("",) * len(row) if r in copied else row for r, row in enumerate(table.rows)))


def _contents(row: Row) -> list[float | str]:
    return [fold(cell) if (value := number(cell)) is None else round(value, 2) for cell in row if cell]


def _is_copy(rows: list[list[float | str]], old: list[list[float | str]]) -> bool:
    """Remarks may stand beside some rows. New numbers, or a whole new column, make it the agent's own table."""
    pairs = list(zip(rows, old, strict=True))
    if any(row[: len(was)] != was for row, was in pairs):
        return False
    added = [row[len(was) :] for row, was in pairs if len(row) > len(was) > 1]
    return len(added) * 2 <= len(old) and all(isinstance(cell, str) for cells in added for cell in cells)
