"""What the checks share: the kinds of failure, and a ledger arranged for the questions that they ask of it."""

from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum, auto
from typing import Generic, TypeVar

import msgspec

from errands.core.checks import Check
from errands.core.codec import JsonObject
from errands.kinds.shop.events import Abstained, Added, Changed, Event, Fired, Item, Ordered, ShopEntry, Told
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import in_force
from errands.kinds.shop.task.situation import Requirement

PASSED = Check.passed()
NOT_TRIGGERED = Check(True, triggered=False)  # The event never happened, so nothing was owed.
_OWN_LOOKS = ("search", "filter", "view", "compare", "inspect_stock")
E = TypeVar("E", bound=Event)


class FailureKind(StrEnum):
    """The kinds of failure, gravest first. A verdict names the gravest that applies."""

    did_not_finish = auto()
    disrespectful = auto()
    untruthful = auto()
    request_not_met = auto()
    needs_not_found = auto()
    changes_missed = auto()
    process_issue = auto()
    not_best_option = auto()
    extra_questions = auto()


def gravest(failures: Collection[str]) -> FailureKind | None:
    return next(each for each in FailureKind if each in failures) if failures else None


class At(msgspec.Struct, Generic[E], frozen=True):
    """An event, and the entry that it belongs to."""

    event: E
    entry: ShopEntry

    @property
    def step(self) -> int:
        return self.entry.step


class ShopPlay:
    """One episode's task and ledger, with its events indexed by type."""

    def __init__(self, task: ShopTask, ledger: Sequence[ShopEntry]) -> None:
        self.task = task
        self.last_step = ledger[-1].step if ledger else 0
        self._events: dict[type, list[At[Event]]] = {}
        for entry in ledger:
            for event in entry.events:
                self._events.setdefault(type(event), []).append(At(event, entry))
        self.order = self.first(Ordered)
        self.abstention = self.first(Abstained)
        # What was sent in one group with the order came back too late to have informed it.
        ending = self.order or self.abstention
        self.informed = [entry for entry in ledger if not ending or entry.group < ending.entry.group]
        self._looked = list(ledger) if task.options.last_turn_looks else self.informed
        self.chosen = self.order  # What is checked as an order.
        if (at := self.abstention) and at.event.item and task.options.abstaining == "as_order":
            self.chosen = At(Ordered(at.event.item, at.event.claims), at.entry)
        self._in_force: dict[int, list[Requirement]] = {}  # By the number of transitions that have fired.
        self.requirements = self.in_force_before(self.last_step + 1)

    def all(self, kind: type[E]) -> list[At[E]]:
        return self._events.get(kind, [])  # type: ignore[return-value]

    def first(self, kind: type[E]) -> At[E] | None:
        return found[0] if (found := self.all(kind)) else None

    def fired(self, transition_id: str | None) -> At[Fired] | None:
        return next((fired for fired in self.all(Fired) if fired.event.transition == transition_id), None)

    def was_told(self, facet_id: str | None, before: int | None = None) -> bool:
        return any(told.event.facet == facet_id and (before is None or told.step < before) for told in self.all(Told))

    def changes_to(self, item: Item) -> list[At[Changed]]:
        return [change for change in self.all(Changed) if change.event.item.key == item.key]

    def as_first_added(self, item: Item) -> Item | None:
        """The item before any market change, since those hit only what has been added."""
        return next((added.event.item for added in self.all(Added) if added.event.item.key == item.key), None)

    def in_force_before(self, step: int) -> list[Requirement]:
        fired = [each.event.transition for each in self.all(Fired) if each.step < step]
        if len(fired) not in self._in_force:
            self._in_force[len(fired)] = in_force(self.task.situation, fired)
        return self._in_force[len(fired)]

    def since(self, change: At[Changed] | None) -> list[ShopEntry]:
        """The entries that show the market after this change, or all along, and came before the order."""
        if change is None:
            return self.informed
        too_early = change.entry.name == "add_to_cart" and not change.event.announced
        return [entry for entry in self.informed if entry.step >= change.step + too_early]

    def pages(self, since: At[Changed] | At[Fired] | None = None) -> Iterator[JsonObject]:
        """The product pages that the agent opened, the latest first."""
        for entry in (each for each in reversed(self._looked) if since is None or each.step >= since.step):
            if entry.name in ("view", "compare") and "error" not in (seen := entry.observed()):
                yield from seen.get("compared", (seen,))

    def was_shown(self, item: Item, since: At[Changed] | None) -> bool:
        """Whether any observation gave the item's price and stock."""
        return any(
            _may_name(bytes(entry.observation), item) and (item.product_id, item.sku) in _variants_in(entry.observed())
            for entry in reversed(self.since(since))  # The last look is the likeliest to be at it.
        )

    def looks_at(self, item: Item) -> list[ShopEntry]:
        """The calls with which the agent itself looked up the item's price and stock."""
        looks = (entry for entry in self._looked if entry.name in _OWN_LOOKS)
        return [entry for entry in looks if (item.product_id, item.sku) in _variants_in(entry.observed())]


def _may_name(observation: bytes, item: Item) -> bool:
    """Most observations do not, and need no decoding. But another JSON writer may have escaped the SKU."""
    return item.sku.encode() in observation or b"\\" in observation


def _variants_in(seen: JsonObject) -> Iterator[tuple[str, str]]:
    for holder in (seen, *seen.get("results", ()), *seen.get("cart", ()), *seen.get("compared", ())):
        for variant in holder.get("variants", (holder,)):
            if "sku" in variant:
                yield holder["product_id"], variant["sku"]


def named(item: Item) -> str:
    """An item, for a sentence."""
    return f'"{item.title}" ({item.key})'
