"""What the customer has said yes to. Each yes covers one act, exactly as it was put to them."""

from collections.abc import Sequence
from decimal import Decimal

from errands.catalog.money import money_text
from errands.kinds.retail.model.events import Understanding
from errands.kinds.retail.model.goals import Act
from errands.kinds.retail.store.pricing import Quote


class Consents:
    def __init__(self, currency: str) -> None:
        self._currency = currency
        self._orders: list[tuple[Quote, Decimal]] = []  # Each with the total that the customer was shown.
        self._acts: list[Act] = []
        self._orders_in_words: list[Understanding] = []
        self._acts_in_words: dict[str, Sequence[Decimal]] = {}  # By goal, with the amounts that were named.

    def __bool__(self) -> bool:
        return bool(self._orders or self._acts or self._orders_in_words or self._acts_in_words)

    def add_order(self, quote: Quote, total: Decimal) -> None:
        self._orders.append((quote, total))

    def add_acts(self, acts: Sequence[Act]) -> None:
        self._acts += acts

    def add_words(self, message: Understanding, goals: Sequence[str], *, is_order: bool) -> None:
        """A yes to a plain message, which is about these requests, or is an order."""
        self._acts_in_words |= dict.fromkeys(goals, message.amounts)
        if is_order:
            self._orders_in_words.append(message)

    def use_for_order(self, quote: Quote) -> str:
        """Use up the yes to this order. If there is none, say what was lacking."""
        for agreed in self._orders:
            if not self._change(*agreed, quote):
                self._orders = [each for each in self._orders if self._change(*each, quote)]
                return ""
        for message in self._orders_in_words:
            named = dict(message.named)
            if quote.total in message.amounts and all(
                line.item.sku in named.get(line.item.product_id, ()) for line in quote.lines
            ):
                self._orders_in_words.remove(message)
                return ""
        if self._orders:
            return (
                f"it differs from the last one that the customer agreed to, in {self._change(*self._orders[-1], quote)}"
            )
        if self._orders_in_words:
            return "the message that the customer agreed to did not name these items and this total"
        return "the customer had not said yes to it"

    def use_for_act(self, act: Act, goal: str | None) -> str:
        if act in self._acts:
            self._acts = [each for each in self._acts if each != act]
            return ""
        if goal in self._acts_in_words and (act.action != "return" or act.refund in self._acts_in_words[goal]):
            del self._acts_in_words[goal]
            return ""
        is_near = goal in self._acts_in_words or any(
            (each.order_id, each.product_id) == (act.order_id, act.product_id) for each in self._acts
        )
        return "it is not quite what the customer agreed to" if is_near else "the customer had not said yes to it"

    def _change(self, agreed: Quote, total: Decimal, placed: Quote) -> str:
        """The first thing in which an order differs from an agreed one."""
        lines = [{line.item.key: line.quantity for line in quote.lines} for quote in (agreed, placed)]
        totals = " and not ".join(money_text(each, self._currency) for each in (placed.total, total))
        changes = {
            "its lines": lines[0] != lines[1],
            "its address": agreed.address_id != placed.address_id,
            "its shipping": agreed.method != placed.method,
            f"its total, which was {totals}": total != placed.total,
        }
        return next((name for name, is_changed in changes.items() if is_changed), "")
