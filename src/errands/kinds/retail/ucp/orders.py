"""UCP's order operation, as a call of `account`. It shows the orders of this visit and earlier ones alike."""

from collections import Counter

from errands.core.codec import JsonObject
from errands.kinds.retail.model.events import Acted, Placed
from errands.kinds.retail.model.goals import Act
from errands.kinds.retail.store.pricing import find_address
from errands.kinds.retail.ucp.checkout import UcpCheckouts, line_item, postal_address
from errands.kinds.retail.ucp.protocol import notice, refusal, reply
from errands.kinds.retail.ucp.tools import StoreTools

_ADJUSTMENTS = {"cancel": "cancellation", "return": "return", "exchange": "exchange"}


class UcpOrders:
    def __init__(self, tools: StoreTools, checkouts: UcpCheckouts, url: str) -> None:
        self._tools, self._checkouts, self._url = tools, checkouts, url

    def get_order(self, id: str) -> JsonObject:
        """Show one of the customer's orders."""
        seen = self._tools.call("account", query=id)
        if not (order := next((each for each in seen.get("orders", ()) if each["order_id"] == id), None)):
            return refusal("not_found", seen.get("error") or f"The account has no order {id[:80]}.")
        events = [event for entry in self._tools.episode.ledger for event in entry.events]
        acts = [event.act for event in events if isinstance(event, Acted) and event.act.order_id == id]
        acts = [act for act in acts if act.action in _ADJUSTMENTS]
        lines = self._lines(order, acts)
        session = next((each for each in self._checkouts.checkouts.values() if each.order_id == id), None)
        placed = next((event for event in events if isinstance(event, Placed) and event.order_id == id), None)
        notes = filter(None, (order.get("note"), *(line.get("note") for line in order["lines"])))
        return reply(
            "order",
            id=id,
            checkout_id=session.id if session else f"checkout_of_{id}",
            permalink_url=f"{self._url}/orders/{id}",
            line_items=[*lines.values()],
            fulfillment=self._fulfillment(order, [*lines.values()]),
            adjustments=[self._adjustment(number, act, lines) for number, act in enumerate(acts, 1)],
            currency=self._tools.currency,
            totals=self._checkouts.totals(session.quote) if session else self._totals([*lines.values()], placed),
            messages=[notice("info", "note", text) for text in notes],
        )

    def _lines(self, order: JsonObject, acts: list[Act]) -> dict[tuple[str, str], JsonObject]:
        lines, gone = {}, Counter[tuple[str, str]]()
        for act in acts:
            gone[act.product_id, act.sku] += act.quantity * (act.action != "exchange")
        for number, line in enumerate(order["lines"], 1):
            key, ordered = (line["product_id"], line["sku"]), line.get("quantity", 1)
            left = 0 if order["status"] == "cancelled" else ordered - gone[key]
            sent = left if order["status"] in ("shipped", "delivered") else 0
            lines[key] = line_item(f"line_{number}", line | {"quantity": ordered}, line["title"], self._tools) | {
                "quantity": {"original": ordered, "total": left, "fulfilled": sent},
                "status": "fulfilled" if sent else "processing" if left else "removed",
            }
        return lines

    def _fulfillment(self, order: JsonObject, lines: list[JsonObject]) -> JsonObject:
        contents = [{"id": line["id"], "quantity": line["quantity"]["original"]} for line in lines]
        due, delivered = order.get("expected"), order.get("delivered")
        expectation = {
            "id": "package",
            "line_items": contents,
            "method_type": "shipping",
            "destination": postal_address(find_address(self._tools.layer, order["address_id"])),
            "description": f"Arrives on {due}." if due else f"Delivered on {delivered}.",
        }
        days = {"processing": order["placed"], "delivered": delivered}
        events = [
            {"id": name, "type": name, "occurred_at": f"{day}T12:00:00Z", "line_items": contents}
            for name, day in days.items()
            if day
        ]
        return {"expectations": [] if order["status"] == "cancelled" else [expectation], "events": events}

    def _adjustment(self, number: int, act: Act, lines: dict[tuple[str, str], JsonObject]) -> JsonObject:
        return {
            "id": f"adjustment_{number}",
            "type": _ADJUSTMENTS[act.action],
            "occurred_at": f"{self._tools.layer.today}T12:00:00Z",
            "status": "completed",
            "line_items": [{"id": lines[act.product_id, act.sku]["id"], "quantity": -act.quantity}],
            "totals": [{"type": "total", "amount": -self._tools.minor(act.refund)}],
        }

    def _totals(self, lines: list[JsonObject], placed: Placed | None) -> list[JsonObject]:
        """Of an order that no UCP checkout placed. The history has only the prices of its goods."""
        goods = sum(line["totals"][0]["amount"] for line in lines)
        total = self._tools.minor(placed.total) if placed else goods
        rest = [{"type": "other", "display_text": "Shipping and discounts", "amount": total - goods}] * (total != goods)
        return [{"type": "subtotal", "amount": goods}, *rest, {"type": "total", "amount": total}]
