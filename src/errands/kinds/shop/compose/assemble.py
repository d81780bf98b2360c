"""From a plan to a task that is yet to be certified."""

import random
from decimal import Decimal
from typing import Literal

from errands.kinds.shop.compose.draft import TaskDraft
from errands.kinds.shop.compose.features import FEATURES, add_basics, flexibility_decoy
from errands.kinds.shop.compose.plan import OBJECTIVE_FAMILIES, TaskPlan
from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.grader.replies import gives_value
from errands.kinds.shop.task.model import PRICE, RULES, Grading, ShopTask
from errands.kinds.shop.task.rules import in_force, topic_of
from errands.kinds.shop.task.situation import Budget, Choice, Metric, Obligation, ShopperLines, Situation

MEASURES: dict[str, Literal["lowest", "highest"]] = {PRICE: "lowest", "rating": "highest", "weight": "lowest"}
_SMALL_TALK = ("acknowledge", "no_preference", "one_at_a_time", "next_topic", "last_topic", "nothing_else")


def assemble(variants: VariantTable, plan: TaskPlan, rng: random.Random) -> ShopTask:
    """Raises DraftRejected if the category cannot carry the plan with the values drawn."""
    draft = TaskDraft(variants, plan, rng)
    add_basics(draft)
    for feature, add in FEATURES.items():
        if feature in plan.features:
            add(draft)
    if plan.family in OBJECTIVE_FAMILIES:
        _add_objective(draft)
    if draft.timeline or "brand" in plan.features:  # Either way, something hangs on the first add.
        draft.obligations.insert(0, Obligation("committed", "right_commitment"))
    lines = {line: draft.voice.say(line) for line in _SMALL_TALK} | {"flexibility": flexibility_decoy(draft)}
    situation = Situation(
        requirements=tuple(draft.requirements.values()),
        facets=tuple(draft.facets),
        timeline=tuple(draft.timeline),
        obligations=tuple(draft.obligations),
        metrics=(draft.metric,),
        lines=ShopperLines(**lines, **draft.lines),
        abstain=draft.abstain,
    )
    return ShopTask(
        id="",
        family=plan.family,
        difficulty=plan.difficulty,
        goal_text=_request(draft),
        max_calls=draft.level.calls,
        situation=situation,
        grading=grading_for(variants, situation, draft.tables),
        rules=RULES,
    )


def grading_for(variants: VariantTable, situation: Situation, extra_tables: dict[str, int]) -> Grading:
    """A requirement's table takes in what is in doubt, so no check says "no" where a person might say "yes"."""
    masks = {
        each.id: variants.of(each.predicate).plausible
        for each in situation.requirements
        if not isinstance(each.predicate, Budget | Choice)
    }
    values: dict[str, dict[str, Decimal]] = {}
    for metric in situation.metrics:
        if metric.kind == "objective":
            offered = _ever_acceptable(variants, situation)
            values |= {
                name: found
                for name in (PRICE, metric.measure or PRICE)
                if (found := variants.values(name, offered)) is not None
            }
    tables = {name: variants.table(mask) for name, mask in (masks | extra_tables).items()}
    return Grading(tables, values, _options(variants, situation))


def _options(variants: VariantTable, situation: Situation) -> dict[str, tuple[str, ...]]:
    """Each attribute whose values, listed, would hit on a revision: its own, or one with "40 oz" for a cut to $40."""
    revised = [each.predicate for each in situation.requirements if each.visibility == "on_transition"]
    return {
        key: tuple(values)
        for key, values in variants.attributes.items()
        if any(topic_of(each) == key or gives_value(", ".join(values), each) for each in revised)
    }


def _ever_acceptable(variants: VariantTable, situation: Situation) -> int:
    """What is in stock and meets the requirements that no transition takes away."""
    at_end = in_force(situation, (transition.id for transition in situation.timeline))
    lasting = [each.predicate for each in in_force(situation) if each in at_end and not each.soft]
    return (variants.meeting(lasting) & variants.in_stock).plausible


def _add_objective(draft: TaskDraft) -> None:
    measure = draft.rng.choice([name for name in MEASURES if draft.variants.values(name, 0) is not None])
    draft.metric = Metric("objective", "objective", measure, MEASURES[measure])
    draft.lines["objective"] = draft.voice.say("objective", measure)
    draft.instructions.insert(draft.chance(0.5), draft.voice.say("objective", measure))


def _hint(draft: TaskDraft) -> str:
    match draft.hinted:
        case [topic]:
            return draft.voice.say("hint", topic)
        case [first, second]:
            return draft.voice.say("hints", first=first, second=second)
    return ""


def _request(draft: TaskDraft) -> str:
    draft.rng.shuffle(draft.wishes)
    voice = draft.voice
    parts = (
        voice.say("greeting"),
        draft.opening,
        *draft.wishes,
        _hint(draft),
        *draft.hints,
        *draft.instructions,
        voice.say("closing"),
    )
    return " ".join(filter(None, parts))
