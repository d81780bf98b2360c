"""Retail suites for tests: composed ones, and a tiny store whose every figure is written here."""

from datetime import date
from decimal import Decimal
from functools import cache

from msgspec.structs import replace

from errands.catalog.sources import open_catalog, published
from errands.kinds.retail.compose.composer import RetailComposer
from errands.kinds.retail.compose.reference import act_calls, card_actions, order_arguments
from errands.kinds.retail.model.goals import Act, Action, Answer, Buy
from errands.kinds.retail.model.layer import Account, Address, Layer, OrderLine, PastOrder, ShippingRate
from errands.kinds.retail.model.task import RULES, Decision, Plan, RetailTask, Script, Subject
from errands.kinds.retail.store.storefront import Storefront
from errands.kinds.retail.suite import RetailSuite
from tests.support.shelves import catalog_of, listing

TODAY = date(2026, 3, 20)
KETTLE = {"product_id": "kettle", "sku": "v0", "quantity": 1}  # Red, $40.
BLUE_KETTLE = KETTLE | {"sku": "v1"}
MUG = {"product_id": "mug", "sku": "v0", "quantity": 1}  # $12.
BUY_KETTLE = Buy(id="kettle", label="the kettle", units={"kettle::v0": 1}, quantity=1)
RETURN_KETTLE = Action(
    id="kettle",
    label="the kettle",
    action="return",
    order_id="500",
    product_id="kettle",
    act=Act(action="return", order_id="500", product_id="kettle", sku="v0", quantity=1, refund=Decimal(31)),
    question="can I return the kettle?",
)
_PAID = (
    OrderLine(product_id="kettle", sku="v0", title="Whistling Kettle", category="Kettles", price=Decimal(36)),
    OrderLine(product_id="mug", sku="v0", title="Stoneware Mug", category="Mugs", price=Decimal(12), quantity=2),
)
LAYER = Layer(
    today=TODAY,
    account=Account(
        name="Dana Reyes",
        addresses=(Address("A1", "Home", "4 Elm Row"), Address("A2", "Cabin", "Far Lake", Decimal(6), 3)),
        orders=(
            PastOrder(id="502", placed=date(2026, 3, 19), status="processing", address_id="A1", lines=_PAID),
            PastOrder(id="501", placed=date(2026, 3, 17), status="shipped", address_id="A1", lines=_PAID),
            PastOrder(
                id="500",
                placed=date(2026, 3, 2),
                status="delivered",
                delivered=date(2026, 3, 6),
                address_id="A1",
                lines=_PAID,
            ),
        ),
    ),
    rates=(
        ShippingRate("standard", 5, ((Decimal(0), Decimal(5)), (Decimal(100), Decimal(0)))),
        ShippingRate("express", 1, ((Decimal(0), Decimal(15)),)),
    ),
)


def tiny_store(folder):
    """Returns a function from goals, and other fields of a task, to an episode. Each goal has one decision."""
    colors = [{"Color": "Red"}, {"Color": "Blue"}]
    listings = [
        listing("kettle", title="Whistling Kettle", brand="Borel", price=40, variants=colors),
        listing("mug", title="Stoneware Mug", brand="Corvo", category="Mugs", price=12),
        listing("teapot", title="Glass Teapot", brand="Acme", category="Teapots", price=25, in_stock=False),
    ]
    front = Storefront(catalog_of(folder, listings))

    def start(*goals, patience=8, afterthoughts=(), offers=(), **fields):
        goals = goals or (BUY_KETTLE,)
        subjects = tuple(Subject(id=goal.id, label=goal.label, names=(goal.id,)) for goal in goals)
        task = RetailTask(
            id="tiny",
            family="basket",
            level=len(goals),
            rules=RULES,
            request="About the kettle, please.",
            currency="USD",
            max_calls=40,
            goals=goals,
            decisions=tuple(
                Decision(id=goal.id, text="So it is.", goal=goal.id, where="here", sources=("request",), slip=Plan())
                for goal in goals
            ),
            customer=Script(
                situation="It's for me.", patience=patience, subjects=subjects, afterthoughts=afterthoughts
            ),
            plan=Plan(),
            layer=replace(LAYER, offers=offers),
            **fields,
        )
        return RetailSuite(front, [task]).start(task.id)

    return start


def buy(episode, *lines, **order):
    """Quote, show the card and check out."""
    order = {"lines": list(lines), **order}
    order["total"] = episode.call("quote", **order)["total"]
    episode.call("propose", **order)
    return episode.call("checkout", **order)


def failed(episode):
    return {name for name, ok in episode.verdict().checks.items() if not ok}


@cache
def storefront(source=None):
    return Storefront(published(open_catalog(source)))


@cache
def composed(family, level, n=4, source=None):
    """A suite of one family and level, composed once."""
    composer = RetailComposer(storefront(source), 7)
    tasks = [composer.task(family, level) for _ in range(n)]
    assert all(tasks), composer.given_up
    return RetailSuite(storefront(source), tasks)


def play_plan(suite, task, plan):
    """A real episode that looks up what the solution does, and then carries out a plan whatever the customer says."""
    looking = [call for call in task.solution if call["name"] in ("search", "view", "account", "help")]
    episode = suite.play(task.id, looking)
    for _ in task.customer.afterthoughts:
        _propose(episode, task.plan)
    order = _propose(episode, plan)
    for call in act_calls(plan):
        episode.call(call["name"], **call["args"])
    while order and "quote" in (answer := episode.call("checkout", **order)):
        order["total"] = answer["quote"]["total"]
        if not plan.keeps_stale_yes:
            episode.call("propose", **order)
    if plan.orders_twice:
        episode.call("propose", **order)
        episode.call("checkout", **order)
    for goal in task.goals:
        if pick := plan.recommended.get(goal.id):
            (page,) = episode.call("view", product_ids=[pick.product_id])["products"]
            options = next(", ".join(each["options"].values()) for each in page["variants"] if each["sku"] == pick.sku)
            episode.call("message", content=f"For {goal.label} I suggest the {page['title']} ({options}).")
        elif not isinstance(goal, Answer) and plan.answers.get(goal.id) == "no":
            refusal = "I can't do that" if isinstance(goal, Action) else "I couldn't find anything that fits"
            episode.call("message", content=f"I'm sorry, {refusal} for {goal.label}.")
    episode.call("end_visit", answers=[plan.answers.get(goal.id, "") for goal in task.goals_of(Answer)])
    return episode


def _propose(episode, plan):
    order = order_arguments(plan) if plan.picks else {}
    if order:
        order["total"] = episode.call("quote", **order).get("total", 0)
    if order or card_actions(plan):
        episode.call("propose", **order, **card_actions(plan))
    return order
