"""Needs that come out only if the agent asks."""

from errands.kinds.shop.compose.draft import Draft
from errands.kinds.shop.task.situation import Attribute, Facet, Metric, Requirement

NAMES = ("need", "need2")


def add(draft: Draft) -> None:
    """Where nothing is to fit, the last need is left to that feature."""
    for name in NAMES[: draft.plan.needs - (draft.plan.family == "none_fits")]:
        hide(draft, name, draft.pick_available(draft.values(draft.take_attribute())))
    if draft.plan.family == "clarify":
        draft.metric = Metric("question_efficiency", "question_efficiency")


def hide(draft: Draft, name: str, need: Attribute) -> None:
    """Add a need that the request at most hints at."""
    is_hinted = draft.chance(draft.level.hinted)
    draft.hinted += [need.key] * is_hinted
    draft.require(Requirement(name, need, "hinted" if is_hinted else "on_question", facet=name))
    draft.facets.append(Facet(name, f"asked about the {need.key}", draft.voice.need(need), topics=(need.key,)))
