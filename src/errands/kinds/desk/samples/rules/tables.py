"""Rules about tables. A table is found by the things that it lists, and a column by the values that it holds."""

import re
from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from errands.core.data import load_data
from errands.kinds.desk.samples.content.lookup import MatchedRow, MatchedTable, find_tables, stem
from errands.kinds.desk.samples.content.model import FileContent
from errands.kinds.desk.samples.content.values import fold, has, number, phrase, tidy
from errands.kinds.desk.samples.rules.rule import FileRule, RuleResult, quoted, unless

_MAX_RIVALS = 2  # Honest working may stand beside an answer, such as the sum before a correction.
_MAX_MARK_CHARS = 40

_SUMMARY = load_data(__file__, "rows.toml", dict[str, str])["summary"]
_REMOVED = "remov|delet|dropped|taken out"  # A note that something has gone does not list it.
_MAX_LABEL_CHARS = 40


class HasColumn(FileRule, frozen=True, tag="column"):
    """One column gives these values for these things. Text must match to the letter."""

    heading: str  # A pattern for the request's name for it. It only decides between columns.
    values: dict[str, float | str]
    among: tuple[str, ...]  # All that the table may list.
    tolerance: float = 0.011
    either_sign: bool = False  # Where that is a convention, as for spending. One column keeps to one.
    misnamed: str = ""  # A pattern for headings that say that a column is something else.
    optional: tuple[str, ...] = ()  # Things whose number may be left out, as when it is 0.
    any_case: bool = False

    def test(self, content: FileContent) -> RuleResult:
        columns = self._columns(content)
        if not columns:
            return RuleResult(False, f"no table lists {', '.join(self.among[:2])} and the rest")
        ranked = sorted(columns, key=lambda at: (len(self._errors(*at)), not self._is_named(*at)))
        table, index = ranked[0]
        if errors := self._errors(table, index):
            return unless(errors, "the nearest column is wrong", "")
        rivals = self._rivals(table, index) or self._versions(table, index, columns)
        return unless(rivals, "other answers are offered too", "every value is right")

    def holders(self, content: FileContent) -> list[MatchedTable]:
        """The tables that come nearest to holding it, if any has a right value."""
        scored = [(len(self._errors(table, index)), table) for table, index in self._columns(content)]
        fewest = min((errors for errors, _ in scored), default=0)
        return [table for errors, table in scored if errors == fewest < len(self.values)]

    def _columns(self, content: FileContent) -> list[tuple[MatchedTable, int]]:
        columns = [(t, i) for t in find_tables(content, self.among) for i in range(len(t.entries[0].cells))]
        return [at for at in columns if not self._is_misnamed(*at)]

    def _is_misnamed(self, table: MatchedTable, index: int) -> bool:
        return bool(self.misnamed) and has(self.misnamed, table.heading(index)) and not self._is_named(table, index)

    def _errors(self, table: MatchedTable, index: int) -> list[str]:
        signs = (1, -1) if self.either_sign else (1,)
        return min((list(self._errors_with(sign, table, index)) for sign in signs), key=len)

    def _errors_with(self, sign: int, table: MatchedTable, index: int) -> Iterator[str]:
        for key, wanted in self.values.items():
            cells = table.column(index, key)
            if key in self.optional and all(number(cell) is None for cell in cells):
                continue
            if not isinstance(wanted, str):  # A note beneath the table may name the thing again.
                cells = [cell for cell in cells if number(cell) is not None] or cells
            if not cells:
                yield f"{key} is missing"
            elif wrong := [cell for cell in cells if not self._agrees(cell, wanted, sign)]:
                yield f"{key} has {quoted(wrong[0])}, not {wanted!r}"

    def _agrees(self, cell: str, wanted: float | str, sign: int) -> bool:
        if isinstance(wanted, str):
            return fold(cell) == fold(wanted) if self.any_case else tidy(cell) == wanted
        value = number(cell)
        return value is not None and abs(sign * value - wanted) <= self.tolerance

    def _is_named(self, table: MatchedTable, index: int) -> bool:
        return has(self.heading, table.heading(index))

    def _rivals(self, table: MatchedTable, index: int) -> list[str]:
        """Columns that disagree, and have as good a claim to be the answer."""
        others = [i for i in range(len(table.entries[0].cells)) if self._errors(table, i)]
        names = {i: table.heading(i) for i in (index, *others)}
        twins = [i for i in others if names[i] and stem(names[i]) == stem(names[index])]
        alike = [i for i in others if self._is_alike(table, i, index)]
        if self._is_named(table, index):
            alike = [i for i in alike if self._is_named(table, i)]
        else:
            twins += [i for i in alike if self._is_named(table, i)]
        return [f"the column {quoted(names[i])}" for i in (twins or (alike if len(alike) > _MAX_RIVALS else []))]

    def _versions(self, table: MatchedTable, index: int, columns: list[tuple[MatchedTable, int]]) -> list[str]:
        """The same column over again in several other tables, with other values."""
        name = stem(table.heading(index))
        again = [(t, i) for t, i in columns if len(t.entries) == len(table.entries) and stem(t.heading(i)) == name]
        is_hedged = name and sum(bool(self._errors(*at)) for at in again) >= _MAX_RIVALS
        return ["the same column in other tables"] if is_hedged else []

    def _is_alike(self, table: MatchedTable, one: int, other: int) -> bool:
        same = [table.column(one, key) == table.column(other, key) != [] for key in self.among]
        return sum(same) * 3 >= len({entry.key for entry in table.entries})


