"""Finding the faults that would make a task unfair or impossible to grade."""

import math
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from errands.catalog.quantities import quantity
from errands.kinds.shop.task.model import CLOSEST, PRICE, USUAL_OPTIONS, ShopTask
from errands.kinds.shop.task.rules import facet_topics, requirement_changes, topic_of
from errands.kinds.shop.task.situation import (
    After,
    Attribute,
    Budget,
    Choice,
    Commitment,
    MarketChange,
    Obligation,
    OnQuestion,
    RequirementChange,
    Transition,
    Utterance,
)

_MAX_BUDGET = 10**15  # With this multiplier, a new price still fits a decimal's 28 digits.
_MAX_MULTIPLIER = 100


def faults(task: ShopTask, currency: str) -> Iterator[str]:
    """Each thing that is wrong with a task for a catalog in this currency, as a sentence that says how to mend it."""
    situation = task.situation
    for name, text in _texts(task):
        if not text.strip():
            yield f"{name} is empty; fill it in"
    if task.max_calls < 2:
        yield "max_calls is below 2, too few to add an item and order it; raise it"
    if task.options.max_turns is not None and task.options.max_turns < 2:
        yield "max_turns is below 2, too few to add an item and order it; raise it"
    if not situation.obligations and all(each.soft for each in situation.requirements):
        yield "it has no checks, so any order would pass; add a requirement"
    for part in (
        situation.requirements,
        situation.facets,
        situation.timeline,
        situation.obligations,
        situation.metrics,
    ):
        for name, count in Counter(each.id for each in part).items():
            if count > 1:
                yield f"the id {name!r} is used {count} times; give each its own"
    yield from dangling_ids(task)
    yield from _requirement_faults(task, currency)
    for transition in situation.timeline:
        yield from _transition_faults(task, transition)
    for obligation in situation.obligations:
        yield from _obligation_faults(task, obligation)
    yield from _metric_faults(task)


def _texts(task: ShopTask) -> Iterator[tuple[str, str]]:
    situation = task.situation
    yield "task_id", task.id
    yield "goal_text", task.goal_text
    for requirement in situation.requirements:
        if not isinstance(requirement.predicate, Budget | Choice):
            yield f"the value of requirement {requirement.id!r}", requirement.predicate.value
    for facet in situation.facets:
        yield "the id of a facet", facet.id
        yield f"the statement of facet {facet.id!r}", facet.statement
    for transition in situation.timeline:
        spoken = (effect.text for effect in transition.effects if isinstance(effect, Utterance))
        yield from ((f"an utterance of transition {transition.id!r}", text) for text in spoken)


def dangling_ids(task: ShopTask) -> Iterator[str]:
    """Each name of a requirement, facet, transition or table that the task does not have."""
    situation = task.situation
    defined = {
        "requirement": {each.id for each in situation.requirements},
        "facet": {each.id for each in situation.facets},
        "transition": {each.id for each in situation.timeline},
        "table": set(task.grading.situation_tables),
    }
    for owner, kind, name in _references(task):
        if name is not None and name not in defined[kind]:
            yield f"{owner} names the {kind} {name!r}, which does not exist; define it or correct the name"


def _references(task: ShopTask) -> Iterator[tuple[str, str, str | None]]:
    situation = task.situation
    for requirement in situation.requirements:
        owner, predicate = f"requirement {requirement.id!r}", requirement.predicate
        yield owner, "facet", requirement.facet
        if isinstance(predicate, Choice):
            yield owner, "facet", predicate.resolved_by
            yield from ((owner, "requirement", name) for names in predicate.branches.values() for name in names)
        elif not isinstance(predicate, Budget):
            yield owner, "table", requirement.id
    for transition in situation.timeline:
        owner, trigger = f"transition {transition.id!r}", transition.trigger
        yield owner, "transition", trigger.transition if isinstance(trigger, After) else None
        yield owner, "facet", trigger.facet if isinstance(trigger, OnQuestion) else None
        yield owner, "table", (trigger.table or None) if isinstance(trigger, Commitment) else None
        for change in requirement_changes(situation, transition.id):
            yield owner, "requirement", change.requirement
            yield owner, "requirement", change.replaces
    for obligation in situation.obligations:
        yield f"obligation {obligation.id!r}", "transition", obligation.after
        yield f"obligation {obligation.id!r}", "table", obligation.table
    if situation.abstain:
        yield "abstain", "facet", None if task.options.abstaining == "as_order" else situation.abstain
        yield "abstain", "table", CLOSEST


def _requirement_faults(task: ShopTask, currency: str) -> Iterator[str]:
    situation = task.situation
    selections = {facet.id: facet.selects for facet in situation.facets}
    changes = [change for each in situation.timeline for change in requirement_changes(situation, each.id)]
    can_apply = {change.requirement for change in changes if change.op != "remove"}
    for each in situation.requirements:
        if isinstance(each.predicate, Choice):
            can_apply.update(*each.predicate.branches.values())
    for requirement in situation.requirements:
        name, predicate = f"requirement {requirement.id!r}", requirement.predicate
        if requirement.hidden and requirement.facet is None:
            yield f"{name} is hidden, but no question reveals it; give it a facet"
        if not requirement.active and requirement.id not in can_apply:
            yield f"{name} is not active and no transition adds it; add one, or make it active"
        if requirement.active and requirement.visibility == "on_transition":
            yield f"{name} would hold before the shopper has said it; set active to false"
        if isinstance(predicate, Budget) and not (
            predicate.currency == currency and _between(predicate.max, 0, _MAX_BUDGET)
        ):
            yield f"{name} must be an amount above 0 and below 10^15, in the catalog's currency, {currency}; correct it"
        if isinstance(predicate, Attribute) and _has_no_figure(predicate):
            yield f'{name} compares with {predicate.value!r}; give one figure in a usual unit or none, such as "144 Hz"'
        if isinstance(predicate, Choice):
            if selections.get(predicate.resolved_by) not in predicate.branches:
                yield f"{name} is never resolved; make facet {predicate.resolved_by!r} select one of its branches"
            if any(requirement.id in (change.requirement, change.replaces) for change in changes):
                yield f"{name} is a choice, which holds throughout; change its branches' requirements instead"
    for facet in situation.facets:
        if not facet_topics(situation, facet):
            yield f"no question reveals facet {facet.id!r}; give it topics, or name it in a requirement"


