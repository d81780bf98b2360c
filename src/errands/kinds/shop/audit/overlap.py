"""How much of one suite another gives away. A task's id says nothing of that."""

from collections import Counter

from errands.catalog.catalog import Catalog
from errands.core.codec import JsonObject
from errands.kinds.shop.compose.likeness import likenesses
from errands.kinds.shop.suite import ShopSuite


def overlap_of(first: ShopSuite, second: ShopSuite) -> JsonObject:
    """The share of the second suite's tasks that the first shares, in each of four ways."""
    requests, predicates, answers = map(set, zip(*likenesses(first), strict=True))
    shared = Counter[str]()
    for task, likeness in zip(second.tasks, likenesses(second), strict=True):
        ordered = task.reference[-1].args.get("product_id") if task.reference else None
        same_store = _both_list(first.catalog, second.catalog, str(ordered))
        shared["catalog"] += same_store
        shared["request"] += likeness.request in requests
        shared["predicates"] += likeness.predicates in predicates
        shared["answers"] += same_store and likeness.answers in answers  # Two stores may both number from 1.
    return {way: count / len(second.tasks) for way, count in shared.items()}


def _both_list(one: Catalog, other: Catalog, product_id: str) -> bool:
    """A later export of the same store has another digest, but the same products."""
    if one.digest == other.digest:
        return True
    here, there = one.listing(product_id), other.listing(product_id)
    return here is not None and there is not None and here.title == there.title
