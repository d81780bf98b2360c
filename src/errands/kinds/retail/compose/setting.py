"""The parts of a store that every task has: shipping, a returns policy, and an order history."""

from decimal import Decimal

from errands.kinds.retail.compose.draft import Draft, line_of
from errands.kinds.retail.compose.pool import Thing
from errands.kinds.retail.compose.returns import Clause, Rule
from errands.kinds.retail.compose.voice import Person
from errands.kinds.retail.model.layer import HelpPage, OrderLine, ShippingRate

_MANY_DOUBTS = 32  # The level.
_OLDEST_ORDER = 700  # Days.
_ORDINARY_NOTES = (
    "Left with a neighbour.",
    "Delivered to reception.",
    "Invoice sent to accounts.",
    "Arrived a day late.",
)
_WINDOWS = (14, 21, 30, 45, 60)


def draw_store(draft: Draft) -> None:
    """Rates and general terms, which a merchant's own rules replace."""
    rng, amount = draft.rng, draft.pool.amount
    standard = (
        (Decimal(0), amount(rng.choice((4.9, 5.9, 7.5, 8.9)))),
        (amount(rng.choice((60, 75, 100, 150))), Decimal(0)),
    )
    express = ((Decimal(0), amount(rng.choice((12, 15, 19, 24)))),)
    drawn = ShippingRate("standard", rng.randint(5, 8), standard), ShippingRate("express", rng.randint(1, 3), express)
    draft.rates = draft.rules.rates or drawn
    if draft.chat_only:  # Such an assistant knows only the merchant's own terms, and no account.
        draft.policy.clauses = list(draft.rules.clauses or ())
        return
    draft.policy.clauses = list(_general_terms(draft) if draft.rules.clauses is None else draft.rules.clauses)
    if draft.chance(0.5):
        draft.member_until = draft.ago(rng.choice((-200, -90, 20, 70)))


def draw_department_terms(draft: Draft, category: str) -> None:
    """Perhaps give a category terms of its own, the first time that a request is about it."""
    is_drawn = (category, "terms") in draft.taken_things
    draft.taken_things.add((category, "terms"))
    if is_drawn or draft.rules.clauses is not None or not draft.chance(0.7 if draft.level >= 4 else 0.2):
        return
    rules: list[Rule] = ["window_days", "return_fee", "opened_fee_percent" if draft.chance(0.5) else "unopened_only"]
    own = [Clause(rule, _value(draft, rule), category) for rule in draft.rng.sample(rules, draft.rng.randint(1, 2))]
    draft.policy.clauses += own
    if draft.level >= 4 and draft.chance(0.5):
        draft.policy.clauses.append(_update(draft, draft.rng.choice(own)))


def add_shipping_page(draft: Draft) -> None:
    money, sentences = draft.pool.money, []
    for rate in draft.rates:
        bands = [
            (money(price) if price else "free") + (f" from {money(least)}" if least else "")
            for least, price in rate.bands
        ]
        sentences.append(
            f"{rate.method.capitalize()} shipping arrives {rate.days} calendar days after the order: "
            f"{', '.join(bands)}."
        )
    if remote := next((each for each in draft.addresses if each.surcharge or each.extra_days), None):
        extra = f"{remote.extra_days} more days, and costs {money(remote.surcharge)} more even when shipping is free"
        sentences.append(f"To an address that the account marks as a remote area, every method takes {extra}.")
    sentences.append("Thresholds count the goods after discounts.")
    sentences += [] if draft.rules.rates else ["A carrier may add a surcharge at checkout."]
    draft.pages.append(
        HelpPage(id="shipping", title="Shipping", text=" ".join(sentences), keywords="cost time arrive rate")
    )
    rules = (
        "Codes for products are applied first, and a product takes only one. An order also takes one code for the "
        "whole order, whose minimum counts what is left after the others. A quote shows what an order comes to."
    )
    draft.pages.append(HelpPage(id="codes", title="How discount codes work", text=rules))


def fill_history(draft: Draft, orders_for_a_decision: int) -> None:
    """Orders that decide nothing. From the office level they are far more than the calls allow an agent to read."""
    rng = draft.rng
    number = orders_for_a_decision * draft.level if draft.is_office else rng.randint(2, 3 + draft.level)
    while len(draft.people) < (min(6, draft.level // 2) if draft.is_office else 0):
        draft.new_person()
    heads = {head for _, head in draft.taken_things}
    things = [thing for thing in draft.pool.things if thing.head in heads]
    things += rng.sample(draft.pool.things, min(len(draft.pool.things), 8))
    people = [draft.customer, *draft.people]
    for _ in range(number):
        drawn = (_ordinary_line(draft, rng.choice(people), rng.choice(things)) for _ in range(rng.choice((1, 1, 1, 2))))
        if lines := list({line.product_id: line for line in drawn if line}.values()):
            note = rng.choice(_ORDINARY_NOTES) if draft.chance(0.1) else ""
            draft.add_order(rng.randint(8, _OLDEST_ORDER), lines, note=note)


def _ordinary_line(draft: Draft, person: Person, thing: Thing) -> OrderLine | None:
    items = thing.items_for(person.gender)
    if not items or not draft.taken_things.isdisjoint({(person.name, thing.head), ("*", thing.head)}):
        return None
    item = draft.rng.choice(items)
    return None if item.product_id in draft.taken_products else line_of(item, person.name)


def _general_terms(draft: Draft) -> list[Clause]:
    rules: list[Rule] = ["return_fee", "opened_fee_percent", "member_extra_days", "clearance_is_final"]
    rules += ["cancel_days", "redirect_limit", "discount_is_reclaimed"]
    chosen = [rule for rule in rules if draft.chance(0.75 if draft.level >= 4 else 0.4)]
    if draft.level >= _MANY_DOUBTS and draft.chance(0.7):
        # Only some departments then care whether an item was opened, and there is no patience to ask it of all.
        chosen = [rule for rule in chosen if rule != "opened_fee_percent"]
    clauses = [Clause(rule, _value(draft, rule)) for rule in ("window_days", *chosen, "faulty_days")]
    updatable = [each for each in clauses if each.rule in ("window_days", "return_fee", "opened_fee_percent")]
    number = min(len(updatable), (draft.level >= 4) + (draft.level >= 16))
    return clauses + [_update(draft, each) for each in draft.rng.sample(updatable, number)]


def _update(draft: Draft, clause: Clause) -> Clause:
    others = [value for _ in range(8) if (value := _value(draft, clause.rule)) != clause.value]
    return Clause(
        clause.rule, others[0] if others else Decimal(0), clause.category, draft.ago(draft.rng.randint(18, 55))
    )


def _value(draft: Draft, rule: Rule) -> Decimal:
    rng = draft.rng
    if rule == "return_fee":  # One of many values, or other tasks would give the refund away.
        return draft.pool.amount(rng.randint(29, 79) / 10)
    if rule == "redirect_limit":
        return draft.pool.amount(rng.choice((40, 75, 120)))
    choices = {
        "window_days": _WINDOWS,
        "member_extra_days": (15, 30),
        "faulty_days": (120, 180),
        "opened_fee_percent": (10, 15, 20, 25),
        "cancel_days": (2, 4),
    }
    return Decimal(rng.choice(choices.get(rule, (1,))))
