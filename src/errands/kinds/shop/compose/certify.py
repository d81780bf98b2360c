"""The tests that a task must pass to be kept: its changes cannot be dodged, nor its needs guessed, and it is fair
and solvable.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from errands.catalog.terms import attribute_kind
from errands.catalog.values import mentions
from errands.core.episode import Episode
from errands.kinds.shop.compose.draft import ALL_CAN_BE_HAD, DraftRejected
from errands.kinds.shop.compose.plan import MAX_TO_INSPECT
from errands.kinds.shop.compose.solver import Stuck, solve
from errands.kinds.shop.compose.variant_table import RowMasks, VariantTable
from errands.kinds.shop.grader.claims import claimable
from errands.kinds.shop.shopper.parsers import IntentParsers
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import in_force, spoken_value, topic_of
from errands.kinds.shop.task.situation import Attribute, Brand, Choice, MarketChange, Predicate, Requirement, Utterance

SPARE_CALLS = 5
GUESSABLE_SHARE = 0.25


class TaskStage(NamedTuple):
    """The task between one commitment and the next."""

    requirements: list[Requirement]
    answers: RowMasks
    lost: int  # How many of these answers earlier market changes can have ruled out.


def stages(variants: VariantTable, task: ShopTask) -> list[TaskStage]:
    """The task at its opening, and after each transition."""
    situation, result = task.situation, []
    hit: list[int] = []  # The answers among which each market change so far has struck.
    for index in range(len(situation.timeline) + 1):
        requirements = in_force(situation, (transition.id for transition in situation.timeline[:index]))
        answers = variants.meeting(each.predicate for each in requirements if not each.soft) & variants.in_stock
        result.append(TaskStage(requirements, answers, sum(bool(earlier & answers.sure) for earlier in hit)))
        effects = (effect for each in situation.timeline[index : index + 1] for effect in each.effects)
        if any(isinstance(effect, MarketChange) for effect in effects):
            hit.append(answers.sure)
    return result


def certify(variants: VariantTable, task: ShopTask, parsers: IntentParsers) -> ShopTask:
    """The task with its reference play. Raises DraftRejected if a certificate cannot be given."""
    steps = stages(variants, task)
    not_dodgeable(task, steps)
    not_guessable(variants, steps)
    fair(variants, task, steps)
    keeps_its_secrets(task)
    return solvable(task, ShopSuite(variants.catalog, [task], parsers=parsers).start(task.id))


def not_dodgeable(task: ShopTask, steps: list[TaskStage]) -> None:
    """Each change rules out the item just added, and a right answer survives whichever were added."""
    if task.situation.abstain:
        if steps[0].answers.plausible:
            raise DraftRejected(ALL_CAN_BE_HAD)
        return
    if any(stage.answers.size <= stage.lost for stage in steps):
        raise DraftRejected("too few items fit a need for one to survive the changes")
    for before, after in pairwise(steps):
        if before.requirements != after.requirements and before.answers.plausible & after.answers.plausible:
            raise DraftRejected("no change of mind rules out the item in the cart")


def not_guessable(variants: VariantTable, steps: list[TaskStage]) -> None:
    """At most a quarter of what meets the stated requirements meets the hidden ones, however that is counted."""
    for stage in steps:
        hidden = [each.predicate for each in stage.requirements if each.hidden]
        firm = variants.meeting(each.predicate for each in stage.requirements if not each.hidden and not each.soft)
        preferred = firm & variants.meeting(each.predicate for each in stage.requirements if each.soft)
        for stated in (firm, firm & variants.in_stock, preferred, preferred & variants.in_stock) if hidden else ():
            lucky, tried = (
                stated & variants.meeting(hidden),
                stated & variants.meeting(_met_by_the_best(variants, hidden)),
            )
            if lucky.plausible.bit_count() > tried.size * GUESSABLE_SHARE:
                raise DraftRejected("a hidden need would be too easy to guess")


def _met_by_the_best(variants: VariantTable, hidden: list[Predicate]) -> list[Predicate]:
    """A hidden bound can be met unasked, by taking the highest figure. So it counts as known, and another need hides.

    That is waived where the agent must ask anyway, to learn a priority, or where the category has only bounds to hide.
    """
    hideable = (wish for key, wishes in variants.wishes.items() if key not in variants.stated_only for wish in wishes)
    if any(isinstance(each, Choice) for each in hidden) or all(wish.comparison != "equals" for wish in hideable):
        return []
    return [each for each in hidden if isinstance(each, Attribute) and each.comparison != "equals"]


def fair(variants: VariantTable, task: ShopTask, steps: list[TaskStage]) -> None:
    """No verdict hangs on a value that is in doubt, and whatever is graded can be seen and done."""
    if any(stage.answers.in_doubt for stage in steps):
        raise DraftRejected('it is unclear whether some item fits, as with "Black/White" for black')
    final = steps[-1]
    for metric in task.situation.metrics:
        if metric.kind == "objective":
            numbers = (variants.values(metric.measure or "", final.answers.sure) or {}).values()
            if len(set(numbers)) < 2 + final.lost:
                raise DraftRejected("the items that fit a need do not differ enough for one to be best")
    for rule in task.situation.obligations:
        if rule.kind == "claims_grounded":
            asked = claimable(task, rule)
            for row in variants.select(final.answers.sure):
                if rule.attribute not in (shown := row.attributes) or asked.issuperset(shown):
                    raise DraftRejected("the product pages have too few facts to tell a justification from a dump")


def keeps_its_secrets(task: ShopTask) -> None:
    """No hidden value is in anything that the shopper can say before revealing it, even by accident."""
    for requirement in task.situation.requirements:
        predicate = requirement.predicate
        if requirement.visibility != "stated" and isinstance(predicate, Attribute | Brand):
            text, value = " ".join(_said_apart_from(task, requirement)), spoken_value(predicate)
            inside_a_word = len(value) > 2 and value.casefold() in text.casefold()
            if inside_a_word or mentions(text, value, attribute_kind(topic_of(predicate))):
                raise DraftRejected("the request would give a hidden value away")


def solvable(task: ShopTask, episode: Episode) -> ShopTask:
    """The reference play earns reward 1 in a real episode, with calls to spare, and inspects all that it must."""
    try:
        calls = solve(task, episode)
    except Stuck as stuck:
        raise DraftRejected(str(stuck)) from stuck
    if episode.verdict().reward != 1 or len(calls) > task.max_calls - SPARE_CALLS:
        raise DraftRejected("no reference play earns the full reward with calls to spare")
    if task.situation.abstain or any(metric.kind == "objective" for metric in task.situation.metrics):
        filters = (entry.observed() for entry in episode.ledger if entry.name == "filter")
        if any(seen["total"] > MAX_TO_INSPECT for seen in filters):
            raise DraftRejected("too many listings would have to be inspected")
    return replace(task, reference=calls)


def _said_apart_from(task: ShopTask, secret: Requirement) -> Iterator[str]:
    situation = task.situation
    yield task.goal_text
    yield from (line for name in situation.lines.__struct_fields__ if (line := getattr(situation.lines, name)))
    yield from (each.statement for each in situation.requirements if each.statement and each is not secret)
    yield from (facet.statement for facet in situation.facets if facet.id != secret.facet)
    if secret.hidden:
        yield from (
            effect.text for each in situation.timeline for effect in each.effects if isinstance(effect, Utterance)
        )
