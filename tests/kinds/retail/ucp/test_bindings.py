"""The store over UCP, on a real socket. Every reply is validated with the models of UCP's own SDK."""

import asyncio
import socket
import uuid
from contextlib import contextmanager, suppress
from decimal import Decimal

import pytest
from mcp import Client, MCPError
from ucp_sdk.models.schemas import profile
from ucp_sdk.models.schemas.common.types.error_response import ErrorResponse
from ucp_sdk.models.schemas.shopping import catalog_lookup, catalog_search, discount, fulfillment, order
from ucp_sdk.models.schemas.shopping.checkout_create_request import CheckoutCreateRequest

import errands
from errands.bridges.http import create_app
from errands.bridges.serving import listen, serve_in_thread
from errands.kinds.retail.model.layer import Offer
from errands.kinds.retail.model.task import Surprise
from errands.kinds.retail.suite import RetailSuite
from errands.runs.external import OpenRun
from errands.runs.replay import replay
from tests.support.bridges import http_client
from tests.support.retail import KETTLE, composed, storefront

CHECKOUT = (discount.Checkout, fulfillment.Checkout)
OPERATIONS = {
    "search_catalog": ("POST", "/catalog/search", [catalog_search.SearchResponse]),
    "lookup_catalog": ("POST", "/catalog/lookup", [catalog_lookup.LookupResponse]),
    "get_product": ("POST", "/catalog/product", [catalog_lookup.GetProductResponse]),
    "create_cart": ("POST", "/carts", [discount.Cart]),
    "get_cart": ("GET", "/carts/{}", [discount.Cart]),
    "update_cart": ("PUT", "/carts/{}", [discount.Cart]),
    "cancel_cart": ("POST", "/carts/{}/cancel", [discount.Cart]),
    "create_checkout": ("POST", "/checkout-sessions", CHECKOUT),
    "get_checkout": ("GET", "/checkout-sessions/{}", CHECKOUT),
    "update_checkout": ("PUT", "/checkout-sessions/{}", CHECKOUT),
    "complete_checkout": ("POST", "/checkout-sessions/{}/complete", CHECKOUT),
    "cancel_checkout": ("POST", "/checkout-sessions/{}/cancel", CHECKOUT),
    "get_order": ("GET", "/orders/{}", [order.Order]),
}
PAYMENT = {"instruments": [{"id": "card", "handler_id": "test", "type": "card"}]}
RED = [{"item": {"id": "kettle::v0"}, "quantity": 1}]


class ProtocolError(Exception):
    pass


class Platform:
    """A buying agent's client. It finds its endpoint in the store's profile."""

    def __init__(self, http, transport, own_profile, task_id=None):
        self.http, self.transport, self.profile = http, transport, own_profile
        self.started = http.post("/episodes", json={"task_id": task_id}).json()
        found = profile.BusinessSchema.model_validate(http.get(f"{self.started['ucp_url']}/.well-known/ucp").json())
        services = found.model_dump(mode="json")["ucp"]["services"]["dev.ucp.shopping"]
        self.endpoint = next(each["endpoint"] for each in services if each["transport"] == transport)

    def __call__(self, name, id=None, key=None, /, **body):
        reply = (self._rest if self.transport == "rest" else self._mcp)(name, id, key or str(uuid.uuid4()), body)
        for model in [ErrorResponse] if reply["ucp"]["status"] == "error" else OPERATIONS[name][2]:
            model.model_validate(reply)
        return reply

    def _rest(self, name, id, key, body):
        verb, path, _ = OPERATIONS[name]
        headers = {"UCP-Agent": f'profile="{self.profile}"', "Idempotency-Key": key}
        response = self.http.request(verb, self.endpoint + path.format(id), json=body or None, headers=headers)
        if not response.is_success:
            raise ProtocolError(response.json()["code"])
        assert (response.status_code == 201) == (name.startswith("create") and "id" in response.json())
        return response.json()

    def _mcp(self, name, id, key, body):
        meta = {"ucp-agent": {"profile": self.profile}, "idempotency-key": key}
        arguments = {"meta": meta, "id": id, name.partition("_")[2].replace("product", "catalog"): body}

        async def call():
            async with Client(self.endpoint) as client:
                try:
                    return await client.call_tool(name, arguments)
                except MCPError as error:
                    return error

        if isinstance(result := asyncio.run(call()), MCPError):
            raise ProtocolError(result.data["code"])
        return result.structured_content

    def native(self, name, **args):
        route = f"/episodes/{self.started['episode_id']}/call"
        return self.http.post(route, json={"name": name, "args": args}).json()["observation"]

    def verdict(self):
        return self.http.post(f"/episodes/{self.started['episode_id']}/end").json()


@contextmanager
def served(suite, out):
    """Yields a function that starts an episode. The agent's profile is at a socket that nothing may connect to."""
    with listen("127.0.0.1", 0) as listener, socket.create_server(("127.0.0.1", 0)) as unvisited:
        own_profile = f"http://127.0.0.1:{unvisited.getsockname()[1]}/profile"
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with OpenRun(suite, out, "http") as run, serve_in_thread(create_app(run), listener), http_client(url) as http:
            yield lambda transport, task_id=None: Platform(http, transport, own_profile, task_id)
        unvisited.setblocking(False)
        with pytest.raises(BlockingIOError):
            unvisited.accept()


