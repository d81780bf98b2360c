"""What a report says went wrong in a shop episode. It is read from the verdict, so it holds for stored runs too."""

from errands.core.verdict import Verdict
from errands.kinds.shop.grader.check import Failure
from errands.kinds.shop.grader.item_checks import ORDER_CHECKS, WAS_TOLD


def cause_of(verdict: Verdict) -> str | None:
    """The verdict's kind of failure, with `needs_not_found` split into mistakes that call for different advice."""
    if verdict.failure != Failure.needs_not_found.name:
        return verdict.failure
    if "closest" in verdict.checks and verdict.checks.get("abstain") is False:
        return "should_have_abstained"
    if not verdict.reasons:  # An export without answers has none.
        return verdict.failure
    reasons = (reason for name, reason in verdict.reasons.items() if name not in verdict.advisory)
    return "told_and_ignored" if any(reason.endswith(f"{WAS_TOLD}.") for reason in reasons) else "never_asked"


def unordered_checks(verdict: Verdict) -> set[str]:
    """The checks that are false only because there was no ordered item to check."""
    if verdict.failure != Failure.did_not_finish.name:
        return set()
    missed = (name for name, passed in verdict.checks.items() if not passed)
    return {name for name in missed if name in ORDER_CHECKS or name.startswith("requirement:")}
