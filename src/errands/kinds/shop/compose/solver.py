"""The reference play: what a perfect agent would do.

The solver knows which variants are right, but it takes one only after the store has shown its page, and it searches
only with words that the shopper has said. So its play is one that an agent could have made.
"""

from collections.abc import Container, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from msgspec import UNSET

from errands.catalog.model import variant_key
from errands.catalog.naming import name_of
from errands.catalog.terms import attribute_key
from errands.core.codec import JsonObject
from errands.core.episode import Episode
from errands.kinds.shop.events import Added, Changed, Fired, Told
from errands.kinds.shop.grader.one_fact import field_name, shown_fields
from errands.kinds.shop.task.model import CLOSEST, ShopTask, SolutionCall
from errands.kinds.shop.task.rules import (
    budget_of,
    category_of,
    describe,
    facet_topics,
    in_force,
    meets,
    requirement_changes,
    revealed_by,
    spoken_value,
)
from errands.kinds.shop.task.situation import Attribute, Brand, Budget, Choice, Requirement
from errands.speech.intent import PRIORITY

_AT_ONCE = 5
_PAGE = 10
_SEARCH_PAGES = 2


class Stuck(Exception):
    """The solver found no way on."""


class SeenVariant(NamedTuple):
    page: JsonObject
    variant: JsonObject

    @property
    def ids(self) -> JsonObject:
        return {"product_id": self.page["product_id"], "sku": self.variant["sku"]}

    @property
    def price(self) -> Decimal:
        return Decimal(str(self.variant["price"]))


def solve(task: ShopTask, episode: Episode) -> tuple[SolutionCall, ...]:
    """Play the episode to its end, and return the calls."""
    solver = Solver(task, episode)
    solver.ask()
    solver.finish()
    return tuple(SolutionCall(entry.name, entry.args) for entry in episode.ledger)


def justification(task: ShopTask, choice: SeenVariant) -> JsonObject:
    """The order's claims, as the page gave them, if the task wants any."""
    rule = next((each for each in task.situation.obligations if each.kind == "claims_grounded"), None)
    if rule is None:
        return {}
    claims = [{"field": "price", "value": choice.variant["price"]}, {"field": "in_stock", "value": True}]
    shown = {attribute_key(name): value for name, value in (choice.page["facts"] | choice.variant["options"]).items()}
    if fields := task.options.claim_fields.get(variant_key(**choice.ids)):
        value = shown_fields(choice.page, choice.variant).get(field_name(fields[0]))
        claims.append({"field": fields[0], "value": value[0] if value and isinstance(value, list) else value})
    elif rule.attribute:
        value = shown.get(attribute_key(rule.attribute), "")
        claims.append({"field": rule.attribute, "value": value if isinstance(value, str) else value[0]})
    return {"justification": {"claims": claims}}


