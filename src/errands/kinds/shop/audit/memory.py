"""What can be learned about a suite from another seed of the same catalog."""

from collections import defaultdict
from collections.abc import Callable
from itertools import islice

from errands.kinds.shop.compose.composer import Composer
from errands.kinds.shop.compose.plan import DIFFICULTIES, FAMILIES
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import category_of

LEAST_LESSONS = 200


class Memory:
    """Tasks with all their answers, by category."""

    def __init__(self) -> None:
        self._tasks: defaultdict[str | None, list[ShopTask]] = defaultdict(list)

    def learn(self, task: ShopTask) -> None:
        self._tasks[category_of(task.situation)].append(task)

    def like(self, task: ShopTask) -> list[ShopTask]:
        return self._tasks[category_of(task.situation)]


def lessons(suite: ShopSuite) -> int:
    return max(len(suite.tasks), LEAST_LESSONS)


def study(suite: ShopSuite, on_task: Callable[[], object] = lambda: None) -> Memory:
    """Compose the next seed as this suite was composed, and learn it. A small catalog may give fewer tasks."""
    settings, memory = suite.settings, Memory()
    seed, difficulty, families = map(settings.get, ("seed", "difficulty", "families"))
    composer = Composer(
        suite.catalog,
        seed + 1 if isinstance(seed, int) else 0,
        next((level for level in DIFFICULTIES if level == difficulty), "standard"),
        [family for family in FAMILIES if not isinstance(families, list) or family in families],
    )
    for task in islice(composer.tasks(), lessons(suite)):
        memory.learn(task)
        on_task()
    return memory
