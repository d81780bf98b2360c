"""From the options of `errands compose` to a retail suite."""

import logging
import random
from collections.abc import Sequence
from itertools import islice
from typing import Any

from errands.catalog.sources import catalog_for, published
from errands.core.errors import unknown
from errands.core.progress import progress
from errands.kinds.retail.compose.composer import COMPOSER_VERSION, RetailComposer
from errands.kinds.retail.compose.families import FAMILIES
from errands.kinds.retail.kind import RETAIL, RetailOptions
from errands.kinds.retail.store.storefront import Storefront
from errands.kinds.retail.suite import RetailSuite
from errands.runs.suites import as_suite

log = logging.getLogger(__name__)


def compose_retail(options: RetailOptions) -> RetailSuite:
    families, n = chosen_families(options.families), options.n or RETAIL.default_tasks
    others: Sequence[Any] = options.disjoint_from
    avoided = {task.request for each in others for task in as_suite(each).tasks}
    front = Storefront(published(catalog_for(options)))
    composer, tasks = RetailComposer(front, options.seed, avoided=avoided), []
    with progress("Composing", n) as advance:
        for task in islice(composer.tasks(families, options.level), n):
            tasks.append(task)
            advance()
    _warn(composer.given_up)
    random.Random(f"order {options.seed}").shuffle(tasks)  # Or a task's place would tell its family, and its twin.
    settings = {
        "composer_version": COMPOSER_VERSION,
        "seed": options.seed,
        "level": [*options.level],
        "families": families,
    }
    return RetailSuite(front, tasks, settings)


def chosen_families(named: Sequence[str] | None) -> list[str]:
    if strange := next((name for name in named or () if name.lower() not in FAMILIES), None):
        raise unknown("family", strange, FAMILIES)
    return [family for family in FAMILIES if not named or family in map(str.lower, named)]


def _warn(given_up: dict[tuple[str, int], str]) -> None:
    levels: dict[tuple[str, str], list[int]] = {}
    for (family, level), reason in given_up.items():
        levels.setdefault((family, reason), []).append(level)
    for (family, reason), some in levels.items():
        at = f"level{'s' * (len(some) > 1)} {', '.join(map(str, sorted(some)))}"
        log.warning(f"No more {family} tasks at {at}: {reason}. Other families make up the number.")
