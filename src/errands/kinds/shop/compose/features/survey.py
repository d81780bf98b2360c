"""The shopper wants the agent to look around before it chooses."""

from errands.kinds.shop.compose.draft import Draft, Rejected
from errands.kinds.shop.compose.plan import SURVEY_COUNT
from errands.kinds.shop.task.situation import Obligation


def add(draft: Draft) -> None:
    grid = draft.grid
    suitable = grid.meeting((draft.requirements["category"].predicate, draft.budget))
    if len({row.listing.product for row in grid.select(suitable.sure & grid.in_stock.sure)}) <= SURVEY_COUNT:
        raise Rejected("too few products are in stock to look through")
    draft.tables["survey"] = suitable.plausible
    draft.obligations.append(Obligation("survey", "observed_distinct", count=SURVEY_COUNT, table="survey"))
    draft.instructions.append(draft.voice.say("survey"))
