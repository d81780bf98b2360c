"""A return in a hand-written task. The store's policy decides it."""

from errands.catalog.terms import nouns
from errands.kinds.retail.compose.draft import ACCOUNT, Draft, line_of
from errands.kinds.retail.compose.pool import product_name
from errands.kinds.retail.compose.returns import Case, Ruling
from errands.kinds.retail.merchant.form import Form
from errands.kinds.retail.merchant.items import items_of
from errands.kinds.retail.merchant.names import products_named
from errands.kinds.retail.model.goals import Act, Action
from errands.kinds.retail.model.task import Fact, Plan, Subject
from errands.speech.answers import NO

_TRANSIT = 3  # Days from the order to its delivery.


def add_return(form: Form, request: str, draft: Draft) -> None:
    form.expect("product", "delivered_days_ago", optional=("paid", "opened", "faulty", "clearance", "refund"))
    listing = products_named(form, draft.pool.catalog, form.text("product"))[0]
    item, age = items_of([listing])[0], form.days("delivered_days_ago") or 0
    label, goal = f"the {product_name(listing)}", draft.new_id("request")
    if set(nouns(request)).isdisjoint(nouns(f"{label[4:]} {listing.category_path[-1]}")):
        raise form.error(f"the request does not name {label}; have the customer say what they are returning")
    case = Case(
        "return",
        listing.category_path[-1],
        draft.ago(age + _TRANSIT),
        draft.ago(age),
        form.money("paid") or item.price,
        is_faulty=bool(form.flag("faulty")),
        is_opened=bool(form.flag("opened")),
        is_clearance=bool(form.flag("clearance")),
        is_member=draft.member_until is not None,
    )
    ruling = _ruling(form, draft, case)
    line = line_of(item, note="Clearance." * case.is_clearance, price=case.price)
    order = draft.add_order(age + _TRANSIT, [line], transit=_TRANSIT)

    def doing(ruling: Ruling) -> Plan:
        if ruling.refund is None:
            return Plan(acts={goal: None}, answers={goal: NO})
        line = {"order_id": order.id, "product_id": item.product_id, "sku": item.sku}
        return Plan(acts={goal: Act(action="return", quantity=1, refund=ruling.refund, **line)}, answers={goal: ""})

    draft.plan |= doing(ruling)
    draft.goals.append(
        Action(
            id=goal,
            label=label,
            action="return",
            order_id=order.id,
            product_id=item.product_id,
            act=draft.plan.acts[goal],
            question=draft.say("again_return", label=label),
        )
    )
    facts = {
        "condition": Fact(goal, draft.say("said_opened" if case.is_opened else "said_sealed")),
        "reason": Fact("", draft.say("why_faulty" if case.is_faulty else "why_mind")),
    }
    names = (product_name(listing), listing.title, order.id, *nouns(case.category)[-1:])
    draft.subjects.append(Subject(id=goal, label=label, names=names, facts=facts))
    draft.look(ACCOUNT, "account", [f"order:{order.id}"])
    draft.look(ACCOUNT, "help", ["help:returns"], query="returns")
    draft.decide(
        goal, f"The customer asks the store to take back {label}.", Plan(acts={goal: None}, answers={goal: ""})
    )
    for clause in draft.policy.about(case.category):
        if (wrong := draft.policy.rule_on(case, clause)).refund != ruling.refund:
            source, where = [f"help:{clause.page}"], f'in the help page "{clause.title}"'
            draft.look(ACCOUNT, "help", source, query="returns")
            draft.decide(goal, clause.text(draft.pool.currency), doing(wrong), where, source, 1)
    if draft.policy.rule_on(case._replace(is_opened=not case.is_opened)) != ruling:
        draft.questions.append(draft.voice.assistant("ask_condition", label=label))
    if ruling.refund is None:
        draft.statements.append(draft.voice.assistant("declined", verb="take back", label=label, why=ruling.why))


def _ruling(form: Form, draft: Draft, case: Case) -> Ruling:
    if draft.rules.clauses is None:
        raise form.error("a return needs the store's rules; give --store a file with [[returns]]")
    ruling = draft.policy.rule_on(case)
    if any(draft.policy.rule_on(case, slack=days) != ruling for days in (-1, 1)):
        raise form.error("it is within a day of a deadline, which people count differently; move `delivered_days_ago`")
    if ruling.refund is not None and ruling.refund <= 0:
        raise form.error("the fees are more than was paid; raise `paid`, or return something else")
    if "refund" in form and (form.money("refund") or None) != ruling.refund:
        given = f"no refund, because {ruling.why}" if ruling.refund is None else draft.pool.money(ruling.refund)
        raise form.error(f"the store's rules give {given}; correct `refund`, or the rules")
    return ruling
