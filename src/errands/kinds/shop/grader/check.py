"""The result of one check."""

from enum import IntEnum
from typing import NamedTuple


class Failure(IntEnum):
    """The kinds of failure. A verdict names the first that applies."""

    did_not_finish = 0
    request_not_met = 1
    needs_not_found = 2
    changes_missed = 3
    process_issue = 4
    not_best_option = 5
    extra_questions = 6


class Check(NamedTuple):
    ok: bool
    triggered: bool = True
    failure: Failure = Failure.process_issue
    step: int = 0
    reason: str = ""


PASSED = Check(True)
NOT_TRIGGERED = Check(True, triggered=False)  # The event never happened, so nothing was owed.


def failed(failure: Failure, step: int, reason: str) -> Check:
    return Check(False, True, failure, step, reason)