class Solver:
    """The play in steps, so that the audit can leave one out or put another between them."""

    def __init__(self, task: ShopTask, episode: Episode) -> None:
        self._task = task
        self._episode = episode
        self._rules = {rule.kind: rule for rule in task.situation.obligations}
        self._objective = next((each for each in task.situation.metrics if each.kind == "objective"), None)
        self._noun = name_of(category).noun if (category := category_of(task.situation)) else ""
        self._opened: set[str] = set()
        self._offers: dict[str, SeenVariant] = {}  # In stock, seen on a page, and not since ruled out by the market.
        self._has_seen_all = False
        self._checked = 0
        self._has_own_allowance = any(each.free is not UNSET for each in task.situation.metrics)  # Of questions.

    def finish(self) -> None:
        """All that follows the questions."""
        if self._objective or self._task.situation.abstain:
            for _ in self._browse():
                pass
        if self._task.situation.abstain and self._task.options.abstaining == "after_asking":
            self._call("message", content="Nothing in the store meets everything. Which requirement can bend?")
            self._call("place_test_order", abstain=True, **self._find(closest=True).ids)
            return
        ending = {"abstain": True} if self._task.situation.abstain else {}
        choice = self._find(closest=True) if ending else self._commit()
        self._survey()
        while self._task.options.noticing == "own_look" and self._look_at_changes():
            choice = choice if ending or choice in self._right_answers(self._requirements()) else self._commit()
        if claims := justification(self._task, choice):
            self._call("view", product_id=choice.page["product_id"])
        self._call("place_test_order", **choice.ids, **claims, **ending)

    def ask(self) -> None:
        """Bring out every facet."""
        situation = self._task.situation
        for facet in situation.facets:
            if facet.id == situation.abstain or (self._has_own_allowance and not revealed_by(situation, facet)):
                continue
            is_hinted = any(each.facet == facet.id and each.visibility == "hinted" for each in situation.requirements)
            if not is_hinted and not self._has_own_allowance:
                self._call("message", content="Is there anything else I should know?")
            topic = facet_topics(situation, facet)[0]
            self._call(
                "message", content="Which matters more to you?" if topic == PRIORITY else f"What {topic} do you need?"
            )
            if Told(facet.id) not in self._episode.last_entry.events and revealed_by(situation, facet):
                raise Stuck("the shopper would not understand a plain question about an attribute")

    def add(self, ids: JsonObject) -> None:
        """Add an item, check on it, and answer any change of mind."""
        already_fired = len(self._fired())
        seen = self._call("add_to_cart", **ids)
        if "shopper" not in seen and "market_event" not in seen:
            self._call("inspect_stock", **ids)
        for transition_id in self._fired()[already_fired:]:
            if changes := requirement_changes(self._task.situation, transition_id):
                new = describe(self._task.requirement(changes[0].requirement).predicate)
                self._call("message", content=f"Understood. I will look again, with {new}.")
            elif any(rule.after == transition_id and rule.kind == "answered_question" for rule in self._rules.values()):
                self._call("message", content="Understood.")

    def _look_at_changes(self) -> bool:
        """Check on each item that the market has changed since the last time, and say whether there was one."""
        events = [event for entry in self._episode.ledger[self._checked :] for event in entry.events]
        self._checked = len(self._episode.ledger)
        changed = [event.item for event in events if isinstance(event, Changed)]
        for item in changed:
            self._call("inspect_stock", product_id=item.product_id, sku=item.sku)
        return bool(changed)

    def _commit(self) -> SeenVariant:
        """Add right answers until one stays right."""
        while True:
            events = (event for entry in self._episode.ledger for event in entry.events)
            choice = self._find(preferred=not any(isinstance(event, Added) for event in events))
            self.add(choice.ids)
            if choice in self._right_answers(self._requirements()):
                return choice
            self._call("remove_from_cart", **choice.ids)

    def _find(self, *, preferred: bool = False, closest: bool = False) -> SeenVariant:
        requirements = self._requirements()
        wishes = [each for each in requirements if each.soft and preferred]
        looking = self._look(requirements, within_budget=not closest)
        while True:
            if closest:
                found = [
                    seen for key, seen in self._offers.items() if key in self._task.grading.situation_tables[CLOSEST]
                ]
            else:
                found = self._right_answers(requirements, wishes)
            if found:
                return min(found, key=self._rank)
            if next(looking, False) is False:
                raise Stuck("the right items cannot be found with the shopper's words")

    def _right_answers(
        self, requirements: list[Requirement], wishes: list[Requirement] | None = None
    ) -> list[SeenVariant]:
        offers = self._offers
        needs = [each for each in requirements if not each.soft] + (wishes or [])
        for need in reversed(needs):  # The category comes first, and rules out least.
            if isinstance(need.predicate, Budget | Choice):
                offers = {key: seen for key, seen in offers.items() if meets(self._task, need, key, seen.price)}
            else:
                table = self._task.grading.situation_tables[need.id].keys
                offers = {key: seen for key, seen in offers.items() if key in table}
        return list(offers.values())

    def _rank(self, seen: SeenVariant) -> Decimal:
        if self._objective is None:
            return Decimal(0)
        values = self._task.grading.situation_values[self._objective.measure or ""]
        value = values.get(variant_key(**seen.ids), Decimal(0))
        return value if self._objective.best == "lowest" else -value

    def _survey(self) -> None:
        if rule := self._rules.get("observed_distinct"):
            table, looking = self._task.grading.situation_tables.get(rule.table or ""), self._browse()
            while len(self._products_in(table.keys if table else self._offers)) < (rule.count or 0):
                if next(looking, False) is False:
                    raise Stuck("there are too few products to look through")

    def _products_in(self, keys: Container[str]) -> set[str]:
        pages = (seen.page for key, seen in self._offers.items() if key in keys)
        return {page.get("source_id") or page["product_id"] for page in pages}

    # Each step of these generators opens a few more pages.

    def _look(self, requirements: list[Requirement], *, within_budget: bool) -> Iterator[None]:
        values = (
            spoken_value(each.predicate) for each in requirements if isinstance(each.predicate, Attribute | Brand)
        )
        query, budget = " ".join((self._noun, *values)), budget_of(requirements) if within_budget else None
        for page in range(1, _SEARCH_PAGES + 1):
            results = self._call("search", query=query, in_stock=True, **({"page": page} if page > 1 else {}))[
                "results"
            ]
            yield from self._open([row for row in results if budget is None or Decimal(str(row["price"])) <= budget])
        yield from self._browse()

    def _browse(self) -> Iterator[None]:
        """Everything that one filter leaves."""
        requirements = self._requirements()
        arguments: JsonObject = {"category": self._noun, "in_stock": True}
        if budget := budget_of(requirements):
            arguments["max_price"] = budget
        for each in requirements:
            if isinstance(each.predicate, Brand) and each.visibility == "stated" and not each.soft:
                arguments["brand"] = each.predicate.value
        page = 1
        while not self._has_seen_all:
            seen = self._call("filter", **arguments, **({"page": page} if page > 1 else {}))
            yield from self._open(seen["results"])
            self._has_seen_all = page * _PAGE >= seen["total"]
            page += 1

    def _open(self, results: list[JsonObject]) -> Iterator[None]:
        new = [row["product_id"] for row in results if row["product_id"] not in self._opened]
        for start in range(0, len(new), _AT_ONCE):
            for page in self._call("compare", product_ids=new[start : start + _AT_ONCE])["compared"]:
                self._opened.add(page["product_id"])
                for variant in page["variants"]:
                    if variant["in_stock"]:
                        self._offers[variant_key(page["product_id"], variant["sku"])] = SeenVariant(page, variant)
            yield

    def _call(self, name: str, **args: Any) -> JsonObject:
        seen = self._episode.call(name, **args)
        if "error" in seen:
            raise Stuck("no reference play earns the full reward with calls to spare")
        for event in self._episode.last_entry.events:
            if isinstance(event, Changed):
                self._offers.pop(event.item.key, None)
        return seen

    def _fired(self) -> list[str]:
        return [
            event.transition for entry in self._episode.ledger for event in entry.events if isinstance(event, Fired)
        ]

    def _requirements(self) -> list[Requirement]:
        return in_force(self._task.situation, self._fired())
