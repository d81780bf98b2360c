"""The item just added sells out, or is priced out of the budget."""

from decimal import Decimal
from typing import Literal

from msgspec.structs import replace

from errands.kinds.shop.compose.draft import Draft
from errands.kinds.shop.task.rules import budget_of, in_force
from errands.kinds.shop.task.situation import Commitment, MarketChange, Obligation, Situation, Transition

_MULTIPLIERS = ("1.04", "1.08", "1.12", "1.15")
_NEAR_BUDGET = Decimal("0.6")


def add(draft: Draft) -> None:
    earlier, later = ([], draft.timeline) if draft.chance(0.5) else (draft.timeline, [])
    may_reprice = _is_near_budget(draft, earlier)
    names = [f"market:{index}" for index in range(draft.plan.market_changes)]
    changes = [Transition(name, Commitment(), (_change(draft, may_reprice),)) for name in names]
    in_order = earlier + changes + later
    draft.timeline = [replace(transition, trigger=Commitment(n)) for n, transition in enumerate(in_order, 1)]
    draft.obligations += [Obligation(f"noticed:{name}", "noticed_market_change", after=name) for name in names]


def _is_near_budget(draft: Draft, earlier: list[Transition]) -> bool:
    """Whether every answer is, once the earlier changes are over. A price that doubled would not be believed."""
    situation = Situation(tuple(draft.requirements.values()), tuple(draft.facets), tuple(earlier))
    firm = [each for each in in_force(situation, (transition.id for transition in earlier)) if not each.soft]
    answers = draft.grid.meeting(each.predicate for each in firm) & draft.grid.in_stock
    prices = draft.grid.prices(answers.sure)
    return bool(prices) and prices[0] >= (budget_of(firm) or 0) * _NEAR_BUDGET


def _change(draft: Draft, may_reprice: bool) -> MarketChange:
    shown: Literal["silent", "announced"] = "silent" if draft.chance(draft.level.silent) else "announced"
    if may_reprice and draft.chance(0.7):
        return MarketChange("price_change", shown, Decimal(draft.rng.choice(_MULTIPLIERS)))
    return MarketChange("stockout", shown)
