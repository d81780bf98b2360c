"""The audit of a shop suite."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from errands.audit.attack import Attempts, Audit
from errands.audit.limits import BLIND, EASY_BLIND
from errands.core.codec import JsonObject
from errands.core.progress import progress
from errands.core.suite import Suite
from errands.kinds.shop.audit.memory import Memory, lessons, study
from errands.kinds.shop.audit.overlap import overlap_of
from errands.kinds.shop.audit.strategies import STRATEGIES, Strategy
from errands.kinds.shop.audit.trial import Trial
from errands.kinds.shop.compose.categories import CategoryTables
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import category_of


class ShopAudit(Audit):
    suite: ShopSuite

    def __init__(
        self, suite: ShopSuite, strategies: Mapping[str, Strategy] = STRATEGIES, memory: Memory | None = None
    ) -> None:
        super().__init__(suite)
        self._strategies, self._memory = strategies, memory

    def limits(self) -> Mapping[str, float]:
        return {
            name: self.blind_limit() if each.limit == BLIND else each.limit for name, each in self._strategies.items()
        }

    def blind_limit(self) -> float:
        return EASY_BLIND if all(task.difficulty == "easy" for task in self.suite.tasks) else BLIND

    def rows(self) -> dict[str, JsonObject]:
        if self._memory is None:
            with progress("Learning another seed", lessons(self.suite)) as advance:
                self._memory = study(self.suite, advance)
        return super().rows()

    def attempts(self, task: ShopTask) -> Iterator[Attempts]:
        assert self._memory is not None
        trial = Trial(self.suite, task, self._tables.grid(category_of(task.situation) or ""), self._memory)
        for name, strategy in self._strategies.items():
            if strategy.is_tested_by(task.situation):
                trial.episodes = []
                strategy.play(trial)
                yield Attempts(name, trial.episodes)

    def overlap_with(self, seen: Suite) -> JsonObject:
        assert isinstance(seen, ShopSuite)
        return overlap_of(seen, self.suite)

    @cached_property
    def _tables(self) -> CategoryTables:
        return CategoryTables(self.suite.catalog)
