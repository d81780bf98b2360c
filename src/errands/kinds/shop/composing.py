"""From the options of `errands compose` to a shop suite."""

import logging
from contextlib import ExitStack
from typing import Any

from errands.catalog.sources import catalog_for
from errands.core.errors import InputError
from errands.core.progress import progress
from errands.kinds.shop.compose import composer
from errands.kinds.shop.compose.carry import carried, carried_by_hand
from errands.kinds.shop.compose.categories import CategoryTables
from errands.kinds.shop.compose.handwritten import seal_tasks
from errands.kinds.shop.kind import SHOP, ShopOptions
from errands.kinds.shop.suite import ShopSuite
from errands.kinds.shop.task.model import ShopTask
from errands.kinds.shop.task.rules import category_of
from errands.models.client import ModelClient
from errands.runs.carrying import carry_over, earlier_suite
from errands.runs.suites import as_suite

log = logging.getLogger(__name__)


def compose_shop(options: ShopOptions) -> ShopSuite:
    if options.like is not None:
        return _carried_over(options)
    if options.tasks is not None:
        options.refuse_with_tasks("difficulty")
        if options.tasks.suffix.lower() == ".toml":
            raise InputError(f"{options.tasks}: shop tasks are written in JSON; for retail tasks, add --kind retail")
        return seal_tasks(options.tasks, catalog_for(options))
    n, difficulty = options.n or SHOP.default_tasks, "standard" if options.difficulty is None else options.difficulty
    composer.check_options(n, options.seed, difficulty, options.families)
    avoided = [_shop_suite(each) for each in options.disjoint_from]
    with ExitStack() as stack:
        chat = stack.enter_context(ModelClient(options.writer, on_retry=log.warning)) if options.writer else None
        catalog = catalog_for(options)
        advance = stack.enter_context(progress("Composing", n))

        def composed(level: str) -> ShopSuite:
            return composer.compose(
                catalog, n, options.seed, level, options.families, advance, writer=chat, disjoint_from=avoided
            )

        try:
            return composed(difficulty)
        except composer.NoTask as refusal:
            if options.difficulty is not None:
                raise
            try:
                suite = composed("easy")
            except composer.NoTask:
                raise refusal from None
            log.warning("this catalog gives no standard task, so these are easy ones; `errands catalog info` says why")
            return suite


def _carried_over(options: ShopOptions) -> ShopSuite:
    old, catalog = earlier_suite(options, ShopSuite, "difficulty")
    settings, seed = old.settings, int(old.lineage[-1][:12], 16)
    supply = composer.Composer(catalog, seed, settings.get("difficulty", "standard"), settings.get("families", ()))
    before, now = CategoryTables(old.catalog), CategoryTables(catalog)

    def carry(task: ShopTask) -> ShopTask | None:
        if "composer_version" not in settings:
            return carried_by_hand(task, old.catalog, catalog)
        category = category_of(task.situation) or ""
        return carried(task, before.variants_of(category), now.variants_of(category), supply.parsers)

    return ShopSuite(catalog, *carry_over(old, carry, supply.replacements), supply.parsers)


def _shop_suite(given: Any) -> ShopSuite:
    if not isinstance(suite := as_suite(given), ShopSuite):
        raise InputError(
            f"{given} is not a shop suite, and --disjoint-from takes no other; make one with `errands compose`"
        )
    return suite
