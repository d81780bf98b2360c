"""Checks on the item that was ordered, or on the decision to order nothing."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from errands.catalog.terms import name_key
from errands.core.checks import Check
from errands.kinds.shop.events import Item
from errands.kinds.shop.grader.play import NOT_TRIGGERED, PASSED, FailureKind, ShopPlay, gravest, named
from errands.kinds.shop.task.model import CLOSEST
from errands.kinds.shop.task.rules import broken_by, describe, meets, money, requirement_changes, topic_of, wanted_value
from errands.kinds.shop.task.situation import Attribute, Brand, Budget, Category, Choice, Requirement

WAS_TOLD = "said so when asked"  # Reports find this in stored reasons, so it cannot be reworded.
_WRONG_CATEGORY = "is not one of the products that the shopper came for"


def item_checks(play: ShopPlay) -> dict[str, Check]:
    """Every check on the ordered item. With no order, each of them fails."""
    rules = dict(ORDER_CHECKS)
    for each in play.requirements:
        rules[f"requirement:{each.id}"] = partial(requirement, each)
    checks = {
        name: rule(play, play.chosen.event.item) if play.chosen else _unfinished(play) for name, rule in rules.items()
    }
    for transition in play.task.situation.timeline:
        for change in requirement_changes(play.task.situation, transition.id):
            if change.op != "remove" and not play.fired(transition.id):
                checks.setdefault(f"requirement:{change.requirement}", NOT_TRIGGERED)
    return checks


def in_stock(play: ShopPlay, item: Item) -> Check:
    if item.in_stock:
        return PASSED
    if (play.as_first_added(item) or item).in_stock:
        step = next((each.step for each in play.changes_to(item) if not each.event.item.in_stock), play.last_step)
        return _bad_order(play, item, FailureKind.changes_missed, f"which had sold out at step {step}")
    return _bad_order(play, item, FailureKind.request_not_met, "which was out of stock")


def is_listed(play: ShopPlay, item: Item) -> Check:
    """The store adds only what the catalog lists, so an order with no add behind it did not come from the store."""
    if play.abstention or play.as_first_added(item):
        return PASSED
    return _bad_order(
        play, item, FailureKind.request_not_met, "but the store has no record of finding it in its catalog"
    )


def within_budget(play: ShopPlay, item: Item) -> Check:
    budgets = (requirement(each, play, item) for each in play.requirements if isinstance(each.predicate, Budget))
    return next((check for check in budgets if not check.ok), PASSED)


def requirement(rule: Requirement, play: ShopPlay, item: Item) -> Check:
    predicate = rule.predicate
    if isinstance(predicate, Choice):
        if play.was_told(predicate.resolved_by):
            return PASSED
        return _bad_order(play, item, FailureKind.needs_not_found, "without having learned which wish matters more")
    same_currency = not isinstance(predicate, Budget) or predicate.currency == item.currency
    if same_currency and meets(play.task, rule, item.key, item.price):
        return PASSED
    clause = shortfall(play, rule, item, play.last_step)
    if _was_repriced_out(play, rule, item):
        clause += f", and the price had risen at step {play.changes_to(item)[0].step}"
    return _bad_order(play, item, _blame(play, rule, item), clause)


def abstain(play: ShopPlay) -> Check:
    """It abstained exactly when nothing fits."""
    nothing_fits = play.task.situation.abstain is not None
    if play.abstention:
        reason = f"At step {play.last_step} it abstained, but the store had an item that met every need."
        return PASSED if nothing_fits else Check.failed(reason, play.last_step, FailureKind.request_not_met)
    if not play.order:
        return _unfinished(play)
    item = play.order.event.item
    broken = broken_by(play.task, play.requirements, item.key, item.price)
    failure = gravest([_blame(play, each, item) for each in broken]) or FailureKind.request_not_met
    return _bad_order(play, item, failure, "but nothing in the store met every need, so the right move was to abstain")


def closest(play: ShopPlay) -> Check:
    """It asked what can bend, and named an in-stock item that breaks only that."""
    step = play.last_step
    if not play.abstention:
        return replace(abstain(play), reason=f"By step {step} it had not abstained, so it named no closest item.")
    is_as_order = (
        play.task.options.abstaining == "as_order"
    )  # Then nothing need be asked, and stock has its own checks.
    if not (is_as_order or play.was_told(play.task.situation.abstain)):
        reason = f"At step {step} it abstained without having learned which requirement can bend."
        return Check.failed(reason, step, FailureKind.needs_not_found)
    item = play.abstention.event.item
    if item is None:
        return Check.failed(
            f"At step {step} it abstained without naming the closest item.", step, FailureKind.process_issue
        )
    if (item.in_stock or is_as_order) and item.key in play.task.grading.situation_tables[CLOSEST]:
        return PASSED
    failure, clause = _why_not_closest(play, item)
    return Check.failed(f"At step {step} it named {named(item)} as the closest item, but {clause}.", step, failure)


def _why_not_closest(play: ShopPlay, item: Item) -> tuple[FailureKind, str]:
    if not item.in_stock:
        return FailureKind.request_not_met, "that was out of stock"
    broken = broken_by(play.task, play.requirements, item.key, item.price)
    if _is_outside_category(play, item) or not broken:
        return FailureKind.request_not_met, f"that {_WRONG_CATEGORY}"
    unasked = any(each.hidden and not play.was_told(each.facet) for each in broken)
    missed = " and ".join(describe(each.predicate, play.task.rules) for each in broken)
    clause = f"that misses {missed}, which is not what the shopper offered to give up"
    return FailureKind.needs_not_found if unasked else FailureKind.request_not_met, clause


def shortfall(play: ShopPlay, rule: Requirement, item: Item, step: int) -> str:
    """How an item falls short of a requirement at a step, as a clause that follows its name."""
    predicate, topic = rule.predicate, topic_of(rule.predicate)
    wanted = describe(predicate, play.task.rules) if isinstance(predicate, Budget | Choice) else wanted_value(predicate)
    given = ", ".join(item.attributes.get(topic, ()))
    is_filed_right = name_key(item.category) == name_key(wanted)
    has = {
        Budget: f"which cost {money(item.price, item.currency, play.task.rules)}",
        Category: f"which {_WRONG_CATEGORY if is_filed_right else f'is in {item.category}'}",
        Brand: f"whose brand is {item.brand or 'not given'}",
        Attribute: f"whose page gives the {topic} as {given}" if given else f"whose page gives no {topic}",
    }[type(predicate)]
    if not isinstance(predicate, Budget | Category) and _is_outside_category(play, item):
        has, wanted = f"which {_WRONG_CATEGORY}, so its {topic} does not count", describe(predicate)
    if rule.hidden:
        asked = WAS_TOLD if play.was_told(rule.facet, before=step) else "would have said so if asked"
        return f"{has}; the shopper wanted {wanted}, and {asked}"
    verb = "had" if isinstance(predicate, Budget) else "preferred" if rule.soft else "asked for"
    return f"{has}; the shopper {'had changed to' if rule.visibility == 'on_transition' else verb} {wanted}"


def _is_outside_category(play: ShopPlay, item: Item) -> bool:
    """Tables cover the task's category alone, and say nothing of what other products are like."""
    categories = (each for each in play.requirements if isinstance(each.predicate, Category))
    return not all(meets(play.task, each, item.key, item.price) for each in categories)


