"""Rebuilding the tables of a PDF page from where its words lie. A PDF has no cells, so a blank one leaves no trace."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import pypdfium2 as pdfium
from pypdfium2 import raw

_CELL_GAP = 0.65  # Of a line's height. A space is narrower, even in a typewriter's font.
_ROW_GAP = 8
_PROSE_WORDS = 6
_MOST_WORDS = 20_000


@dataclass
class _Phrase:
    """Words that stand together on a line. `start` and `end` are its place in the page's text."""

    start: int
    end: int
    line: int
    left: float
    right: float
    middle: float
    height: float
    words: int = 1

    def is_level_with(self, other: "_Phrase") -> bool:
        return abs(self.middle - other.middle) < max(self.height, other.height) / 2


@dataclass
class _PdfColumn:
    """The left and right edges of a column, and its cells by row."""

    left: float
    right: float
    cells: dict[int, _Phrase] = field(default_factory=dict)

    def put(self, row: int, cell: _Phrase) -> None:
        self.cells[row] = cell
        self.left, self.right = min(self.left, cell.left), max(self.right, cell.right)


@dataclass
class _PdfTable:
    columns: list[_PdfColumn] = field(default_factory=list)
    rows: list[list[_Phrase]] = field(default_factory=list)

    def take(self, row: list[_Phrase]) -> bool:
        """Add a row, if each of its cells lies in one column of its own or between columns."""
        under = [
            [n for n, each in enumerate(self.columns) if each.left < cell.right and cell.left < each.right]
            for cell in row
        ]
        taken = [n for found in under for n in found]
        if any(len(found) > 1 for found in under) or len(set(taken)) < len(taken):
            return False
        for cell, found in zip(row, under, strict=True):
            if not found:
                self.columns.append(_PdfColumn(cell.left, cell.right))
            self.columns[found[0] if found else -1].put(len(self.rows), cell)
        self.columns.sort(key=lambda column: column.left)
        self.rows.append(row)
        return True

    def join_headings(self) -> None:
        """A heading at the left of its column need not lie over the figures at its right, or the other way round."""
        for heading in [each for each in self.columns if set(each.cells) == {0}]:
            at = self.columns.index(heading)
            bare = [each for each in self.columns[max(at - 1, 0) : at + 2] if 0 not in each.cells]
            if bare and (at != 1 or bare[-1] is not self.columns[0]):  # The rows' labels often have no heading.
                bare[-1].put(0, heading.cells[0])
                self.columns.remove(heading)

    @property
    def has_blanks(self) -> bool:
        return any(len(column.cells) < len(self.rows) for column in self.columns)

    @property
    def is_uneven(self) -> bool:
        """Whether a column has cells that lie side by side, and so may be two columns."""
        cells = [column.cells.values() for column in self.columns]
        return any(each and max(c.left for c in each) > min(c.right for c in each) for each in cells)

    @property
    def needs_cells(self) -> bool:
        """A list, or labels with their values, reads well enough as lines."""
        full = [row for row in self.rows if len(row) > 1]
        is_scattered = any(row[0].line != row[-1].line for row in full)
        return len(full) > 1 and (len(self.columns) > 2 or self.is_uneven or (is_scattered and len(full) > 2))


class PdfTables:
    """Rewrites the text of one document's pages, in order. `doubtful` lists those that should be seen as well."""

    def __init__(self) -> None:
        self.doubtful: list[int] = []
        self._last: list[_PdfColumn] = []

    def text(self, page: pdfium.PdfTextPage, index: int) -> str:
        """The page's text, with each table as rows of `| cell | cell |`."""
        text: str = page.get_text_range()
        tables = [self._continued(each) for each in _tables(_rows(list(_phrases(page, text))))]
        tables = [each for each in tables if each.needs_cells]
        edits: list[tuple[int, int, str]] = []
        for table in tables:
            table.join_headings()
            first, *rest = sorted((cell.start, cell.end) for row in table.rows for cell in row)
            edits += [(*first, _written(table, text)), *((*span, "") for span in rest)]
        if any(table.has_blanks or table.is_uneven for table in tables):
            self.doubtful.append(index)
        self._last = tables[-1].columns if tables else []
        pieces, done = [], 0
        for start, end, new in sorted(edits):
            pieces += [text[done:start].strip(), new]
            done = end
        return "\n".join(filter(None, [*pieces, text[done:].strip()]))

    def _continued(self, table: _PdfTable) -> _PdfTable:
        """A table that goes on from the page before keeps its columns, even one that is blank on this page."""
        longer = _PdfTable([_PdfColumn(each.left, each.right) for each in self._last])
        fits = all(map(longer.take, table.rows)) and len(table.columns) < len(longer.columns) == len(self._last)
        return longer if fits else table


