"""The composer: from a catalog and a seed to certified retail tasks."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import count, cycle

from errands.core.errors import InputError
from errands.kinds.retail.compose.certify import certified
from errands.kinds.retail.compose.draft import Draft, Impossible, Rejected, StoreRules
from errands.kinds.retail.compose.families import FAMILIES
from errands.kinds.retail.compose.hazards import hazards_for
from errands.kinds.retail.compose.pool import Pool
from errands.kinds.retail.compose.setting import add_shipping_page, draw_store, fill_history
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.storefront import Storefront

COMPOSER_VERSION = 1  # Raise it whenever the same catalog and seed would give other tasks.
_TWIN_LEVEL = 4  # Up to here, some tasks come in pairs that differ in one fact.


class RetailComposer:
    def __init__(
        self,
        front: Storefront,
        seed: int,
        rules: StoreRules | None = None,
        avoided: Set[str] = frozenset(),
        *,
        chat_only: bool = False,
    ) -> None:
        """No task has a request that is among `avoided`."""
        self.given_up: dict[tuple[str, int], str] = {}  # Why a family has no more tasks of a level.
        self._front, self._seed, self._rules = front, seed, rules or StoreRules()
        self._pool = front.catalog.derived(Pool)
        self._avoided, self._made = avoided, set[str]()
        self._chat_only = chat_only
        self._supplies: dict[tuple[str, int], Iterator[RetailTask]] = {}

    def tasks(self, families: Sequence[str], levels: Sequence[int]) -> Iterator[RetailTask]:
        """The levels take turns, and so do the families. It ends only if a level runs out."""
        round_ = math.lcm(len(levels), len(families))  # After it the families shift, so that each meets every level.
        for turn, level in enumerate(cycle(levels)):
            first = turn + turn // round_
            found = (self.task(families[(first + at) % len(families)], level) for at in range(len(families)))
            if not (task := next(filter(None, found), None)):
                reasons = "; ".join(f"{family}: {self.given_up[family, level]}" for family in families)
                raise InputError(
                    f"no more tasks of level {level} can be made from this catalog ({reasons}); lower --level or -n"
                )
            yield task

    def task(self, family: str, level: int) -> RetailTask | None:
        """The next task of a family and a level. If there is none, `given_up` says why."""
        if (family, level) not in self._supplies:
            self._supplies[family, level] = self._supply(family, level)
        return next(self._supplies[family, level], None)

    def _supply(self, family: str, level: int) -> Iterator[RetailTask]:
        reasons, most = Counter[str](), 150 if level <= 16 else 12
        for draw in count():
            seed = f"{COMPOSER_VERSION} {self._seed} {family} {level} {draw}"
            has_twin = FAMILIES[family].has_twins and level <= _TWIN_LEVEL and random.Random(seed).random() < 0.3
            has_twin = has_twin and not self._chat_only  # Twins differ in the layer.
            for is_twin in [draw % 2 == 0, draw % 2 == 1][: 1 + has_twin]:
                try:
                    yield self._one(family, level, seed, is_twin)
                    reasons.clear()
                except Rejected as rejection:
                    reasons[str(rejection).partition(":")[0]] += most // 3 if isinstance(rejection, Impossible) else 1
            if reasons.total() >= most:
                self.given_up[family, level] = reasons.most_common(1)[0][0]
                return

    def _one(self, family: str, level: int, seed: str, is_twin: bool) -> RetailTask:
        if not self._pool.things:
            raise Impossible("no category has two products in stock")
        draft = Draft(self._pool, self._rules, level, seed, is_twin=is_twin, chat_only=self._chat_only)
        draw_store(draft)
        hazards = hazards_for(draft) if FAMILIES[family].ends_in_an_order and not draft.chat_only else []
        draft.reserved = len(hazards)
        FAMILIES[family].build(draft)
        draft.reserved = 0
        for add_hazard in hazards if draft.plan.picks else ():
            add_hazard(draft)
        if not 0 <= -draft.room <= draft.spare:
            raise Rejected("its decisions do not come to the level")
        if draft.needs_hop:
            raise Rejected("no fact lies two look-ups away")
        if draft.rules.rates or not draft.chat_only:
            add_shipping_page(draft)
        if not draft.chat_only:
            fill_history(draft, FAMILIES[family].orders_for_a_decision)
        task = certified(draft, family, self._front)
        if task.id in self._made or task.request in self._avoided:
            raise Rejected("no more were found that differ from those already made")
        self._made.add(task.id)
        return task
