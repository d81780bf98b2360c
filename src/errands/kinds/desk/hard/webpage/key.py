"""Checking a calculator by using it: a browser fills in its fields by their labels, and reads the result."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from errands.core.errors import InputError
from errands.kinds.desk.browser import NO_BROWSER, Browser, Step, Visit, find_browser
from errands.kinds.desk.hard.draft import NOTHING_EXTRA, AnswerKey, Faults, read_delivered
from errands.kinds.desk.samples.content.reading import read_bounded
from errands.kinds.desk.samples.content.values import numbers

_TOLERANCE = 0.0051  # Half a penny may be rounded either way.


class PageTrial(msgspec.Struct, frozen=True):
    """One use of the page."""

    fields: dict[str, str]  # By label.
    result: float
    check: str  # The decision, or other check, that it belongs to.


class PageKey(AnswerKey, frozen=True):
    file: str
    button: str
    result_label: str
    trials: list[PageTrial]

    def read(self, deliverables: Mapping[str, Path]) -> Visit:
        page = read_delivered(self.file, deliverables, lambda path: read_bounded(path, ".html", bytes))
        return require_browser().visit_each(page, [[*self._steps()]])[0]

    def faults(self, answer: Visit) -> Faults:
        faults = defaultdict(list)
        for at, trial in enumerate(self.trials):
            if at >= len(answer.readings):
                faults[trial.check].append(f"the page could not be used: {(answer.failure or '').rstrip('.')}")
            elif not _shows(answer.readings[at], trial.result):
                order = ", ".join(f"{label} {value}" for label, value in trial.fields.items())
                faults[trial.check].append(f"for {order} it shows {answer.readings[at][:40]!r}, not {trial.result:.2f}")
        for error in answer.errors:
            faults[NOTHING_EXTRA].append(f"the page throws {error[:200]}")
        return {check: list(dict.fromkeys(found)) for check, found in faults.items()}

    def _steps(self) -> Iterator[Step]:
        """Every field is set for every trial, since a page may reset one when another changes."""
        for trial in self.trials:
            yield from (Step("fill", label, value) for label, value in trial.fields.items())
            yield from (Step("click", self.button), Step("read", self.result_label))


def require_browser() -> Browser:
    if not (browser := find_browser()):
        raise InputError(
            f"`webpage` tasks are checked in a browser, but {NO_BROWSER}; "
            "install Chromium, or leave them out with --families"
        )
    return browser


def _shows(reading: str, result: float) -> bool:
    """The first amount in pounds counts, or else the first number."""
    found = numbers(re.sub(r"^[^£]*(?=£)", "", reading))
    return bool(found) and abs(found[0] - result) <= _TOLERANCE
