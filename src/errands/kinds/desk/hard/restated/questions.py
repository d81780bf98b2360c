"""The questions of a `restated` task, each with the revisions that make its obvious answer wrong."""

from collections.abc import Callable
from datetime import timedelta
from random import Random
from typing import NamedTuple

from errands.kinds.desk.hard.restated.history import DATA, YEAR_AGO, Datum, FigureHistory, in_unit
from errands.kinds.desk.samples.content.values import spelled


class FigureQuestion(NamedTuple):
    text: str
    answer: float | None
    mistaken: float | None  # The answer of somebody who misses the deciding fact.
    where: str


class QuestionWriter:
    """Each method of `traps` revises figures that nothing else touches, and asks about one of them."""

    def __init__(self, rng: Random, history: FigureHistory) -> None:
        self._rng, self._history = rng, history
        self._last = history.reports[-1]
        self._old = range(self._last - YEAR_AGO - 1)  # At least two reports come after their last table.

    @property
    def traps(self) -> list[Callable[[], FigureQuestion]]:
        revised = [self.comparative, self.corrected, self.corrected_run, self.transferred, self.retracted]
        return [*revised, self.as_of, self.as_of, self.renamed, self.withdrawn, self.forecast, self.disputed]

    def plain(self) -> FigureQuestion:
        datum = self._history.take(self._history.reports)
        return self._ask(datum, None, self._report(datum.quarter))

    def comparative(self) -> FigureQuestion:
        """Only a later table's column for the year before shows the revision."""
        datum = self._history.take(range(self._last - YEAR_AGO + 1))
        before = self._history.value(datum)
        self._history.revise(datum, datum.quarter + YEAR_AGO, self._change())
        return self._ask(datum, before, f"a table of {self._report(datum.quarter + YEAR_AGO)}")

    def corrected(self) -> FigureQuestion:
        """A note corrects a figure, which a table may have revised before."""
        datum = self._history.take(self._old)
        if self._rng.random() < 0.5:
            self._history.revise(datum, datum.quarter + YEAR_AGO, self._change())
        before, report = self._history.value(datum), self._late_report(datum)
        return self._ask(datum, before, self._note_at(self._correct(datum, report, self._change()), report))

    def corrected_run(self) -> FigureQuestion:
        """A note corrects three quarters, and names only the last."""
        history, change = self._history, self._change()
        datum = history.take(self._old[:-1], span=3)
        before, last = history.value(datum), datum._replace(quarter=datum.quarter + 2)
        report = self._late_report(last)
        for quarter in range(datum.quarter, last.quarter + 1):
            history.revise(datum._replace(quarter=quarter), report, change)
        period = f"for each of the three quarters up to and including {history.label(last.quarter)}"
        number = history.note(report, "delta", **self._facts(datum, report, change) | {"period": period})
        return self._ask(datum, before, self._note_at(number, report))

    def transferred(self) -> FigureQuestion:
        history, change = self._history, abs(self._change())
        datum = history.take(self._old)
        others = [datum._replace(division=each) for each in self._rng.sample(history.divisions, len(history.divisions))]
        if not (other := next(filter(history.reserve, others), None)):
            return self.corrected()
        asked, report = self._rng.choice([datum, other]), self._late_report(datum)
        before = history.value(asked)
        history.revise(datum, report, change)
        history.revise(other, report, -change)
        facts = self._facts(datum, report, change) | {"other": history.name(other.division, report)}
        return self._ask(asked, before, self._note_at(history.note(report, "transfer", **facts), report))

    def retracted(self) -> FigureQuestion:
        """A later note cancels a correction, and names it only by its number."""
        history, change = self._history, self._change()
        datum = history.take(self._old)
        report = self._rng.randrange(datum.quarter + YEAR_AGO + 1, self._last)
        number, later = self._correct(datum, report, change), self._rng.randint(report + 1, self._last)
        corrected = history.value(datum)
        history.revise(datum, later, -change)
        cancelling = history.note(later, "retraction", number=number, quarter=history.label(report))
        return self._ask(datum, corrected, self._note_at(cancelling, later))

    def as_of(self) -> FigureQuestion:
        """The day falls after the end of the quarter whose report corrects the figure, but before it came out."""
        history = self._history
        datum = history.take(self._old)
        history.revise(datum, datum.quarter + self._rng.choice([1, YEAR_AGO]), self._change())
        self._correct(datum, report := self._late_report(datum), self._change())
        day = spelled(history.published[report] - timedelta(self._rng.randint(2, 20)))
        where = f"the date of {self._report(report)}, which is after {day}"
        return self._question(datum, history.value(datum, report - 1), history.value(datum), where, day)

    def renamed(self) -> FigureQuestion:
        """In the reports that give the figure, the name belonged to another division."""
        history = self._history
        datum = Datum(1, self._rng.choice(history.metrics), self._rng.randrange(history.renamed_at[0]))
        if not history.reserve(datum, namesake := datum._replace(division=0)):
            return self.corrected()
        return self._ask(datum, history.value(namesake), f"note 1 of {self._report(history.renamed_at[1])}")

    def withdrawn(self) -> FigureQuestion:
        datum = self._history.take(self._old)
        before, report = self._history.value(datum), self._late_report(datum)
        self._history.revise(datum, report, None)
        number = self._history.note(report, "withdrawal", **self._facts(datum, report, 0))
        return self._ask(datum, before, self._note_at(number, report))

    def forecast(self) -> FigureQuestion:
        history = self._history
        datum = history.take(range(self._last + 1, self._last + 2))
        expected = round(history.value(datum._replace(quarter=self._last - 1)) or 9000, -2)
        number = history.note(self._last, "outlook", **self._facts(datum, self._last, expected))
        return self._question(datum, None, expected, f"{self._note_at(number, self._last)}, which is only a forecast")

    def disputed(self) -> FigureQuestion:
        datum, change = self._history.take(self._old), self._change()
        report = self._late_report(datum)
        number = self._history.note(report, "confirmed", **self._facts(datum, report, change))
        return self._ask(datum, (self._history.value(datum) or 0) + change, self._note_at(number, report))

    def filler(self) -> None:
        report, division = self._rng.choice(self._history.reports), self._rng.choice(self._history.divisions)
        self._history.note(report, "filler", division=self._history.name(division, report))

    def _ask(self, datum: Datum, mistaken: int | None, where: str) -> FigureQuestion:
        return self._question(datum, self._history.value(datum), mistaken, where)

    def _question(
        self, datum: Datum, right: int | None, wrong: int | None, where: str, day: str = ""
    ) -> FigureQuestion:
        history, unit = self._history, self._rng.randrange(2)
        text = history.say(
            "as_of" if day else "latest",
            day=day,
            metric=datum.metric,
            division=history.name(datum.division, self._last),
            period=history.period(datum.quarter),
            unit=DATA.metrics[datum.metric][unit],
        )
        answer, mistaken = (None if value is None else value / 1000**unit for value in (right, wrong))
        return FigureQuestion(text, answer, mistaken, where)

    def _correct(self, datum: Datum, report: int, change: int) -> int:
        self._history.revise(datum, report, change)
        return self._history.note(report, "delta", **self._facts(datum, report, change))

    def _facts(self, datum: Datum, report: int, change: int) -> dict[str, str]:
        unit = self._history.unit(datum.metric, report)
        return {
            "metric": datum.metric,
            "division": self._history.name(datum.division, report),
            "period": self._history.period(datum.quarter, by_label=self._rng.random() < 0.6),
            "direction": "understated" if change > 0 else "overstated",
            "amount": f"{in_unit(abs(change), unit)} {DATA.metrics[datum.metric][unit]}",
        }

    def _change(self) -> int:
        return self._rng.choice([-1, 1]) * self._rng.randrange(40, 700)

    def _late_report(self, datum: Datum) -> int:
        """One that comes after the last table to show the figure."""
        return self._rng.randint(datum.quarter + YEAR_AGO + 1, self._last)

    def _report(self, report: int) -> str:
        return f"the report on {self._history.label(report)}"

    def _note_at(self, number: int, report: int) -> str:
        return f"note {number} of {self._report(report)}"