def _written(table: _PdfTable, text: str) -> str:
    rows = ([column.cells.get(row) for column in table.columns] for row in range(len(table.rows)))
    cells = ((" ".join(text[cell.start : cell.end].split()) if cell else "" for cell in row) for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _phrases(page: pdfium.PdfTextPage, text: str) -> Iterator[_Phrase]:
    words = list(re.finditer(r"\S+", text))
    if not 0 < len(words) <= _MOST_WORDS:
        return
    angles = (raw.FPDFText_GetCharAngle(page, n) for n in range(0, page.count_chars(), 7))
    quarter = Counter(round(angle / (math.pi / 2)) % 4 for angle in angles).most_common(1)[0][0]
    phrase, line, done, units, box = None, 0, 0, 0, raw.FS_RECTF()
    for word in words:
        line += "\n" in text[done : word.start()]
        first = units + word.start() - done  # PDFium counts in UTF-16.
        done, units = word.end(), first + len(word[0].encode("utf-16-le", "replace")) // 2
        corners: list[complex] = []
        for place in (first, units - 1):
            if raw.FPDFText_GetLooseCharBox(page, raw.FPDFText_GetCharIndexFromTextIndex(page, place), box):
                corners += [complex(box.left, box.bottom) * 1j**quarter, complex(box.right, box.top) * 1j**quarter]
        across, up = [each.real for each in corners] or [0], [each.imag for each in corners[:2]] or [0]
        new = _Phrase(word.start(), word.end(), line, min(across), max(across), sum(up) / 2, max(up) - min(up))
        if phrase and phrase.line == line and phrase.is_level_with(new) and _gap(phrase, new) < _CELL_GAP * new.height:
            phrase.end, phrase.words = new.end, phrase.words + 1
            phrase.left, phrase.right = min(phrase.left, new.left), max(phrase.right, new.right)
        else:
            yield (phrase := new)


def _gap(first: _Phrase, second: _Phrase) -> float:
    return max(second.left - first.right, first.left - second.right)


def _rows(phrases: list[_Phrase]) -> list[list[_Phrase]]:
    """From the top down. A line of prose is a row by itself, so that columns of running text make no table."""
    on_line = Counter(each.line for each in phrases)
    rows: list[list[_Phrase]] = []
    prose: list[list[_Phrase]] = []
    for phrase in sorted(phrases, key=lambda each: -each.middle):
        if phrase.words >= _PROSE_WORDS and on_line[phrase.line] == 1:
            prose.append([phrase])
        elif rows and rows[-1][0].is_level_with(phrase):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return sorted((sorted(row, key=lambda each: each.left) for row in rows + prose), key=lambda row: -row[0].middle)


def _tables(rows: list[list[_Phrase]]) -> Iterator[_PdfTable]:
    """Each run of rows that share their columns. A row of one cell is in it if it lies in a column."""
    table = _PdfTable()
    for row in rows:
        cell, above = row[0], table.rows[-1][0] if table.rows else None
        is_near = above is not None and above.middle - cell.middle < _ROW_GAP * cell.height
        if len(row) == 1 and above and (cell.is_level_with(above) or all(_is_beside(cell, c) for c in table.columns)):
            continue
        if not (is_near and table.take(row)):
            yield table
            table = _PdfTable()
            if len(row) > 1:
                table.take(row)
    yield table


def _is_beside(cell: _Phrase, column: _PdfColumn) -> bool:
    return cell.right <= column.left or column.right <= cell.left
