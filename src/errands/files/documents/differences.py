"""How two documents differ: tables by sheet, column, row and cell, and everything else by line.

It compares the reader's text, so it sees what the reader sees. Rows and lines are matched by their content, so one
that was inserted or moved does not make all the rest differ.
"""

import csv
import io
import re
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias, TypeVar

import msgspec

from errands.files.documents.builder import abridged
from errands.files.documents.model import Document
from errands.files.documents.ooxml.addresses import column_of, letters
from errands.files.documents.ooxml.number_formats import general

TABLES = ("xlsx", "xls", "xlsb", "ods", "csv")
SHEET_HEADING = re.compile(r"^# Sheet: (.*)$", re.MULTILINE)

_ROW = re.compile(r"[A-Z]{1,3}(\d+): ")
_FORMULA = re.compile(r"(.*?) \((=.*?)(?:; saved as .*)?\)", re.DOTALL)
_NUMBER = re.compile(r"-?[$€£¥]?\d{1,3}(,?\d{3}){0,4}(\.\d+)?")
_RELATIVE_ROW = re.compile(r"(?<![A-Za-z])(\$?[A-Z]{1,3})(\d{1,7})(?![\d(])")
_HEADER_ROWS = 10
_LONGEST = 160
_LEAD = 30
T = TypeVar("T")


class _TableCell(NamedTuple):
    value: str
    formula: str = ""

    def __str__(self) -> str:
        return f"{self.value} ({self.formula})" if self.formula else self.value or "empty"


_EMPTY = _TableCell("")
_Row: TypeAlias = dict[int, _TableCell]


class _TableSheet(NamedTuple):
    rows: dict[int, _Row]
    features: list[str]  # The lines on its styles, widths, charts, comments and so on.


class Differences(msgspec.Struct):
    """The differences between two documents, in groups of one sort."""

    groups: dict[str, list[str]] = {}
    same: int = 0  # Rows or lines.
    changed: int = 0  # Those that were matched, though they differ.

    @property
    def is_related(self) -> bool:
        """Whether the two have any row or line in common, even in part."""
        return bool(self.same or self.changed)

    def add(self, group: str, line: str) -> None:
        """Record one difference."""
        self.groups.setdefault(group, []).append(line)

    def text(self, most: int) -> str:
        """Every group with its size, and its first `most` differences."""
        lines = [f"Rows or lines that are the same: {self.same:,}."]
        for group, found in self.groups.items():
            lines += [f"{group} ({len(found):,}):", *(f"- {line}" for line in found[:most])]
            lines += [f"- and {len(found) - most:,} more"] if len(found) > most else []
        return "\n".join(lines if self.groups else [*lines, "No difference was found."])


def compare_documents(before: Document, after: Document) -> Differences:
    """What `after` has changed, added and removed. Addresses are those in `after`, but for what was removed."""
    found = Differences()
    if before.kind in TABLES and after.kind in TABLES:
        _compare_books(_sheets(before), _sheets(after), found)
    else:
        _compare_lines(before.text.splitlines(), after.text.splitlines(), found)
    return found


def _sheets(document: Document) -> dict[str, _TableSheet]:
    if document.kind == "csv":
        delimiter = max(",;\t", key=document.text[:10_000].count)
        try:
            lines = list(csv.reader(io.StringIO(document.text), delimiter=delimiter))
        except csv.Error:
            lines = [[line] for line in document.text.splitlines()]
        rows = ({n: _TableCell(_plain(text)) for n, text in enumerate(line, 1) if text} for line in lines)
        return {"": _TableSheet({number: row for number, row in enumerate(rows, 1) if row}, [])}
    _, *parts = SHEET_HEADING.split(document.text)
    return {name: _sheet(text) for name, text in zip(parts[::2], parts[1::2], strict=True)}


def _sheet(text: str) -> _TableSheet:
    sheet = _TableSheet({}, [])
    for line in filter(None, text.split("\n")):
        if not (start := _ROW.match(line)):
            sheet.features.append(line)
            continue
        if line.endswith(" {hidden row}"):
            sheet.features.append(f"Row {start[1]} is hidden")
        row = sheet.rows[int(start[1])] = {}
        pieces = re.split(r"(?:^| \| )([A-Z]{1,3}\d+): ", line.removesuffix(" {hidden row}"))
        for place, shown in zip(pieces[1::2], pieces[2::2], strict=True):
            parts = _FORMULA.fullmatch(shown) if " (=" in shown else None
            row[column_of(place) or 0] = _TableCell(_plain(parts[1]), parts[2]) if parts else _TableCell(_plain(shown))
    return sheet


