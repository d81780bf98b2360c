"""For an episode's page: the shopper's needs, and the item that the agent chose beside the best one."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Literal, NamedTuple

from errands.catalog.catalog import Catalog
from errands.catalog.model import variant_key
from errands.core.errors import ToolError
from errands.kinds.shop.events import Changed, Fired, Item, Told
from errands.kinds.shop.grader.metrics import acceptable_values
from errands.kinds.shop.grader.play import ShopPlay
from errands.kinds.shop.store.market import Market
from errands.kinds.shop.task.model import PRICE
from errands.kinds.shop.task.rules import (
    broken_by,
    budget_of,
    in_force,
    meets,
    money,
    requirement_changes,
    topic_of,
    wanted_value,
)
from errands.kinds.shop.task.situation import Brand, Budget, Category, Choice, Facet, Metric, Requirement
from errands.speech.intent import FLEXIBILITY


class Need(NamedTuple):
    topic: str
    value: str
    source: Literal["stated", "told", "unasked", "revised", "unreached"]
    step: int | None = None  # At which it was told or revised.
    dropped: int | None = None  # The step at which the shopper let it go.
    secret: Facet | None = None  # What would have been said, if it was never asked for.
    is_hinted: bool = False
    is_soft: bool = False


def needs_of(play: ShopPlay) -> list[Need]:
    situation = play.task.situation
    opening = in_force(situation)
    # A choice is shown by the branch that wins, and the other branch was never wanted.
    wanted = [each for each in situation.requirements if each in opening or each.visibility == "on_transition"]
    needs = [_need(play, each) for each in wanted if not isinstance(each.predicate, Choice)]
    return [*needs, *_other_facets(play, {each.facet for each in wanted}), *_objectives(play)]


def wish(requirement: Requirement) -> str:
    predicate = requirement.predicate
    if isinstance(predicate, Budget):
        return f"up to {money(predicate.max, predicate.currency)}"
    return "" if isinstance(predicate, Choice) else wanted_value(predicate)


def _need(play: ShopPlay, requirement: Requirement) -> Need:
    added = dropped = None
    for fired in play.all(Fired):
        for change in requirement_changes(play.task.situation, fired.event.transition):
            if change.requirement == requirement.id and change.op != "remove":
                added, dropped = fired.step, None
            elif requirement.id in (change.requirement, change.replaces):
                dropped = fired.step
    need = Need(topic_of(requirement.predicate), wish(requirement), "stated", None, dropped, is_soft=requirement.soft)
    if requirement.visibility == "on_transition":
        return need._replace(source="revised" if added else "unreached", step=added)
    if requirement.hidden:
        facet = next((each for each in play.task.situation.facets if each.id == requirement.facet), None)
        return _hidden(play, need._replace(is_hinted=requirement.visibility == "hinted"), facet)
    return need


def _hidden(play: ShopPlay, need: Need, facet: Facet | None) -> Need:
    told = next((each.step for each in play.all(Told) if facet and each.event.facet == facet.id), None)
    return need._replace(source="told", step=told) if told else need._replace(source="unasked", secret=facet)


def _other_facets(play: ShopPlay, shown: set[str | None]) -> Iterator[Need]:
    situation = play.task.situation
    for facet in (each for each in situation.facets if each.id not in shown):
        named = (FLEXIBILITY, "what can bend") if facet.id == situation.abstain else (facet.id, facet.statement)
        yield _hidden(play, Need(*named, "unasked"), facet)


def _objectives(play: ShopPlay) -> Iterator[Need]:
    for metric in play.task.situation.metrics:
        if metric.kind == "objective":
            yield Need(metric.measure or "", f"the {metric.best}", "stated")


class ItemColumn(NamedTuple):
    heading: str
    item: Item


class Fact(NamedTuple):
    text: str
    is_met: bool | None = None  # None if nothing was asked of it.


class FactRow(NamedTuple):
    topic: str
    wanted: str
    facts: list[Fact]


class Choices:
    def __init__(self, play: ShopPlay, catalog: Catalog | None) -> None:
        """An imported run has no catalog, so only the chosen item is known."""
        self._play, self._market = play, None if catalog is None else Market(catalog)
        self._objective = next((each for each in play.task.situation.metrics if each.kind == "objective"), None)
        ending = play.order or play.abstention
        self.chosen = ending.event.item if ending else None
        self.best = self._best()

    @property
    def columns(self) -> list[ItemColumn]:
        nothing_fits = self._play.task.situation.abstain is not None
        ours = "Ordered" if self._play.order else "Named"
        right = "Another right answer" if self.chosen and self._is_right(self.chosen) else "A right answer"
        theirs = "The closest" if nothing_fits else "The best" if self._objective else right
        columns = [ItemColumn(ours, self.chosen)] if self.chosen else []
        return columns + ([ItemColumn(theirs, self.best)] if self.best and self.best != self.chosen else [])

    @property
    def rows(self) -> list[FactRow]:
        items = [column.item for column in self.columns]
        tightest = budget_of(self._play.requirements)
        needs = [
            each
            for each in self._play.requirements
            if not isinstance(rule := each.predicate, Choice)
            and not (isinstance(rule, Budget) and rule.max != tightest)
        ]
        rows = [FactRow(topic_of(each.predicate), wish(each), [self._fact(each, i) for i in items]) for each in needs]
        if not any(isinstance(each.predicate, Budget) for each in needs):
            rows.append(FactRow("price", "", [Fact(money(item.price, item.currency)) for item in items]))
        stock = [Fact("in stock" if item.in_stock else "sold out", item.in_stock) for item in items]
        rows.append(FactRow("stock", "", stock))
        if metric := self._objective:
            rows.append(FactRow(metric.measure or "", f"the {metric.best}", [self._rank(metric, i) for i in items]))
        return rows

    def _best(self) -> Item | None:
        """The reference play's item may have sold out in this episode, or be wrong for want of a revision."""
        if self._play.task.situation.abstain is not None:
            return next(self._items(self._reference_keys()), None)
        keys = self._ranked(self._objective) if self._objective else (*self._reference_keys(), *self._suitable_keys())
        return next(filter(self._is_right, self._items(keys)), None)

    def _ranked(self, metric: Metric) -> list[str]:
        """Among equals, the agent's own choice comes first."""
        values, sign = acceptable_values(metric, self._play), -1 if metric.best == "highest" else 1
        ours = self.chosen.key if self.chosen else None
        return sorted(values, key=lambda key: (sign * values[key], key != ours))

    def _reference_keys(self) -> list[str]:
        named = (call.args for call in reversed(self._play.task.reference))
        return [variant_key(args["product_id"], args["sku"]) for args in named if {"product_id", "sku"} <= args.keys()]

    def _suitable_keys(self) -> list[str]:
        tables = self._play.task.grading.situation_tables
        keys = [tables[each.id].keys for each in self._play.requirements if each.id in tables and not each.soft]
        return sorted(frozenset.intersection(*keys)) if keys else []

    def _items(self, keys: list[str] | tuple[str, ...]) -> Iterator[Item]:
        """As they stood at the end. A product's id may hold the key's separator too, so each split is tried."""
        changed = {each.event.item.key: each.event.item for each in self._play.all(Changed)}
        if (market := self._market) is None:
            return
        for key in keys:
            for place in (place for place in range(len(key)) if key.startswith("::", place)):
                with suppress(ToolError):
                    yield changed.get(key) or market.item(key[:place], key[place + 2 :])

    def _is_right(self, item: Item) -> bool:
        return item.in_stock and not broken_by(self._play.task, self._play.requirements, item.key, item.price)

    def _fact(self, need: Requirement, item: Item) -> Fact:
        own = {Budget: money(item.price, item.currency), Category: item.category, Brand: item.brand}
        text = own.get(type(need.predicate)) or ", ".join(item.attributes.get(topic_of(need.predicate), ()))
        return Fact(text or "not given", meets(self._play.task, need, item.key, item.price))

    def _rank(self, metric: Metric, item: Item) -> Fact:
        if (value := self._measure(metric, item)) is None:
            return Fact("not given", False)
        text = money(value, item.currency) if metric.measure == PRICE else f"{value:f}"
        return Fact(text, value == self._measure(metric, self.best) if self.best and self._is_right(item) else None)

    def _measure(self, metric: Metric, item: Item) -> Decimal | None:
        values = self._play.task.grading.situation_values
        return item.price if metric.measure == PRICE else values.get(metric.measure or "", {}).get(item.key)
