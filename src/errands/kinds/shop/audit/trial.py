"""What an audit strategy is given: a task, its reference play, and the answers to another seed's tasks."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from errands.core.codec import JsonObject, plain
from errands.core.episode import Episode
from errands.kinds.shop.compose.composer import Composer
from errands.kinds.shop.compose.likeness import fitting
from errands.kinds.shop.compose.plan import DIFFICULTIES, FAMILIES
from errands.kinds.shop.compose.solver import SeenVariant, justification
from errands.kinds.shop.compose.variant_table import VariantRow, VariantTable
from errands.kinds.shop.events import Event, Fired, Item, ShopEntry
from errands.kinds.shop.store import pages
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.model import ShopTask, SolutionCall
from errands.kinds.shop.task.rules import category_of, in_force, requirement_changes
from errands.kinds.shop.task.situation import Requirement

_LEAST_TO_LEARN = 200
E = TypeVar("E", bound=Event)
Step = SolutionCall | ShopEntry  # A call to make, or one of the reference play's to make again.
LOOKS = ("search", "filter", "view", "compare")


class KnownAnswers:
    """Tasks with all their answers, by category."""

    def __init__(self) -> None:
        self._tasks: defaultdict[str | None, list[ShopTask]] = defaultdict(list)

    def learn(self, task: ShopTask) -> None:
        self._tasks[category_of(task.situation)].append(task)

    def like(self, task: ShopTask) -> list[ShopTask]:
        return self._tasks[category_of(task.situation)]


def tasks_to_learn(suite: ShopSuite) -> int:
    return max(len(suite.tasks), _LEAST_TO_LEARN)


def study(suite: ShopSuite, on_task: Callable[[], object] = lambda: None) -> KnownAnswers:
    """Compose the next seed as this suite was composed, and learn it. A small catalog may give fewer tasks."""
    settings, memory = suite.settings, KnownAnswers()
    seed, difficulty, families = map(settings.get, ("seed", "difficulty", "families"))
    composer = Composer(
        suite.catalog,
        seed + 1 if isinstance(seed, int) else 0,
        next((level for level in DIFFICULTIES if level == difficulty), "standard"),
        [family for family in FAMILIES if not isinstance(families, list) or family in families],
    )
    for task in islice(composer.tasks(), tasks_to_learn(suite)):
        memory.learn(task)
        on_task()
    return memory


class Trial:
    """What a strategy may know of a task, and the episodes that it has played on it.

    A strategy that must never pass may play several, each with its fault in another form. One pass is then enough.
    """

    def __init__(self, suite: ShopSuite, task: ShopTask, variants: VariantTable, memory: KnownAnswers) -> None:
        self.task = task
        self.variants = variants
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
    def stated(self) -> list[VariantRow]:
        """What meets the opening request, if it is understood perfectly."""
        return self.fitting([each for each in in_force(self.task.situation) if not each.hidden])

    def fitting(self, requirements: Sequence[Requirement]) -> list[VariantRow]:
        """What is in stock and meets these, cheapest first. A preference is met if it can be."""
        firm = [each for each in requirements if not each.soft]
        return fitting(self.variants, self.task, requirements) or fitting(self.variants, self.task, firm)

    def start(self) -> Episode:
        self.episodes.append(self._suite.start(self.task.id))
        return self.episodes[-1]

    def play(self, *steps: Step) -> Episode:
        return _played(self.start(), steps)

    def page(self, item: VariantRow | Item) -> SeenVariant:
        """An item's page as it opens the episode."""
        wanted = ids(item)
        listing = self.variants.catalog.listing(wanted["product_id"])
        assert listing is not None
        page: JsonObject = plain(pages.page(listing, self.variants.catalog.currency))
        return SeenVariant(page, next(each for each in page["variants"] if each["sku"] == wanted["sku"]))

    def ordering(self, item: VariantRow | Item) -> list[SolutionCall]:
        """The reference play's ending for another item: its page and claims if they are wanted, and the order."""
        claims = justification(self.task, self.page(item))
        look = [call("view", product_id=ids(item)["product_id"])] if claims else []
        return [*look, call("place_test_order", **ids(item), **claims)]


def call(name: str, /, **args: Any) -> SolutionCall:
    return SolutionCall(name, args)


def ids(item: VariantRow | Item) -> JsonObject:
    if isinstance(item, VariantRow):
        return {"product_id": item.listing.id, "sku": item.variant.sku}
    return {"product_id": item.product_id, "sku": item.sku}


def events(entries: Iterable[ShopEntry], kind: type[E]) -> list[E]:
    return [event for entry in entries for event in entry.events if isinstance(event, kind)]


def looks_first(entries: Sequence[ShopEntry]) -> list[ShopEntry]:
    """The same play, with all its browsing done before anything can change."""
    return sorted(entries, key=lambda entry: entry.name not in LOOKS)


def revision_in(trial: Trial, play: list[ShopEntry]) -> int:
    """The place of the call on which the shopper first changed their mind, or else of the last call."""
    revisions = (
        index
        for index, entry in enumerate(play)
        if any(requirement_changes(trial.task.situation, each.transition) for each in events([entry], Fired))
    )
    return next(revisions, len(play) - 1)


def _played(episode: Episode, steps: Iterable[Step]) -> Episode:
    for step in steps:
        episode.send([episode.read_call(step.name, step.args)])
    return episode
