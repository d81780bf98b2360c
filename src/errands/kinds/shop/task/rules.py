"""What a task's requirements mean. The store, the grader and the composer all go by these."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from errands.catalog.flags import flag_of
from errands.catalog.money import USUAL_PLACES, decimal_places, money_text
from errands.catalog.terms import attribute_key
from errands.kinds.shop.task.model import RULES, ShopTask
from errands.kinds.shop.task.situation import (
    Attribute,
    Brand,
    Budget,
    Category,
    Choice,
    Facet,
    Predicate,
    Requirement,
    RequirementChange,
    Situation,
)
from errands.speech.intent import BRAND, BUDGET, CATEGORY, FLEXIBILITY, PRIORITY

_FIXED_TOPICS = {Category: CATEGORY, Budget: BUDGET, Brand: BRAND, Choice: PRIORITY}


def in_force(situation: Situation, fired: Iterable[str] = ()) -> list[Requirement]:
    """The requirements that hold once these transitions have fired, in this order."""
    active = {requirement.id for requirement in situation.requirements if requirement.active}
    for requirement in situation.requirements:
        if isinstance(choice := requirement.predicate, Choice):
            selected = next(facet.selects for facet in situation.facets if facet.id == choice.resolved_by)
            active.difference_update(*choice.branches.values())
            active.update(choice.branches[selected or ""])
    for transition_id in fired:
        for change in requirement_changes(situation, transition_id):
            active.discard(change.replaces or change.requirement)
            if change.op != "remove":
                active.add(change.requirement)
    return [requirement for requirement in situation.requirements if requirement.id in active]


def requirement_changes(situation: Situation, transition_id: str | None) -> list[RequirementChange]:
    """What one transition does to the requirements."""
    effects = [effect for each in situation.timeline if each.id == transition_id for effect in each.effects]
    return [effect for effect in effects if isinstance(effect, RequirementChange)]


def meets(task: ShopTask, requirement: Requirement, key: str, price: Decimal) -> bool:
    """Whether a variant meets one requirement. A choice asks nothing of the item: its branches do."""
    predicate = requirement.predicate
    if isinstance(predicate, Budget):
        return 0 < price <= predicate.max
    return isinstance(predicate, Choice) or key in task.grading.situation_tables[requirement.id].keys


def broken_by(task: ShopTask, requirements: Sequence[Requirement], key: str, price: Decimal) -> list[Requirement]:
    """The requirements, soft ones aside, that a variant does not meet."""
    return [each for each in requirements if not meets(task, each, key, price) and not each.soft]


def budget_of(requirements: Iterable[Requirement]) -> Decimal | None:
    """The tightest budget among these."""
    budgets = [each.predicate.max for each in requirements if isinstance(each.predicate, Budget)]
    return min(budgets) if budgets else None


def category_of(situation: Situation) -> str | None:
    """The kind of product that the shopper came for."""
    return next((each.predicate.value for each in situation.requirements if isinstance(each.predicate, Category)), None)


def topic_of(predicate: Predicate) -> str:
    """What a message must ask about to touch this predicate."""
    if isinstance(predicate, Attribute):
        return attribute_key(predicate.key)
    return _FIXED_TOPICS[type(predicate)]


def facet_topics(situation: Situation, facet: Facet) -> tuple[str, ...]:
    """The topics that bring a facet out. An open question leads to the first."""
    if facet.topics:
        return tuple(attribute_key(topic) for topic in facet.topics)
    if facet.id == situation.abstain:
        return (FLEXIBILITY,)
    topics = (topic_of(each.predicate) for each in revealed_by(situation, facet))
    return tuple(sorted(dict.fromkeys(topics), key=lambda topic: topic != PRIORITY))


def revealed_by(situation: Situation, facet: Facet) -> list[Requirement]:
    """The requirements that name a facet, and any choice that it resolves, with the branches."""
    settled: set[str] = set()
    for each in situation.requirements:
        if isinstance(each.predicate, Choice) and each.predicate.resolved_by == facet.id:
            settled.update((each.id,), *each.predicate.branches.values())
    return [each for each in situation.requirements if each.facet == facet.id or each.id in settled]


def places_of(currency: str, rules: int) -> int:
    """The decimal places of an amount. Rules 1 gave every currency cents."""
    return decimal_places(currency) if rules >= 2 else USUAL_PLACES


def money(amount: Decimal, currency: str, rules: int = RULES) -> str:
    """An amount as a person writes it: $80, $79.95, 900 NOK, 7.250 KWD."""
    return money_text(amount, currency, places_of(currency, rules))


def describe(predicate: Predicate, rules: int = RULES) -> str:
    """A predicate in a few words: "color black", "a budget of $80"."""
    if isinstance(predicate, Budget):
        return f"a budget of {money(predicate.max, predicate.currency, rules)}"
    if isinstance(predicate, Choice):
        return "their priority"
    return f"{topic_of(predicate)} {wanted_value(predicate)}"


def wanted_value(predicate: Category | Attribute | Brand) -> str:
    """The value with its comparison: "black", "at least 144 Hz"."""
    if isinstance(predicate, Attribute) and predicate.comparison != "equals":
        return f"{predicate.comparison.replace('_', ' ')} {predicate.value}"
    return predicate.value


def spoken_value(predicate: Category | Attribute | Brand) -> str:
    """The words that carry the value when a person says it. For a yes or no, that is "wireless" and not "Yes"."""
    flag = flag_of(topic_of(predicate), predicate.value) if isinstance(predicate, Attribute) else None
    return flag.words if flag else predicate.value
