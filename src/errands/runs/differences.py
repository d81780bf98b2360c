"""Where a replayed episode differs from the recorded one."""

from itertools import zip_longest

import msgspec

from errands.core.codec import JsonObject, plain
from errands.core.ledger import Ledger
from errands.core.verdict import Verdict
from errands.runs.records import Attempt, Result


class Difference(msgspec.Struct, frozen=True):
    task_id: str
    repeat: int
    step: int | None  # None when the calls agree, and something else does not.
    what: str


def ledger_difference(attempt: Attempt, replayed: Ledger) -> Difference | None:
    pairs = zip_longest(plain(attempt.ledger), plain(replayed), fillvalue=JsonObject())
    for step, (recorded, again) in enumerate(pairs, 1):
        if fields := unequal_fields(recorded, again):
            return Difference(*attempt.job, step, f"the ledger differs in: {fields}")
    return None


def verdict_difference(result: Result, verdict: Verdict) -> Difference | None:
    # The wording of a reason may improve from one release to the next.
    unworded = dict.fromkeys(("reasons", "remarks"))
    if fields := unequal_fields(result.verdict.to_dict() | unworded, verdict.to_dict() | unworded):
        return Difference(*result.job, None, f"the verdict differs in: {fields}")
    return None


def unequal_fields(one: JsonObject, other: JsonObject) -> str:
    return ", ".join(name for name in one | other if one.get(name) != other.get(name))
