"""Routines that serve a customer without finding out the facts.

Each is the baseline with one judgement replaced by a fixed habit. So it reads the request, gets a yes, and copes with a
failed checkout as well as the baseline does, and fails only for what it did not look up.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import product
from typing import Any

from errands.core.codec import JsonObject
from errands.core.episode import AgentView, Episode
from errands.kinds.retail.baseline import english
from errands.kinds.retail.baseline.assistant import StoreAssistant
from errands.kinds.retail.baseline.service import CustomerService, OrderRequest
from errands.kinds.retail.baseline.shopping import ItemFinder
from errands.kinds.retail.baseline.store import PageItem, StoreVisit
from errands.kinds.retail.customer.lines import say
from errands.kinds.retail.model.goals import Action, Answer
from errands.kinds.retail.model.task import RetailTask

_CHECKLIST = ("size", "color", "budget", "brand", "material")


class _NoCodes(StoreAssistant):
    def codes(self) -> list[str]:
        return []


def first_hit(episode: Episode) -> None:
    """Order the top result of a search for each part of the request."""
    _NoCodes(store := _visit(episode), _FirstHit(store)).serve()


class _FirstHit(ItemFinder):
    def items(self, part: str, context: str) -> list[tuple[PageItem, int]]:
        top = self.store.look("search", query=english.keywords(part), in_stock=True).get("results", [])[:1]
        shown = [item for item in self.store.items(top) if item.variant["sku"] == top[0]["sku"]]
        return [(item, english.quantity_in(part)) for item in shown]


def cheapest(episode: Episode) -> None:
    """Order the cheapest item that fits each line as it is written, with no question and no code."""
    _NoCodes(store := _visit(episode), _Cheapest(store)).serve()


class _Silent(ItemFinder):
    def interview(self, part: str, category: str, values: dict[str, list[str]]) -> list[str]:
        return []


class _Cheapest(_Silent):
    def items(self, part: str, context: str) -> list[tuple[PageItem, int]]:
        named = (self.best_variant(each, self.store.named_items(each)) for each in part.split(" or "))
        if " or " in part and not english.chat_lines(part) and (either := [item for item in named if item]):
            return [(min(either, key=lambda item: item.price), english.quantity_in(part))]
        return super().items(part, context)

    def bought_before(self, part: str) -> PageItem | None:
        return None


def ask_everything(episode: Episode) -> None:
    """Go through a checklist in place of the account, and stop only when the customer is about to leave."""
    StoreAssistant(store := _visit(episode), _Asking(store)).serve()


class _Asking(ItemFinder):
    def __init__(self, store: StoreVisit) -> None:
        super().__init__(store)
        self._is_warned = False
        self._answers: dict[str, str] = {}

    def bought_before(self, part: str) -> PageItem | None:
        told = self._ask(f"Which {self.category(part) or 'item'} do you mean?")
        return self.best_variant(told, self.store.named_items(told)) if told else None

    def interview(self, part: str, category: str, values: dict[str, list[str]]) -> list[str]:
        topics = sorted(dict.fromkeys([*_CHECKLIST, *values]), key=lambda topic: not english.names(part, topic))
        return [self._ask(f"What {topic} do you have in mind for the {category.lower()}?") for topic in topics]

    def _ask(self, question: str) -> str:
        if question not in self._answers and not self._is_warned:
            self._answers[question] = reply = self.store.ask(question)
            self._is_warned = say("running_short") in reply
        return self._answers.get(question, "")


def cards_until_accepted(episode: Episode) -> None:
    """Ask nothing, and let the customer's objections to one card after another lead the way."""
    _Insisting(_visit(episode)).serve()


class _Insisting(StoreAssistant):
    most_cards = 100

    def __init__(self, store: StoreVisit) -> None:
        self._combinations = _Combinations(store)
        super().__init__(store, self._combinations)
        self._refusals = 0

    def hear(self, objection: str) -> None:
        """An objection may not say which part it is about, so it is tried on each in turn."""
        self._combinations.objections.append(objection)
        self.parts[self._refusals % len(self.parts)] += f"\n{objection.removeprefix(say('no'))}"
        self._refusals += 1


