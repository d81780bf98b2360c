"""`--like`: carrying a suite over to a newer catalog, so that runs on the two can be compared."""

import logging
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from errands.catalog.catalog import Catalog
from errands.catalog.options import CatalogOptions
from errands.catalog.sources import catalog_for, published
from errands.catalog.suite import CatalogSuite
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.progress import progress
from errands.core.suite import LIKE
from errands.core.task import Task
from errands.core.text import count
from errands.runs.suites import as_suite

S = TypeVar("S", bound=CatalogSuite[Any])
T = TypeVar("T", bound=Task)

log = logging.getLogger(__name__)


def earlier_suite(options: CatalogOptions, sort: type[S], *own: str) -> tuple[S, Catalog]:
    """The suite that `--like` names, and the new catalog. `own` are options of the kind's that the suite settles."""
    options.refuse_composing("--like takes all but the catalog from its suite", "tasks", *own)
    given: Any = options.like
    if not isinstance(suite := as_suite(given), sort):
        raise InputError(f"--like names a suite of {suite.kind} tasks, which is another kind; leave out --kind")
    if options.catalog is None:
        raise InputError("--like carries a suite to a newer catalog; name that with --catalog")
    catalog = published(catalog_for(options))
    if catalog.currency != (old := suite.catalog.currency):
        raise InputError(f"the suite's prices are in {old}, and the catalog's in {catalog.currency}; give --currency")
    return suite, catalog


def carry_over(
    suite: CatalogSuite[T], carry: Callable[[T], T | None], replacements: Callable[[list[T], list[T]], Iterable[T]]
) -> tuple[list[T], JsonObject]:
    """The new suite's tasks and settings. `replacements` gets the tasks that were kept, and those that were not."""
    carried: list[T | None] = []
    with progress("Certifying", len(suite.tasks)) as advance:
        for task in suite.tasks:
            carried.append(carry(task))
            advance()
    kept = [task for task in carried if task]
    lost = [old for old, new in zip(suite.tasks, carried, strict=True) if not new]
    is_composed = "composer_version" in suite.settings  # Nothing can stand in for a task that somebody wrote.
    new = list(replacements(kept, lost)) if is_composed and lost else []
    if not (kept or new):
        raise InputError("no task of the suite holds on this catalog; check that it is an export of the same store")
    log.info(f"Kept {len(kept):,} of {count(len(suite.tasks), 'task')}, and replaced {len(new):,}.")
    if len(new) < len(lost):
        which = "" if is_composed else f": {', '.join(task.id for task in lost)}"
        log.warning(
            f"Left out {count(len(lost) - len(new), 'task')} that no longer held, with none in its place{which}."
        )
    fresh = iter(new)
    tasks = [each for task in carried if (each := task or next(fresh, None))]
    return tasks, suite.settings | {LIKE: suite.lineage}
