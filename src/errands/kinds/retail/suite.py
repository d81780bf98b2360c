"""A suite of retail tasks, in memory and on disk."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from errands.catalog.suite import CatalogSuite, own_catalog
from errands.core.codec import JsonObject
from errands.core.environment import RunContext
from errands.core.kind import Kind
from errands.core.storage import parse
from errands.core.suite import SuiteManifest
from errands.kinds.retail.customer.listening import Listener
from errands.kinds.retail.kind import RETAIL
from errands.kinds.retail.model.events import Understood
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.environment import RetailStore
from errands.kinds.retail.store.storefront import Storefront


class RetailSuite(CatalogSuite[RetailTask]):
    def __init__(
        self, front: Storefront, tasks: Sequence[RetailTask], settings: JsonObject | None = None, kind: Kind = RETAIL
    ) -> None:
        super().__init__(kind, front.catalog, tasks, settings)
        self.front = front

    @property
    def description(self) -> str:
        levels = sorted({task.level for task in self.tasks})
        span = f"level {levels[0]}" if len(levels) == 1 else f"levels {levels[0]} to {levels[-1]}"
        return f"{super().description} of {span}, {self.on_catalog}"

    def environment(self, task: RetailTask, context: RunContext) -> RetailStore:
        events = (event for entry in self.typed(context.replayed) for event in entry.events)
        replayed = [event.understanding for event in events if isinstance(event, Understood)]
        self.catalog.open_index()
        self.catalog.open_full_text()
        return RetailStore(task, self.front, Listener(task, task.currency, replayed))

    @classmethod
    def read(cls, kind: Kind, folder: Path, manifest: SuiteManifest, lines: Mapping[str, bytes]) -> "RetailSuite":
        tasks = [parse(line, RetailTask, place) for place, line in lines.items()]
        return cls(Storefront(own_catalog(folder, manifest)), tasks, kind=kind)
