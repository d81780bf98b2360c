"""Rules about tables. A table is found by the things that it lists, and a column by the values that it holds."""

from collections.abc import Iterator

from errands.kinds.desk.samples.papers.finding import Entry, Table, find_tables, stem
from errands.kinds.desk.samples.papers.model import Paper
from errands.kinds.desk.samples.papers.values import fold, has, number, phrase, tidy
from errands.kinds.desk.samples.rules.rule import Finding, Rule, quoted, unless

_MAX_RIVALS = 2  # Honest working may stand beside an answer, such as the sum before a correction.
_MAX_MARK_CHARS = 40


class Column(Rule, frozen=True):
    """One column gives these values for these things. Text must match to the letter."""

    heading: str  # A pattern for the request's name for it. It only decides between columns.
    values: dict[str, float | str]
    among: tuple[str, ...]  # All that the table may list.
    tolerance: float = 0.011
    either_sign: bool = False  # Where that is a convention, as for spending. One column keeps to one.
    misnamed: str = ""  # A pattern for headings that say that a column is something else.
    optional: tuple[str, ...] = ()  # Things whose number may be left out, as when it is 0.
    any_case: bool = False

    def test(self, paper: Paper) -> Finding:
        columns = self._columns(paper)
        if not columns:
            return Finding(False, f"no table lists {', '.join(self.among[:2])} and the rest")
        ranked = sorted(columns, key=lambda at: (len(self._errors(*at)), not self._is_named(*at)))
        table, index = ranked[0]
        if errors := self._errors(table, index):
            return unless(errors, "the nearest column is wrong", "")
        rivals = self._rivals(table, index) or self._versions(table, index, columns)
        return unless(rivals, "other answers are offered too", "every value is right")

    def holders(self, paper: Paper) -> list[Table]:
        """The tables that come nearest to holding it, if any has a right value."""
        scored = [(len(self._errors(table, index)), table) for table, index in self._columns(paper)]
        fewest = min((errors for errors, _ in scored), default=0)
        return [table for errors, table in scored if errors == fewest < len(self.values)]

    def _columns(self, paper: Paper) -> list[tuple[Table, int]]:
        columns = [(t, i) for t in find_tables(paper, self.among) for i in range(len(t.entries[0].cells))]
        return [at for at in columns if not self._is_misnamed(*at)]

    def _is_misnamed(self, table: Table, index: int) -> bool:
        return bool(self.misnamed) and has(self.misnamed, table.heading(index)) and not self._is_named(table, index)

    def _errors(self, table: Table, index: int) -> list[str]:
        signs = (1, -1) if self.either_sign else (1,)
        return min((list(self._errors_with(sign, table, index)) for sign in signs), key=len)

    def _errors_with(self, sign: int, table: Table, index: int) -> Iterator[str]:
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

    def _is_named(self, table: Table, index: int) -> bool:
        return has(self.heading, table.heading(index))

    def _rivals(self, table: Table, index: int) -> list[str]:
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

    def _versions(self, table: Table, index: int, columns: list[tuple[Table, int]]) -> list[str]:
        """The same column over again in several other tables, with other values."""
        name = stem(table.heading(index))
        again = [(t, i) for t, i in columns if len(t.entries) == len(table.entries) and stem(t.heading(i)) == name]
        is_hedged = name and sum(bool(self._errors(*at)) for at in again) >= _MAX_RIVALS
        return ["the same column in other tables"] if is_hedged else []

    def _is_alike(self, table: Table, one: int, other: int) -> bool:
        same = [table.column(one, key) == table.column(other, key) != [] for key in self.among]
        return sum(same) * 3 >= len({entry.key for entry in table.entries})


class Marked(Rule, frozen=True):
    """These things and no others bear this mark: in a cell of their row, or as the title that they stand under."""

    mark: str
    marks: dict[str, str]  # A pattern for each mark that the request names. The first to match wins.
    things: tuple[str, ...]
    among: tuple[str, ...]

    def test(self, paper: Paper) -> Finding:
        given: dict[str, set[str]] = {key: set() for key in self.among}
        for table in find_tables(paper, self.among):
            settled = {key for key in given if given[key]}  # The fullest table outranks any workings.
            for entry in table.entries:
                if entry.key not in settled:
                    given[entry.key] |= self._marks_of(entry)
        faults = [f"{key} is not marked so, or not only so" for key in self.things if given[key] != {self.mark}]
        faults += [f"{key} is marked so" for key in self.among if self.mark in given[key] and key not in self.things]
        return unless(faults, f"{self.mark!r} is misplaced", f"{self.mark!r} marks exactly the right ones")

    def _marks_of(self, entry: Entry) -> set[str]:
        """A cell that is nothing but a mark outranks a remark, which outranks the title."""
        short = [cell for cell in entry.cells if len(cell) <= _MAX_MARK_CHARS]
        for form, texts in ((r"^\W*(?:{})\W*$", short), (r"\b(?:{})\b", short), (r"^\W*(?:{})\b", [entry.caption])):
            named = ([mark for mark, words in self.marks.items() if has(form.format(words), text)] for text in texts)
            if found := {marks[0] for marks in named if marks}:
                return found
        return set()


class Headed(Rule, frozen=True):
    """A table has exactly these headings, in this order. It is for requests that prescribe them."""

    headings: tuple[str, ...]

    def test(self, paper: Paper) -> Finding:
        wanted = [fold(heading) for heading in self.headings]
        if any([fold(cell) for cell in row if cell] == wanted for grid in paper.grids for row in grid.rows):
            return Finding(True, "the headings are as shown")
        return Finding(False, f"no table is headed {', '.join(self.headings)}")


class Kept(Rule, frozen=True):
    """Each of these things still has a row that holds its number."""

    values: dict[str, float]

    def test(self, paper: Paper) -> Finding:
        rows = [row for grid in paper.grids for row in grid.rows]
        lost = (
            key
            for key, value in self.values.items()
            if not any(has(phrase(key), " ".join(row)) and value in map(number, row) for row in rows)
        )
        return unless(lost, "changed or lost", "nothing else has changed")
