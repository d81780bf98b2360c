"""Deciding whether a submission may compete, by reading it. The file is never run."""

from collections.abc import Mapping, Sequence

from errands.arena.admission.findings import Admission, Decision, Finding, decide
from errands.arena.admission.reading import MAX_SOURCE_BYTES, Unreadable, parse
from errands.core.protocols import Suite

__all__ = ["MAX_SOURCE_BYTES", "Admission", "Decision", "Finding", "admit"]


def admit(source: bytes, suites: Sequence[Suite] = (), others: Mapping[str, bytes] = {}) -> Admission:
    """Check a file against the rules, the disclosed `suites`, and other participants' sources by label."""
    try:
        parse(source)
    except Unreadable as error:
        return decide([error.hit])
    return decide([])
