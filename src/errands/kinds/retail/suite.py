"""A suite of retail tasks, in memory and on disk."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from errands.catalog.suite import CatalogSuite, own_catalog
from errands.core.codec import JsonObject, digest, encode
from errands.core.environment import RunContext
from errands.core.kind import Kind
from errands.core.storage import parse, write_file
from errands.core.suite import SuiteManifest
from errands.kinds.retail.customer.chat_listener import ChatListener
from errands.kinds.retail.customer.listening import Listener
from errands.kinds.retail.customer.model_listener import ModelListener
from errands.kinds.retail.kind import RETAIL
from errands.kinds.retail.model.events import Reviewed, Understood
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.environment import RetailStore
from errands.kinds.retail.store.judging import JudgedStore, MessageJudge
from errands.kinds.retail.store.storefront import ProductReview, Storefront

_REVIEWS = "reviews.json"


class RetailSuite(CatalogSuite[RetailTask]):
    def __init__(
        self, front: Storefront, tasks: Sequence[RetailTask], settings: JsonObject | None = None, kind: Kind = RETAIL
    ) -> None:
        super().__init__(kind, front.catalog, tasks, settings)
        self.front = front

    @cached_property
    def digest(self) -> str:
        """Agents see the reviews, so those are sealed too."""
        return digest([super().digest, self.front.all_reviews]) if self.front.all_reviews else super().digest

    @property
    def description(self) -> str:
        levels = sorted({task.level for task in self.tasks})
        span = f"level {levels[0]}" if len(levels) == 1 else f"levels {levels[0]} to {levels[-1]}"
        span += " that need only talk" * all(task.chat_only for task in self.tasks)
        return f"{super().description} of {span}, {self.on_catalog}"

    def environment(self, task: RetailTask, context: RunContext) -> RetailStore:
        """Messages are understood and reviewed as in a replayed ledger, or else by the run's models if it has any."""
        events = [event for entry in self.typed(context.replayed) for event in entry.events]
        replayed = [event.understanding for event in events if isinstance(event, Understood)]
        self.catalog.open_index()
        self.catalog.open_full_text()
        shopper, judge = context.models.get("shopper"), context.models.get("judge")
        listener = ModelListener(task, shopper) if shopper else Listener(task, task.currency, replayed)
        if task.chat_only and not replayed:
            listener = ChatListener(task, self.catalog, listener)
        if reviews := [event for event in reversed(events) if isinstance(event, Reviewed)]:
            return JudgedStore(task, self.front, listener, lambda *_: reviews.pop() if reviews else Reviewed())
        if judge:
            return JudgedStore(task, self.front, listener, MessageJudge(judge))
        return RetailStore(task, self.front, listener)

    def save_shared(self, folder: Path) -> None:
        super().save_shared(folder)
        if self.front.all_reviews:
            write_file(folder / _REVIEWS, encode(self.front.all_reviews))

    @classmethod
    def read(cls, kind: Kind, folder: Path, manifest: SuiteManifest, lines: Mapping[str, bytes]) -> "RetailSuite":
        tasks = [parse(line, RetailTask, place) for place, line in lines.items()]
        path = folder / _REVIEWS
        reviews = parse(path.read_bytes(), dict[str, list[ProductReview]], str(path)) if path.exists() else None
        return cls(Storefront(own_catalog(folder, manifest), reviews), tasks, kind=kind)
