"""The shopper changes their mind once an item is in the cart, in a way that rules out every earlier answer."""

from errands.kinds.shop.compose.draft import Draft, Rejected, is_size
from errands.kinds.shop.compose.features.basics import round_up
from errands.kinds.shop.compose.wishes import in_everyday_words, is_personal
from errands.kinds.shop.task.rules import money, spoken_value
from errands.kinds.shop.task.situation import (
    Attribute,
    Budget,
    Commitment,
    Obligation,
    Requirement,
    RequirementChange,
    Transition,
    Utterance,
)

_NO_ROOM = "no change of mind leaves a new right answer"
_DROP = RequirementChange("remove", "attribute")


def add(draft: Draft) -> None:
    old = draft.requirements["attribute"].predicate
    assert isinstance(old, Attribute)
    if draft.plan.revision != "replace" and is_size(old.key):
        raise Rejected(_NO_ROOM)
    effects = {"replace": _replace, "swap": _swap, "cut": _cut}[draft.plan.revision](draft, old)
    draft.timeline.append(Transition("revision", Commitment(1), effects))
    draft.obligations.append(Obligation("answered:revision", "answered_question", after="revision"))


def _replace(draft: Draft, old: Attribute) -> tuple[RequirementChange | Utterance, ...]:
    new = _new_need(draft, old.key)
    before, after = (in_everyday_words(spoken_value(each)) for each in (old, new))
    topic = "flag" if old.key in draft.grid.stated_only else old.key
    said = draft.voice.say("replace", topic, old=before, value=after)
    return RequirementChange("replace", "revised", replaces="attribute"), Utterance(said)


def _swap(draft: Draft, old: Attribute) -> tuple[RequirementChange | Utterance, ...]:
    flags = [key for key in draft.grid.stated_only if not is_personal(key)]
    takes_flag = flags and draft.chance(len(flags) / (len(flags) + len(draft.spare)))
    need = draft.voice.need(_new_need(draft, draft.rng.choice(flags) if takes_flag else draft.take_attribute()))
    return RequirementChange("add", "revised"), _DROP, Utterance(draft.voice.say("swap", old.key, need=need))


def _cut(draft: Draft, old: Attribute) -> tuple[RequirementChange | Utterance, ...]:
    """A cut alone would spare whoever chose the cheapest item, so it goes below that one, and a wish is given up."""
    grid, relaxed = draft.grid, draft.answers(without="attribute")
    cheapest = next(grid.select(draft.answers().plausible)).variant.price
    amounts = sorted({round_up(price) for price in set(grid.prices(relaxed.sure)) if price < cheapest})
    cuts = (Budget(amount, draft.budget.currency) for amount in amounts if amount < cheapest)
    cut = draft.pick([each for each in cuts if draft.leaves_enough(relaxed & grid.of(each))], _NO_ROOM)
    draft.require(Requirement("budget:cut", cut, "on_transition", active=False, statement=draft.voice.need(cut)))
    said = draft.voice.say("cut", old.key, value=money(cut.max, cut.currency))
    return RequirementChange("add", "budget:cut"), _DROP, Utterance(said)


def _new_need(draft: Draft, key: str) -> Attribute:
    grid, before, relaxed = draft.grid, draft.answers(), draft.answers(without="attribute")
    fresh = (each for each in draft.values(key) if not (before & grid.of(each)).plausible)
    new = draft.pick([each for each in fresh if draft.leaves_enough(relaxed & grid.of(each))], _NO_ROOM)
    draft.require(Requirement("revised", new, "on_transition", active=False, statement=draft.voice.need(new)))
    return new
