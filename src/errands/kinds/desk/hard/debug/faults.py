"""The faults that are planted in a plan, and the approved changes that only look like faults.

Most leave a row consistent with itself, and many change no figure today, so neither a scan for odd formulas nor a
look at the results finds them.
"""

import re
from collections.abc import Callable, Iterable
from random import Random
from typing import NamedTuple

from errands.kinds.desk.hard.debug.plan import DATA, SUMMED, YEAR, PlanWorkbook, Site, absolute
from errands.kinds.desk.hard.formulas import Cells, calculator
from errands.kinds.desk.hard.mail import Mailbox
from errands.kinds.desk.samples.content.values import MONTHS

_ALL_YEAR = range(1, 13)
_CHOICE_LINES = [name for name, line in DATA.lines.items() if len(line.rules) > 1]
_COST_LINES = [name for name, line in DATA.lines.items() if line.is_cost]


class Planted(NamedTuple):
    """Cells as the agent gets them, where they differ from the right ones or look as if they did."""

    cells: Cells
    text: str
    where: str


class FaultPlanter:
    """Each method plants one fault, or returns None if there is no room. No two faults share a site's line."""

    def __init__(self, rng: Random, plan: PlanWorkbook, mail: Mailbox, manual: str) -> None:
        self._rng, self._plan, self._mail, self._manual = rng, plan, mail, manual
        self._used: set[tuple[str, str]] = set()
        self._shared_mistakes = 0
        self.log: list[str] = []

    @property
    def faults(self) -> list[Callable[[], Planted | None]]:
        by_mail = [self.rule_change, self.rule_change, self.late_start, self.regional_change, self.new_value]
        by_manual = [self.shared_mistake, self.wrong_rule, self.wrong_assumption, self.frozen, self.short_sum]
        return [*by_mail, self.regional_change, self.typed_figure, *by_manual, self.wrong_summary]

    def lookalike(self) -> Planted | None:
        """A request that the workbook already treats rightly."""
        return self._rng.choice([self.rule_change, self.new_value, self.typed_figure])(is_fault=False)

    def rule_change(self, *, is_fault: bool = True) -> Planted | None:
        """An approved change was not made, or one that does not stand was."""
        if not (free := self._take(_CHOICE_LINES)):
            return None
        (site, line), stands, first = free, self._rng.random() < 0.5, self._rng.randint(2, 8)
        months = range(first, self._rng.choice([13, 13, first + 4]))
        rule = self._other_rule(line)
        where = self._ask_rule(self._name(site), line, rule, months, stands=stands)
        return self._settle(site, line, self._row(site, line, months, rule), where, stands=stands, is_fault=is_fault)

    def late_start(self) -> Planted | None:
        """A change was made as first approved, but its first month was altered afterwards."""
        if not (free := self._take(_CHOICE_LINES)):
            return None
        (site, line), (asked, first) = free, self._rng.sample(range(2, 11), 2)
        rule, altered = self._other_rule(line), self._plan.say("altered_month", first=MONTHS[first - 1])
        where = self._ask_rule(self._name(site), line, rule, range(asked, 13), stands=True, altered=altered)
        given = self._row(site, line, _ALL_YEAR) | self._row(site, line, range(asked, 13), rule)
        self._plan.cells |= self._row(site, line, range(first, 13), rule)
        self._note(site, line)
        return Planted(given, f"{self._title(site.town, line)} changes its rule in {MONTHS[first - 1]}", where)

    def regional_change(self) -> Planted | None:
        """A change for a whole region has missed one of its sites."""
        region = self._rng.choice(self._plan.sites).region
        sites = [site for site in self._plan.sites if site.region == region]
        if len(sites) < 2 or not (line := self._take_everywhere(sites)):
            return None
        rule, months, missed = self._other_rule(line), range(self._rng.randint(2, 8), 13), self._rng.choice(sites)
        place = self._plan.say("by_region", site=self._plan.site_word, region=region)
        where = self._ask_rule(place, line, rule, months, stands=True)
        given = {cell: text for site in sites for cell, text in self._row(site, line, months, rule).items()}
        self._plan.cells |= given
        for site in sites:
            self._note(site, line)
        text = f"{self._title(missed.town, line)} follows the change for its region"
        return Planted(given | self._row(missed, line, months), text, where)

    def new_value(self, *, is_fault: bool = True) -> Planted | None:
        """An assumption has a value that is out of date, or was never approved."""
        plan = self._plan
        if not (free := self._take(DATA.assumptions.keys() - {"vat"})):
            return None
        (site, name), stands = free, self._rng.random() < 0.6
        cell, (least, step, count) = plan.assumption(site.town, name), DATA.assumptions[name].range
        values = [round(least + step * at, 6) for at in range(count)]
        asked, final = self._rng.sample([value for value in values if value != plan.cells[cell]], 2)
        is_altered = stands and is_fault and self._rng.random() < 0.5
        facts = {"name": plan.labels[name], "place": self._name(site), "old": f"{plan.cells[cell]:g}"}
        where = self._mail.request(
            plan.say("subjects", line=plan.labels[name]),
            plan.say("wish_value", new=f"{asked:g}", **facts),
            self._mail.fate(stands=stands),
            altered=plan.say("altered_value", new=f"{final:g}") if is_altered else "",
        )
        planted = self._settle(site, name, {cell: asked}, where, stands=stands, is_fault=is_fault)
        if not is_altered:
            return planted
        plan.cells[cell] = final
        return planted._replace(cells={cell: asked})

    def typed_figure(self, *, is_fault: bool = True) -> Planted | None:
        """A figure is typed over a formula with no approval that stands, or an approved one is missing."""
        plan = self._plan
        if not (free := self._take(_COST_LINES)):
            return None
        (site, line), month, stands = free, self._rng.randint(1, 12), self._rng.random() < (0.3 if is_fault else 0.8)
        cell = plan.place(site.town, line, month)
        amount = round(float(calculator(plan.cells)(cell) or 0), -1) + self._rng.randrange(55, 400, 10)
        facts = {"line": plan.labels[line], "place": self._name(site), "month": MONTHS[month - 1]}
        wish = plan.say("wish_typed", amount=f"{amount:,.0f}", **facts)
        where = self._mail.request(plan.say("subjects", **facts), wish, self._mail.fate(stands=stands))
        return self._settle(site, line, {cell: amount}, where, stands=stands, is_fault=is_fault)

    def shared_mistake(self) -> Planted | None:
        """Every site, or all but one, has the same wrong rule."""
        if self._shared_mistakes >= 3 or not (line := self._take_everywhere(self._plan.sites)):
            return None
        self._shared_mistakes += 1
        rule, sites = self._other_rule(line), self._rng.sample(self._plan.sites, len(self._plan.sites))
        rows = [self._row(site, line, _ALL_YEAR, rule) for site in sites[self._rng.randrange(2) :]]
        text = f"{self._plan.labels[line]} follows the handbook at every site"
        return Planted({cell: formula for row in rows for cell, formula in row.items()}, text, self._in_manual(line))

    def wrong_rule(self) -> Planted | None:
        if not (free := self._take(_CHOICE_LINES)):
            return None
        site, line = free
        given = self._row(site, line, _ALL_YEAR, self._other_rule(line))
        return Planted(given, f"{self._title(site.town, line)} follows the handbook", self._in_manual(line))

    def wrong_assumption(self) -> Planted | None:
        """A row takes an assumption from another site, or has today's value typed into it."""
        plan = self._plan
        if not (free := self._take(set(_CHOICE_LINES) - {"cash"})):
            return None
        site, line = free
        names = re.findall(r"\{(\w+)\}", DATA.lines[line].rules[plan.rules[line]][1])
        name = self._rng.choice([each for each in names if each in DATA.assumptions])
        other = self._rng.choice([each for each in plan.sites if each != site])
        stand_ins = [absolute(plan.assumption(other.town, name)), f"{plan.cells[plan.assumption(site.town, name)]:g}"]
        swapped = {name: self._rng.choice(stand_ins)}
        given: Cells = {
            plan.place(site.town, line, month): plan.formula(site.town, line, month, None, **swapped)
            for month in _ALL_YEAR
        }
        text = f"{self._title(site.town, line)} uses the site's own {plan.labels[name]}"
        return Planted(given, text, f"{self._manual}, on assumptions")

    def frozen(self) -> Planted | None:
        """One cell holds its own result, as a number."""
        if not (free := self._take(self._plan.rules)):
            return None
        site, line = free
        cell = self._plan.place(site.town, line, self._rng.randint(2, 12))
        given: Cells = {cell: round(float(calculator(self._plan.cells)(cell) or 0), 2)}
        return Planted(given, f"{cell} is a formula, not a typed result", self._in_manual(line))

    def short_sum(self) -> Planted | None:
        """Total costs leave out a line, or a year's total has the wrong months."""
        plan = self._plan
        if not (free := self._take(["costs", self._rng.choice(["gross", "net", "sold", "bonus"])])):
            return None
        (town, *_), line = free
        given: Cells = {
            plan.place(town, line, YEAR): plan.year_total(town, line, *self._rng.choice([(0, 12), (1, 11)]))
        }
        if line == "costs":
            last = plan.cost_lines(town)[-2]
            given = {
                plan.place(town, line, month): plan.formula(town, line, month, last_cost=plan.local(town, last, month))
                for month in _ALL_YEAR
            }
        return Planted(given, f"{self._title(town, line)} adds up the right cells", f"{self._manual}, on totals")

    def wrong_summary(self) -> Planted | None:
        """A line of the summary takes the wrong row of one site, or takes one site in place of another."""
        plan, sheet = self._plan, self._plan.summary_sheet
        if not (lines := [line for line in SUMMED if (sheet, line) not in self._used]):
            return None
        self._used.add((sheet, line := self._rng.choice(lines)))
        parts, at = [(site.town, line) for site in plan.sites], self._rng.randrange(len(plan.sites))
        parts[at] = self._rng.choice([parts[at - 1], (parts[at][0], SUMMED[SUMMED.index(line) - 1])])
        given: Cells = {plan.place(sheet, line, month): plan.sum_of_sites(month, parts) for month in _ALL_YEAR}
        return Planted(given, f"{self._title(sheet, line)} adds up every site once", f"{self._manual}, on totals")

    def _settle(self, site: Site, name: str, change: Cells, where: str, *, stands: bool, is_fault: bool) -> Planted:
        """The right workbook has the change if it stands. A faulty one is the other way round."""
        before = {cell: self._plan.cells[cell] for cell in change}
        if stands:
            self._plan.cells |= change
        is_made = stands != is_fault
        if is_made or self._rng.random() < 0.3:
            self._note(site, name)
        outcome = "has the change that was approved" if stands else "does not have the change that lacks an approval"
        return Planted(change if is_made else before, f"{self._title(site.town, name)} {outcome}", where)

    def _ask_rule(self, place: str, line: str, rule: int, months: range, *, stands: bool, altered: str = "") -> str:
        plan, names = self._plan, {"first": MONTHS[months[0] - 1], "last": MONTHS[months[-1] - 1]}
        when = plan.say("from_month" if months[-1] == 12 else "between_months", before=MONTHS[months[0] - 2], **names)
        wish = plan.say("wish_rule", place=place, when=when, line=plan.labels[line], rule=plan.rule_words(line, rule))
        subject = plan.say("subjects", line=plan.labels[line])
        return self._mail.request(subject, wish, self._mail.fate(stands=stands), altered=altered)

    def _take(self, names: Iterable[str]) -> tuple[Site, str] | None:
        free = [(site, name) for name in sorted(names) for site in self._plan.sites]
        if not (free := [(site, name) for site, name in free if (site.town, name) not in self._used]):
            return None
        site, name = self._rng.choice(free)
        self._used.add((site.town, name))
        return site, name

    def _take_everywhere(self, sites: list[Site]) -> str | None:
        if not (free := [line for line in _CHOICE_LINES if not any((site.town, line) in self._used for site in sites)]):
            return None
        line = self._rng.choice(free)
        self._used |= {(site.town, line) for site in sites}
        return line

    def _row(self, site: Site, line: str, months: range, rule: int | None = None) -> Cells:
        plan = self._plan
        return {plan.place(site.town, line, month): plan.formula(site.town, line, month, rule) for month in months}

    def _other_rule(self, line: str) -> int:
        return self._rng.choice([at for at in range(len(DATA.lines[line].rules)) if at != self._plan.rules[line]])

    def _name(self, site: Site) -> str:
        words = self._rng.choice(["by_name", "by_manager", "by_landlord"])
        return self._plan.say(words, site=self._plan.site_word, **site._asdict())

    def _note(self, site: Site, name: str) -> None:
        self.log.append(self._plan.say("logged", town=site.town, line=self._plan.labels[name]))

    def _title(self, sheet: str, name: str) -> str:
        return f"{self._plan.labels[name]} of {sheet}"

    def _in_manual(self, line: str) -> str:
        return f"{self._manual}, on {self._plan.labels[line]}"
