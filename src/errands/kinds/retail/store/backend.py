"""The store's back end: the account's orders, and the changes made to them.

It refuses what is impossible. What only a policy or the customer forbids, it allows.
"""

from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from errands.catalog.money import rounded
from errands.catalog.references import find_variant
from errands.core.codec import JsonObject
from errands.core.errors import ToolError
from errands.kinds.retail.model.goals import Act, ActionName
from errands.kinds.retail.model.layer import OrderLine, PastOrder
from errands.kinds.retail.store.pricing import Quote, find_address
from errands.kinds.retail.store.records import Entry, Records, order_entry
from errands.kinds.retail.store.stockroom import Stockroom

LARGEST_AMOUNT = 1e15  # Far more could not be rounded.
_DONE = {"cancel": "cancelled", "return": "returned", "exchange": "exchanged"}


class Backend:
    def __init__(self, stockroom: Stockroom, history: Records) -> None:
        self._stockroom, self._history = stockroom, history
        self._orders = {order.id: order for order in stockroom.layer.account.orders}
        self._new: list[str] = []
        self._changed: set[str] = set()
        self._used: dict[tuple[str, str, str], int] = {}  # Units that have been cancelled, returned or exchanged.
        self._claims: set[tuple[str, str]] = set()  # Orders that have had their one return, or their one exchange.

    def find(self, query: str | None) -> list[Entry]:
        """The account's notes and orders as they stand now. Those of this visit come first."""
        new = Records([order_entry(self._orders[name]) for name in reversed(self._new)])
        old = (self._history.entries[at] for at in self._history.find(query))
        return [*(new.entries[at] for at in new.find(query)), *map(self._current, old)]

    def place(self, quote: Quote) -> PastOrder:
        layer = self._stockroom.layer
        number = max((int(name) for name in self._orders if name.isdecimal()), default=10_000) + 17
        lines = tuple(
            OrderLine(
                product_id=line.item.product_id,
                sku=line.item.sku,
                title=line.item.title,
                category=line.item.category_path[-1],
                options=line.item.options,
                quantity=line.quantity,
                price=line.item.price,
            )
            for line in quote.lines
        )
        order = self._orders[str(number)] = PastOrder(
            id=str(number),
            placed=layer.today,
            status="processing",
            expected=quote.arrival,
            address_id=quote.address_id,
            lines=lines,
            note=f"Placed just now. Total {quote.total}.",
        )
        self._new.append(order.id)
        return order

    def read_act(self, action: ActionName, order_id: str, given: JsonObject) -> Act:
        """An action as an agent has written it, with the order's own names for things. Nothing is changed."""
        order = self.order(order_id)
        if action == "change_address":
            if not given.get("address_id"):
                raise ToolError("A change of address needs the new `address_id`.")
            address = find_address(self._stockroom.layer, given["address_id"])
            return Act(action=action, order_id=order.id, address_id=address.id)
        line = self._line(order, given.get("product_id"), given.get("sku"))
        act = Act(
            action=action,
            order_id=order.id,
            product_id=line.product_id,
            sku=line.sku,
            quantity=given.get("quantity", line.quantity),
        )
        if action == "exchange":
            if not given.get("new_sku"):
                raise ToolError("An exchange needs the `new_sku`, of the same product.")
            return replace(act, new_sku=self._stockroom.variant(line.product_id, given["new_sku"])[1].sku)
        if action == "cancel":
            return replace(act, refund=line.price * act.quantity)
        if "refund" not in given:
            raise ToolError("A return needs its `refund`.")
        if given["refund"] > LARGEST_AMOUNT:
            raise ToolError("That refund is too large.")
        return replace(act, refund=rounded(Decimal(str(given["refund"])), self._stockroom.catalog.currency))

    def carry_out(self, acts: Sequence[Act]) -> PastOrder:
        """All of one call's actions, which are of one sort and on one order, or none of them."""
        order, action = self._orders[acts[0].order_id], acts[0].action
        needed = "processing" if action in ("cancel", "change_address") else "delivered"
        if order.status != needed:
            raise ToolError(f"Order {order.id} is {order.status}, and only one that is {needed} allows this.")
        if (order.id, action) in self._claims:
            raise ToolError(f"Order {order.id} has had its one {action}, and cannot have another.")
        if action == "change_address":
            order = replace(order, address_id=acts[0].address_id)
        else:
            used = dict(self._used)
            for act in acts:
                order = self._with(order, act, used)
            self._used = used
            if action != "cancel":
                self._claims.add((order.id, action))
            elif all(used.get((order.id, each.product_id, each.sku)) == each.quantity for each in order.lines):
                order = replace(order, status="cancelled")
        self._orders[order.id] = order
        self._changed.add(order.id)
        return order

    def order(self, order_id: str) -> PastOrder:
        if order := self._orders.get(order_id.strip().lstrip("#")):
            return order
        raise ToolError(f"The account has no order `{order_id[:40]}`. `account` lists its orders.")

    def _current(self, entry: Entry) -> Entry:
        name = entry.source.removeprefix("order:")
        return entry._replace(shown=self._orders[name]) if name in self._changed else entry

    def _line(self, order: PastOrder, product_id: str | None, sku: str | None) -> OrderLine:
        product = None
        if product_id:
            listing, variant = self._stockroom.named(product_id)
            variant = find_variant(listing, sku) if sku else variant
            product, sku = listing.id, variant.sku if variant else sku
        found = [each for each in order.lines if product in (None, each.product_id) and sku in (None, "", each.sku)]
        if len(found) != 1:
            held = "; ".join(f"{each.title} ({each.product_id}, {each.sku})" for each in order.lines)
            raise ToolError(f"Name one line of order {order.id}, by `product_id` and `sku`. It has: {held}.")
        return found[0]

    def _with(self, order: PastOrder, act: Act, used: dict[tuple[str, str, str], int]) -> PastOrder:
        line, key = self._line(order, act.product_id, act.sku), (order.id, act.product_id, act.sku)
        if act.quantity > (left := line.quantity - used.get(key, 0)):
            raise ToolError(f"Order {order.id} has only {left} of {line.title} left.")
        if act.refund > line.price * act.quantity:
            raise ToolError(f"A refund cannot be more than was paid, which is {line.price * act.quantity}.")
        if act.new_sku and not self._stockroom.variant(act.product_id, act.new_sku)[1].in_stock:
            raise ToolError(f"{act.new_sku} is out of stock.")
        used[key] = used.get(key, 0) + act.quantity
        result = f"for {act.new_sku}" if act.new_sku else f"with a refund of {act.refund}"
        noted = replace(line, note=f"{line.note} {act.quantity} {_DONE[act.action]} just now, {result}.".strip())
        return replace(order, lines=tuple(noted if each is line else each for each in order.lines))
