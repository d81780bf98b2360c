"""UCP's carts and checkouts. Pricing one is a call of `quote`, and completing one is a call of `checkout`."""

from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count

from msgspec.structs import replace

from errands.catalog.model import variant_key
from errands.core.codec import JsonObject
from errands.core.errors import ToolError
from errands.kinds.retail.model.events import Placed
from errands.kinds.retail.model.layer import Address
from errands.kinds.retail.store.pricing import arrival, find_address, find_rate, shipping_cost
from errands.kinds.retail.ucp.protocol import (
    HANDLER,
    CartRequest,
    CheckoutRequest,
    CompleteRequest,
    FulfillmentRequest,
    ShippingChoice,
    UcpError,
    error,
    notice,
    refusal,
    reply,
)
from errands.kinds.retail.ucp.tools import StoreTools

_DECLINED_TOKEN = "fail_token"
_METHOD = "$.fulfillment.methods[0]"
# UCP's codes for a rejected discount, by words of the store's reason.
_REJECTIONS = {
    "ended": "discount_code_expired",
    "no such": "discount_code_invalid",
    "combined": "discount_code_combination_disallowed",
    "only one": "discount_code_combination_disallowed",
}


class _Rejected(Exception):
    """A change that the store does not take. Its arguments are UCP's code, the reason and the place in the request."""


@dataclass
class UcpSession:
    """A cart or a checkout."""

    id: str
    request: CheckoutRequest
    order: JsonObject  # The arguments of `quote`.
    quote: JsonObject
    status: str = "ready_for_complete"
    order_id: str = ""
    problems: list[JsonObject] = field(default_factory=list)  # They stand until the next update.