def _plain(shown: str) -> str:
    """A value without its number format. The reader gives the exact one in brackets, if the format hides it."""
    shown = re.sub(r".*\[(-?\d[\d.e+: -]*)\]$", r"\1", shown) if shown.endswith("]") else shown
    if _NUMBER.fullmatch(shown) and not re.match(r"0\d", shown):
        return general(float(re.sub(r"[^\d.-]", "", shown)))
    return shown


def _compare_books(before: dict[str, _TableSheet], after: dict[str, _TableSheet], found: Differences) -> None:
    pairs = {name: name for name in after if name in before}
    gone, new = ([name for name in book if name not in pairs] for book in (before, after))
    for name in new:  # One that has another name is known by its headers.
        headers = _headers(after[name]).keys()
        likest = max(gone, key=lambda old: len(headers & _headers(before[old])), default=None)
        if likest is not None and (headers & _headers(before[likest]) or len(before) == len(after) == 1):
            gone.remove(pairs.setdefault(name, likest))
            if name and likest:
                found.add("Sheets renamed", f"{likest} -> {name}")
        else:
            found.add("Sheets added", f"{name}, with {len(after[name].rows):,} rows")
    for name in gone:
        found.add("Sheets removed", f"{name}, with {len(before[name].rows):,} rows")
    for name, old in pairs.items():
        place = f"{name}!" if name else ""
        _compare_sheets(before[old], after[name], place, found)
        if name and old:  # A CSV file has none of these.
            was, now = Counter(before[old].features), Counter(after[name].features)
            for group, lines in (("Styles and features removed", was - now), ("Styles and features added", now - was)):
                for line in lines:
                    found.add(group, _clipped(f"{name}: {line}"))


def _headers(sheet: _TableSheet) -> dict[str, int]:
    """The column of each text in the row near the top that has the most texts."""
    top = list(sheet.rows.values())[:_HEADER_ROWS]
    texts = ({cell.value.casefold(): n for n, cell in row.items() if not _NUMBER.fullmatch(cell.value)} for row in top)
    return max(texts, key=len, default={})


def _columns(before: _TableSheet, after: _TableSheet, place: str, found: Differences) -> dict[int, int]:
    """The old column of each new one: that with the same header, or else that in the same place."""
    was, now = _headers(before), _headers(after)
    columns = {column: was[header] for header, column in now.items() if header in was}
    old, new = ({column for row in sheet.rows.values() for column in row} for sheet in (before, after))
    columns |= {column: column for column in (new - columns.keys()) & (old - set(columns.values()))}
    sides = (("added", after, new - columns.keys()), ("removed", before, old - set(columns.values())))
    for change, sheet, strays in sides:
        for column in sorted(strays):
            cells = [_clipped(str(row[column])) for row in sheet.rows.values() if column in row]
            found.add(f"Columns {change}", f"{place}{letters(column)}: {abridged(cells, 3)}")
    return dict(sorted(columns.items()))


def _compare_sheets(before: _TableSheet, after: _TableSheet, place: str, found: Differences) -> None:
    columns = _columns(before, after, place, found)
    was = {n: tuple(row.get(old, _EMPTY).value for old in columns.values()) for n, row in before.rows.items()}
    now = {n: tuple(row.get(new, _EMPTY).value for new in columns) for n, row in after.rows.items()}
    pairs = _matched(was, now) if columns else {}
    if any(earlier > later for earlier, later in pairwise(pairs[n] for n in now if n in pairs)):
        found.add("Order", f"{place.rstrip('!') or 'The table'} has its rows in another order")
    for index in range(min(len(columns), 3)):  # A row that has changed is known by a cell that only it has.
        left, right = _rest(was, now, pairs)
        keys = [_unique({n: row[index] for n, row in rows.items()}) for rows in (left, right)]
        pairs |= {new: old for new, old in _matched(*keys).items() if index == 0 or _is_like(was[old], now[new])}
    left, right = _rest(was, now, pairs)
    shift = 0
    for number in now:  # Or else by its place.
        if number in right and number + shift in left and _is_like(left[number + shift], right[number]):
            pairs[number] = number + shift
            del left[number + shift]
        shift = pairs.get(number, number + shift) - number
    for number, row in after.rows.items():
        if number not in pairs:
            found.add("Rows added", f"{place}{number}: {_joined(row)}")
            continue
        old_row, is_same = before.rows[pairs[number]], True
        for column, old_column in columns.items():
            old, new = old_row.get(old_column, _EMPTY), row.get(column, _EMPTY)
            if group := _change(old, new, pairs[number] - number):
                label = f" (row of {_clipped(row[min(row)].value)})" if min(row) != column else ""
                found.add(group, f"{place}{letters(column)}{number}{label}: {_edit(str(old), str(new))}")
                is_same = False
        found.same, found.changed = found.same + is_same, found.changed + (not is_same)
    for number in left:
        found.add("Rows removed", f"{place}{number}: {_joined(before.rows[number])}")


