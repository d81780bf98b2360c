"""Rules about which rows a table has. Notes and totals are not counted among them."""

import re
from collections import Counter
from statistics import fmean

from errands.core.data import load_data
from errands.kinds.desk.samples.papers.finding import Entry, Table, find_tables
from errands.kinds.desk.samples.papers.model import Paper
from errands.kinds.desk.samples.papers.values import fold, has, number
from errands.kinds.desk.samples.rules.rule import Finding, Rule, quoted, unless
from errands.kinds.desk.samples.rules.tables import Column

_SUMMARY = load_data(__file__, "rows.toml", dict[str, str])["summary"]
_REMOVED = "remov|delet|dropped|taken out"  # A note that something has gone does not list it.
_MAX_LABEL_CHARS = 40


class Listed(Rule, frozen=True):
    """The main table has one row for each of these things, and none for the others."""

    things: tuple[str, ...]
    others: tuple[str, ...] = ()
    among: tuple[str, ...] = ()  # What else it may list, which tells it from a table of changes.

    def test(self, paper: Paper) -> Finding:
        tables = find_tables(paper, (*self.things, *self.others, *self.among))
        entries = tables[0].entries if tables else []
        rows = Counter(entry.key for entry in entries if not has(_REMOVED, " ".join(entry.cells)))
        faults = [f"{key} has {rows[key]} rows" for key in self.things if rows[key] != 1]
        faults += [f"{key} should not be there" for key in self.others if rows[key]]
        return unless(faults, "the rows are wrong", "each has one row")


class Unpadded(Rule, frozen=True):
    """The table that holds this column repeats no row, and invents none. Tables of workings may do as they like."""

    column: Column

    def test(self, paper: Paper) -> Finding:
        found = ([*_repeated(table), *_invented(table)] for table in self.column.holders(paper))
        faults: list[str] = min(found, key=len, default=[])
        return unless(faults, "there are rows too many", "no row is repeated or invented")


def _repeated(table: Table) -> list[str]:
    """Rows under another title are an extract, such as the invoices to chase."""
    form = _form(table, at := _key_column(table))
    records = (entry for entry in table.entries if _likeness(entry, form) >= 0.5)
    rows = Counter((entry.key, entry.caption, fold(entry.cell(at))) for entry in records)
    return [f"{key} has {count} rows" for (key, _, _), count in rows.items() if count > 1]


def _invented(table: Table) -> list[str]:
    """A row is about a thing if it has a code like theirs, or else is filled in like theirs and stands with them."""
    form = _form(table, at := _key_column(table))
    codes = {_code(entry.key) for entry in table.entries if has(r"\d", entry.key)}
    sums = {index: sum(number(entry.cell(index)) or 0 for entry in table.entries) for index in form}
    captions = {entry.caption for entry in table.entries}
    return [
        f"{quoted(row.cell(at))} is not in the inputs"
        for row in table.strays
        if (_code(row.cell(at)) in codes and _likeness(row, form) >= 0.5)
        or (
            row.caption in captions
            and _likeness(row, form) == 1
            and not _is_summary(row, row.cell(at), sums, len(table.entries))
        )
    ]


def _code(text: str) -> str:
    return re.sub(r"\d+", "0", fold(text))


def _key_column(table: Table) -> int:
    places = (i for entry in table.entries for i, cell in enumerate(entry.cells) if fold(entry.key) in fold(cell))
    return next((index for index, _ in Counter(places).most_common(1)), 0)


def _kind(cell: str) -> str:
    return cell and ("text" if number(cell) is None else "number")


def _form(table: Table, at: int) -> dict[int, str]:
    """The columns besides the key's that most rows fill in, and whether with text or with a number."""
    kinds = Counter((i, _kind(cell)) for entry in table.entries for i, cell in enumerate(entry.cells) if cell)
    return {i: kind for (i, kind), count in kinds.items() if i != at and count * 2 > len(table.entries)}


def _likeness(row: Entry, form: dict[int, str]) -> float:
    return fmean([_kind(row.cell(index)) == kind for index, kind in form.items()] or [0])


def _is_summary(row: Entry, label: str, sums: dict[int, float], count: int) -> bool:
    """By its label, or because each of its numbers is nothing, or its column's sum or mean."""
    if not 0 < len(label) <= _MAX_LABEL_CHARS or has(_SUMMARY, label):
        return True
    held = {index: value for index in sums if (value := number(row.cell(index))) is not None}
    return bool(held) and all(
        any(abs(value - each) <= 0.06 for each in (0, sums[index], sums[index] / count))
        for index, value in held.items()
    )
