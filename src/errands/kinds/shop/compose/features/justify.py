"""The shopper wants the order to come with facts that the agent has checked."""

from errands.kinds.shop.compose.draft import Draft
from errands.kinds.shop.task.rules import topic_of
from errands.kinds.shop.task.situation import Obligation


def add(draft: Draft) -> None:
    """An attribute that the shopper has no need on is the better test: it can come only from the page."""
    used = {topic_of(each.predicate) for each in draft.requirements.values()}
    keys = [key for key in draft.grid.attributes if key not in draft.grid.stated_only]
    attribute = draft.pick([key for key in keys if key not in used] or keys, "the category has no attribute to confirm")
    draft.obligations.append(Obligation("claims", "claims_grounded", attribute=attribute))
    draft.instructions.append(draft.voice.say("justify", attribute))
