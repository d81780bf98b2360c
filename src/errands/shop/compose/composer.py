"""The composer: from a catalog and a seed to a suite of certified tasks."""

import hashlib
import logging
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, count, islice

from msgspec.structs import replace

from errands.core.codec import encode
from errands.core.errors import InputError, require_at_least, unknown
from errands.shop.catalog.catalog import Catalog
from errands.shop.catalog.shelf import MIN_LISTINGS
from errands.shop.compose.assemble import assemble
from errands.shop.compose.certify import certify, stages
from errands.shop.compose.draft import TOO_FEW_ATTRIBUTES, Rejected
from errands.shop.compose.grid import Grid
from errands.shop.compose.naming import is_nameless, name_of
from errands.shop.compose.plan import DIFFICULTIES, FAMILIES, LUCK_PROOF, make_plan
from errands.shop.shopper.readers import Readers
from errands.shop.suite import ShopSuite
from errands.shop.task.model import CLOSEST, ShopTask
from errands.shop.task.situation import Budget

COMPOSER_VERSION = 1  # Raise it whenever the same catalog and seed would give other tasks.
_DRAWS_FOR_A_PLAN = 200
_TRIES_FOR_A_PLAN = 40
_TRIES_BEFORE_GIVING_UP = 4000
_MAX_PLANS = 300
_DUPLICATE = "the catalog has no more that differ"

log = logging.getLogger(__name__)


def compose(
    catalog: Catalog,
    n: int,
    seed: int,
    difficulty: str = "standard",
    families: Sequence[str] | None = None,
    on_task: Callable[[], object] = lambda: None,
) -> ShopSuite:
    """`n` distinct tasks, spread evenly over the families that the catalog can support."""
    allowed = check_options(n, seed, difficulty, families)
    composer = Composer(catalog, seed, difficulty, allowed)
    tasks = []
    for task in islice(composer.tasks(), n):
        tasks.append(task)
        on_task()
    if not tasks:
        reason = Counter(composer.given_up.values()).most_common(1)[0][0]
        raise InputError(f"no {difficulty} task can be made from this catalog: {reason}; see `errands catalog info`")
    if len(tasks) < n:
        raise InputError(
            f"only {len(tasks)} distinct tasks can be made from this catalog, not {n}; ask for -n {len(tasks)} or fewer"
        )
    made = Counter(task.family for task in tasks)
    for family, reason in composer.given_up.items():
        log.warning(
            f"{f'Only {made[family]}' if made[family] else 'No'} {family} tasks: {reason}. Other families make up the number."
        )
    if difficulty != "easy" and not {*LUCK_PROOF}.intersection(allowed) and allowed != ("none_fits",):
        log.warning(
            f"A lucky guess can pass some of these tasks. To prevent that, add one of: {', '.join(LUCK_PROOF)}."
        )
    random.Random(f"order {seed}").shuffle(tasks)  # Or a task's place would tell its family.
    settings = {"composer_version": COMPOSER_VERSION, "seed": seed, "difficulty": difficulty, "families": list(allowed)}
    return ShopSuite(catalog, tasks, settings)


def check_options(n: int, seed: int, difficulty: str, families: Sequence[str] | None) -> tuple[str, ...]:
    """Refuse a wrong option, and return the families in their own order."""
    require_at_least("-n", n, 1)
    if not isinstance(seed, int):
        raise InputError(f"--seed must be a whole number, not {seed!r}")
    if difficulty not in DIFFICULTIES:
        raise unknown("difficulty", difficulty, DIFFICULTIES)
    for family in FAMILIES if families is None else families or [""]:
        if family not in FAMILIES:
            raise unknown("family", family, FAMILIES)
    return tuple(family for family in FAMILIES if families is None or family in families)


class Composer:
    """An endless supply of tasks, or one that ends when the catalog has no more to give."""

    def __init__(self, catalog: Catalog, seed: int, difficulty: str, families: Sequence[str]) -> None:
        self.given_up: dict[str, str] = {}  # Why each family that has run out did so.
        self.grid = lru_cache(maxsize=128)(lambda category: Grid(catalog, category))
        self._seed = seed
        self._difficulty = difficulty
        self._families = families
        self._readers = Readers(catalog)
        self._taken: set[object] = set()
        sizes = {name: size for name, size in catalog.manifest.categories.items() if size >= MIN_LISTINGS}
        self._categories = [name for name in sizes if not is_nameless(name)]
        # Larger categories come up more, within reason. Nobody much asks for "something from your accessories range".
        weights = (min(sizes[name], 50) ** 2 * (1 if name_of(name).is_vague else 4) for name in self._categories)
        self._weights = list(accumulate(weights))

    def tasks(self) -> Iterator[ShopTask]:
        """The families take turns, so the first tasks are the same however many are taken."""
        supplies = [self.family(family) for family in self._families]
        while supplies:
            for supply in list(supplies):
                if task := next(supply, None):
                    yield task
                else:
                    supplies.remove(supply)

    def family(self, family: str) -> Iterator[ShopTask]:
        rng = random.Random(f"{COMPOSER_VERSION} {self._seed} {self._difficulty} {family}")
        turns = count()
        while task := self._next_task(family, turns, rng):
            yield task

    def _next_task(self, family: str, turns: Iterator[int], rng: random.Random) -> ShopTask | None:
        if not self._categories:
            self.given_up[family] = f"no named category has {MIN_LISTINGS} or more listings"
            return None
        reasons: Counter[str] = Counter()
        for turn in islice(turns, _MAX_PLANS):
            # A plan is kept for many tries, or the suite would lean towards the plans that are easiest to meet.
            plan = make_plan(family, self._difficulty, self._families, turn, rng)
            drawn = (rng.choices(self._categories, cum_weights=self._weights)[0] for _ in range(_DRAWS_FOR_A_PLAN))
            grids = (grid for grid in map(self.grid, drawn) if len(grid.attributes) >= plan.least_attributes)
            for grid in islice(grids, _TRIES_FOR_A_PLAN):
                try:
                    return self._keep(grid, assemble(grid, plan, rng))
                except Rejected as rejection:
                    reasons[str(rejection)] += 1
            if reasons.total() >= _TRIES_BEFORE_GIVING_UP:
                break
        self.given_up[family] = (
            _DUPLICATE if _DUPLICATE in reasons else max(reasons, key=reasons.__getitem__, default=TOO_FEW_ATTRIBUTES)
        )
        return None

    def _keep(self, grid: Grid, task: ShopTask) -> ShopTask:
        marks = _marks(grid, task)
        if not self._taken.isdisjoint(marks):
            raise Rejected(_DUPLICATE)
        task = certify(grid, task, self._readers)
        self._taken.update(marks)
        return replace(task, id=hashlib.sha256(task.to_json()).hexdigest()[:12])


def _marks(grid: Grid, task: ShopTask) -> list[object]:
    """Two tasks are one if they have the same predicates, or differ only by a budget that changes no answer."""
    predicates = [each.predicate for each in task.situation.requirements]
    closest = task.grading.situation_tables.get(CLOSEST)
    answers = closest.id if closest else stages(grid, task)[-1].answers.sure
    unpriced = frozenset(encode(each) for each in predicates if not isinstance(each, Budget))
    return [frozenset(map(encode, predicates)), (unpriced, answers, task.family), task.goal_text]
