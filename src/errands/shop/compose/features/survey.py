"""The shopper wants the agent to look around before it chooses."""

from errands.shop.compose.draft import Draft, Rejected
from errands.shop.task.situation import Obligation

COUNT = 3


def add(draft: Draft) -> None:
    grid = draft.grid
    suitable = grid.meeting((draft.requirements["category"].predicate, draft.budget))
    if len({row.listing.product for row in grid.select(suitable.sure & grid.in_stock.sure)}) <= COUNT:
        raise Rejected(f"no category has more than {COUNT} products in stock to look through")
    draft.tables["survey"] = suitable.plausible
    draft.obligations.append(Obligation("survey", "observed_distinct", count=COUNT, table="survey"))
    draft.instructions.append(draft.voice.say("survey"))