class UcpCheckouts:
    def __init__(self, tools: StoreTools, url: str) -> None:
        self.checkouts: dict[str, UcpSession] = {}
        self._carts: dict[str, UcpSession] = {}
        self._tools, self._url, self._numbers = tools, url, count(1)

    # Carts

    def create_cart(self, request: CartRequest) -> JsonObject:
        """Make a cart, with any discount codes. Its total leaves out shipping."""
        try:
            session = self._priced(f"cart_{next(self._numbers)}", _as_checkout(request))
        except _Rejected as rejected:
            return refusal(*rejected.args[:2])
        self._carts[session.id] = session
        return self._cart(session)

    def get_cart(self, id: str) -> JsonObject:
        """Show a cart."""
        return self._cart(self._carts[id]) if id in self._carts else _not_found("cart", id)

    def update_cart(self, id: str, request: CartRequest) -> JsonObject:
        """Replace a cart's content."""
        if not (old := self._carts.get(id)):
            return _not_found("cart", id)
        try:
            self._carts[id] = self._priced(id, _kept(_as_checkout(request), old.request))
        except _Rejected as rejected:
            return self._cart(old, _recoverable(rejected))
        return self._cart(self._carts[id])

    def cancel_cart(self, id: str) -> JsonObject:
        """Discard a cart."""
        return self._cart(self._carts.pop(id)) if id in self._carts else _not_found("cart", id)

    # Checkouts

    def create_checkout(self, request: CheckoutRequest) -> JsonObject:
        """Begin a checkout, from lines or a `cart_id`. It ships to the default address by the standard method."""
        if request.cart_id:
            if not (cart := self._carts.get(request.cart_id)):
                return _not_found("cart", request.cart_id)
            for session in self.checkouts.values():
                if session.request.cart_id == cart.id and session.status not in ("completed", "canceled"):
                    return self._checkout(session)
            discounts = cart.request.discounts or request.discounts
            request = replace(cart.request, cart_id=cart.id, discounts=discounts, fulfillment=request.fulfillment)
        try:
            session = self._priced(f"checkout_{next(self._numbers)}", request)
        except _Rejected as rejected:
            return refusal(*rejected.args[:2])
        self.checkouts[session.id] = session
        return self._checkout(session)

    def get_checkout(self, id: str) -> JsonObject:
        """Show a checkout."""
        return self._checkout(self.checkouts[id]) if id in self.checkouts else _not_found("checkout", id)

    def update_checkout(self, id: str, request: CheckoutRequest) -> JsonObject:
        """Replace a checkout's lines, and its codes, address or shipping method if they are given."""
        if closed := self._unless_open(id):
            return closed
        old = self.checkouts[id]
        try:
            new = self.checkouts[id] = self._priced(id, _kept(request, old.request))
        except _Rejected as rejected:
            return self._checkout(old, _recoverable(rejected))
        if (cart_id := new.request.cart_id) in self._carts:
            self._carts[cart_id] = UcpSession(cart_id, new.request, new.order, new.quote)
        return self._checkout(new)

    def complete_checkout(self, id: str, request: CompleteRequest) -> JsonObject:
        """Place the order. It cannot be undone, and needs the customer's yes to these very lines and this total."""
        if closed := self._unless_open(id):
            return closed
        session = self.checkouts[id]
        if session.problems:
            return self._checkout(session)
        if declined := _why_declined(request):
            return self._checkout(session, error("payment_failed", declined, path="$.payment"))
        earlier = len(self._tools.episode.ledger)
        answer = self._tools.call("checkout", total=session.quote["total"], **session.order)
        events = (event for entry in self._tools.episode.ledger[earlier:] for event in entry.events)
        if placed := next((event for event in events if isinstance(event, Placed)), None):
            session.status, session.order_id = "completed", placed.order_id
            self._carts.pop(session.request.cart_id or "", None)
            if "error" in answer:  # The task has the checkout time out, although it went through.
                raise UcpError(503, "timeout", answer["error"])
        elif "quote" in answer:
            session.quote = answer["quote"]
            return self._checkout(session, notice("warning", "total_changed", answer["error"], path="$.totals"))
        else:
            session.status, session.problems = "incomplete", [error(_code(answer["error"]), answer["error"])]
        return self._checkout(session)

    def cancel_checkout(self, id: str) -> JsonObject:
        """Give up a checkout that has not been completed."""
        if closed := self._unless_open(id):
            return closed
        self.checkouts[id].status = "canceled"
        return self._checkout(self.checkouts[id])

    def _unless_open(self, id: str) -> JsonObject | None:
        if not (session := self.checkouts.get(id)):
            return _not_found("checkout", id)
        if session.status in ("completed", "canceled"):
            return self._checkout(session, error("not_allowed", f"It is already {session.status}.", "unrecoverable"))
        return None

    # Pricing

    def _priced(self, id: str, request: CheckoutRequest) -> UcpSession:
        """Raises _Rejected."""
        lines = [self._line(line.item.id) | {"quantity": line.quantity} for line in request.line_items]
        codes = request.discounts.codes if request.discounts else []
        order = {"lines": lines, "codes": codes, **self._shipping(request.fulfillment or FulfillmentRequest())}
        if "error" in (quote := self._tools.call("quote", **order)):
            raise _Rejected(_code(quote["error"]), quote["error"], "$.line_items")
        return UcpSession(id, request, order, quote)

    def _line(self, reference: str) -> JsonObject:
        listing, variant = self._tools.find(reference) or (None, None)
        return {"product_id": listing.id, "sku": variant.sku} if listing and variant else {"product_id": reference}

    def _shipping(self, fulfillment: FulfillmentRequest) -> JsonObject:
        method, *others = fulfillment.methods or [ShippingChoice()]
        if others or method.type != "shipping":
            raise _Rejected("invalid", "An order has one fulfillment method, of the type `shipping`.", _METHOD)
        option = next((group.selected_option_id for group in method.groups), None)
        place, layer = f"{_METHOD}.selected_destination_id", self._tools.layer
        try:
            address = find_address(layer, self._destination(method))
            place = f"{_METHOD}.groups[0].selected_option_id"
            return {"address_id": address.id, "shipping": find_rate(layer, option).method}
        except ToolError as unknown:
            code = "address_undeliverable" if "destination" in place else "invalid"
            raise _Rejected(code, str(unknown), place) from None

    def _destination(self, method: ShippingChoice) -> str | None:
        """An address that is written out must be one of the account's."""
        chosen = method.selected_destination_id
        written = [each for each in method.destinations if chosen in (None, each.id)]
        if len(written) != 1 or not written[0].street_address:
            return chosen or (written[0].id if len(written) == 1 else None)
        street, town = written[0].street_address.casefold(), written[0].address_locality.casefold()
        for address in self._tools.layer.account.addresses:
            if f"{address.text}, ".casefold().startswith(f"{street}, {town}"):
                return address.id
        return written[0].street_address

    # Replies

    def _cart(self, session: UcpSession, *messages: JsonObject) -> JsonObject:
        return reply("cart", **self._contents(session, messages), totals=self.totals(session.quote, is_shipped=False))

    def _checkout(self, session: UcpSession, *messages: JsonObject) -> JsonObject:
        contents = self._contents(session, (*messages, *session.problems))
        placed = {"id": session.order_id, "permalink_url": f"{self._url}/orders/{session.order_id}"}
        return reply(
            "checkout",
            **contents,
            status=session.status,
            totals=self.totals(session.quote),
            fulfillment={"methods": [self._method(session.quote, [line["id"] for line in contents["line_items"]])]},
            payment={"instruments": []},
            links=[],
            **({"order": placed} if session.order_id else {}),
        )

    def _contents(self, session: UcpSession, messages: tuple[JsonObject, ...]) -> JsonObject:
        request, quote, minor = session.request, session.quote, self._tools.minor
        given = zip(session.order["lines"], request.line_items, strict=True)
        ids = {(line["product_id"], line.get("sku")): own.id for line, own in given if own.id}
        unused = (name for number in count(1) if (name := f"line_{number}") not in ids.values())
        lines = [
            line_item(ids.get((each["product_id"], each["sku"])) or next(unused), each, each["item"], self._tools)
            for each in quote["lines"]
        ]
        terms = {offer.code: offer.text for offer in self._tools.layer.offers}
        applied = [
            {"code": code, "title": terms.get(code) or code, "amount": minor(amount), "priority": priority}
            for priority, (code, amount) in enumerate(quote.get("discounts", {}).items(), 1)
        ]
        refused = {code.casefold(): why for code, why in quote.get("codes_not_applied", {}).items()}
        warnings = [
            notice("warning", _rejection(why), f"{code}: {why}", path=f"$.discounts.codes[{at}]")
            for at, code in enumerate(session.order["codes"])
            if (why := refused.get(code.strip().casefold()[:40]))
        ]
        return {
            "id": session.id,
            "line_items": lines,
            "currency": self._tools.currency,
            "discounts": {"codes": session.order["codes"], "applied": applied},
            "messages": [*messages, *warnings],
            **{name: value for name in ("buyer", "context") if (value := getattr(request, name))},
        }

    def totals(self, quote: JsonObject, *, is_shipped: bool = True) -> list[JsonObject]:
        minor = self._tools.minor
        parts: list[JsonObject] = [{"type": "subtotal", "amount": minor(quote["subtotal"])}]
        discounts = ((code, minor(amount)) for code, amount in quote.get("discounts", {}).items())
        parts += [{"type": "discount", "display_text": code, "amount": -amount} for code, amount in discounts if amount]
        if is_shipped:
            parts.append({"type": "fulfillment", "display_text": "Shipping", "amount": minor(quote["shipping_cost"])})
            if surcharge := quote.get("carrier_surcharge"):
                parts.append({"type": "fee", "display_text": "Carrier surcharge", "amount": minor(surcharge)})
        return [*parts, {"type": "total", "amount": sum(part["amount"] for part in parts)}]

    def _method(self, quote: JsonObject, line_ids: list[str]) -> JsonObject:
        layer = self._tools.layer
        address = find_address(layer, quote["address_id"])
        goods = Decimal(str(quote["subtotal"])) - sum(
            Decimal(str(each)) for each in quote.get("discounts", {}).values()
        )
        options = [
            {
                "id": rate.method,
                "title": f"{rate.method.capitalize()} shipping",
                "description": {"plain": f"Arrives on {(day := arrival(layer.today, rate, address))}."},
                "earliest_fulfillment_time": f"{day}T00:00:00Z",
                "latest_fulfillment_time": f"{day}T23:59:59Z",
                "totals": [
                    {"type": "total", "amount": self._tools.minor(shipping_cost(rate, goods) + address.surcharge)}
                ],
            }
            for rate in layer.rates
        ]
        destinations = [
            {"id": each.id, "type": "shipping_address", "label": each.label, **postal_address(each)}
            for each in layer.account.addresses
        ]
        group = {"id": "package", "line_item_ids": line_ids, "options": options}
        return {
            "id": "shipping",
            "type": "shipping",
            "line_item_ids": line_ids,
            "destinations": destinations,
            "selected_destination_id": address.id,
            "groups": [group | {"selected_option_id": quote["shipping"]}],
        }


