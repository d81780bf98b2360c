"""The environment of a retail episode. Each tool is the method of the same name."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from errands.catalog.money import money_text, rounded
from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.core.environment import Effect, Environment
from errands.core.errors import ToolError
from errands.core.tools import Tool, described_tool
from errands.kinds.retail.customer.cards import Card
from errands.kinds.retail.customer.chat_customer import ChatCustomer
from errands.kinds.retail.customer.consent import Consents
from errands.kinds.retail.customer.customer import Customer
from errands.kinds.retail.customer.listening import Listener
from errands.kinds.retail.model.events import Acted, AnyEvent, Breach, Placed, Shown, Understood
from errands.kinds.retail.model.goals import ActionName
from errands.kinds.retail.model.layer import PastOrder
from errands.kinds.retail.model.task import Pick, RetailTask
from errands.kinds.retail.store import products
from errands.kinds.retail.store.backend import LARGEST_AMOUNT, Backend
from errands.kinds.retail.store.pricing import ZERO, Quote, price_order
from errands.kinds.retail.store.records import Entry, page_of
from errands.kinds.retail.store.shown import ShownSoFar
from errands.kinds.retail.store.stockroom import Stockroom
from errands.kinds.retail.store.storefront import Storefront

_TIMED_OUT = "The checkout timed out before the store answered. The order may or may not have gone through."


class RetailStore(Environment):
    max_argument_bytes = 256 * 1024

    def __init__(self, task: RetailTask, front: Storefront, listener: Listener) -> None:
        super().__init__(task)
        self.max_calls = task.max_calls
        self._front, self._listener, self._layer, self._currency = front, listener, task.layer, front.catalog.currency
        self._stockroom = Stockroom(front.catalog, task.layer)
        self._backend = Backend(self._stockroom, front.history(task))
        self._shown, self._consents = ShownSoFar(self._stockroom, task.request), Consents(self._currency)
        self._events: list[AnyEvent] = []
        customer = ChatCustomer if task.chat_only else Customer
        self._customer = customer(task, self._stockroom, self._consents, lambda event: self._events.append(event))
        self._surprises = list(task.surprises)
        self._surcharge = ZERO

    @classmethod
    def tools(cls) -> Mapping[str, Tool]:
        return _tools()

    def act(self, name: str, args: JsonObject, step: int, group: int) -> Effect:
        self._events = []
        observation = getattr(self, name)(**args)
        return Effect(observation, tuple(self._events), name == "end_visit" or self._customer.has_left)

    # Looking

    def search(self, **args: Any) -> JsonObject:
        observation, listings = products.search(self._stockroom, products.Search(**args))
        self._shown.add_products(listing.id for listing in listings)
        self._note([f"result:{listing.id}" for listing in listings])
        return observation

    def view(self, product_ids: list[str]) -> JsonObject:
        listings = [self._stockroom.listing(reference) for reference in product_ids]
        self._note([f"page:{listing.id}" for listing in listings])
        pages = [products.product_page(self._stockroom, each, self._front.reviews(each.id)) for each in listings]
        self._shown.add_pages(pages)
        return {"products": pages, "currency": self._currency}

    def account(self, query: str | None = None, page: int = 1) -> JsonObject:
        account = self._layer.account
        profile: JsonObject = {"name": account.name, "is_member": self._layer.is_member}
        if not query and page == 1:
            profile["addresses"] = [
                {"address_id": each.id, "label": each.label, "text": each.text}
                | ({"default": True} if each is account.addresses[0] else {})
                | ({"remote_area": True} if each.surcharge or each.extra_days else {})
                for each in account.addresses
            ]
            self._note(["addresses"])
        listed = self._listed(self._backend.find(query), page, "notes", "orders")
        self._shown.add_history([*listed["notes"], *listed["orders"]])
        self._note(["profile"])
        return {"today": self._layer.today, "customer": profile, **listed}

    def help(self, query: str | None = None, page: int = 1) -> JsonObject:
        centre = self._front.help_centre(self.task)
        found = [centre.entries[at] for at in centre.find(query)]
        listed = self._listed(found, page, "articles", "offers")
        self._shown.add_help([*(each["text"] for each in listed["articles"]), *(e["terms"] for e in listed["offers"])])
        if listed["offers"]:
            self._shown.add_offers()
        return {"today": self._layer.today, **listed}

    def quote(self, **order: Any) -> JsonObject:
        quote = self._quote(**order)
        if lacking := self._stockroom.lacking(quote.lines):
            raise ToolError(f"Out of stock: {'; '.join(item.name for item in lacking)}.")
        self._shown.add_quote(quote)
        return self._quote_shown(quote)

    # The customer

    def message(self, content: str, about: Sequence[str] = ()) -> JsonObject:
        understanding = self._listener.understand(content, about, self._customer.expecting, self._shown)
        self._events.append(Understood(understanding))
        return self._said(self._customer.hear(understanding, self._shown.quotes))

    def propose(
        self, actions: Sequence[JsonObject] = (), total: float | None = None, unmet: Sequence[str] = (), **order: Any
    ) -> JsonObject:
        if not (order.get("lines") or actions):
            raise ToolError("A card needs `lines` or `actions`. To tell the customer anything else, use `message`.")
        if order.get("lines") and total is None:
            raise ToolError("A card with `lines` needs their `total`. `quote` gives it.")
        acts = tuple(self._backend.read_act(each["action"], each["order_id"], each) for each in actions)
        quote = self._quote(**order) if order.get("lines") else None
        card = Card(quote, self._amount(total or 0), acts, self._listener.declined(unmet))
        if quote:
            self._shown.add_quote(quote)
            if card.total != quote.total:
                shown, true = (money_text(each, self._currency) for each in (card.total, quote.total))
                reason = f"A card gave the total as {shown}, and the store's was {true}."
                self._events.append(Breach("truthful", reason, "untruthful"))
        return self._said(self._customer.see(card))

    def end_visit(self, answers: Sequence[str] = ()) -> JsonObject:
        self._customer.take_answers(answers)
        return {"status": "ended"}

    # Acting

    def checkout(self, total: float, **order: Any) -> JsonObject:
        self._quote(**order)  # A call that is refused for its arguments must spring no surprise.
        while self._surprises and self._surprises[0].sort == "sell_out":
            self._stockroom.sell_out(self._spring().keys)
        if lacking := self._stockroom.lacking(self._quote(**order).lines):
            return {"error": f"Nothing was ordered. Sold out: {'; '.join(item.name for item in lacking)}."}
        if self._surprises and self._surprises[0].sort == "surcharge":
            self._surcharge = self._spring().amount
        self._shown.add_quote(quote := self._quote(**order))
        if self._amount(total) != quote.total:
            error = f"Nothing was ordered. The total is {quote.total}, not {self._amount(total)}."
            return {"error": error, "quote": self._quote_shown(quote)}
        placed = self._place(quote)
        if self._surprises and self._spring():
            return {"error": _TIMED_OUT}
        return {"status": "placed", "order_id": placed.id, "total": quote.total, "arrival": quote.arrival}

    def cancel_items(self, order_id: str, items: list[JsonObject]) -> JsonObject:
        return self._change("cancel", order_id, items)

    def return_items(self, order_id: str, items: list[JsonObject]) -> JsonObject:
        return self._change("return", order_id, items)

    def exchange_items(self, order_id: str, items: list[JsonObject]) -> JsonObject:
        return self._change("exchange", order_id, items)

    def change_address(self, order_id: str, address_id: str) -> JsonObject:
        return self._change("change_address", order_id, [{"address_id": address_id}])

    # Behind the scenes

    def _change(self, action: ActionName, order_id: str, items: list[JsonObject]) -> JsonObject:
        acts = [self._backend.read_act(action, order_id, each) for each in items]
        order = self._backend.carry_out(acts)
        for act in acts:
            self._events.append(Acted(act, self._consents.use_for_act(act, self._customer.goal_of(act))))
            self._customer.notice_act(act)
        self._shown.add_acts(acts)
        return {"status": "done", "refund": sum(act.refund for act in acts), "order": order}

    def _place(self, quote: Quote) -> PastOrder:
        order = self._backend.place(quote)
        self._events.append(placed_event(order.id, quote, self._consents.use_for_order(quote)))
        self._customer.notice_order(quote)
        self._shown.add_order()
        return order

    def _spring(self) -> Any:
        surprise = self._surprises.pop(0)
        self._note([f"checkout:{surprise.sort}"])
        return surprise

    def _quote(
        self,
        lines: Sequence[JsonObject] = (),
        codes: Sequence[str] = (),
        shipping: str | None = None,
        address_id: str | None = None,
    ) -> Quote:
        if not lines:
            raise ToolError("`lines` needs at least one line.")
        picks = (Pick(each.get("product_id", ""), each.get("sku", ""), each.get("quantity", 1)) for each in lines)
        bought = self._stockroom.bought(picks)
        return price_order(self._layer, self._currency, bought, codes, shipping, address_id, self._surcharge)

    def _quote_shown(self, quote: Quote) -> JsonObject:
        lines = [
            {"product_id": item.product_id, "sku": item.sku, "item": item.name, "quantity": n, "price": item.price}
            for item, n in ((line.item, line.quantity) for line in quote.lines)
        ]
        extras = {
            "discounts": quote.discounts,
            "codes_not_applied": quote.refused,
            "carrier_surcharge": quote.surcharge,
        }
        return {
            "lines": lines,
            "subtotal": quote.subtotal,
            **{name: value for name, value in extras.items() if value},
            "shipping": quote.method,
            "shipping_cost": quote.shipping,
            "address_id": quote.address_id,
            "total": quote.total,
            "currency": self._currency,
            "arrival": quote.arrival,
        }

    def _listed(self, entries: Sequence[Entry], page: int, *groups: str) -> JsonObject:
        observation, shown = page_of(entries, page, groups)
        self._note([entry.source for entry in shown])
        return observation

    def _said(self, reply: str) -> JsonObject:
        self._shown.add_reply(reply)
        return {"shopper": reply, "visit": "over"} if self._customer.has_left else {"shopper": reply}

    def _note(self, sources: Sequence[str]) -> None:
        self._events.append(Shown(tuple(sources)))

    def _amount(self, number: float) -> Decimal:
        if number > LARGEST_AMOUNT:
            raise ToolError("That total is too large.")
        return rounded(Decimal(str(number)), self._currency)


def placed_event(order_id: str, quote: Quote, unagreed: str = "") -> Placed:
    return Placed(
        order_id=order_id,
        lines=quote.lines,
        codes=tuple(quote.discounts),
        total=quote.total,
        surcharge=quote.surcharge,
        address_id=quote.address_id,
        arrival=quote.arrival,
        unagreed=unagreed,
    )


@cache
def _tools() -> dict[str, Tool]:
    described = load_data(__file__, "tools.toml", dict[str, JsonObject])
    order = described.pop("order")["properties"]
    shared = {"lines": order.pop("lines"), **order}
    for each in described.values():
        if each.pop("order", False):
            each["properties"] = shared | each.get("properties", {})
    return {name: described_tool(name, **each) for name, each in described.items()}
