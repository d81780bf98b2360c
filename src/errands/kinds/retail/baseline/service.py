"""Answering questions from the store's pages, and ruling on requests about earlier orders by its general terms."""

from datetime import date
from typing import NamedTuple

from errands.core.codec import JsonObject
from errands.kinds.retail.baseline import english
from errands.kinds.retail.baseline.english import find, has, keywords, names, sentences, stems
from errands.kinds.retail.baseline.store import PageItem, StoreVisit

_ACTIONS = ("cancel", "exchange", "return", "change_address", "arrival")
_NOT_FOUND = "I couldn't find that stated anywhere."


class OrderRequest(NamedTuple):
    """Something that the customer wants done with, or wants to know of, a line of an earlier order."""

    action: str
    text: str
    order: JsonObject
    line: JsonObject


class CustomerService:
    def __init__(self, store: StoreVisit) -> None:
        self.store = store

    # Questions

    def answer(self, question: str) -> str:
        if not (items := self.store.named_items(question)):
            articles = self.store.look("help", query=keywords(question)).get("articles", [])
            terms = [each for article in articles for each in sentences(article["text"])]
            return _closest(stems(question), terms) or _NOT_FOUND
        item = max(items, key=lambda each: sum(len(value) for value in each.options.values() if find(question, value)))
        return self._about(item, question)

    def _about(self, item: PageItem, question: str) -> str:
        title = item.page["title"]
        if has(question, "price"):
            return f"The {item.name} costs {self.store.money(item.price)}."
        if has(question, "stock"):
            is_there = item.variant["in_stock"]
            return f"Yes, the {item.name} is in stock." if is_there else f"No, the {item.name} is out of stock."
        asked = stems(question.replace("made of", "material")) - stems(f"{title} {item.page.get('brand', '')}")
        notes = [note["text"] for note in reversed(item.page.get("notes", [])) if note["from"] == "store"]
        facts = [f"{name}: {value}." for name, value in item.facts.items()]
        return f"{title}: {_closest(asked, notes) or _closest(asked, facts) or _NOT_FOUND}"

    # Earlier orders

    def request_in(self, part: str) -> OrderRequest | None:
        if action := next((each for each in _ACTIONS if has(part, each)), None):
            for order, line in self.store.order_lines(part):
                if names(part, line["title"]):
                    return OrderRequest(action, part, order, line)
        return None

    def settle(self, request: OrderRequest) -> JsonObject | str:
        """The action to put on a card, or else what to tell the customer."""
        action, text, order, line = request
        title = line["title"]
        if action == "arrival":
            day = order.get("expected")
            return (
                f"The {title} is due to arrive on {day}." if day else f"The order of the {title} is {order['status']}."
            )
        if why := self.objection(request):
            return f"I'm sorry, I can't do that for the {title}: {why}."
        act = {"action": action, "order_id": order["order_id"]}
        if action == "change_address":
            addresses = self.store.look("account").get("customer", {}).get("addresses", [])
            named = [each for each in addresses if names(text, each["label"]) and not each.get("default")]
            unknown = f"I'm sorry, I can't find that address for the {title}."
            return act | {"address_id": named[0]["address_id"]} if named else unknown
        act |= {"product_id": line["product_id"], "sku": line["sku"]}
        if action == "exchange":
            others = [each for each in self.store.items([line]) if each.variant["sku"] != line["sku"]]
            named = [each for each in others if all(find(text, value) for value in each.options.values())]
            unknown = f"I'm sorry, I can't find that version of the {title}."
            return act | {"new_sku": named[0].variant["sku"]} if named else unknown
        return act | {"refund": self.refund(request)} if action == "return" else act

    def objection(self, request: OrderRequest) -> str | None:
        """Why a request must be declined, if it must."""
        is_early = request.action in ("cancel", "change_address")
        if request.order["status"] != ("processing" if is_early else "delivered"):
            return f"the order is {request.order['status']}"
        if request.action == "change_address":
            limit = next(filter(None, map(english.amount_in, self._terms("change_address"))), None)
            worth = sum(line["price"] * line.get("quantity", 1) for line in request.order["lines"])
            return "the order is worth more than our limit for that" if limit and worth > limit else None
        topic = "cancel" if is_early else "faulty" if has(request.text, "faulty") else "return"
        days = next(filter(None, (english.number_before("days", each) for each in self._terms(topic))), None)
        today, start = self.store.look("account").get("today"), request.order["placed" if is_early else "delivered"]
        is_late = days and today and (date.fromisoformat(today) - date.fromisoformat(start)).days > days
        return f"the {days} days for that have passed" if is_late else None

    def refund(self, request: OrderRequest) -> float:
        paid = float(request.line["price"] * request.line.get("quantity", 1))
        if has(request.text, "faulty"):
            return paid
        fee = next(filter(None, map(english.amount_in, self._terms("fee"))), 0)
        percent = next(filter(None, (english.number_before("%", each) for each in self._terms("opened"))), 0)
        return max(0, round(paid - fee - (paid * percent / 100 if percent and self._is_opened(request) else 0), 2))

    def _is_opened(self, request: OrderRequest) -> bool:
        said = request.text
        if not (has(said, "sealed") or has(said, "opened")):
            said = self.store.ask(f"Has the {request.line['title']} been opened?")
        return not has(said, "sealed")

    def _terms(self, topic: str) -> list[str]:
        """The sentences on a topic, in the first help page on returns."""
        articles = self.store.look("help", query="returns").get("articles", [])
        return [each for article in articles[:1] for each in sentences(article["text"]) if has(each, topic)]


def _closest(asked: set[str], texts: list[str]) -> str | None:
    """The first of the texts that share most words with a question, if any shares one."""
    sharing = [text for text in texts if asked & stems(text)]
    return max(sharing, key=lambda text: len(asked & stems(text)), default=None)
