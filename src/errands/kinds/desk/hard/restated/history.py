"""A group's figures as dated facts: what each report said of each division, metric and quarter."""

from collections import defaultdict
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

import msgspec

from errands.core.data import load_data
from errands.kinds.desk.hard.draft import NoRoom, say
from errands.kinds.desk.samples.content.values import MONTHS, spelled

YEAR_AGO = 4


class ReportData(msgspec.Struct, frozen=True):
    divisions: list[str]
    metrics: dict[str, tuple[str, str]]
    words: dict[str, list[str]]


DATA = load_data(__file__, "reports.toml", ReportData)


class Datum(NamedTuple):
    """What one figure measures. Quarters count from that of the first report, and a report has its quarter's number."""

    division: int
    metric: str
    quarter: int


class FigureHistory:
    """Figures are whole numbers of their metric's smaller unit."""

    def __init__(self, rng: Random, level: int) -> None:
        self._rng = rng
        self.reports, self.divisions = range(9 + level // 20), range(4 + level // 8)
        self.metrics = rng.sample(list(DATA.metrics), 4 + (level > 16))
        self._first_month = 12 * rng.randint(2021, 2024) + 3 * rng.randrange(4)
        self.year_end = rng.choice([3, 6, 9, 12])
        self.published = [self.last_day(report) + timedelta(rng.randint(25, 55)) for report in self.reports]
        self.notes: dict[int, list[str]] = defaultdict(list)
        self._unit_changes = {metric: (rng.choice(self.reports[2:]), rng.randrange(2)) for metric in self.metrics}
        self._versions: dict[Datum, dict[int, int | None]] = {}
        for division in self.divisions:
            for metric in self.metrics:
                usual = rng.randrange(3000, 40_000)
                for quarter in range(-YEAR_AGO, len(self.reports)):
                    self._versions[Datum(division, metric, quarter)] = {-1: round(usual * rng.uniform(0.8, 1.2))}
        self._taken: set[Datum] = set()
        # One division gives up its name, and later another takes it.
        self._names = rng.sample(DATA.divisions, len(self.divisions) + 1)
        self.renamed_at = rng.choice(self.reports[2:5]), rng.choice(self.reports[6:])
        for division, report in enumerate(self.renamed_at):
            self.note(report, "renamed", old=self.name(division, report - 1), new=self.name(division, report))

    def name(self, division: int, report: int) -> str:
        if division < len(self.renamed_at) and report >= self.renamed_at[division]:
            return self._names[division - 1]
        return self._names[division]

    def value(self, datum: Datum, report: int | None = None) -> int | None:
        """As it stood after that report, or after the last."""
        versions = self._versions[datum]
        return versions[max(each for each in versions if report is None or each <= report)]

    def revise(self, datum: Datum, report: int, change: int | None) -> None:
        """Add to a figure from that report on, or with None withdraw it."""
        self._versions[datum][report] = None if change is None else (self.value(datum) or 0) + change

    def take(self, quarters: range, divisions: range | None = None, span: int = 1) -> Datum:
        """A figure that nothing else revises or asks for. Neither does anything the `span` - 1 quarters after it."""
        for _ in range(100):
            datum = Datum(*map(self._rng.choice, (divisions or self.divisions, self.metrics, quarters)))  # type: ignore[arg-type]
            if self.reserve(*(datum._replace(quarter=datum.quarter + later) for later in range(span))):
                return datum
        raise NoRoom

    def reserve(self, *data: Datum) -> bool:
        is_free = self._taken.isdisjoint(data)
        self._taken |= set(data) if is_free else set()
        return is_free

    def note(self, report: int, words: str, **facts: object) -> int:
        """Returns the note's number."""
        self.notes[report].append(self.say(words, **facts))
        return len(self.notes[report])

    def say(self, words: str, **facts: object) -> str:
        return say(self._rng, DATA.words[words], **facts)

    def unit(self, metric: str, report: int) -> int:
        """Which of the metric's units that report's table is in."""
        changed_at, first = self._unit_changes[metric]
        return first if report < changed_at else 1 - first

    def last_day(self, quarter: int) -> date:
        year, month = divmod(self._first_month + 3 * (quarter + 1), 12)
        return date(year, month + 1, 1) - timedelta(1)

    def label(self, quarter: int) -> str:
        """As in Q3 FY25."""
        end = self.last_day(quarter)
        return f"Q{(end.month - self.year_end - 1) % 12 // 3 + 1} FY{(end.year + (end.month > self.year_end)) % 100}"

    def period(self, quarter: int, *, by_label: bool = False) -> str:
        end = self.last_day(quarter)
        months = f"for {MONTHS[end.month - 3]} to {MONTHS[end.month - 1]} {end.year}"
        by_date = [f"for the three months to {spelled(end)}", months]
        return f"for {self.label(quarter)}" if by_label else self._rng.choice(by_date)


def in_unit(value: int, unit: int) -> str:
    return f"{value / 1000:,.3f}" if unit else f"{value:,}"
