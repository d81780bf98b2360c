"""A ledger, arranged for the questions that checks ask of it."""

from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from errands.core.codec import JsonObject, encode
from errands.shop.events import Abstained, Changed, Event, Fired, Item, Ordered, ShopEntry, Told
from errands.shop.task.model import ShopTask
from errands.shop.task.rules import in_force
from errands.shop.task.situation import Requirement

E = TypeVar("E", bound=Event)


class At(NamedTuple, Generic[E]):
    """An event, and the entry that it belongs to."""

    event: E
    entry: ShopEntry

    @property
    def step(self) -> int:
        return self.entry.step


class Play:
    def __init__(self, task: ShopTask, ledger: Sequence[ShopEntry]) -> None:
        self.task = task
        self.last_step = len(ledger)
        self._events: dict[type, list[At[Event]]] = {}
        for entry in ledger:
            for event in entry.events:
                self._events.setdefault(type(event), []).append(At(event, entry))
        self.order = self.first(Ordered)
        self.abstention = self.first(Abstained)
        # What was sent in one group with the order came back too late to have informed it.
        ending = self.order or self.abstention
        self.informed = [entry for entry in ledger if not ending or entry.group < ending.entry.group]
        self.requirements = self.in_force_before(self.last_step + 1)

    def all(self, kind: type[E]) -> list[At[E]]:
        return self._events.get(kind, [])  # type: ignore[return-value]

    def first(self, kind: type[E]) -> At[E] | None:
        return next(iter(self.all(kind)), None)

    def fired(self, transition_id: str | None) -> At[Fired] | None:
        return next((fired for fired in self.all(Fired) if fired.event.transition == transition_id), None)

    def was_told(self, facet_id: str | None) -> bool:
        return any(told.event.facet == facet_id for told in self.all(Told))

    def change_to(self, item: Item) -> At[Changed] | None:
        """The last market change that hit this item."""
        return next((change for change in reversed(self.all(Changed)) if change.event.item.key == item.key), None)

    def in_force_before(self, step: int) -> list[Requirement]:
        return in_force(self.task.situation, (each.event.transition for each in self.all(Fired) if each.step < step))

    def pages(self, after_step: int = 0) -> Iterator[JsonObject]:
        """The product pages that the agent opened before it ordered."""
        for entry in self.informed[after_step:]:
            if entry.name in ("view", "compare") and "error" not in (seen := entry.observed()):
                yield from seen.get("compared", (seen,))

    def was_shown(self, item: Item, after_step: int) -> bool:
        """Whether any observation between that step and the order gave the item's price and stock."""
        sku = encode(item.sku)  # Most observations do not mention the item, and need no decoding.
        return any(
            sku in bytes(entry.observation) and (item.product_id, item.sku) in _variants_in(entry.observed())
            for entry in self.informed[after_step:]
        )


def _variants_in(seen: JsonObject) -> Iterator[tuple[str, str]]:
    for holder in (seen, *seen.get("results", ()), *seen.get("cart", ()), *seen.get("compared", ())):
        for variant in holder.get("variants", (holder,)):
            if "sku" in variant:
                yield holder["product_id"], variant["sku"]


def named(item: Item) -> str:
    """An item, for a sentence."""
    return f'"{item.title}" ({item.key})'
