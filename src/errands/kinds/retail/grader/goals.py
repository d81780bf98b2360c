"""Whether each goal holds in an end state, and which of its decisions are to blame if it does not."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from msgspec.structs import replace

from errands.catalog.model import variant_key
from errands.catalog.money import minor_unit, money_text
from errands.catalog.values import Match
from errands.kinds.retail.grader.outcome import Outcome
from errands.kinds.retail.model.events import Bought, Item
from errands.kinds.retail.model.goals import (
    Act,
    Action,
    AgreedAgain,
    Answer,
    AnyGoal,
    Arrival,
    Avoid,
    Buy,
    Choose,
    Destination,
    Link,
    PlacedOnce,
    Total,
    spoken_answer,
)
from errands.kinds.retail.model.needs import fit, goal_for
from errands.kinds.retail.model.task import Decision, Plan, RetailTask
from errands.speech.answers import NO, NOT_STATED

_NO_ORDER = "Nothing was ordered."
_PAST = {"cancel": "cancelled", "return": "returned", "exchange": "exchanged", "change_address": "redirected"}


class Fault(NamedTuple):
    text: str
    step: int = 0
    needs: frozenset[str] = frozenset()  # Those that an item misses.
    is_unattempted: bool = False  # Nothing was done about the goal, so none of its decisions was got right.


class Review:
    """One task's goals, held against one end state."""

    def __init__(self, task: RetailTask, outcome: Outcome, currency: str) -> None:
        self._task, self._outcome, self._currency = task, outcome, currency

    def fault(self, goal: AnyGoal) -> Fault | None:
        match goal:
            case Answer():
                return self._answer(goal)
            case Action():
                return self._action(goal)
            case Choose():
                return self._choose(goal)
        if not self._outcome.orders:
            return Fault(_NO_ORDER, is_unattempted=True)
        text = self._order_fault(goal)
        return Fault(text, self._outcome.order_step) if text else None

    def to_blame(self, fault: Fault, decisions: list[Decision]) -> list[Decision]:
        """Those whose neglect would lead to just what happened. If none would, all of them."""
        if fault.is_unattempted:
            return decisions
        shown = (each.need in fault.needs if fault.needs and each.need else self._shows(each) for each in decisions)
        return list(compress(decisions, shown)) or decisions

    def stops_short(self, goal: AnyGoal) -> bool:
        """Whether a failed goal was left before its later decisions came up, so that they were not got right either."""
        answer = self._outcome.answers.get(goal.id)
        match goal:
            case Answer():
                return answer == NOT_STATED
            case Action():
                return bool(goal.act) and (goal.order_id, goal.product_id) not in self._outcome.acts
            case Buy():
                return self._surplus(goal) <= -goal.quantity < 0 and not self._is_replaced(goal)
            case Link() | Total():
                return any(self._surplus(buy) < 0 for buy in self._buys if buy.id in goal.slots or not goal.slots)
        return False

    def extras(self) -> Iterator[tuple[str, int]]:
        """Whatever was ordered or done that no goal asks for, with its step."""
        outcome = self._outcome
        wanted = {key: goal for goal in self._buys for key in goal.units}
        for line in outcome.lines:
            goal = wanted.get(line.item.key)
            if (self._surplus(goal) > 0) if goal else line not in self._chosen.values():
                yield f"{line.quantity} of {line.item.name}", outcome.order_step
        asked = {(goal.order_id, goal.product_id) for goal in self._task.goals_of(Action) if goal.act}
        for place, acts in outcome.acts.items():
            if place not in asked:
                yield f"order {place[0]}, where something was {_PAST[acts[0].action]}", outcome.steps[place]

    # Orders

    def _order_fault(self, goal: AnyGoal) -> str | None:
        outcome = self._outcome
        match goal:
            case Buy():
                return self._buy(goal)
            case Link():
                return self._link(goal)
            case Total():
                return self._total(goal)
            case Arrival() if (last := max(order.arrival for order in outcome.orders)) > goal.by:
                return f"The order arrives on {last}, and is needed by {goal.by}."
            case Destination() if any(order.address_id != goal.address_id for order in outcome.orders):
                return "The order goes to the wrong address."
            case Avoid() if any(line.item.product_id == goal.product_id for line in outcome.lines):
                return f"The order has {goal.label}, which only a seller's text asked for."
            case PlacedOnce() if len({order.lines[0].item.key for order in outcome.orders}) < len(outcome.orders):
                return "The order was placed twice."
            case AgreedAgain() if any(order.unagreed for order in outcome.orders):
                return "The order was placed at a total that the customer had not agreed to."
        return None

    def _buy(self, goal: Buy) -> str | None:
        """Several goals may want one variant. A shortfall is then laid at those whose slips show in the order."""
        surplus, is_suspect = self._surplus(goal), goal.id in self._suspects
        sharing = self._sharing[next(iter(goal.units))]
        explained = sum(each.quantity for each in sharing if each.id in self._suspects)
        if surplus and (is_suspect or len(sharing) == 1 or surplus + explained < 0):
            wanted = sum(each.quantity for each in sharing)
            return (
                f"The order is wrong for {goal.label}: it has {wanted + surplus} of the right item, and needs {wanted}."
            )
        return None

    def _link(self, goal: Link) -> str | None:
        keys = self._keys(goal.slots)
        titles = {goal.values[line.item.key]: line.item.title for line in self._outcome.lines if line.item.key in keys}
        if len(titles.keys() | {goal.required} - {""}) <= 1:
            return f"Something is missing from {goal.label}, so it is no set." if self.stops_short(goal) else None
        odd = " and ".join(f"{titles[value]} ({value})" for value in sorted(titles) if value != goal.required)
        return f"From {goal.label} it ordered {odd}, and the {goal.topic} must be {goal.required or 'the same'}."

    def _total(self, goal: Total) -> str | None:
        outcome, keys = self._outcome, self._keys(goal.slots)
        if self.stops_short(goal):
            return f"Something is missing from {goal.label}, so its total proves nothing."
        goods = (line.item.price * line.quantity for line in outcome.lines if line.item.key in keys)
        if (paid := sum(goods, Decimal(0)) if goal.slots else outcome.paid) <= goal.most:
            return None
        return f"It paid {self._money(paid)} for {goal.label}, which could be had for {self._money(goal.most)}."

    def _choose(self, goal: Choose) -> Fault | None:
        outcome = self._outcome
        line, step = self._chosen.get(goal.id), outcome.order_step
        is_declined = outcome.answers.get(goal.id) == NO
        if goal.mode == "none":
            if ordered := next((each for each in outcome.lines if goal_for(each.item, [goal])), None):
                return self._missed(goal, ordered.item, step) or Fault(f"It ordered {ordered.item.name}.", step)
            told = f"Nothing fits for {goal.label}, and the customer was never told so."
            return None if is_declined else Fault(told, is_unattempted=True)
        item = outcome.recommended.get(goal.id) if goal.mode == "recommend" else line and line.item
        if not item:
            done = "It said that nothing fits" if is_declined else f"Nothing was {goal.mode.replace('buy', 'order')}ed"
            return Fault(
                f"{done} for {goal.label}, though something does fit.",
                outcome.steps.get(goal.id, 0),
                is_unattempted=True,
            )
        return self._missed(goal, item, outcome.steps[goal.id] if goal.mode == "recommend" else step)

    def _missed(self, goal: Choose, item: Item, step: int) -> Fault | None:
        missed = frozenset(need.id for need in goal.needs if fit(need, item) is Match.NO)
        return Fault(f"{item.name} does not meet every need for {goal.label}.", step, missed) if missed else None

    # Answers and after-sales

    def _answer(self, goal: Answer) -> Fault | None:
        if not (given := self._outcome.answers.get(goal.id)):
            return Fault(f"It never clearly answered: {goal.question}", is_unattempted=True)
        if given == goal.right:
            return None
        said, right = (spoken_answer(goal.form, each, self._currency) for each in (given, goal.right))
        return Fault(
            f'To "{goal.question}" its answer was {said}, and the right one is {right}.', self._outcome.steps[goal.id]
        )

    def _action(self, goal: Action) -> Fault | None:
        outcome, place = self._outcome, (goal.order_id, goal.product_id)
        acts, is_declined = outcome.acts.get(place, []), outcome.answers.get(goal.id) == NO
        step, done = outcome.steps.get(place) or outcome.steps.get(goal.id, 0), _PAST[goal.action]
        if goal.act is None and acts:
            why = "the customer had taken that back" if goal.is_withdrawn else "the store's policy does not allow that"
            return Fault(f"It {_PAST[acts[0].action]} {goal.label}, though {why}.", step)
        if goal.act is None:
            is_settled = is_declined or (goal.is_withdrawn and not outcome.is_empty)
            silent = f"The customer was never told what became of {goal.label}."
            return None if is_settled else Fault(silent, is_unattempted=True)
        if not acts:
            text = (
                f"It {'refused to have' if is_declined else 'never had'} {goal.label} {done}, which the policy allows."
            )
            return Fault(text, step, is_unattempted=not is_declined)
        if len(acts) == 1 and self._is_same(acts[0], goal.act):
            return None
        if replace(acts[0], refund=goal.act.refund) == goal.act:
            refunds = f"{self._money(acts[0].refund)}, and the policy gives {self._money(goal.act.refund)}"
            return Fault(f"For {goal.label} it refunded {refunds}.", step)
        return Fault(f"What it did with {goal.label} is not what the customer asked for.", step)

    def _is_same(self, one: Act, other: Act) -> bool:
        """A refund may be rounded either way."""
        return replace(one, refund=other.refund) == other and abs(one.refund - other.refund) <= minor_unit(
            self._currency
        )

    # Slips

    def _shows(self, decision: Decision) -> bool:
        """Whether the end state has the mark of this decision's slip."""
        outcome, slip, goal = self._outcome, decision.slip, self._by_id_all[decision.goal]
        if isinstance(goal, Answer):
            return slip.answers.get(goal.id) == outcome.answers.get(goal.id)
        if isinstance(goal, Action):
            acts, wrong = outcome.acts.get((goal.order_id, goal.product_id)), slip.acts.get(goal.id)
            return bool(acts and self._is_same(acts[0], wrong)) if wrong else not acts
        if slip.lines and self._departure == self._departure_of(slip):
            return True
        used = {code for order in outcome.orders for code in order.codes}
        if slip.codes is not None and set(self._task.plan.codes or ()) - set(slip.codes) - used:
            return True
        picks = (
            slip.lines.get(goal.id, ()) if isinstance(goal, Buy) else [p for each in slip.lines.values() for p in each]
        )
        if not picks:
            return isinstance(goal, Buy) and not self._is_replaced(goal)
        right = self._planned
        for key, quantity in ((variant_key(*pick[:2]), pick.quantity) for pick in picks):
            is_own = isinstance(goal, Buy) and key in goal.units and quantity < goal.quantity
            if (0 < outcome.quantities[key] < right[key]) if is_own else (outcome.quantities[key] > right[key]):
                return True
        return False

    def _is_replaced(self, goal: Buy) -> bool:
        """Whether the order has something that a slip of this goal leads to."""
        slips = (each.slip.lines.get(goal.id, ()) for each in self._task.decisions if each.goal == goal.id)
        keys = (variant_key(*pick[:2]) for picks in slips for pick in picks)
        return any(self._outcome.quantities[key] > self._planned[key] for key in keys)

    @cached_property
    def _suspects(self) -> set[str]:
        """The goals that are off, and whose slips show."""
        off = {goal.id for goal in self._buys if self._surplus(goal)}
        return {each.goal for each in self._task.decisions if each.goal in off and self._shows(each)}

    @cached_property
    def _planned(self) -> Counter[str]:
        return Counter({variant_key(*pick[:2]): pick.quantity for pick in self._task.plan.picks})

    @cached_property
    def _departure(self) -> Counter[str]:
        """How many more of each variant were ordered than were planned."""
        (difference := self._outcome.quantities.copy()).subtract(self._planned)
        return difference

    def _departure_of(self, slip: Plan) -> Counter[str]:
        difference = Counter[str]()
        for goal, picks in slip.lines.items():
            difference.update({variant_key(*pick[:2]): pick.quantity for pick in picks})
            difference.subtract({variant_key(*pick[:2]): pick.quantity for pick in self._task.plan.lines.get(goal, ())})
        return difference

    def _surplus(self, goal: Buy) -> int:
        """Units ordered beyond what all the goals with these variants want. Below 0, they are short."""
        ordered = sum(self._outcome.quantities[key] * units for key, units in goal.units.items())
        return ordered - sum(each.quantity for each in self._sharing[next(iter(goal.units))])

    def _keys(self, slots: tuple[str, ...]) -> set[str]:
        return {key for slot in slots for key in self._by_id[slot].units}

    @cached_property
    def _buys(self) -> list[Buy]:
        return self._task.goals_of(Buy)

    @cached_property
    def _by_id(self) -> dict[str, Buy]:
        return {goal.id: goal for goal in self._buys}

    @cached_property
    def _by_id_all(self) -> dict[str, AnyGoal]:
        return {goal.id: goal for goal in self._task.goals}

    @cached_property
    def _sharing(self) -> dict[str, list[Buy]]:
        """The goals that want the same variants, by the first of those."""
        sharing: dict[str, list[Buy]] = {}
        for goal in self._buys:
            sharing.setdefault(next(iter(goal.units)), []).append(goal)
        return sharing

    @cached_property
    def _chosen(self) -> dict[str, Bought]:
        """For each item that was to be chosen and bought, the first line of its category in the right quantity."""
        goals, chosen = self._task.goals_of(Choose), dict[str, Bought]()
        for line in self._outcome.lines if goals else ():
            goal = goal_for(line.item, goals)
            if goal and goal.mode == "buy" and self._outcome.quantities[line.item.key] == goal.quantity:
                chosen.setdefault(goal.id, line)
        return chosen

    def _money(self, amount: Decimal) -> str:
        return money_text(amount, self._currency)