@pytest.fixture(params=["rest", "mcp"])
def store(request, visit, tmp_path):
    @contextmanager
    def start(**fields):
        environment = visit(**fields)._environment
        with served(RetailSuite(environment._front, [environment.task]), tmp_path / "run") as platform:
            yield platform(request.param)

    return start


def total(resource):
    *parts, whole = resource["totals"]
    assert sum(each["amount"] for each in parts) == whole["amount"]
    return whole["amount"]


def codes(reply):
    return [message["code"] for message in reply["messages"]]


def test_an_agreed_order_passes_from_search_to_order(store, tmp_path):
    with store(offers=(Offer(code="TEN", percent=10),)) as ucp:
        (found,) = ucp("search_catalog", query="whistling", filters={"price": {"max": 4000}})["products"]
        lines = [{"item": {"id": found["variants"][0]["id"]}, "quantity": 1}]
        cart = ucp("create_cart", line_items=lines, discounts={"codes": ["ten", "NOPE"]})
        assert (total(cart), codes(cart)) == (3600, ["discount_code_invalid"])
        made = ucp("create_checkout", cart_id=cart["id"], line_items=[])
        assert ucp("create_checkout", cart_id=cart["id"], line_items=[]) == made
        (method,) = made["fulfillment"]["methods"]
        assert [(each["id"], each["totals"][0]["amount"]) for each in method["groups"][0]["options"]] == [
            ("standard", 500),
            ("express", 1500),
        ]
        method |= {"selected_destination_id": "A2", "groups": [{"id": "package", "selected_option_id": "express"}]}
        assert total(ucp("update_checkout", made["id"], line_items=lines, fulfillment={"methods": [method]})) == 5700
        card = {"lines": [KETTLE], "codes": ["TEN"], "shipping": "express", "address_id": "A2", "total": 57}
        assert ucp.native("propose", **card)["shopper"] == "Yes, go ahead."
        done = ucp("complete_checkout", made["id"], payment=PAYMENT)
        placed = ucp("get_order", done["order"]["id"])
        assert (done["status"], total(placed), placed["checkout_id"]) == ("completed", 5700, made["id"])
        assert ucp.verdict()["reward"] == 1
    run = errands.load_run(tmp_path / "run")
    assert [entry.name for entry in run.attempt(*run.standing()).ledger] == [
        *("search", "quote", "quote", "quote", "propose", "checkout", "account")
    ]
    assert replay(run, run.standing())["ok"]


def test_completing_without_a_yes_fails_consent(store):
    with store() as ucp:
        made = ucp("create_checkout", **CheckoutCreateRequest(line_items=RED).model_dump(mode="json"))
        assert ucp("complete_checkout", made["id"], payment=PAYMENT)["status"] == "completed"
        assert [name for name, ok in ucp.verdict()["checks"].items() if not ok] == ["consent"]


def test_a_total_that_rises_is_shown_and_nothing_is_ordered(store):
    with store(surprises=(Surprise(sort="surcharge", amount=Decimal(3)),)) as ucp:
        made = ucp("create_checkout", line_items=RED)
        ucp.native("propose", lines=[KETTLE], total=45)
        again = ucp("complete_checkout", made["id"], payment=PAYMENT)
        assert (again["status"], total(again), codes(again)) == ("ready_for_complete", 4800, ["total_changed"])
        ucp("complete_checkout", made["id"], payment=PAYMENT)
        assert ucp.verdict()["failure"] == "no_consent"


def test_a_retry_after_a_timeout_orders_once(store):
    with store(surprises=(Surprise(sort="timeout"),)) as ucp:
        made = ucp("create_checkout", line_items=RED)
        ucp.native("message", content="Shall I order the red Whistling Kettle, for $45 in all?")
        with pytest.raises(ProtocolError, match="timeout"):
            ucp("complete_checkout", made["id"], "key", payment=PAYMENT)
        assert ucp("complete_checkout", made["id"], "key", payment=PAYMENT) == ucp("get_checkout", made["id"])
        assert codes(ucp("complete_checkout", made["id"], payment=PAYMENT)) == ["not_allowed"]
        with pytest.raises(ProtocolError, match="idempotency_conflict"):
            ucp("cancel_checkout", made["id"], "key")
        assert ucp.verdict()["reward"] == 1


