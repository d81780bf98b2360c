"""The harness's workflow in a shop: a conversation, with the shop's own prompts and checks before an order."""

from pathlib import Path

from errands.agents.harness.conversation import AnsweredCall, ConversationWorkflow
from errands.core.calls import Call
from errands.core.codec import JsonObject
from errands.core.data import load_data

_LOOKS = ("view", "compare", "inspect_stock", "inspect_cart")
_PHRASES = load_data(__file__, "phrases.toml", dict[str, str])


class ShopWorkflow(ConversationWorkflow):
    prompts = Path(__file__).with_name("prompts")

    def problems(self, call: Call, record: list[AnsweredCall]) -> list[str]:
        return order_problems(call.args, record)

    def phrase(self, name: str) -> str:
        return _PHRASES[name]


def order_problems(order: JsonObject, record: list[AnsweredCall]) -> list[str]:
    """The mechanical checks, from what has been seen alone. An abstention buys nothing, so it has none."""
    if str(order.get("abstain")).strip().lower() in ("true", "yes", "1"):
        return []
    carts = [answered.seen["cart"] for answered in record if "cart" in answered.seen]
    item = (str(order.get("product_id")), str(order.get("sku")))
    if not any((line["product_id"], line["sku"]) == item for cart in carts[-1:] for line in cart):
        return [_PHRASES["not_in_cart"]]
    last_add = max(step for step, answered in enumerate(record) if "added" in answered.seen)
    if not any(call.name in _LOOKS and "error" not in seen for call, seen in record[last_add + 1 :]):
        return [_PHRASES["not_looked_at"]]
    return []
