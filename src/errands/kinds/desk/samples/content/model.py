"""A deliverable as the rules see it, whatever its format."""

from typing import Literal, NamedTuple, TypeAlias

import msgspec

# Far beyond any right answer. They are counts, so that a file always reads the same.
MAX_BYTES = 20 * 1024**2
MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 2000, 60, 20_000
MAX_LINES, MAX_LINE_CHARS, MAX_CHARS = 5000, 2000, 500_000

Row: TypeAlias = tuple[str, ...]


class CannotCheck(Exception):
    """A file cannot be checked. The message is worded to follow its name."""


class CellAddress(NamedTuple):
    """A place in a workbook, counted from 0."""

    sheet: str
    row: int
    column: int


class CellTable(msgspec.Struct, frozen=True):
    """A sheet or a table. Every cell is text: numbers as Python writes them, dates in ISO form."""

    title: str
    rows: tuple[Row, ...]
    formulas: frozenset[tuple[int, int]] = frozenset()  # Row and column, from 0.
    sources: dict[tuple[int, int], str] = {}  # The text of each formula.
    formats: dict[tuple[int, int], str] = {}  # What a number's format adds to it, such as a currency sign.

    @classmethod
    def of(cls, title: str, rows: list[list[str]], formulas: frozenset[tuple[int, int]] = frozenset()) -> "CellTable":
        width = max((index + 1 for row in rows for index, cell in enumerate(row) if cell), default=0)
        if len(rows) > MAX_ROWS or width > MAX_COLUMNS or len(rows) * width > MAX_CELLS:
            raise CannotCheck("has a table far larger than was asked for")
        padded = ((*(cell[:MAX_LINE_CHARS].strip() for cell in row), *[""] * width)[:width] for row in rows)
        return cls(title, tuple(padded), formulas)

    def turned(self) -> "CellTable":
        return CellTable(self.title, tuple(zip(*self.rows, strict=True)), frozenset((c, r) for r, c in self.formulas))


class TextLine(msgspec.Struct, frozen=True):
    """A paragraph, or a table's row with its cells joined by ` | `."""

    text: str
    section: str = ""  # The heading, slide title or sheet name that it stands under. A heading stands under itself.
    role: Literal["text", "heading", "row", "note", "margin"] = "text"
    font: str = ""
    colour: str = ""


class Chart(msgspec.Struct, frozen=True):
    """A native chart."""

    kind: str  # As the file format names it: bar, line, pie ...
    series: tuple[tuple[float, ...], ...]
    labels: tuple[tuple[str, ...], ...] = ()  # For each of those values.
    captions: tuple[str, ...] = ()  # Its titles, and the names of its series.


class FileContent(msgspec.Struct, frozen=True):
    """A deliverable's text, tables, charts and pictures."""

    lines: tuple[TextLine, ...] = ()
    tables: tuple[CellTable, ...] = ()
    charts: tuple[Chart, ...] = ()
    pictures: int = 0  # Those that are large enough to be a chart, and not blank.
    names: dict[str, str] = {}  # What each of a workbook's defined names refers to.
    markup: int = 0  # A document's comments and tracked changes.
    asides: str = ""  # The words of its comments, footnotes and tracked deletions.
    caveat: str = ""  # What could not be read.


def row_lines(table: CellTable) -> list[TextLine]:
    return [TextLine(" | ".join(filter(None, row)), table.title, "row") for row in table.rows if any(row)]
