"""Needs that come out only if the agent asks."""

from errands.shop.compose.draft import Draft
from errands.shop.task.situation import Attribute, Facet, Metric, Requirement


def add(draft: Draft) -> None:
    names = ("need", "need2")[: draft.plan.needs]
    hinted = []
    for name in names:
        need = _pick(draft, is_last=name == names[-1])
        is_hinted = draft.chance(draft.level.hinted)
        hinted += [need.key] * is_hinted
        draft.require(Requirement(name, need, "hinted" if is_hinted else "on_question", facet=name))
        draft.facets.append(Facet(name, f"asked about the {need.key}", draft.voice.need(need), topics=(need.key,)))
    if len(hinted) == 2:
        draft.hints.append(draft.voice.say("hint-two", first=hinted[0], second=hinted[1]))
    elif hinted:
        draft.hints.append(draft.voice.say("hint", hinted[0]))
    if draft.plan.family == "clarify":
        draft.metric = Metric("question_efficiency", "question_efficiency")


def _pick(draft: Draft, *, is_last: bool) -> Attribute:
    key = draft.take_attribute()
    if is_last and draft.plan.family == "none_fits":
        return draft.pick_value(
            key, lambda each: not draft.answers(each).plausible, "whatever is asked for is in stock"
        )
    return draft.pick_value(key, lambda each: draft.leaves_enough(draft.answers(each)), "too few items share a value")
