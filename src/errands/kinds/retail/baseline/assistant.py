"""The baseline's visit: work out each part of the request, show a card, act on a yes, and say what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from errands.core.agent import AgentEpisode
from errands.core.codec import JsonObject
from errands.kinds.retail.baseline import english
from errands.kinds.retail.baseline.english import has
from errands.kinds.retail.baseline.service import CustomerService
from errands.kinds.retail.baseline.shopping import ItemFinder
from errands.kinds.retail.baseline.store import StoreVisit

_TOOLS = {"cancel": "cancel_items", "return": "return_items", "exchange": "exchange_items"}
_CHECKOUTS = 3


def run(episode: AgentEpisode) -> None:
    StoreAssistant(StoreVisit(episode)).serve()


@dataclass
class Proposal:
    """What the assistant means to order, to change and to say."""

    lines: list[JsonObject] = field(default_factory=list)
    actions: list[JsonObject] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)


class StoreAssistant:
    most_cards = 4

    def __init__(
        self, store: StoreVisit, finder: ItemFinder | None = None, service: CustomerService | None = None
    ) -> None:
        self.store, self.episode = store, store.episode
        self.finder, self.service = finder or ItemFinder(store), service or CustomerService(store)
        self.context, self.parts = english.parts_of(store.episode.request)

    def serve(self) -> None:
        proposal, order = self.negotiate()
        news = [] if order is None else self.carry_out(order, proposal.actions)
        content = "\n".join([*proposal.replies, *news])
        self.episode.call("message", content=content or "I'm sorry, I couldn't work that out.")
        self.episode.call("end_visit")

    def negotiate(self, *, with_actions: bool = True) -> tuple[Proposal, JsonObject | None]:
        """Show cards until one gets a yes. Returns the last proposal, and its priced order if it was agreed to."""
        proposal, shown = self.plan(), list[Proposal]()
        while proposal not in shown and len(shown) < self.most_cards:
            shown.append(proposal)
            order, actions = self.priced(proposal.lines), proposal.actions * with_actions
            if (order or actions) and self.is_agreed(order, actions):
                return proposal, order
            proposal = self.plan()
        return proposal, None

    def plan(self) -> Proposal:
        proposal = Proposal()
        for number, part in enumerate(self.parts, 1):
            if self.episode.done:
                break
            if request := self.service.request_in(part):
                settled = self.service.settle(request)
                proposal.replies.append(settled) if isinstance(settled, str) else proposal.actions.append(settled)
            elif not english.chat_lines(part) and (question := english.question_in(part)):
                proposal.replies.append(f"{number}. " * (len(self.parts) > 1) + self.service.answer(question))
            elif not (items := self.finder.items(part, self.context)):
                proposal.replies.append("I'm sorry, I couldn't find anything that fits.")
            elif has(self.context, "advice"):
                proposal.replies += [f"I'd suggest the {item.name}." for item, _ in items]
            else:
                proposal.lines += [item.line(quantity) for item, quantity in items]
        return proposal

    def priced(self, lines: Sequence[JsonObject]) -> JsonObject:
        """An order of these lines with the codes that the store accepts for it, or nothing if it has no price."""
        quote = self.episode.call("quote", lines=lines, codes=self.codes()) if lines else {}
        if "total" not in quote:
            return {}
        return {"lines": lines, "codes": list(quote.get("discounts", ())), "total": quote["total"]}

    def codes(self) -> list[str]:
        return [offer["code"] for offer in self.store.look("help", query="offers").get("offers", [])]

    def is_agreed(self, order: JsonObject, actions: Sequence[JsonObject]) -> bool:
        reply = self.episode.call("propose", **order, actions=actions).get("shopper", "")
        if reply and has(reply.split()[0], "yes"):
            return True
        self.hear(reply)
        return False

    def hear(self, objection: str) -> None:
        """Add it to the request, unless that has several parts that it could be about."""
        if len(self.parts) == 1:
            self.parts[0] += f"\n{objection}"

    def carry_out(self, order: JsonObject, actions: Sequence[JsonObject]) -> list[str]:
        """Returns what to tell the customer."""
        errors = [self._change(**action).get("error") for action in actions]
        news = [f"The store refused one change: {error}" for error in errors if error]
        news += ["The changes that you agreed to have been made."] * (bool(actions) and not news)
        if order:
            news.append("Your order is placed." if self._check_out(order) else "I'm sorry, that didn't go through.")
        return news

    def _change(self, action: str, order_id: str, **details: object) -> JsonObject:
        if action == "change_address":
            return self.episode.call(action, order_id=order_id, **details)
        return self.episode.call(_TOOLS[action], order_id=order_id, items=[details])

    def _check_out(self, order: JsonObject) -> bool:
        """After an error the account shows whether the order went through. If not, it is worked out anew."""
        before = self.store.look("account").get("total")
        for _ in range(_CHECKOUTS):
            if "error" not in self.episode.call("checkout", **order):
                return True
            if self.episode.call("account").get("total", before) != before:
                return True
            self.store.forget_products()
            if not (order := self.negotiate(with_actions=False)[1] or {}):
                break
        return False
