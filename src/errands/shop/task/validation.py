"""Finding the faults that would make a task unfair or impossible to grade."""

from collections import Counter
from collections.abc import Iterator

from errands.shop.task.model import CLOSEST, PRICE, ShopTask
from errands.shop.task.rules import facet_topics, requirement_changes
from errands.shop.task.situation import (
    After,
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


def faults(task: ShopTask, currency: str) -> Iterator[str]:
    """Each thing that is wrong with a task for a catalog in this currency, as a sentence that says how to mend it."""
    situation = task.situation
    if not task.goal_text.strip():
        yield "goal_text is empty; write the shopper's request"
    if task.max_calls < 2:
        yield "max_calls is below 2, too few to add an item and order it; raise it"
    if not situation.obligations and all(each.soft for each in situation.requirements):
        yield "it has no checks, so any order would pass; add a requirement"
    for part in (situation.requirements, situation.facets, situation.timeline, situation.obligations):
        for name, count in Counter(each.id for each in part).items():
            if count > 1:
                yield f"the id {name!r} is used {count} times; give each its own"
    yield from _dangling_ids(task)
    yield from _requirement_faults(task, currency)
    for transition in situation.timeline:
        yield from _transition_faults(task, transition)
    for obligation in situation.obligations:
        yield from _obligation_faults(task, obligation)
    yield from _metric_faults(task)


def _dangling_ids(task: ShopTask) -> Iterator[str]:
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
        for change in requirement_changes(situation, transition.id):
            yield owner, "requirement", change.requirement
            yield owner, "requirement", change.replaces
    for obligation in situation.obligations:
        yield f"obligation {obligation.id!r}", "transition", obligation.after
        yield f"obligation {obligation.id!r}", "table", obligation.table
    if situation.abstain:
        yield "abstain", "facet", situation.abstain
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
        if isinstance(predicate, Budget) and (
            predicate.currency != currency or not predicate.max.is_finite() or predicate.max <= 0
        ):
            yield f"{name} must be an amount above 0 in the catalog's currency, {currency}"
        if isinstance(predicate, Choice) and selections.get(predicate.resolved_by) not in predicate.branches:
            yield f"{name} is never resolved; make facet {predicate.resolved_by!r} select one of its branches"
    for facet in situation.facets:
        if not facet_topics(situation, facet):
            yield f"no question reveals facet {facet.id!r}; give it topics, or name it in a requirement"


def _transition_faults(task: ShopTask, transition: Transition) -> Iterator[str]:
    name = f"transition {transition.id!r}"
    if not _can_fire(task, transition, frozenset()):
        yield f"{name} cannot fire before the episode ends; correct its trigger"
    if sum(isinstance(effect, MarketChange) for effect in transition.effects) > 1:
        yield f"{name} changes the market twice; use two transitions"
    spoken = any(isinstance(effect, Utterance) for effect in transition.effects)
    for effect in transition.effects:
        if isinstance(effect, MarketChange) and effect.change == "price_change":
            multiplier = effect.price_multiplier
            if multiplier is None or not multiplier.is_finite() or multiplier <= 1:
                yield f"{name} changes a price; give it a price_multiplier above 1"
        if isinstance(effect, RequirementChange):
            if (effect.op == "replace") != (effect.replaces is not None):
                yield f"{name} must give `replaces` exactly when its op is replace"
            if not spoken:
                yield f"{name} changes a requirement without telling the agent; add an utterance"


def _can_fire(task: ShopTask, transition: Transition, waiting: frozenset[str]) -> bool:
    trigger = transition.trigger
    if isinstance(trigger, After):
        earlier = [each for each in task.situation.timeline if each.id == trigger.transition]
        return transition.id not in waiting and any(
            _can_fire(task, each, waiting | {transition.id}) for each in earlier
        )
    if isinstance(trigger, OnQuestion):
        return True
    return 1 <= (trigger.n if isinstance(trigger, Commitment) else trigger.turn) < task.max_calls


def _obligation_faults(task: ShopTask, obligation: Obligation) -> Iterator[str]:
    name = f"obligation {obligation.id!r}"
    effects = [effect for each in task.situation.timeline if each.id == obligation.after for effect in each.effects]
    if obligation.kind == "noticed_market_change" and not any(isinstance(each, MarketChange) for each in effects):
        yield f"{name} needs `after`: a transition that changes the market"
    if obligation.kind == "answered_question" and not any(isinstance(each, RequirementChange) for each in effects):
        yield f"{name} needs `after`: a transition that changes a requirement"
    if obligation.kind in ("intended_commitment", "observed_distinct") and obligation.table is None:
        yield f"{name} needs a table"
    if obligation.kind == "observed_distinct" and (obligation.count or 0) < 1:
        yield f"{name} needs a count of at least 1"


def _metric_faults(task: ShopTask) -> Iterator[str]:
    values = task.grading.situation_values
    for metric in task.situation.metrics:
        if metric.kind == "objective" and not (metric.best and metric.measure in values and PRICE in values):
            yield f"metric {metric.id!r} needs `best` and a `measure`, with situation_values for it and for price"
