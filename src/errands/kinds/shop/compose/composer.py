"""The composer: from a catalog and a seed to a suite of certified tasks."""

import hashlib
import logging
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice

from msgspec.structs import replace

from errands.catalog.catalog import Catalog
from errands.catalog.sources import published
from errands.core.agent import Chat
from errands.core.codec import JsonObject, encode
from errands.core.errors import InputError, unknown
from errands.core.limits import require_counts
from errands.kinds.shop.compose.assemble import assemble
from errands.kinds.shop.compose.categories import CategoryTables
from errands.kinds.shop.compose.certify import certify, stages
from errands.kinds.shop.compose.draft import DraftRejected
from errands.kinds.shop.compose.likeness import likeness, likenesses
from errands.kinds.shop.compose.plan import DIFFICULTIES, FAMILIES, LUCK_PROOF, make_plan
from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.shopper.parsers import IntentParsers
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.model import CLOSEST, ShopTask
from errands.kinds.shop.task.rules import category_of
from errands.kinds.shop.task.situation import Budget

COMPOSER_VERSION = 4  # Raise it whenever the same catalog and seed would give other tasks.
_DRAWS = 3  # Part of every seed. It is apart from the version, so that new rules alone do not change the requests.
_TRIES_FOR_A_PLAN = 40
_TRIES_BY_WEIGHT = 2000  # After these, the small categories get as many turns as the large.
_TRIES_BEFORE_GIVING_UP = 4000
_MAX_PLANS = 3000
_SHARED = "the task would share its predicates or answers with a suite in --disjoint-from"
_DUPLICATE = "no more were found that differ from those already made"

log = logging.getLogger(__name__)


def compose(
    catalog: Catalog,
    n: int,
    seed: int,
    difficulty: str = "standard",
    families: Sequence[str] | None = None,
    on_task: Callable[[], object] = lambda: None,
    *,
    writer: Chat | None = None,
    disjoint_from: Sequence[ShopSuite] = (),
) -> ShopSuite:
    """`n` distinct tasks, spread evenly over the families that the catalog can support.

    `on_task` is called as each task is finished. `writer` is a model that rewords the shopper's lines. No task has
    the request, the predicates or the answers of one in `disjoint_from`.
    """
    allowed = check_options(n, seed, difficulty, families)
    catalog = published(catalog)
    composer = Composer(catalog, seed, difficulty, allowed, disjoint_from)
    tasks = []
    for task in islice(composer.tasks(), n):
        tasks.append(task)
        if writer is None:
            on_task()
    _require_enough(len(tasks), n, difficulty, composer.given_up)
    _warn(tasks, composer.given_up, difficulty, allowed)
    random.Random(f"order {seed}").shuffle(tasks)  # Or a task's place would tell its family.
    settings: JsonObject = {
        "composer_version": COMPOSER_VERSION,
        "seed": seed,
        "difficulty": difficulty,
        "families": list(allowed),
    }
    if disjoint_from:
        settings["disjoint_from"] = sorted({suite.digest for suite in disjoint_from})
    if writer is not None:  # Only now, so that no model is paid for a suite that cannot be made.
        tasks, settings["rewordings"] = composer.reword(tasks, writer, on_task)
    return ShopSuite(catalog, tasks, settings, composer.parsers)


def check_options(n: int, seed: int, difficulty: str, families: Sequence[str] | None) -> tuple[str, ...]:
    """Refuse a wrong option, and return the families in their own order. They may be given as "a,b"."""
    require_counts(n=n)
    if not isinstance(seed, int) or isinstance(seed, bool):
        raise InputError(f"--seed must be a whole number, not {seed!r}")
    if not isinstance(difficulty, str) or difficulty not in DIFFICULTIES:
        raise unknown("difficulty", difficulty, DIFFICULTIES)
    if families is None:
        return FAMILIES
    given = [name.strip() for name in families.split(",")] if isinstance(families, str) else list(families)
    if not given:
        raise InputError(f"--families names no family; choose from {', '.join(FAMILIES)}")
    for family in given:
        if family not in FAMILIES:
            raise unknown("family", family, FAMILIES)
    return tuple(family for family in FAMILIES if family in given)


class NoTask(InputError):
    """The catalog gives no task at all of this difficulty."""


