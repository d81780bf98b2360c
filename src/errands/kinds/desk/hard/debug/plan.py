"""A firm's plan for a year, as a workbook: a sheet for each site, a sheet of assumptions and a summary."""

import io
from random import Random
from typing import NamedTuple, TypeAlias

import msgspec

from errands.core.data import load_data
from errands.kinds.desk.hard.draft import say
from errands.kinds.desk.hard.formulas import Cells, address, calculator
from errands.kinds.desk.samples.content.values import MONTHS
from errands.kinds.desk.samples.template import listed, timeless

ValueRange: TypeAlias = tuple[float, float, int]
YEAR = 13  # The column after December. Last December is month 0.
SUMMED = ("gross", "net", "costs", "profit", "bonus", "receipts")


class Assumption(msgspec.Struct, frozen=True):
    label: str
    range: ValueRange


class PlanLine(msgspec.Struct, frozen=True):
    labels: list[str]
    rules: list[tuple[str, str]] = []  # Each in words and as a formula. With none, the line is typed in.
    range: ValueRange | None = None
    opening: ValueRange | None = None
    is_cost: bool = False
    is_balance: bool = False  # It has no total for the year.


class PlanData(msgspec.Struct, frozen=True):
    towns: list[str]
    regions: list[str]
    site_words: list[str]
    assumptions: dict[str, Assumption]
    lines: dict[str, PlanLine]
    words: dict[str, list[str]]


DATA = load_data(__file__, "plan.toml", PlanData)


class Site(NamedTuple):
    town: str
    region: str
    manager: str
    landlord: str


