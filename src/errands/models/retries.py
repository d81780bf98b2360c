"""How long to wait after a fault, and when to give up."""

import random
from collections.abc import Sequence

from errands.models.faults import Fault, FaultKind

# If 30% of requests fail, one call in two million uses up twelve attempts.
MAX_ATTEMPTS = 12
MAX_RETRY_AFTER = 300.0

# A stall takes long, an empty reply is paid for, and a provider behind a router may refuse for good, so
# these get fewer attempts.
_ATTEMPTS: dict[FaultKind, int] = {
    "unreachable": MAX_ATTEMPTS,
    "server": MAX_ATTEMPTS,
    "busy": MAX_ATTEMPTS,
    "stalled": 3,
    "upstream": 3,
    "empty": 3,
}
_FIRST_WAIT = 0.1
_LONGEST_WAIT = 20.0
_jitter = random.SystemRandom()  # Neither an agent's seed nor a fork makes workers retry in step.


def next_wait(faults: Sequence[Fault], was_up: bool) -> float | None:
    """The seconds to wait after the last of a call's faults, or None to give up."""
    last = faults[-1]
    if len(faults) >= MAX_ATTEMPTS or sum(fault.kind == last.kind for fault in faults) >= _ATTEMPTS.get(last.kind, 0):
        return None
    backoff = min(_FIRST_WAIT * _growth(last.kind, was_up) ** (len(faults) - 1), _LONGEST_WAIT)
    return max(last.retry_after, backoff * _jitter.uniform(0.8, 1.2))


def _growth(kind: FaultKind, was_up: bool) -> float:
    if kind == "busy":
        return 2.0  # About 85 s in all, which outlasts a limit that is counted by the minute.
    if was_up and kind != "unreachable":
        return 1.6  # About 30 s: an endpoint that has just been answering is likely to come back.
    return 1.2  # About 3 s: it is down.
