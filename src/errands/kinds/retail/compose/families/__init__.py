"""The families of retail tasks. Each is a module whose `build` adds requests to a draft until it has its level."""

from collections.abc import Callable
from typing import NamedTuple

from errands.kinds.retail.compose.draft import Draft
from errands.kinds.retail.compose.families import advise, aftercare, basket, consult, group, kit, reorder


class Family(NamedTuple):
    build: Callable[[Draft], None]
    ends_in_an_order: bool = True
    has_twins: bool = False
    orders_for_a_decision: int = 3  # In the account's history, from the office level on.
    needs_only_talk: bool = False  # It can be composed for an assistant that only chats.


FAMILIES = {
    "consult": Family(consult.build, has_twins=True, needs_only_talk=True),
    "advise": Family(advise.build, ends_in_an_order=False, has_twins=True, needs_only_talk=True),
    "reorder": Family(reorder.build, has_twins=True, orders_for_a_decision=40),
    "group": Family(group.build),
    "basket": Family(basket.build),
    "kit": Family(kit.build),
    "aftercare": Family(aftercare.build, ends_in_an_order=False, has_twins=True, orders_for_a_decision=40),
}