class Composer:
    """An endless supply of tasks, or one that ends when the catalog has no more to give."""

    def __init__(
        self,
        catalog: Catalog,
        seed: int,
        difficulty: str,
        families: Sequence[str],
        disjoint_from: Sequence[ShopSuite] = (),
    ) -> None:
        self.given_up: dict[str, str] = {}  # Why each family that has run out did so.
        self._categories = catalog.derived(CategoryTables)
        self._seed = seed
        self._difficulty = difficulty
        self._families = families
        self.parsers = catalog.derived(IntentParsers)
        self._taken: set[object] = set()
        self._avoided = {part for suite in disjoint_from for each in likenesses(suite) for part in each}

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
        """One family's tasks. When they end, `given_up` says why."""
        if obstacle := self._categories.obstacle(family, self._difficulty):
            self.given_up[family] = obstacle
            return
        rng = random.Random(f"{_DRAWS} {self._seed} {self._difficulty} {family}")
        turns = count()
        while task := self._next_task(family, turns, rng):
            yield task

    def replacements(self, kept: Sequence[ShopTask], lost: Sequence[ShopTask]) -> Iterator[ShopTask]:
        """A new task for each that is lost, of its family if there is one, and unlike those that are kept."""
        for task in kept:
            self._taken.update(_marks(self._categories.variants_of(category_of(task.situation) or ""), task))
        supplies = {family: self.family(family) for family in self._families}
        for task in lost:
            turns = sorted(supplies, key=lambda family: family != task.family)
            yield from islice(filter(None, (next(supplies[family], None) for family in turns)), 1)

    def reword(
        self, tasks: Sequence[ShopTask], chat: Chat, on_task: Callable[[], object]
    ) -> tuple[list[ShopTask], dict[str, int]]:
        """The tasks in a model's words, and how many lines were kept and refused."""
        from errands.kinds.shop.compose.writer import Reworder

        writer, reworded = Reworder(chat, self.parsers, {task.goal_text for task in tasks}), []
        for task in tasks:
            variants = self._categories.variants_of(category_of(task.situation) or "")
            reworded.append(_named(writer.reword(variants, task)))
            on_task()
        return reworded, writer.rewriter.conclude("lines")

    def _next_task(self, family: str, turns: Iterator[int], rng: random.Random) -> ShopTask | None:
        reasons: Counter[str] = Counter()
        for turn in islice(turns, _MAX_PLANS):
            # A plan is kept for many tries, or the suite would lean towards the plans that are easiest to meet.
            plan = make_plan(family, self._difficulty, self._families, turn, rng)
            drawn = self._categories.draw(plan, rng, evenly=reasons.total() >= _TRIES_BY_WEIGHT)
            for variants in islice(drawn, _TRIES_FOR_A_PLAN):
                try:
                    return self._keep(variants, assemble(variants, plan, rng))
                except DraftRejected as rejection:
                    reasons[str(rejection)] += 1
            if reasons.total() >= _TRIES_BEFORE_GIVING_UP:
                break
        self.given_up[family] = _explain(reasons, self._difficulty)
        return None

    def _keep(self, variants: VariantTable, task: ShopTask) -> ShopTask:
        marks = _marks(variants, task)
        if not self._taken.isdisjoint(marks):
            raise DraftRejected(_DUPLICATE)
        if self._avoided and not self._avoided.isdisjoint(likeness(variants, task)):
            raise DraftRejected(_SHARED)
        task = certify(variants, task, self.parsers)
        self._taken.update(marks)
        return _named(task)


def _named(task: ShopTask) -> ShopTask:
    """An id is a digest of the task, so it says nothing of what is in it."""
    return replace(task, id=hashlib.sha256(replace(task, id="").to_json()).hexdigest()[:12])


def _marks(variants: VariantTable, task: ShopTask) -> list[object]:
    """Two tasks are one if they have the same predicates, or differ only by a budget that changes no answer."""
    predicates = [each.predicate for each in task.situation.requirements]
    closest = task.grading.situation_tables.get(CLOSEST)
    answers = closest.id if closest else stages(variants, task)[-1].answers.sure
    unpriced = frozenset(encode(each) for each in predicates if not isinstance(each, Budget))
    return [frozenset(map(encode, predicates)), (unpriced, answers, task.family), task.goal_text]


def _explain(reasons: Counter[str], difficulty: str) -> str:
    if not reasons:
        return f"no category has attributes enough for one at the {difficulty} level"
    if _DUPLICATE in reasons:
        return _DUPLICATE
    return f"{reasons.total():,} tries failed, most often because {reasons.most_common(1)[0][0]}"


def _require_enough(made: int, n: int, difficulty: str, given_up: dict[str, str]) -> None:
    if not made:
        families: dict[str, list[str]] = {}
        for family, reason in given_up.items():
            families.setdefault(reason, []).append(family)
        why = "; ".join(f"{reason} ({', '.join(names)})" for reason, names in families.items())
        advice = "see `errands catalog info CATALOG`"
        raise NoTask(f"no {difficulty} task can be made from this catalog: {why}; {advice}")
    if made < n:
        tasks = f"{made} distinct task{'s' * (made > 1)}"
        raise InputError(f"only {tasks} can be made from this catalog, not {n}; ask for -n {made} or fewer")


def _warn(tasks: Sequence[ShopTask], given_up: dict[str, str], difficulty: str, allowed: Sequence[str]) -> None:
    made = Counter(task.family for task in tasks)
    for family, reason in given_up.items():
        few = f"Only {made[family]}" if made[family] else "No"
        log.warning(f"{few} {family} task{'s' * (made[family] != 1)}: {reason}. Other families make up the number.")
    if difficulty != "easy" and {*LUCK_PROOF}.isdisjoint(allowed) and tuple(allowed) != ("none_fits",):
        log.warning(
            f"A lucky guess can pass some of these tasks. To prevent that, add one of: {', '.join(LUCK_PROOF)}."
        )
