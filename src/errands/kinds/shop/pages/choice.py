"""The item that the agent chose, beside the best that it could have chosen."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from errands.catalog.catalog import Catalog
from errands.catalog.model import variant_key
from errands.core.errors import ToolError
from errands.kinds.shop.events import Changed, Item
from errands.kinds.shop.grader.metrics import acceptable_values
from errands.kinds.shop.grader.play import Play
from errands.kinds.shop.pages.mind import wish
from errands.kinds.shop.store.market import Market
from errands.kinds.shop.task.model import PRICE
from errands.kinds.shop.task.rules import broken_by, budget_of, meets, money, topic_of
from errands.kinds.shop.task.situation import Brand, Budget, Category, Choice, Metric, Requirement


class Column(NamedTuple):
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
    def __init__(self, play: Play, catalog: Catalog | None) -> None:
        """An imported run has no catalog, so only the chosen item is known."""
        self._play, self._market = play, None if catalog is None else Market(catalog)
        self._objective = next((each for each in play.task.situation.metrics if each.kind == "objective"), None)
        ending = play.order or play.abstention
        self.chosen = ending.event.item if ending else None
        self.best = self._best()

    @property
    def columns(self) -> list[Column]:
        nothing_fits = self._play.task.situation.abstain is not None
        ours = "Ordered" if self._play.order else "Named"
        right = "Another right answer" if self.chosen and self._is_right(self.chosen) else "A right answer"
        theirs = "The closest" if nothing_fits else "The best" if self._objective else right
        columns = [Column(ours, self.chosen)] if self.chosen else []
        return columns + ([Column(theirs, self.best)] if self.best and self.best != self.chosen else [])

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
