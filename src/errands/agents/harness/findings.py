"""What verification found, and when a repair has made things worse."""

import msgspec

from errands.agents.harness.endings import Review
from errands.agents.harness.prompting import phrase


class Checks(msgspec.Struct, frozen=True):
    """The mechanical checks."""

    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


class Findings(msgspec.Struct, frozen=True):
    checks: Checks
    review: Review | None  # None if the verifier gave no verdict.

    @property
    def passed(self) -> bool:
        """A failed check overrules the verifier."""
        return not self.checks.problems and self.review is not None and self.review.completed

    @property
    def review_faults(self) -> tuple[str, ...]:
        return self.review.faults if self.review else ()

    @property
    def faults(self) -> tuple[str, ...]:
        return self.checks.problems + self.review_faults

    @property
    def suggestions(self) -> tuple[str, ...]:
        return self.review.suggestions if self.review else ()


def why_worse(before: Findings, after: Findings) -> str | None:
    """Why a repair is to be undone, if it is. What code has counted weighs more than what a model has."""
    if after.passed:
        return None
    more_problems = len(after.checks.problems) - len(before.checks.problems)
    more_faults = len(after.review_faults) - len(before.review_faults) if before.review and after.review else 0
    if more_problems > 0:
        return phrase("worse_checks")
    if len(after.checks.files) < len(before.checks.files) and more_faults >= 0:
        return phrase("worse_files")
    if more_problems == 0 and more_faults > 0:
        return phrase("worse_review")
    return None