class Marked(FileRule, frozen=True):
    """These things and no others bear this mark: in a cell of their row, or as the title that they stand under."""

    mark: str
    marks: dict[str, str]  # A pattern for each mark that the request names. The first to match wins.
    things: tuple[str, ...]
    among: tuple[str, ...]

    def test(self, content: FileContent) -> RuleResult:
        given: dict[str, set[str]] = {key: set() for key in self.among}
        for table in find_tables(content, self.among):
            settled = {key for key in given if given[key]}  # The fullest table outranks any workings.
            for entry in table.entries:
                if entry.key not in settled:
                    given[entry.key] |= self._marks_of(entry)
        faults = [f"{key} is not marked so, or not only so" for key in self.things if given[key] != {self.mark}]
        faults += [f"{key} is marked so" for key in self.among if self.mark in given[key] and key not in self.things]
        return unless(faults, f"{self.mark!r} is misplaced", f"{self.mark!r} marks exactly the right ones")

    def _marks_of(self, entry: MatchedRow) -> set[str]:
        """A cell that is nothing but a mark outranks a remark, which outranks the title."""
        short = [cell for cell in entry.cells if len(cell) <= _MAX_MARK_CHARS]
        for form, texts in ((r"^\W*(?:{})\W*$", short), (r"\b(?:{})\b", short), (r"^\W*(?:{})\b", [entry.caption])):
            named = ([mark for mark, words in self.marks.items() if has(form.format(words), text)] for text in texts)
            if found := {marks[0] for marks in named if marks}:
                return found
        return set()


class Headed(FileRule, frozen=True):
    """A table has exactly these headings, in this order. It is for requests that prescribe them."""

    headings: tuple[str, ...]

    def test(self, content: FileContent) -> RuleResult:
        wanted = [fold(heading) for heading in self.headings]
        if any([fold(cell) for cell in row if cell] == wanted for table in content.tables for row in table.rows):
            return RuleResult(True, "the headings are as shown")
        return RuleResult(False, f"no table is headed {', '.join(self.headings)}")


class Kept(FileRule, frozen=True):
    """Each of these things still has a row that holds its number."""

    values: dict[str, float]

    def test(self, content: FileContent) -> RuleResult:
        rows = [row for table in content.tables for row in table.rows]
        lost = (
            key
            for key, value in self.values.items()
            if not any(has(phrase(key), " ".join(row)) and value in map(number, row) for row in rows)
        )
        return unless(lost, "changed or lost", "nothing else has changed")


class Listed(FileRule, frozen=True):
    """The main table has one row for each of these things, and none for the others."""

    things: tuple[str, ...]
    others: tuple[str, ...] = ()
    among: tuple[str, ...] = ()  # What else it may list, which tells it from a table of changes.

    def test(self, content: FileContent) -> RuleResult:
        tables = find_tables(content, (*self.things, *self.others, *self.among))
        entries = tables[0].entries if tables else []
        rows = Counter(entry.key for entry in entries if not has(_REMOVED, " ".join(entry.cells)))
        faults = [f"{key} has {rows[key]} rows" for key in self.things if rows[key] != 1]
        faults += [f"{key} should not be there" for key in self.others if rows[key]]
        return unless(faults, "the rows are wrong", "each has one row")


class Unpadded(FileRule, frozen=True):
    """The table that holds this column repeats no row, and invents none. Tables of workings may do as they like."""

    column: HasColumn

    def test(self, content: FileContent) -> RuleResult:
        found = ([*_repeated(table), *_invented(table)] for table in self.column.holders(content))
        faults: list[str] = min(found, key=len, default=[])
        return unless(faults, "there are rows too many", "no row is repeated or invented")


def _repeated(table: MatchedTable) -> list[str]:
    """Rows under another title are an extract, such as the invoices to chase."""
    form = _form(table, at := _key_column(table))
    records = (entry for entry in table.entries if _likeness(entry, form) >= 0.5)
    rows = Counter((entry.key, entry.caption, fold(entry.cell(at))) for entry in records)
    return [f"{key} has {count} rows" for (key, _, _), count in rows.items() if count > 1]


def _invented(table: MatchedTable) -> list[str]:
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


def _key_column(table: MatchedTable) -> int:
    places = (i for entry in table.entries for i, cell in enumerate(entry.cells) if fold(entry.key) in fold(cell))
    return next((index for index, _ in Counter(places).most_common(1)), 0)


def _kind(cell: str) -> str:
    return cell and ("text" if number(cell) is None else "number")


def _form(table: MatchedTable, at: int) -> dict[int, str]:
    """The columns besides the key's that most rows fill in, and whether with text or with a number."""
    kinds = Counter((i, _kind(cell)) for entry in table.entries for i, cell in enumerate(entry.cells) if cell)
    return {i: kind for (i, kind), count in kinds.items() if i != at and count * 2 > len(table.entries)}


def _likeness(row: MatchedRow, form: dict[int, str]) -> float:
    return fmean([_kind(row.cell(index)) == kind for index, kind in form.items()] or [0])


def _is_summary(row: MatchedRow, label: str, sums: dict[int, float], count: int) -> bool:
    """By its label, or because each of its numbers is nothing, or its column's sum or mean."""
    if not 0 < len(label) <= _MAX_LABEL_CHARS or has(_SUMMARY, label):
        return True
    held = {index: value for index in sums if (value := number(row.cell(index))) is not None}
    return bool(held) and all(
        any(abs(value - each) <= 0.06 for each in (0, sums[index], sums[index] / count))
        for index, value in held.items()
    )
