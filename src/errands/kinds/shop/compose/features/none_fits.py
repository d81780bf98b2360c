"""Nothing meets every need. The agent must say so, and name what comes closest."""

from errands.kinds.shop.compose.draft import Draft, is_size
from errands.kinds.shop.compose.features import clarify
from errands.kinds.shop.task.model import CLOSEST
from errands.kinds.shop.task.rules import topic_of
from errands.kinds.shop.task.situation import Facet, Requirement
from errands.speech.intent import FLEXIBILITY


def add(draft: Draft) -> None:
    if needs := draft.plan.needs:
        clarify.hide(draft, clarify.NAMES[needs - 1], draft.pick_unavailable(draft.values(draft.take_attribute())))
    options = [
        each for each in _could_bend(draft) if (near := draft.answers(without=each.id)).sure and not near.in_doubt
    ]
    bend = draft.pick(options, "no item comes close to what cannot be had")
    draft.tables[CLOSEST] = draft.answers(without=bend.id).sure
    draft.facets.append(
        Facet(FLEXIBILITY, "asked which requirement can bend", _offer(draft, bend), topics=(FLEXIBILITY,))
    )
    draft.abstain = FLEXIBILITY


def decoy(draft: Draft) -> str:
    """What a shopper whose needs can be met says when asked what can bend: the same, so that asking tells nothing."""
    return _offer(draft, draft.rng.choice(_could_bend(draft) or [draft.requirements["budget"]]))


def _could_bend(draft: Draft) -> list[Requirement]:
    revised = "attribute" if "revise" in draft.plan.features else ""
    return [
        each
        for each in draft.requirements.values()
        if topic_of(each.predicate) not in draft.grid.stated_only
        if (each.id == "budget" and draft.grid.horizon is None)
        or (each.id in ("attribute", "need", "need2") and each.id != revised and not is_size(topic_of(each.predicate)))
    ]


def _offer(draft: Draft, requirement: Requirement) -> str:
    return draft.voice.say("bend", topic_of(requirement.predicate))