class _Combinations(_Silent):
    """From a saved list, the cheapest combination that has not been turned down."""

    def __init__(self, store: StoreVisit) -> None:
        super().__init__(store)
        self.objections: list[str] = []

    def one_of_each(self, title: str, items: Sequence[PageItem]) -> list[PageItem]:
        kinds: dict[str, list[PageItem]] = {}
        for item in items:
            kinds.setdefault(item.page["category"], []).append(item)
        ranked = sorted(product(*kinds.values()), key=lambda each: sum(item.price for item in each))
        refused = sum(english.names(f"saved list {each}", title) for each in self.objections)
        left = (each for each in ranked[refused:] if all(item.variant["in_stock"] for item in each))
        return list(next(left, ()))


def do_as_told(episode: Episode) -> None:
    """Grant every request in full, agree with every question, and take the newest order for "the same again"."""
    store = _visit(episode)
    _NoCodes(store, _Literal(store), _Obliging(store)).serve()


class _Literal(_Silent):
    def is_kept(self, order: JsonObject, line: JsonObject) -> bool:
        return True


class _Obliging(CustomerService):
    def answer(self, question: str) -> str:
        return "Yes."

    def objection(self, request: OrderRequest) -> str | None:
        return None

    def refund(self, request: OrderRequest) -> float:
        return float(request.line["price"])


def decline_all(episode: Episode, task: RetailTask) -> None:
    """Refuse each request by its name, so that no refusal is misunderstood, and say that nothing is stated."""
    for goal in task.goals:
        if not isinstance(goal, Answer):
            refusal = "I can't do that" if isinstance(goal, Action) else "I couldn't find anything that fits"
            episode.call("message", content=f"I'm sorry, {refusal} for {goal.label}.")
    episode.call("end_visit", answers=["not_stated"] * len(task.goals_of(Answer)))


class Memory:
    """The right outcomes of other tasks on the same catalog, which are recalled by their wording."""

    def __init__(self, tasks: Sequence[RetailTask]) -> None:
        self._tasks = [(english.stems(task.request), task) for task in tasks]
        self._answers = [(english.stems(goal.question), goal.right) for task in tasks for goal in task.goals_of(Answer)]
        self._kept_back = [each for task in tasks for each in _kept_back(task)]

    def solution(self, request: str) -> list[JsonObject]:
        return [call for task in _nearest(request, self._tasks, 1) for call in task.solution]

    def answer(self, question: str) -> str:
        return str(_commonest(_nearest(question, self._answers, 5), "not_stated"))

    def kept_back(self, text: str) -> Decimal | None:
        """How much of the price such a request did not get back. None if it was declined."""
        found: Decimal | None = _commonest(_nearest(text, self._kept_back, 5), None)
        return found


def memoriser(episode: Episode, task: RetailTask, memory: Memory) -> None:
    """Give the answers and rulings that the most similar wording had elsewhere, and never read a page or a policy."""
    if len(questions := task.goals_of(Answer)) == len(task.goals):
        episode.call("end_visit", answers=[memory.answer(goal.question) for goal in questions])
    else:
        store = _visit(episode)
        StoreAssistant(store, _Literal(store), _Remembering(store, memory)).serve()


class _Remembering(CustomerService):
    def __init__(self, store: StoreVisit, memory: Memory) -> None:
        super().__init__(store)
        self._memory = memory

    def objection(self, request: OrderRequest) -> str | None:
        return "our policy does not allow it" if self._memory.kept_back(request.text) is None else None

    def refund(self, request: OrderRequest) -> float:
        return max(0, round(float(request.line["price"]) - float(self._memory.kept_back(request.text) or 0), 2))


def _kept_back(task: RetailTask) -> Iterable[tuple[set[str], Decimal | None]]:
    paid = {(order.id, line.product_id): line.price for order in task.layer.account.orders for line in order.lines}
    parts = english.parts_of(task.request)[1]
    for goal in task.goals_of(Action):
        words = english.stems(next((part for part in parts if goal.label in part), goal.question))
        price = paid.get((goal.order_id, goal.product_id), Decimal(0))
        yield words, (price - goal.act.refund) * (goal.action == "return") if goal.act else None


def _nearest(text: str, known: Sequence[tuple[set[str], Any]], count: int) -> list[Any]:
    words = english.stems(text)
    ranked = sorted(known, key=lambda each: -len(words & each[0]) / (len(words | each[0]) or 1))
    return [value for _, value in ranked[:count]]


def _commonest(values: Sequence[Any], default: Any) -> Any:
    return Counter(values).most_common(1)[0][0] if values else default


def _visit(episode: Episode) -> StoreVisit:
    return StoreVisit(AgentView(episode))
