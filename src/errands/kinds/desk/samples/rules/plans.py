"""Rules for tasks with many right answers: the plan is read back, and tested against the constraints."""

from collections import Counter, defaultdict
from datetime import date
from itertools import pairwise
from typing import Literal

import msgspec

from errands.core.data import load_data
from errands.kinds.desk.samples.content.model import CellTable, FileContent, Row
from errands.kinds.desk.samples.content.payments import Payment, find_payments
from errands.kinds.desk.samples.content.values import day, has, phrase
from errands.kinds.desk.samples.rules.rule import FileRule, RuleResult, unless

_WORDS = load_data(__file__, "plans.toml", dict[str, str])
_MAX_DAY_CHARS = 45  # A longer cell is a remark that happens to mention a day.


class Staffing(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    days: tuple[date, ...]
    size: int
    limits: dict[str, int]  # Everyone, and the most days that each may work.
    away: dict[str, tuple[date, ...]]
    keyholders: tuple[str, ...]
    apart: tuple[str, str]


class Rota(FileRule, frozen=True):
    """A rota that fills every day keeps one constraint. An empty one would keep most, so it keeps none."""

    staffing: Staffing
    constraint: Literal["filled", "away", "keyholder", "limits", "rest", "apart"]
    lenient: bool = False  # For a penalty, which an empty rota has not incurred.
    closed: tuple[date, ...] = ()  # Days that must have nobody.

    def test(self, content: FileContent) -> RuleResult:
        readings = [self._read(view) for table in content.tables for view in (table, table.turned())]
        rota = min(readings, key=lambda each: (len(self._unfilled(each)), -len(each)), default={})
        unfilled = self._unfilled(rota)
        if staffed := [str(when) for when in self.closed if rota.get(when)]:
            return unless(staffed, "someone is on although the shop is closed", "")
        if self.constraint == "filled" or (len(unfilled) > len(self.staffing.days) // 4 and not self.lenient):
            return unless(unfilled, f"these days do not have {self.staffing.size} people", "every day is filled")
        return unless(self._breaches(rota), "the rota breaks the rule", "the rota keeps the rule")

    def _unfilled(self, rota: dict[date, set[str]]) -> list[str]:
        return [str(when) for when in self.staffing.days if len(rota.get(when, ())) != self.staffing.size]

    def _read(self, table: CellTable) -> dict[date, set[str]]:
        """A day is followed by its people, or by ticks under their names."""
        rota: dict[date, set[str]] = defaultdict(set)
        headings: Row = ("",) * len(table.rows[0]) if table.rows else ()
        for row in (row for row in table.rows if sum(map(bool, row)) > 1):
            starts = {index: when for index, cell in enumerate(row) if (when := self._day_in(cell))}
            if not starts and not rota:
                headings = row
            edges = [0, *list(starts)[1:], len(row)]  # Two weeks may stand side by side.
            for when, (left, right) in zip(starts.values(), pairwise(edges), strict=False):
                rota[when] |= self._crew(headings[left:right], row[left:right])
        return rota

    def _day_in(self, cell: str) -> date | None:
        if len(cell) > _MAX_DAY_CHARS:
            return None
        known = (*self.staffing.days, *self.closed)
        days = [when for when in known if str(when.day) in cell and has(day(when), cell)]
        return days[0] if len(days) == 1 else None

    def _crew(self, headings: Row, cells: Row) -> set[str]:
        """Once a day is full, a further column adds to it only if its heading says so."""
        crew: set[str] = set()
        for heading, cell in zip(headings, cells, strict=True):
            is_tick = has(_WORDS["tick"], cell)
            is_wanted = is_tick or len(crew) < self.staffing.size or has(_WORDS["crew"], heading)
            if is_wanted and not has(_WORDS["aside"], heading):
                crew |= {name for name in self.staffing.limits if has(phrase(name), heading if is_tick else cell)}
        return crew

    def _breaches(self, rota: dict[date, set[str]]) -> list[str]:
        rules = self.staffing
        crews = {when: rota.get(when, set()) for when in rules.days}
        duties = [(name, when) for when, crew in crews.items() for name in sorted(crew)]
        worked = Counter(name for name, _ in duties)
        running = [(a, b) for a, b in pairwise(rules.days) if (b - a).days == 1]
        return {
            "away": [f"{name} is away on {when}" for name, when in duties if when in rules.away[name]],
            "keyholder": [f"no key on {when}" for when, crew in crews.items() if crew.isdisjoint(rules.keyholders)],
            "limits": [f"{name} works {days} days" for name, days in worked.items() if days > rules.limits[name]],
            "rest": [f"{name} works {a} and {b}" for a, b in running for name in sorted(crews[a] & crews[b])],
            "apart": [f"both work on {when}" for when, crew in crews.items() if crew.issuperset(rules.apart)],
        }[self.constraint]


class Settled(FileRule, frozen=True):
    """The proposed payments leave everyone square."""

    owed: dict[str, float]  # To each person; below 0 for one who owes.
    made: tuple[str, str, float]  # A payment that `owed` allows for, and that the text may well mention.
    most: int | None = None  # Of payments.
    tolerance: float = 0.1

    def test(self, content: FileContent) -> RuleResult:
        sections: dict[str, set[Payment]] = defaultdict(set)
        for section, payment in find_payments(content, self.owed):
            if payment != self.made:
                sections[section].add(payment)
        # The plan is the first section that is titled as one, or else all the payments together.
        titled = [plan for title, plan in sections.items() if has(_WORDS["plan"], title)]
        plan = min([*titled[:1], set().union(*sections.values())], key=lambda each: len(self._left(each)))
        if left := self._left(plan):
            return unless(left, f"after its {len(plan)} payments", "")
        return RuleResult(
            self.most is None or len(plan) <= self.most, f"its {len(plan)} payments leave everyone square"
        )

    def _left(self, plan: set[Payment]) -> list[str]:
        left = dict(self.owed)
        for payer, payee, amount in sorted(plan):
            left[payer] += amount
            left[payee] -= amount
        return [f"{name} is {abs(rest):.2f} out" for name, rest in left.items() if abs(rest) > self.tolerance]
