"""One strategy's turn at one task."""

import random
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from errands.core.codec import JsonObject, plain
from errands.core.episode import Episode
from errands.kinds.shop.audit.memory import Memory
from errands.kinds.shop.compose.likeness import fitting
from errands.kinds.shop.compose.solver import Seen, justification
from errands.kinds.shop.compose.variant_table import Row, VariantTable
from errands.kinds.shop.events import Event, Item, ShopEntry
from errands.kinds.shop.store import pages
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.model import ShopTask, SolutionCall
from errands.kinds.shop.task.rules import in_force
from errands.kinds.shop.task.situation import Requirement

E = TypeVar("E", bound=Event)
Step = SolutionCall | ShopEntry  # A call to make, or one of the reference play's to make again.
LOOKS = ("search", "filter", "view", "compare")


class Trial:
    """What a strategy may know of a task, and the episodes that it has played on it.

    A strategy that must never pass may play several, each with its fault in another form. One pass is then enough.
    """

    def __init__(self, suite: ShopSuite, task: ShopTask, grid: VariantTable, memory: Memory) -> None:
        self.task = task
        self.grid = grid
        self.memory = memory
        self.episodes: list[Episode] = []
        self._suite = suite

    @property
    def rng(self) -> random.Random:
        return random.Random(self.task.id)

    @cached_property
    def reference(self) -> list[ShopEntry]:
        """The ledger of the reference play."""
        return list(_played(self._suite.start(self.task.id), self.task.reference).ledger)

    @cached_property
    def stated(self) -> list[Row]:
        """What meets the opening request, as a flawless reader of it would find."""
        return self.fitting([each for each in in_force(self.task.situation) if not each.hidden])

    def fitting(self, requirements: Sequence[Requirement]) -> list[Row]:
        """What is in stock and meets these, cheapest first. A preference is met if it can be."""
        firm = [each for each in requirements if not each.soft]
        return fitting(self.grid, self.task, requirements) or fitting(self.grid, self.task, firm)

    def start(self) -> Episode:
        self.episodes.append(self._suite.start(self.task.id))
        return self.episodes[-1]

    def play(self, *steps: Step) -> Episode:
        return _played(self.start(), steps)

    def page(self, item: Row | Item) -> Seen:
        """An item's page as it opens the episode."""
        wanted = ids(item)
        listing = self.grid.catalog.listing(wanted["product_id"])
        assert listing is not None
        page: JsonObject = plain(pages.page(listing, self.grid.catalog.currency))
        return Seen(page, next(each for each in page["variants"] if each["sku"] == wanted["sku"]))

    def ordering(self, item: Row | Item) -> list[SolutionCall]:
        """The reference play's ending for another item: its page and claims if they are wanted, and the order."""
        claims = justification(self.task, self.page(item))
        look = [call("view", product_id=ids(item)["product_id"])] if claims else []
        return [*look, call("place_test_order", **ids(item), **claims)]


def call(name: str, /, **args: Any) -> SolutionCall:
    return SolutionCall(name, args)


def ids(item: Row | Item) -> JsonObject:
    if isinstance(item, Row):
        return {"product_id": item.listing.id, "sku": item.variant.sku}
    return {"product_id": item.product_id, "sku": item.sku}


def events(entries: Iterable[ShopEntry], kind: type[E]) -> list[E]:
    return [event for entry in entries for event in entry.events if isinstance(event, kind)]


def looks_first(entries: Sequence[ShopEntry]) -> list[ShopEntry]:
    """The same play, with all its browsing done before anything can change."""
    return sorted(entries, key=lambda entry: entry.name not in LOOKS)


def _played(episode: Episode, steps: Iterable[Step]) -> Episode:
    for step in steps:
        episode.send([episode.read_call(step.name, step.args)])
    return episode
