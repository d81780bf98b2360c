"""Reading `--tasks`: visits that a merchant has written, which are certified as composed ones are."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from msgspec.structs import replace

from errands.catalog.importers.cells import slug
from errands.catalog.terms import words
from errands.kinds.retail.compose.certify import certified
from errands.kinds.retail.compose.draft import ACCOUNT, Draft, Rejected, StoreRules
from errands.kinds.retail.compose.pool import Pool
from errands.kinds.retail.compose.setting import add_shipping_page, draw_store
from errands.kinds.retail.merchant.form import Form
from errands.kinds.retail.merchant.items import WrittenItem
from errands.kinds.retail.merchant.questions import WrittenQuestion
from errands.kinds.retail.merchant.returns import add_return
from errands.kinds.retail.model.goals import Total
from errands.kinds.retail.model.task import Plan, RetailTask
from errands.kinds.retail.store.pricing import shipping_cost
from errands.kinds.retail.store.storefront import Storefront
from errands.models.redaction import Redactor
from errands.models.scrub import Scrubber
from errands.speech.amounts import amounts_in

_LONGEST_NAME = 60
_MODES = {"buy": "buy", "recommend": "recommend", "nothing_fits": "none"}
_PARTS = (*_MODES, "return", "question")
_FAMILIES = {"return": "aftercare", "question": "advise"}


def read_tasks(path: Path, front: Storefront, rules: StoreRules) -> list[RetailTask]:
    form, pool = Form.read(path, front.catalog.currency), Pool(front.catalog)
    form.expect(optional=("task",))
    if not (sections := form.sections("task")):
        raise form.error("it has no tasks; begin each with [[task]], as docs/retail.md shows")
    if not pool.things:
        raise form.error("no category of the catalog has two products in stock; export more products")
    tasks: dict[str, RetailTask] = {}
    scrubber = Scrubber(Redactor.of_environment())
    for section in sections:
        section.expect("request", optional=("name", "situation", "member", "total", *_PARTS))
        request = scrubber.request(section.text("request"), f"{section.place}: the request", guess=False)
        task = _sealed(section, request, Draft(pool, rules, 1, request), front)
        if tasks.setdefault(task.id, task) is not task:
            raise section.error("an earlier task is the same, or has the same `name`; remove or rename one")
    return list(tasks.values())


def _sealed(form: Form, request: str, draft: Draft, front: Storefront) -> RetailTask:
    if not (parts := [name for name in _PARTS if form.sections(name)]):
        raise form.error(f"it does not say what a right outcome is; add one of {', '.join(_PARTS)}")
    draw_store(draft)
    draft.member_until = draft.ago(-200) if form.flag("member") else None
    draft.situation = form.text("situation") or draft.situation
    questions = form.sections("question")
    for section in questions:
        WrittenQuestion(section, request, draft).add(is_alone=len(questions) == 1)
    if parts != ["question"]:  # The reference play answers them before it turns to the rest.
        draft.questions, draft.statements = draft.statements, []
    items = [WrittenItem(each, request, draft, mode) for part, mode in _MODES.items() for each in form.sections(part)]
    for item in items:
        item.add()
    for section in form.sections("return"):
        add_return(section, request, draft)
    if (most := form.money("total")) is not None:
        _add_total(form, request, draft, most, [item for item in items if item.mode == "buy"])
    add_shipping_page(draft)
    draft.level = len(draft.decisions)
    try:
        task = certified(draft, _FAMILIES.get(parts[0], "consult"), front, request=request)
    except Rejected as why:
        fix = "make it simpler, or split it in two"
        raise form.error(f"this task cannot be certified, because {str(why).rstrip('.')}; {fix}") from why
    return replace(task, id=slug(form.text("name"))[:_LONGEST_NAME] or task.id)


def _add_total(form: Form, request: str, draft: Draft, most: Decimal, items: list[WrittenItem]) -> None:
    """The customer never checks a card's price, so only a limit that the request states is fair."""
    if not items:
        raise form.error("`total` limits an order, and nothing is bought; add a `buy`, or remove it")
    if most not in _figures(request, draft.pool.currency):
        raise form.error(f"the request does not name the `total` of {draft.pool.money(most)}; put it in, in figures")

    def cheapest(end: int) -> tuple[Decimal, str]:
        goods = sum((item.fitting[end].price * item.quantity for item in items), Decimal(0))
        return min((goods + shipping_cost(rate, goods), rate.method) for rate in draft.rates)

    (least, method), (dearest, _) = cheapest(0), cheapest(-1)
    if least > most:
        cost = draft.pool.money(least)
        raise form.error(f"the cheapest order that fits costs {cost} with shipping and no codes; raise `total`")
    draft.goals.append(goal := Total(id="total", label="the order", most=most))
    draft.plan |= Plan(shipping=method)
    draft.look(ACCOUNT, "help", ["help:shipping"], query="shipping")
    if dearest > most:
        lines = {name: picks for item in items for name, picks in item.taking(item.fitting[-1]).lines.items()}
        draft.decide(goal.id, f"The order may cost {draft.pool.money(most)} in all.", Plan(lines=lines))


def _figures(request: str, currency: str) -> Iterator[Decimal]:
    yield from amounts_in(request, currency)
    yield from (Decimal(word) for word in words(request) if word[0].isdecimal())
