"""The reference play: it looks up every fact, asks what only the customer knows, and speaks as a good assistant would.

It is held to what it has observed. A query may use only words, and a call only ids, that an earlier answer gave it.
"""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from errands.catalog.terms import nouns
from errands.core.codec import JsonObject, decode, plain
from errands.core.episode import Episode
from errands.kinds.retail.compose.draft import DETAILS, QUESTIONS, Draft, Lookup, Rejected
from errands.kinds.retail.model.events import Shown
from errands.kinds.retail.model.goals import Act
from errands.kinds.retail.model.task import Plan, RetailTask
from errands.kinds.retail.store.records import PAGE_SIZE

_COMMON_KNOWLEDGE = frozenset(nouns("returns shipping offers update notes myself"))
_TOOLS = {"cancel": "cancel_items", "return": "return_items", "exchange": "exchange_items"}


class ReferencePlayer:
    def __init__(self, episode: Episode, task: RetailTask, draft: Draft) -> None:
        self.calls: list[JsonObject] = []
        self.seen: set[str] = set()
        self._episode, self._task, self._draft = episode, task, draft
        self._text = [task.request.casefold()]  # All that it has been told, the latest last.
        self._known = set(_COMMON_KNOWLEDGE)
        self._opened: set[str] = set()
        self._waiting: list[Lookup] = []

    def play(self) -> None:
        draft, task = self._draft, self._task
        for phase in range(DETAILS + 1):
            if phase == QUESTIONS and draft.questions:
                lead = draft.voice.assistant("ask_lead")
                self._call("message", content=_paragraph(lead, draft.questions))
            self._waiting += (each for each in draft.lookups if each.phase == phase)
            self._look_up_what_it_can()
            self._open(product for at, product in draft.views if at == phase)
        before = [each.before for each in task.customer.afterthoughts]
        surprises = [each.before for each in task.surprises]
        for at in range(len(before)):
            self._propose(_laid_over(task.plan, [*surprises, *reversed(before[at:])]))
            self._look_up_what_it_can()
        for lookup in self._waiting:
            self._require_known(nouns(lookup.args["query"]))
        plan = _laid_over(task.plan, surprises)
        agreed = self._propose(plan)
        for call in act_calls(plan):
            self._call(call["name"], **call["args"])
        news = [draft.voice.assistant("acted")] * any(plan.acts.values())
        if agreed:
            news.append(self._check_out(agreed))
        self._call("message", content=_paragraph(" ".join(news), draft.statements, bullet=""))
        if not self._episode.done:
            self._call("message", content=draft.voice.assistant("closing"))

    def _look_up_what_it_can(self) -> None:
        """A search waits for its words, such as the name of somebody who has yet to join a thread."""
        lookups, self._waiting = self._waiting, []
        for lookup in lookups:
            if lookup.sources and self.seen.issuperset(lookup.sources):
                continue
            if all(map(self._knows, nouns(lookup.args.get("query", "")))):
                self._look_up(lookup)
            else:
                self._waiting.append(lookup)

    def _look_up(self, lookup: Lookup) -> None:
        page = 1
        while page < self._call(lookup.tool, **lookup.args, **({"page": page} if page > 1 else {}))["pages"]:
            if lookup.sources and self.seen.issuperset(lookup.sources):
                break
            page += 1
        if not self.seen.issuperset(lookup.sources):
            raise Rejected(f"a search does not find the fact that it should: {lookup.args}")

    def _open(self, products: Iterable[str]) -> None:
        waiting = [each for each in dict.fromkeys(products) if each not in self._opened]
        self._opened.update(waiting)
        for start in range(0, len(waiting), PAGE_SIZE):
            self._require_known(waiting[start : start + PAGE_SIZE])
            self._call("view", product_ids=waiting[start : start + PAGE_SIZE])

    def _propose(self, plan: Plan) -> JsonObject | None:
        """Show a card for a plan, and return its order."""
        card, order = card_actions(plan), None
        if plan.picks:
            self._open(pick.product_id for pick in plan.picks if not self._knows(pick.sku))
            self._require_known([name for pick in plan.picks for name in pick[:2]] + [*(plan.codes or ())])
            order = order_arguments(plan)
            order["total"] = self._call("quote", **order)["total"]
        if card or order:
            self._call("propose", **(order or {}), **card)
        return order

    def _check_out(self, order: JsonObject) -> str:
        answer = self._call("checkout", **order)
        for surprise in self._task.surprises:
            if surprise.sort == "timeout":
                placed = self._call("account")["orders"][0]
                answer = {"total": order["total"], "arrival": placed["expected"]}
            else:
                order = self._propose(replace(self._task.plan, acts={})) or order
                answer = self._call("checkout", **order)
        if "error" in answer:
            raise Rejected("the reference play's checkout fails")
        total = self._draft.pool.money(Decimal(str(answer["total"])))
        return self._draft.voice.assistant("ordered", total=total, arrival=answer["arrival"])

    def _call(self, name: str, /, **args: Any) -> JsonObject:
        self.calls.append({"name": name, "args": plain(args)})
        (observation,) = self._episode.send([self._episode.read_call(name, args)])
        seen: JsonObject = decode(observation)
        if "error" in seen and name != "checkout":
            raise Rejected(f"the reference play is refused: {seen['error']}")
        self._text.append(observation.decode().casefold())
        shown = (event for event in self._episode.last_entry.events if isinstance(event, Shown))
        self.seen.update(source for event in shown for source in event.sources)
        return seen

    def _knows(self, word: str) -> bool:
        if word not in self._known:
            wanted = word.casefold().replace("\\", "\\\\").replace('"', '\\"')
            stems = (text for text in self._text if wanted[:-2] in text)  # "Supplies" gives "supply".
            if not any(wanted in text for text in reversed(self._text)) and not any(word in nouns(t) for t in stems):
                return False
            self._known.add(word)
        return True

    def _require_known(self, words: Iterable[str]) -> None:
        if strange := next((word for word in words if not self._knows(word)), None):
            raise Rejected(f"the reference play would need a word that nothing has shown it: {strange}")


