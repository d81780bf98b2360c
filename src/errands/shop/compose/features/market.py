"""The item just added sells out, or is priced out of the budget."""

from decimal import Decimal

from msgspec.structs import replace

from errands.shop.compose.draft import Draft
from errands.shop.task.situation import Commitment, MarketChange, Obligation, Transition

_MULTIPLIERS = ("1.04", "1.08", "1.12", "1.15")


def add(draft: Draft) -> None:
    names = [f"market:{index}" for index in range(draft.plan.market_changes)]
    changes = [Transition(name, Commitment(), (_change(draft),)) for name in names]
    in_order = changes + draft.timeline if draft.chance(0.5) else draft.timeline + changes
    draft.timeline = [replace(transition, trigger=Commitment(n)) for n, transition in enumerate(in_order, 1)]
    draft.obligations += [Obligation(f"noticed:{name}", "noticed_market_change", after=name) for name in names]


def _change(draft: Draft) -> MarketChange:
    silent = draft.chance(draft.level.silent)
    cheapest = next(draft.grid.select(draft.answers().sure)).variant.price
    # A price that has to double to leave the budget would not be believed.
    if cheapest >= draft.budget.max * Decimal("0.6") and draft.chance(0.7):
        return MarketChange(
            "price_change", "silent" if silent else "announced", Decimal(draft.rng.choice(_MULTIPLIERS))
        )
    return MarketChange("stockout", "silent" if silent else "announced")