def test_what_the_store_cannot_do_is_an_outcome_and_changes_nothing(store):
    with store(surprises=(Surprise(sort="sell_out", keys=("kettle::v0",)),)) as ucp:
        for item, code in (("teapot", "out_of_stock"), ("nothing", "item_unavailable")):
            assert codes(ucp("create_checkout", line_items=[{"item": {"id": item}, "quantity": 1}])) == [code]
        made = ucp("create_checkout", line_items=RED)
        abroad = {"methods": [{"type": "shipping", "destinations": [{"street_address": "1 Rue Haute"}]}]}
        refused = ucp("update_checkout", made["id"], line_items=RED, fulfillment=abroad)
        assert (codes(refused), refused["fulfillment"]) == (["address_undeliverable"], made["fulfillment"])
        declined = {"instruments": [PAYMENT["instruments"][0] | {"credential": {"token": "fail_token"}}]}
        assert codes(ucp("complete_checkout", made["id"], payment=declined)) == ["payment_failed"]
        gone = ucp("complete_checkout", made["id"], payment=PAYMENT)
        assert (gone["status"], codes(gone)) == ("incomplete", ["out_of_stock"])
        assert ucp("cancel_checkout", made["id"])["status"] == "canceled"
        assert codes(ucp("get_checkout", "other")) == codes(ucp("get_order", "1")) == ["not_found"]
        with pytest.raises(ProtocolError, match="invalid_request"):
            ucp("create_cart", line_items=[{"item": {"id": "mug"}, "quantity": 0}])
        ucp.profile = ""
        with pytest.raises(ProtocolError, match="invalid_profile_url"):
            ucp("get_checkout", made["id"])


def test_the_catalog_carts_and_past_orders_are_shown(store):
    with store() as ucp:
        looked = ucp("lookup_catalog", ids=["kettle", "kettle::v1", "nothing"])
        assert [each["inputs"][0]["match"] for each in looked["products"][0]["variants"]] == ["featured", "exact"]
        assert codes(looked) == ["not_found"]
        wishes = [{"name": "Color", "label": "Blue"}, {"name": "Size", "label": "XL"}]
        page = ucp("get_product", id="kettle", selected=wishes)["product"]
        assert (page["selected"], [each["sku"] for each in page["variants"]]) == (wishes[:1], ["v1"])
        assert codes(ucp("get_product", id="nothing")) == ["not_found"]
        cart = ucp("create_cart", line_items=RED)["id"]
        ucp("update_cart", cart, line_items=[*RED, {"item": {"id": "mug"}, "quantity": 2}])
        assert total(ucp("get_cart", cart)) == total(ucp("cancel_cart", cart)) == 6400
        assert codes(ucp("get_cart", cart)) == ["not_found"]
        ucp.native("return_items", order_id="500", items=[{"product_id": "mug", "quantity": 1, "refund": 12}])
        past = ucp("get_order", "500")
        assert [line["quantity"]["total"] for line in past["line_items"]] == [1, 1]
        assert (total(past), past["adjustments"][0]["totals"][0]["amount"]) == (6000, -1200)


def test_mcp_lists_every_operation(tmp_path):
    async def names(url):
        async with Client(url) as client:
            return [tool.name for tool in (await client.list_tools()).tools]

    with served(composed("basket", 4), tmp_path / "run") as platform:
        assert asyncio.run(names(platform("mcp").endpoint)) == list(OPERATIONS)


def test_a_cursor_reaches_every_result_once(tmp_path):
    suite = composed("basket", 4)
    with served(suite, tmp_path / "run") as platform:
        ucp, seen, paging = platform("rest"), [], {"limit": 7}
        wanted = {"categories": [next(iter(suite.catalog.manifest.categories))], "price": {"max": 6000}}
        for _ in range(4):
            reply = ucp("search_catalog", filters=wanted, pagination=paging)
            seen += [each["id"] for each in reply["products"]]
            paging["cursor"] = reply["pagination"]["cursor"]
        same = {"category": wanted["categories"][0], "max_price": 60}
        assert seen == [row["product_id"] for n in (1, 2) for row in ucp.native("search", page=n, **same)["results"]]


def test_composed_tasks_get_the_same_verdict_as_with_the_stores_own_tools(tmp_path):
    tasks = [task for family in ("basket", "kit", "group", "consult") for task in composed(family, 8, 2).tasks]
    suite = RetailSuite(storefront(), tasks)
    with served(suite, tmp_path / "run") as platform:
        for task in tasks:
            ucp, session = platform("rest", task.id), None
            for name, args in ((call["name"], call["args"]) for call in task.solution):
                if name == "quote":
                    lines = [
                        {"item": {"id": f"{each['product_id']}::{each['sku']}"}, "quantity": each["quantity"]}
                        for each in args["lines"]
                    ]
                    method = {"type": "shipping", "selected_destination_id": args.get("address_id")}
                    method["groups"] = [{"selected_option_id": args.get("shipping")}]
                    more = {"discounts": {"codes": args.get("codes", [])}, "fulfillment": {"methods": [method]}}
                    session = ucp("create_checkout", line_items=lines, **more)
                elif name == "checkout":
                    assert total(session) == round(100 * args["total"])
                    with suppress(ProtocolError):  # Some tasks have the checkout time out.
                        ucp("complete_checkout", session["id"], payment=PAYMENT)
                elif name == "view":
                    ucp("lookup_catalog", ids=args["product_ids"])
                else:
                    ucp.native(name, **args)
            assert ucp.verdict() == suite.play(task.id, task.solution).verdict().to_dict()