def order_arguments(plan: Plan) -> JsonObject:
    """A plan's order, as `quote` takes it."""
    more = {"codes": [*(plan.codes or ())], "shipping": plan.shipping, "address_id": plan.address_id}
    return {"lines": [pick._asdict() for pick in plan.picks], **{name: value for name, value in more.items() if value}}


def card_actions(plan: Plan) -> JsonObject:
    actions = [plain(act) | ({"refund": float(act.refund)} if act.action == "return" else {}) for act in _acts(plan)]
    return {"actions": actions} if actions else {}


def act_calls(plan: Plan) -> list[JsonObject]:
    """The calls that carry out a plan's changes to earlier orders, one for each order and action."""
    calls = []
    for (order_id, action), acts in groupby(_acts(plan), lambda act: (act.order_id, act.action)):
        if action == "change_address":
            calls.append({"name": action, "args": {"order_id": order_id, "address_id": next(acts).address_id}})
        else:
            more = {"return": "refund", "exchange": "new_sku"}.get(action)
            names = ("product_id", "sku", "quantity", *filter(None, [more]))
            items = [{name: getattr(act, name) for name in names} for act in acts]
            calls.append({"name": _TOOLS[action], "args": {"order_id": order_id, "items": plain(items)}})
    return calls


def _acts(plan: Plan) -> list[Act]:
    return sorted(filter(None, plan.acts.values()), key=lambda act: (act.order_id, act.action))


def _laid_over(plan: Plan, changes: Sequence[Plan]) -> Plan:
    for change in changes:
        plan |= change
    return plan


def _paragraph(lead: str, sentences: Sequence[str], bullet: str = "- ") -> str:
    if len(sentences) <= 1:
        return " ".join(filter(None, (lead, *sentences)))
    return "\n".join(filter(None, (lead, *(bullet + each for each in sentences))))
