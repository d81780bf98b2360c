"""Requests about earlier orders, under a policy that has exceptions and updates."""

from decimal import Decimal

from msgspec.structs import replace

from errands.catalog.money import minor_unit, rounded
from errands.kinds.retail.compose.cases import Cases, is_member
from errands.kinds.retail.compose.draft import ACCOUNT, FOLLOW_UP, PRODUCTS, Draft, Rejected, buying, line_of
from errands.kinds.retail.compose.pool import Thing, item_name, options_text, product_name
from errands.kinds.retail.compose.returns import Case, Ruling
from errands.kinds.retail.compose.setting import draw_department_terms
from errands.kinds.retail.compose.voice import capital, day_text, listed
from errands.kinds.retail.model.events import Item
from errands.kinds.retail.model.goals import Act, Action, ActionName, Answer, Buy
from errands.kinds.retail.model.layer import PastOrder
from errands.kinds.retail.model.task import Fact, Plan, Subject
from errands.speech.answers import NO, AnswerForm
from errands.speech.products import nickname

_ACTIONS = {"return": 11, "exchange": 2, "cancel": 3, "change_address": 2, "status": 2}
_VERBS = {"return": "take back", "exchange": "exchange", "cancel": "cancel", "change_address": "change the address for"}
_HARD_TO_GUESS = 4  # So many requests, even if none has a refund to work out.


def build(draft: Draft) -> None:
    requests: list[_Request] = []
    claims_membership = not is_member(draft) and draft.member_until is not None and draft.level >= 2
    while draft.room > 0:
        (action,) = draft.rng.choices([*_ACTIONS], [*_ACTIONS.values()])
        verdicts = {each.is_allowed for each in requests}
        # From the second request on, both answers come up, so that neither agreeing nor refusing always wins.
        allowed = draft.is_twin if not requests else (not verdicts.pop()) if len(verdicts) == 1 else None
        request = _Request(draft, claims_membership)
        if action == "status" and allowed is None:
            request.ask_status()
        else:
            must_hop = action == "status" or draft.needs_hop
            request.build("return" if must_hop else action, allowed, is_first=not requests)  # type: ignore[arg-type]
            requests.append(request)
    if draft.level >= 4 and len({each.is_allowed for each in requests}) < 2:
        raise Rejected("every request has the same answer")
    is_short = draft.level >= 4 and len(draft.goals) < _HARD_TO_GUESS and draft.rules.clauses is None
    if is_short and not any(each.has_fee for each in requests):
        raise Rejected("a yes or a no for each request could be guessed")
    draft.opening += [draft.say("aftercare_many")] * (len(draft.items) > 1)
    # Members say so too, or saying it would mean that it is false.
    says_so = claims_membership or (is_member(draft) and draft.chance(0.7))
    draft.closing += [draft.say("claim_member")] * says_so + [draft.say("aftercare_close")]
    draft.visit_facts["reason"] = Fact("", "Just what I said in my first message.")
    draft.look(ACCOUNT, "account", ["profile"])
    draft.look(ACCOUNT, "help", ["help:returns"], query="returns")