def _change(old: _TableCell, new: _TableCell, shift: int) -> str | None:
    """The group that a cell's change is in. `shift` is how many rows lower the cell was."""
    moved = _RELATIVE_ROW.sub(lambda part: f"{part[1]}{int(part[2]) + shift}", new.formula) if shift else new.formula
    has_same_formula = old.formula in (new.formula, moved)
    if old.value != new.value:
        return "Results changed under the same formula" if has_same_formula and new.formula else "Cells changed"
    if has_same_formula:
        return None
    return "Formulas changed, with the same result" if new.formula else "Formulas replaced by their results"


def _compare_lines(before: Sequence[str], after: Sequence[str], found: Differences) -> None:
    was, now = ({n: line for n, line in enumerate(lines) if line.strip()} for lines in (before, after))
    pairs = _matched(was, now)
    found.same += len(pairs)
    if any(earlier > later for earlier, later in pairwise(pairs[n] for n in now if n in pairs)):
        found.add("Order", "Some lines have moved")
    left, following = _rest(was, now, pairs)[0], dict(pairwise([-1, *was]))
    heading, previous = "", -1
    for number, line in now.items():
        heading = f"under {_clipped(line.lstrip('# '))!r}: " if line.startswith("#") and number in pairs else heading
        if number in pairs:
            previous = pairs[number]
        elif (old := following.get(previous, -1)) in left and _is_like(*map(_words, (left[old], line))):
            found.add("Lines changed", heading + _edit(left.pop(old), line))
            found.changed, previous = found.changed + 1, old
        else:
            found.add("Lines added", heading + _clipped(line))
    for line in left.values():
        found.add("Lines removed", _clipped(line))


def _matched(before: Mapping[int, Hashable], after: Mapping[int, Hashable]) -> dict[int, int]:
    """The old place of each thing that both have. Of equal things, one that has kept its place goes first."""
    pairs = {place: place for place, item in after.items() if before.get(place) == item}
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for place, item in before.items():
        if place not in pairs:
            waiting[item].append(place)
    return pairs | {
        place: waiting[item].popleft() for place, item in after.items() if place not in pairs and waiting[item]
    }


def _rest(before: dict[int, T], after: dict[int, T], pairs: Mapping[int, int]) -> tuple[dict[int, T], dict[int, T]]:
    taken = set(pairs.values())
    return {n: each for n, each in before.items() if n not in taken}, {
        n: each for n, each in after.items() if n not in pairs
    }


def _unique(keys: Mapping[int, str]) -> dict[int, str]:
    times = Counter(keys.values())
    return {place: key for place, key in keys.items() if key and times[key] == 1}


def _is_like(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether a third of the cells or words are the same. Two that are alone in one place are taken to be."""
    filled = [Counter(filter(None, each)) for each in (one, other)]
    most = max(each.total() for each in filled)
    return most == 1 or 3 * (filled[0] & filled[1]).total() >= most


def _words(line: str) -> list[str]:
    return re.findall(r"[\u3040-\u9fff]|\w+", line)


def _edit(old: str, new: str) -> str:
    """Two long texts are shown from just before their first difference."""
    first = next(
        (n for n, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), min(len(old), len(new))
    )
    start = max(first - _LEAD, 0) if max(len(old), len(new)) > _LONGEST else 0
    return " -> ".join(_clipped("..." * bool(start) + text[start:]) for text in (old, new))


def _joined(row: _Row) -> str:
    return _clipped(" | ".join(map(str, row.values())))


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."