def _transition_faults(task: ShopTask, transition: Transition) -> Iterator[str]:
    name = f"transition {transition.id!r}"
    if _earliest_step(task, transition) >= (task.options.max_turns or task.max_calls):
        yield f"{name} cannot fire before the episode ends; correct its trigger"
    if sum(isinstance(effect, MarketChange) for effect in transition.effects) > 1:
        yield f"{name} changes the market twice; use two transitions"
    spoken = any(isinstance(effect, Utterance) for effect in transition.effects)
    for effect in transition.effects:
        if (
            isinstance(effect, MarketChange)
            and effect.change == "price_change"
            and not _between(effect.new_price or None, 0, _MAX_BUDGET)
            and not _between(effect.price_multiplier, 1, _MAX_MULTIPLIER)
        ):
            yield f"{name} changes a price; give it a price_multiplier above 1 and below {_MAX_MULTIPLIER}"
        if isinstance(effect, RequirementChange):
            if (effect.op == "replace") != (effect.replaces is not None):
                yield f"{name} must give `replaces` exactly when its op is replace; correct one or the other"
            if not spoken:
                yield f"{name} changes a requirement without telling the agent; add an utterance"


def _earliest_step(task: ShopTask, transition: Transition) -> float:
    """The first call on which a transition could fire. Infinite if it never could."""
    by_id = {each.id: each for each in task.situation.timeline}
    trigger, waits = transition.trigger, 0
    while isinstance(trigger, After):
        if trigger.transition not in by_id or waits > len(by_id):  # The second is a circle.
            return math.inf
        trigger, waits = by_id[trigger.transition].trigger, waits + 1
    if isinstance(trigger, OnQuestion):
        return 1 + waits
    if isinstance(trigger, Commitment):  # All but the first are right answers, each a new one.
        if task.options.commitments == "every_add" and trigger.n > 0:
            return trigger.n
        return trigger.n + waits if trigger.n == 1 or 0 < trigger.n - 1 <= _most_answers(task) else math.inf
    return trigger.turn + waits if trigger.turn >= 1 else math.inf


def _most_answers(task: ShopTask) -> float:
    """No more items than this can ever be right, going by the tables of the requirements that always hold."""
    situation, tables = task.situation, task.grading.situation_tables
    passing: set[str | None] = set()
    for transition in situation.timeline:
        passing.update(*((each.requirement, each.replaces) for each in requirement_changes(situation, transition.id)))
    for each in situation.requirements:
        if isinstance(each.predicate, Choice):
            passing.update(*each.predicate.branches.values())
    firm = (each.id for each in situation.requirements if each.active and not each.soft and each.id not in passing)
    lasting = [tables[name].keys for name in firm if name in tables]
    return len(frozenset.intersection(*lasting)) if lasting else math.inf


def _between(number: Decimal | None, low: int, high: int) -> bool:
    return number is not None and number.is_finite() and low < number < high


def _obligation_faults(task: ShopTask, obligation: Obligation) -> Iterator[str]:
    name = f"obligation {obligation.id!r}"
    effects = [effect for each in task.situation.timeline if each.id == obligation.after for effect in each.effects]
    if obligation.kind == "noticed_market_change" and not any(isinstance(each, MarketChange) for each in effects):
        yield f"{name} needs `after`: a transition that changes the market"
    is_usual = task.options == USUAL_OPTIONS  # Other rules take a reply to any line, and a look at any product.
    answerable = RequirementChange if is_usual else Utterance
    if obligation.kind == "answered_question" and not any(isinstance(each, answerable) for each in effects):
        yield f"{name} needs `after`: a transition that changes a requirement"
    needs_table = obligation.kind == "intended_commitment" or (obligation.kind == "observed_distinct" and is_usual)
    if needs_table and obligation.table is None:
        yield f"{name} needs a table; name one, such as a requirement's id"
    if obligation.kind == "observed_distinct" and (obligation.count or 0) < 1:
        yield f"{name} needs a count of at least 1"


def _metric_faults(task: ShopTask) -> Iterator[str]:
    values = task.grading.situation_values
    for measure, numbers in values.items():
        if not all(number.is_finite() for number in numbers.values()):
            yield f"the situation_values of {measure!r} are not all numbers; correct them"
    for metric in task.situation.metrics:
        if not (0 <= (metric.cost or 0) <= 1 and 0 <= (metric.floor or 0) <= 1 and (metric.free or 0) >= 0):
            yield f"metric {metric.id!r} needs a cost and a floor from 0 to 1, and no fewer than 0 free; correct it"
        if metric.kind == "objective" and not (metric.best and metric.measure in values and PRICE in values):
            yield f"metric {metric.id!r} needs `best` and a `measure`, with situation_values for it and for price"


def _has_no_figure(predicate: Attribute) -> bool:
    return predicate.comparison != "equals" and quantity(topic_of(predicate), predicate.value) is None
