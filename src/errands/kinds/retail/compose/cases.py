"""The facts of one after-sales request: drawing fair ones, and finding which of them decide the ruling."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from errands.catalog.money import minor_unit, rounded
from errands.kinds.retail.compose.draft import Draft, Rejected
from errands.kinds.retail.compose.returns import Case, Ruling
from errands.kinds.retail.compose.voice import capital, day_text
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import ActionName

_DRAWS = 30


class Factor(NamedTuple):
    """A fact that would change the ruling if it were ignored."""

    text: str
    wrong: Ruling
    where: str
    sources: tuple[str, ...]
    hops: int


def is_member(draft: Draft) -> bool:
    return draft.member_until is not None and draft.member_until >= draft.today


class Cases:
    """Draws the case of one item. `claimed_days` and `condition` are what the customer says of the last one drawn."""

    def __init__(self, draft: Draft, item: Item, goal: str, label: str, claims_membership: bool) -> None:
        self.draft, self.item, self.category, self.goal, self.label = draft, item, item.category_path[-1], goal, label
        self._claims_membership = claims_membership
        self.claimed_days = 0
        self.condition = "stated"  # Or "asked", or "late".

    def draw(self, action: ActionName, allowed: bool | None, is_first: bool) -> Case:
        """Of several fair cases with the wanted answer, the one that fills most of the room."""
        draft, found = self.draft, []
        most = min(draft.room - (draft.level >= 4 and is_first), 5)
        for _ in range(_DRAWS):
            case, self.claimed_days, self.condition = self._any_case(action)
            if is_first and case.delivered:
                case = self._twinned(case)
            ruling = draft.policy.rule_on(case)
            is_fair = all(draft.policy.rule_on(case, slack=days) == ruling for days in (-1, 1))
            is_sane = ruling.refund is None or action != "return" or 2 * ruling.refund > case.price
            if is_fair and is_sane and allowed in (None, ruling.refund is not None):
                factors = list(self.factors(case))
                has_hop = any(each.hops > 1 for each in factors)
                size = 1 + len(factors)
                found.append(
                    (
                        (has_hop or not draft.needs_hop, -max(size - most, 0), size),
                        case,
                        self.claimed_days,
                        self.condition,
                    )
                )
                if len(found) >= (4 if draft.needs_hop or draft.room < 3 else 2):
                    break
        if not found:
            if action != "return":
                return self.draw("return", allowed, is_first)
            raise Rejected("the policy gives no such ruling")
        _, case, self.claimed_days, self.condition = max(found, key=lambda each: each[0])
        return case

    def _twinned(self, case: Case) -> Case:
        """Twins differ in when the item came: one is inside its window, and the other outside."""
        terms = self.draft.policy.terms(case.category, case.placed)
        window = int(terms.get("window_days", 0) + terms.get("member_extra_days", 0) * case.is_member)
        gap = self.draft.rng.randint(3, 9)
        age = max(2, window - gap) if self.draft.is_twin else window + gap
        return case._replace(placed=self.draft.ago(age + 3), delivered=self.draft.ago(age), is_faulty=False)

    def _any_case(self, action: ActionName) -> tuple[Case, int, str]:
        draft, rng, price = self.draft, self.draft.rng, self.item.price
        if action in ("cancel", "change_address"):
            return Case(action, self.category, draft.ago(rng.choice((0, 0, 1, 6, 7))), None, price), 0, "stated"
        age, is_clearance = rng.choice((rng.randint(3, 30), rng.randint(3, 95))), draft.chance(0.12)
        on_sale = is_clearance or (action == "return" and draft.chance(0.3))
        case = Case(
            action,
            self.category,
            draft.ago(age + rng.randint(2, 5)),
            draft.ago(age),
            rounded(price * rng.choice((70, 80, 85)) / 100, draft.pool.currency) if on_sale else price,
            is_faulty=action == "return"
            and draft.chance(0.12)
            and any(each.rule == "faulty_days" for each in draft.policy.clauses),
            is_opened=draft.chance(0.55),
            is_clearance=is_clearance,
            is_member=is_member(draft),
            discount_at_stake=draft.pool.round_figure(price / 5)
            if draft.level >= 4 and action == "return" and draft.chance(0.15)
            else Decimal(0),
        )
        condition = (
            "late"
            if draft.level >= 16 and case.is_opened and draft.chance(0.15)
            else rng.choice(("stated", "asked", "asked"))
        )
        return (
            case,
            rng.randint(4, 9) if age > 25 and draft.chance(0.3) else 0,
            "stated" if case.is_faulty else condition,
        )

    def factors(self, case: Case, order_id: str = "") -> Iterator[Factor]:
        draft, policy = self.draft, self.draft.policy
        ruling, order = policy.rule_on(case), (f"order:{order_id}",)
        tolerance = minor_unit(draft.pool.currency)

        def differs(other: Ruling) -> bool:
            if ruling.refund is None or other.refund is None:
                return ruling.refund is not other.refund
            return abs(other.refund - ruling.refund) > tolerance

        for clause in policy.about(case.category):
            if differs(wrong := policy.rule_on(case, clause)):
                scope = f"For {clause.category}: " if clause.category else ""
                hops = 1 + bool(clause.category or clause.since)
                yield Factor(
                    scope + clause.text(draft.pool.currency),
                    wrong,
                    f'in the help page "{clause.title}"',
                    (f"help:{clause.page}",),
                    hops,
                )
            elif (
                clause.since
                and clause.since > case.placed
                and differs(wrong := policy.rule_on(case._replace(placed=clause.since)))
            ):
                text = f"The update of {day_text(clause.since)} does not count for an order that was placed before it."
                yield Factor(text, wrong, f'in the help page "{clause.title}"', (f"help:{clause.page}",), 2)
        believed = {
            "The customer misremembers when it came.": (
                case._replace(delivered=draft.ago(self.claimed_days)),
                order,
                self.claimed_days,
            ),
            "The customer's membership has lapsed.": (
                case._replace(is_member=True),
                ("profile",),
                self._claims_membership,
            ),
            "It was bought for less than it costs today.": (
                case._replace(price=self.item.price),
                order,
                case.action == "return",
            ),
        }
        for text, (other, sources, applies) in believed.items():
            if applies and case.delivered and differs(wrong := policy.rule_on(other)):
                yield Factor(text, wrong, "on the account", sources, 1)
        if self.condition != "stated" and differs(wrong := policy.rule_on(case._replace(is_opened=False))):
            where, source = (
                ("in a later message", "late")
                if self.condition == "late"
                else ("what the customer says if asked", f"said:{self.goal}")
            )
            yield Factor(f"{capital(self.label)} has been opened.", wrong, where, (source,), 2)