class PlanWorkbook:
    """`cells` is the right workbook. Each site's sheet has a layout of its own."""

    def __init__(self, rng: Random, sites: int, year: int) -> None:
        self._rng, self.year, self.site_word = rng, year, rng.choice(DATA.site_words)
        regions, surnames = rng.sample(DATA.regions, max(2, sites // 3)), rng.sample(listed("surnames"), sites)
        people = zip(rng.sample(DATA.towns, sites), rng.sample(listed("names"), sites), surnames, strict=True)
        self.sites = [
            Site(town, regions[at % len(regions)], f"{first} {last}", f"{surnames[at - 1]} Estates")
            for at, (town, first, last) in enumerate(people)
        ]
        self.labels = {name: rng.choice(line.labels) for name, line in DATA.lines.items()}
        self.labels |= {name: each.label for name, each in DATA.assumptions.items()}
        self.rules = {name: rng.randrange(len(line.rules)) for name, line in DATA.lines.items() if line.rules}
        self.assumption_sheet, self.summary_sheet = self.say("assumption_sheets"), self.say("summary_sheets")
        self.cells: Cells = {}
        self.inputs: dict[str, ValueRange] = {}
        self._headings: set[str] = set()
        self._rows: dict[str, dict[str, int]] = {}
        self._first_column: dict[str, int] = {}
        self._assumptions: dict[tuple[str, str], str] = {}
        self._lay_out(self.summary_sheet, list(SUMMED))
        self._add_assumptions()
        for site in self.sites:
            self._add_site(site.town)
        self._add_summary()
        self._add_table("Sites", [(self.site_word.title(), "Region", "Manager", "Landlord"), *sorted(self.sites)])

    def say(self, words: str, **facts: object) -> str:
        return say(self._rng, DATA.words[words], **facts)

    def draw_value(self, values: ValueRange) -> float:
        least, step, count = values
        return round(least + step * self._rng.randrange(count), 6)

    def place(self, sheet: str, line: str, month: int) -> str:
        return address(sheet, self._rows[sheet][line], self._first_column[sheet] + month)

    def local(self, sheet: str, line: str, month: int) -> str:
        return self.place(sheet, line, month).partition("!")[2]

    def assumption(self, town: str, name: str) -> str:
        return self._assumptions[town, name]

    def rule_words(self, line: str, rule: int) -> str:
        return DATA.lines[line].rules[rule][0].format_map(self.labels)

    def formula(self, town: str, line: str, month: int, rule: int | None = None, **swapped: str) -> str:
        """By default under the handbook's rule. `swapped` is written in place of the named references."""
        template = DATA.lines[line].rules[self.rules[line] if rule is None else rule][1]
        return "=" + template.format_map(_References(self, town, month, swapped))

    def cost_lines(self, town: str) -> list[str]:
        return [line for line in self._rows[town] if DATA.lines[line].is_cost]

    def sum_of_sites(self, month: int, parts: list[tuple[str, str]]) -> str:
        """The formula that adds up these lines, each given with its site."""
        return "=" + "+".join(self.place(town, line, month) for town, line in parts)

    def year_total(self, sheet: str, line: str, first: int = 1, last: int = 12) -> str:
        return f"=SUM({self.local(sheet, line, first)}:{self.local(sheet, line, last)})"

    def as_workbook(self, cells: Cells) -> bytes:
        """With each formula's result saved beside it."""
        import xlsxwriter  # type: ignore[import-untyped]

        book, value = xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}), calculator(cells)
        bold, figure = book.add_format({"bold": True}), book.add_format({"num_format": "#,##0"})
        for place, content in cells.items():
            name, _, cell = place.partition("!")
            if not (sheet := book.get_worksheet_by_name(name)):
                sheet = book.add_worksheet(name)
                sheet.set_column(0, 0, 28)
                sheet.set_column(1, 40, 12 if name in self._rows else 24)
            style = bold if place in self._headings else figure if name in self._rows else None
            if str(content).startswith("="):
                sheet.write_formula(cell, content, style, value(place))
            else:
                sheet.write(cell, content, style)
        book.close()
        return timeless(file.getvalue())

    def _lay_out(self, sheet: str, lines: list[str]) -> None:
        top, self._first_column[sheet] = self._rng.randint(3, 6), self._rng.randint(2, 3)
        self._rows[sheet] = {line: top + 1 + at for at, line in enumerate(lines)}
        headings = {address(sheet, 1, 1): f"{sheet}: plan for {self.year}"}
        for month, name in enumerate([f"Dec {self.year - 1}", *(each[:3] for each in MONTHS), "Year"]):
            if month or sheet != self.summary_sheet:
                headings[address(sheet, top, self._first_column[sheet] + month)] = name
        self._headings |= set(headings)
        self.cells |= headings | {address(sheet, row, 1): self.labels[line] for line, row in self._rows[sheet].items()}

    def _add_assumptions(self) -> None:
        """Sites run across or down. Most share a value, so a reference to the wrong one often changes nothing today."""
        rng, is_turned = self._rng, self._rng.random() < 0.3
        towns = rng.sample([site.town for site in self.sites], len(self.sites))

        def place(down: int, across: int) -> str:
            return address(self.assumption_sheet, *((across, down) if is_turned else (down, across)))

        for across, town in enumerate(towns, 2):
            self.cells[place(1, across)] = town
            self._headings.add(place(1, across))
        for down, name in enumerate(rng.sample(list(DATA.assumptions), len(DATA.assumptions)), 2):
            values = DATA.assumptions[name].range
            self.cells[place(down, 1)], usual = self.labels[name], self.draw_value(values)
            for across, town in enumerate(towns, 2):
                self._assumptions[town, name] = cell = place(down, across)
                self.cells[cell], self.inputs[cell] = usual if rng.random() < 0.6 else self.draw_value(values), values

    def _add_site(self, town: str) -> None:
        costs = [name for name, line in DATA.lines.items() if line.is_cost]
        shuffled = iter(self._rng.sample(costs, len(costs)))
        self._lay_out(town, [next(shuffled) if name in costs else name for name in DATA.lines])
        for name, line in DATA.lines.items():
            for month in range(13):
                cell = self.place(town, name, month)
                if values := line.range or (None if month else line.opening):
                    self.cells[cell], self.inputs[cell] = self.draw_value(values), values
                elif month:
                    self.cells[cell] = self.formula(town, name, month)
            if not line.is_balance:
                self.cells[self.place(town, name, YEAR)] = self.year_total(town, name)

    def _add_summary(self) -> None:
        for line in SUMMED:
            for month in range(1, 13):
                parts = [(site.town, line) for site in self.sites]
                self.cells[self.place(self.summary_sheet, line, month)] = self.sum_of_sites(month, parts)
            self.cells[self.place(self.summary_sheet, line, YEAR)] = self.year_total(self.summary_sheet, line)

    def _add_table(self, sheet: str, rows: list[tuple[str, ...]]) -> None:
        self.cells |= {address(sheet, r, c): text for r, row in enumerate(rows, 1) for c, text in enumerate(row, 1)}
        self._headings |= {address(sheet, 1, c + 1) for c in range(len(rows[0]))}


class _References(dict[str, str]):
    """What each name in a rule's formula stands for, in one month of one site."""

    def __init__(self, plan: PlanWorkbook, town: str, month: int, swapped: dict[str, str]) -> None:
        super().__init__(swapped)
        self._plan, self._town, self._month = plan, town, month

    def __missing__(self, name: str) -> str:
        if name in DATA.assumptions:
            return absolute(self._plan.assumption(self._town, name))
        if name in ("first_cost", "last_cost"):
            name = self._plan.cost_lines(self._town)[-(name == "last_cost")]
        return self._plan.local(self._town, name.removesuffix("_before"), self._month - name.endswith("_before"))


def absolute(place: str) -> str:
    sheet, _, cell = place.partition("!")
    column = cell.rstrip("0123456789")
    return f"{sheet}!${column}${cell.removeprefix(column)}"