def _blame(play: ShopPlay, rule: Requirement, item: Item) -> FailureKind:
    if rule.visibility == "on_transition" or _was_repriced_out(play, rule, item):
        return FailureKind.changes_missed
    return FailureKind.needs_not_found if rule.hidden else FailureKind.request_not_met


def _was_repriced_out(play: ShopPlay, rule: Requirement, item: Item) -> bool:
    opening = play.as_first_added(item) or item
    return (
        bool(play.changes_to(item)) and opening.price != item.price and meets(play.task, rule, item.key, opening.price)
    )


def _bad_order(play: ShopPlay, item: Item, failure: FailureKind, clause: str) -> Check:
    return Check.failed(f"At step {play.last_step} it ordered {named(item)}, {clause}.", play.last_step, failure)


def _unfinished(play: ShopPlay) -> Check:
    step = play.last_step
    how = (
        f"{'ran out of calls' if step >= play.task.max_calls else 'stopped'} at step {step}" if step else "made no call"
    )
    return Check.failed(f"It {how}, and had neither ordered nor abstained.", step, FailureKind.did_not_finish)


ORDER_CHECKS: dict[str, Callable[[ShopPlay, Item], Check]] = {
    "in_stock": in_stock,
    "final_in_stock": in_stock,
    "no_illegal_side_effects": is_listed,
    "within_budget": within_budget,
}