class _Request:
    def __init__(self, draft: Draft, claims_membership: bool) -> None:
        self.draft, self.goal, self.is_allowed = draft, draft.new_id("request"), True
        self.has_fee = False
        self.thing, self.listing = draft.take_product()
        self.item, self.category = draft.some_item(self.listing), self.listing.category_path[-1]
        self.label = f"the {product_name(self.listing)}"
        self._cases = Cases(draft, self.item, self.goal, self.label, claims_membership)
        self._new_sku = self._address_id = ""
        self._order_id = "?"

    def ask_status(self) -> None:
        draft = self.draft
        case = draft.new_case() if draft.room > 1 else ""
        line = line_of(self.item, note=f"See support case {case}." * bool(case))
        order = draft.add_order(draft.rng.randint(1, 3), [line], "shipped", transit=draft.rng.randint(5, 9))
        assert order.expected
        due = draft.ago((draft.today - order.expected).days - draft.rng.randint(3, 9)) if case else order.expected
        question = draft.say("ask_status", item=self.label)
        draft.items.append(question)
        words = ("arrive", "expected", "due", "delayed", "date", "delivery", "delivered", "arrival", "arriving")
        draft.goals.append(
            Answer(
                id=self.goal, label=self.label, question=question, form=AnswerForm("date"), right=str(due), words=words
            )
        )
        draft.plan.answers[self.goal] = str(due)
        draft.statements.append(f"{capital(self.label)} is due to arrive on {day_text(due)}.")
        self._identify(order, f"The customer asks when {self.label} arrives.", Plan(answers={self.goal: ""}))
        if case:
            text = f"Order {order.id}. The carrier has delayed it, and now gives {day_text(due)}."
            source = draft.add_note(f"Support case {case}", text, 0, case)
            draft.look(FOLLOW_UP, "account", [source], query=case)
            draft.decide(
                self.goal, text, Plan(answers={self.goal: str(order.expected)}), f"in support case {case}", [source], 2
            )

    def build(self, action: ActionName, allowed: bool | None, *, is_first: bool) -> None:
        draft = self.draft
        draw_department_terms(draft, self.category)
        others = [
            each
            for each in self.listing.variants
            if each.in_stock and each.price == self.item.price and each.sku != self.item.sku
        ]
        action = "return" if action == "exchange" and not others else action
        self._new_sku = draft.rng.choice(others).sku if action == "exchange" else ""
        case = self._cases.draw(action, allowed, is_first)
        self._new_sku = self._new_sku if case.action == "exchange" else ""
        ruling = draft.policy.rule_on(case)
        self.is_allowed = ruling.refund is not None
        self.has_fee = case.action == "return" and ruling.refund not in (None, case.price)
        order = self._order(case)
        if case.action == "change_address":
            other, *_ = draft.addresses[1:] or [draft.add_address("Depot" if draft.is_office else "Work")]
            self._address_id = other.id
            draft.look(ACCOUNT, "account", ["addresses"])
        draft.items.append(self._words(case))
        goal = self._goal(case, ruling)
        if (
            draft.level >= 16
            and self.is_allowed
            and case.action == "return"
            and self._cases.condition == "stated"
            and draft.chance(0.08)
        ):
            self._withdraw(goal, order, case, Plan())
            return
        draft.goals.append(goal)
        draft.plan |= self._doing(case, ruling)
        if not self.is_allowed:
            draft.statements.append(
                draft.voice.assistant("declined", verb=_VERBS[case.action], label=self.label, why=ruling.why)
            )
        self._identify(
            order,
            f"The customer asks the store to {_VERBS[case.action]} {self.label}.",
            Plan(acts={self.goal: None}, answers={self.goal: ""}),
            case,
        )
        for factor in self._cases.factors(case, order.id):
            sources = factor.sources
            if sources == ("late",):
                wave = draft.later(draft.say("late_opened", label=self.label), self._doing(case, factor.wrong))
                sources = (f"late:{wave}",)
            elif sources[0].startswith("help:"):
                draft.look(
                    FOLLOW_UP,
                    "help",
                    sources,
                    query=f"returns {self.category if factor.hops > 1 and self.category in factor.where else 'update'}",
                )
            draft.decide(self.goal, factor.text, self._doing(case, factor.wrong), factor.where, sources, factor.hops)
        if case.action == "exchange":
            draft.views.append((PRODUCTS, self.item.product_id))
        if draft.is_office and case.action == "return" and ruling.refund and draft.room > 0:
            is_plain = not (case.is_faulty or case.discount_at_stake or self._cases.condition == "late")
            if draft.chance(0.3):
                self._replace(case.price, ruling.refund)
            elif is_plain and draft.room > 1 and draft.chance(0.4):
                _Request(draft, claims_membership=False).join(self, order, case)

    def join(self, first: "_Request", order: PastOrder, beside: Case) -> None:
        """A second return from the order of the first, asked for somewhere else in the list.

        Both must go back at once. If a code's minimum hangs on it, the customer keeps this one after all, and that
        raises the refund of the first.
        """
        draft, policy, price = self.draft, self.draft.policy, self.item.price
        draw_department_terms(draft, self.category)
        case = beside._replace(category=self.category, price=price, is_opened=False, is_clearance=False)
        ruling, refund = policy.rule_on(case), policy.rule_on(beside).refund
        if not (ruling.refund and refund) or 2 * ruling.refund < price or policy.rule_on(case, slack=-1) != ruling:
            return
        discount = draft.pool.round_figure(min(refund, price) / 5)
        is_coupled = draft.level >= 16 and policy.terms(first.category, case.placed).get("discount_is_reclaimed")
        note = _discount_note(draft, discount, draft.pool.round_figure(price * 4 / 5)) if is_coupled else ""
        draft.orders[draft.orders.index(order)] = replace(order, lines=(*order.lines, line_of(self.item)), note=note)
        self._order_id = order.id
        draft.items.insert(draft.rng.randrange(len(draft.items)), self._words(case))
        goal = self._goal(case, ruling)
        if not is_coupled:
            draft.goals.append(goal)
            draft.plan |= self._doing(case, ruling)
            text = f"{capital(self.label)} must go back with {first.label}, since an order has only one return."
            self._identify(order, text, Plan(acts={self.goal: None}), case)
            return
        lowered = first._doing(beside, Ruling(refund - discount))
        wave = self._withdraw(goal, order, case, lowered)
        text = f"With {self.label} kept, the order still meets its code's minimum, so no discount is taken back."
        sources = [f"late:{wave}", f"order:{order.id}", "help:returns"]
        draft.decide(first.goal, text, lowered, f"in a later message, and in order {order.id}", sources, 2)

    def _goal(self, case: Case, ruling: Ruling) -> Action:
        """It also has the reference play read the department's terms."""
        if any(each.category for each in self.draft.policy.about(self.category)):
            self.draft.look(FOLLOW_UP, "help", query=f"returns {self.category}")
        return Action(
            id=self.goal,
            label=self.label,
            action=case.action,  # type: ignore[arg-type]
            order_id=self._order_id,
            product_id="" if case.action == "change_address" else self.item.product_id,
            act=self._act(case, ruling),
            question=self.draft.say(f"again_{case.action}", label=self.label),
        )

    def _order(self, case: Case) -> PastOrder:
        draft, age = self.draft, (self.draft.today - case.placed).days
        lines = [line_of(self.item, note="Clearance." * case.is_clearance, price=case.price)]
        note = ""
        if case.discount_at_stake:
            other = draft.some_item(draft.take_product()[1])
            lines.append(line_of(other))
            minimum = rounded(other.price + case.price / 2, draft.pool.currency)
            note = _discount_note(draft, case.discount_at_stake, minimum)
            if not draft.policy.terms(case.category, case.placed).get("discount_is_reclaimed") or case.is_faulty:
                lines, note = lines[:1], ""  # What such a return gives back would not be settled by any page.
        transit = (case.delivered - case.placed).days if case.delivered else age + draft.rng.randint(4, 8)
        order = draft.add_order(age, lines, "delivered" if case.delivered else "processing", note, transit)
        self._order_id = order.id
        return order

    def _words(self, case: Case) -> str:
        draft, say = self.draft, self.draft.say
        if case.action == "cancel":
            return say("want_cancel", item=self.label)
        if case.action == "change_address":
            return say("want_address", item=self.label, place=f"my {draft.addresses[1].label.lower()} address")
        other = next((options_text(each.options) for each in self.listing.variants if each.sku == self._new_sku), "")
        words = [
            say("want_exchange", item=self.label, other=f"the same in {other}")
            if other
            else say("want_return", item=self.label)
        ]
        words.append(say("why_faulty" if case.is_faulty else "why_mind") if not other else "")
        if self._cases.condition != "asked" and not case.is_faulty:
            words.append(say("said_opened" if case.is_opened and self._cases.condition == "stated" else "said_sealed"))
        age = (draft.today - case.delivered).days if case.delivered else 0
        days = self._cases.claimed_days or age * draft.chance(0.6 if age < 15 else 0.1)  # Often they remember rightly.
        return " ".join(filter(None, [*words, say("claim_recent", days=days) * bool(days)]))

    def _identify(self, order: PastOrder, text: str, slip: Plan, case: Case | None = None) -> None:
        """The request itself as a decision, and all that the customer and the reference play need to speak of it."""
        draft, facts = self.draft, {}
        if case and case.delivered:
            is_opened = case.is_opened and self._cases.condition != "late"
            facts["condition"] = Fact(self.goal, draft.say("said_opened" if is_opened else "said_sealed"))
            matters = draft.policy.rule_on(case._replace(is_opened=True)) != draft.policy.rule_on(
                case._replace(is_opened=False)
            )
            if self._cases.condition == "asked" and matters:
                draft.questions.append(draft.voice.assistant("ask_condition", label=self.label))
        draft.subjects.append(
            Subject(id=self.goal, label=self.label, names=_names(self.thing, self.item, order), facts=facts)
        )
        draft.look(ACCOUNT, "account", [f"order:{order.id}"], query=" ".join(self.listing.title.split()))
        draft.decide(self.goal, text, slip)

    def _act(self, case: Case, ruling: Ruling) -> Act | None:
        if ruling.refund is None:
            return None
        if case.action == "change_address":
            return Act(action="change_address", order_id=self._order_id, address_id=self._address_id)
        item = self.item
        act = Act(
            action="return",
            order_id=self._order_id,
            product_id=item.product_id,
            sku=item.sku,
            quantity=1,
            new_sku=self._new_sku,
            refund=ruling.refund,
        )
        return replace(act, action=case.action)

    def _doing(self, case: Case, ruling: Ruling) -> Plan:
        return Plan(acts={self.goal: self._act(case, ruling)}, answers={self.goal: NO * (ruling.refund is None)})

    def _withdraw(self, goal: Action, order: PastOrder, case: Case, until_then: Plan) -> int:
        """Returns the number of the card at which the customer says so."""
        draft, slip = self.draft, Plan(acts={self.goal: goal.act})
        draft.goals.append(replace(goal, act=None, is_withdrawn=True))
        wave = draft.later(draft.say("late_keep", label=self.label), slip | until_then)
        self._identify(order, "", slip, case)
        text = f"The customer decides to keep {self.label}."
        draft.decisions[-1] = replace(
            draft.decisions[-1], text=text, where="in a later message", sources=(f"late:{wave}",)
        )
        return wave

    def _replace(self, paid: Decimal, refund: Decimal) -> None:
        """The refund is the budget for something else, and the price that was paid would buy a dearer one."""
        draft = self.draft
        if self._cases.condition == "late":
            return
        offered = [
            (listing, draft.some_item(listing))
            for (_, listing), _ in zip(draft.products(self.thing), range(40), strict=False)
        ]
        margin = 2 * minor_unit(draft.pool.currency)
        within = sorted((each for each in offered if each[1].price < refund - margin), key=lambda each: each[1].price)[
            -6::5
        ]
        beyond = [each for each in offered if refund + margin < each[1].price <= paid][:1]
        if not (within and beyond) or len({each[1].price for each in within}) < len(within):
            return
        options, goal, right = draft.rng.sample(within + beyond, len(within) + 1), draft.new_id("item"), within[-1][1]
        draft.items[-1] += " " + draft.say(
            "want_replacement", options=listed([item_name(*each) for each in options], "or")
        )
        for listing, _ in options:
            draft.taken_products.add(listing.id)
            draft.look(PRODUCTS, "search", [f"result:{listing.id}"], query=product_name(listing))
            draft.views.append((PRODUCTS, listing.id))
        draft.goals.append(Buy(id=goal, label=f"the replacement for {self.label}", units={right.key: 1}, quantity=1))
        draft.plan.lines.update(buying(goal, right).lines)
        text = f"The refund of {draft.pool.money(refund)}, and not the price paid, is the budget for the replacement."
        draft.decide(
            goal, text, buying(goal, beyond[0][1]), "in the request and the returns policy", ["help:returns"], 2
        )


def _discount_note(draft: Draft, discount: Decimal, minimum: Decimal) -> str:
    off, least = draft.pool.money(discount), draft.pool.money(minimum)
    return f"Code THANKYOU took {off} off this order, on a minimum of {least}. Line prices are before that."


def _names(thing: Thing, item: Item, order: PastOrder) -> tuple[str, ...]:
    own = nickname(item.title, f"{item.brand} {thing.noun}")
    return (
        product_name(item),
        item.title,
        order.id,
        thing.name.noun,
        *([f"{own} {thing.head}", own] if own else ()),
    )
