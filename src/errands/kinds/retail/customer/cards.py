"""What a customer finds wrong with a card. They check only what they would know and can see, and never its price."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from errands.catalog.values import Match
from errands.kinds.retail.customer.lines import say
from errands.kinds.retail.model.events import Bought, Item
from errands.kinds.retail.model.goals import Act, Action, Avoid, Buy, Choose, Link
from errands.kinds.retail.model.needs import fit, goal_for
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.pricing import Quote


class Card(NamedTuple):
    quote: Quote | None  # The store's own price for its order, if it has one.
    total: Decimal  # As the card gives it.
    acts: tuple[Act, ...] = ()
    declined: tuple[str, ...] = ()  # The goals that it says it leaves unmet.


class Objection(NamedTuple):
    text: str
    goal: str = ""
    source: str = ""  # The fact that it gives away.


def objections_to_item(goal: Choose, item: Item) -> Iterator[Objection]:
    for need in goal.needs:
        if need.objection and fit(need, item) is Match.NO:
            yield Objection(need.objection, goal.id, f"said:{need.id}")


def objections_to_order(task: RetailTask, lines: Sequence[Bought], declined: Sequence[str]) -> Iterator[Objection]:
    buys, chooses = task.goals_of(Buy), task.goals_of(Choose)
    if not (buys or chooses):
        yield Objection(say("not_buying"))
        return
    wanted, avoided = {key for goal in buys for key in goal.units}, {goal.product_id for goal in task.goals_of(Avoid)}
    knows_the_list = all(goal.objection for goal in buys)
    chosen: set[str] = set()
    for item in (line.item for line in lines if line.item.key not in wanted):
        if (goal := goal_for(item, chooses)) and goal.id not in chosen and item.product_id not in avoided:
            chosen.add(goal.id)
            yield from objections_to_item(goal, item)
        elif knows_the_list or item.product_id in avoided:
            yield Objection(say("not_asked_for", item=item.name))
    for buy in buys:
        units = sum(line.quantity * buy.units.get(line.item.key, 0) for line in lines)
        if buy.objection and units != buy.quantity and (units or buy.id not in declined):
            yield Objection(buy.objection, buy.id)
    for link in task.goals_of(Link):
        if link.objection and len({link.values[line.item.key] for line in lines if line.item.key in link.values}) > 1:
            yield Objection(link.objection, link.id)


def objections_to_acts(task: RetailTask, acts: Sequence[Act], titles: Sequence[str]) -> Iterator[Objection]:
    """They know what they asked to have done, but not which order an item was in."""
    asked = {(goal.action, goal.product_id) for goal in task.goals_of(Action) if not goal.is_withdrawn}
    for act, title in zip(acts, titles, strict=True):
        if (act.action, act.product_id) not in asked:
            yield Objection(say("not_requested", item=title))
