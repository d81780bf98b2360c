"""What two tasks can have in common, whatever their ids."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from errands.kinds.shop.compose.categories import CategoryTables
from errands.kinds.shop.compose.variant_table import VariantRow, VariantTable
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.model import CLOSEST, ShopTask
from errands.kinds.shop.task.rules import category_of, in_force, meets
from errands.kinds.shop.task.situation import Choice, Predicate, Requirement


class Likeness(NamedTuple):
    request: str
    predicates: frozenset[Predicate]
    answers: frozenset[str]  # What is right once the shopper's mind is made up; where nothing fits, what is closest.


def likeness(variants: VariantTable, task: ShopTask) -> Likeness:
    situation = task.situation
    if situation.abstain:
        answers = task.grading.situation_tables[CLOSEST].keys
    else:
        at_end = in_force(situation, (transition.id for transition in situation.timeline))
        answers = frozenset(row.key for row in fitting(variants, task, [each for each in at_end if not each.soft]))
    predicates = (each.predicate for each in situation.requirements)
    return Likeness(task.goal_text, frozenset(each for each in predicates if not isinstance(each, Choice)), answers)


def likenesses(suite: ShopSuite) -> Iterator[Likeness]:
    """One for each task, in order."""
    categories = CategoryTables(suite.catalog)
    return (likeness(categories.variants_of(category_of(task.situation) or ""), task) for task in suite.tasks)


def fitting(variants: VariantTable, task: ShopTask, requirements: Sequence[Requirement]) -> list[VariantRow]:
    """What is in stock and meets all of these, cheapest first. It goes by the task's tables, as the grader does."""
    rows = list(variants.select(variants.in_stock.sure))
    for each in reversed(requirements):  # The category comes first, and rules out least.
        rows = [row for row in rows if meets(task, each, row.key, row.variant.price)]
    return rows