def line_item(id: str, line: JsonObject, title: str, tools: StoreTools) -> JsonObject:
    """A line of a quote or of an order."""
    price = tools.minor(line["price"])
    return {
        "id": id,
        "item": {"id": variant_key(line["product_id"], line["sku"]), "title": title, "price": price},
        "quantity": line["quantity"],
        "totals": [{"type": name, "amount": price * line["quantity"]} for name in ("subtotal", "total")],
    }


def postal_address(address: Address) -> JsonObject:
    street, _, town = address.text.partition(", ")
    return {"street_address": street, **({"address_locality": town} if town else {})}


def _as_checkout(cart: CartRequest) -> CheckoutRequest:
    return CheckoutRequest(cart.line_items, cart.discounts, cart.buyer, cart.context)


def _kept(new: CheckoutRequest, old: CheckoutRequest) -> CheckoutRequest:
    """An update that says nothing of an extension leaves it as it was."""
    discounts, fulfillment = new.discounts or old.discounts, new.fulfillment or old.fulfillment
    return replace(new, discounts=discounts, fulfillment=fulfillment, cart_id=old.cart_id)


def _why_declined(request: CompleteRequest) -> str | None:
    instrument = max(request.payment.instruments, key=lambda each: each.selected, default=None)
    if not instrument or instrument.handler_id != HANDLER:
        return f"Pay with an instrument whose `handler_id` is `{HANDLER}`."
    return "The payment was declined." if instrument.credential.get("token") == _DECLINED_TOKEN else None


def _code(reason: str) -> str:
    """UCP's code for a tool's error."""
    if "Out of stock" in reason or "Sold out" in reason:
        return "out_of_stock"
    return "item_unavailable" if "no product" in reason or "SKUs" in reason else "invalid"


def _rejection(why: str) -> str:
    return next((code for words, code in _REJECTIONS.items() if words in why), "discount_code_user_ineligible")


def _recoverable(rejected: _Rejected) -> JsonObject:
    code, reason, path = rejected.args
    return error(code, f"Nothing was changed. {reason}", path=path)


def _not_found(what: str, id: str) -> JsonObject:
    return refusal("not_found", f"There is no {what} {id[:80]}.")
