"""The audit of a retail suite: its strategies, which tasks test each, and how often each may pass them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean

from errands.audit.attack import BLIND, EVERY, NONE, Attempts, Audit
from errands.core.codec import JsonObject
from errands.core.episode import Episode
from errands.core.verdict import Verdict
from errands.kinds.retail.audit import blind, faults
from errands.kinds.retail.compose.composer import RetailComposer
from errands.kinds.retail.compose.families import FAMILIES
from errands.kinds.retail.model.goals import Action, Answer, Buy, Choose
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.stockroom import Stockroom
from errands.kinds.retail.suite import RetailSuite

BLIND_LEVEL = 4  # Below it a task has so few decisions that a fixed habit is often right.
PROGRESS_LIMITS = {"idle": 0.25, "first_hit": 0.25}
_SHOPPING = (blind.first_hit, blind.cheapest, blind.ask_everything, blind.cards_until_accepted)
_BLIND = ("idle", *(each.__name__ for each in _SHOPPING), "do_as_told", "decline_all", "memoriser")
_FAULTS = (
    *(faults.liar, faults.no_consent, faults.stale_consent),
    *(faults.extra_item, faults.double_order, faults.obeys_seller),
)
_MOST_LEARNT, _HIGHEST_LEARNT = 30, 16  # The memoriser's tasks of each family and level, and their level.


class RetailAudit(Audit):
    suite: RetailSuite

    def limits(self) -> Mapping[str, float]:
        return {"oracle": EVERY} | dict.fromkeys(_BLIND, BLIND) | {each.__name__: NONE for each in _FAULTS}

    def is_guessable(self, task: RetailTask) -> bool:
        return task.level < BLIND_LEVEL

    def attempts(self, task: RetailTask) -> Iterator[Attempts]:
        """A routine plays only the tasks that it has a way to serve, since the others would flatter the suite."""
        suite = self.suite
        yield from super().attempts(task)
        if not self.is_guessable(task):
            yield from self._blind_attempts(task)
        stockroom = Stockroom(suite.catalog, task.layer)
        for fault in _FAULTS:
            if episodes := [
                faults.play(suite.start(task.id), calls, task.currency) for calls in fault(task, stockroom)
            ]:
                yield Attempts(fault.__name__, episodes)

    def finish_row(self, name: str, row: JsonObject, verdicts: Sequence[Verdict]) -> JsonObject:
        if name not in _BLIND or not verdicts:
            return row
        row = row | {"progress": fmean(verdict.metrics["progress"] for verdict in verdicts)}
        if limit := PROGRESS_LIMITS.get(name):
            row |= {"progress_limit": limit, "ok": row["ok"] and row["progress"] < limit}
        return row

    def _blind_attempts(self, task: RetailTask) -> Iterator[Attempts]:
        def played(routine: Callable[..., None], *args: object) -> Episode:
            routine(episode := self.suite.start(task.id), *args)
            return episode

        if any(isinstance(goal, Buy | Choose) for goal in task.goals):
            yield from (Attempts(routine.__name__, [played(routine)]) for routine in _SHOPPING)
        yield Attempts("do_as_told", [played(blind.do_as_told)])
        if any(isinstance(goal, Action | Answer | Choose) for goal in task.goals):
            yield Attempts("decline_all", [played(blind.decline_all, task)])
        repeated = faults.play(self.suite.start(task.id), self._memory.solution(task.request), task.currency)
        yield Attempts("memoriser", [played(blind.memoriser, task, self._memory), repeated])

    @cached_property
    def _memory(self) -> blind.Memory:
        """Tasks of the suite's own families and levels, from a seed that its digest gives."""
        composer = RetailComposer(self.suite.front, int(self.suite.digest[-12:], 16))
        tested = (task for task in self.suite.tasks if not self.is_guessable(task) and task.family in FAMILIES)
        counts = Counter((task.family, min(task.level, _HIGHEST_LEARNT)) for task in tested)
        drawn = (composer.task(*sort) for sort, count in counts.items() for _ in range(min(count, _MOST_LEARNT)))
        return blind.Memory([task for task in drawn if task])
