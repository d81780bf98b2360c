"""From the options of `errands compose` to a retail suite."""

import logging
import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any

from msgspec.structs import replace

from errands.catalog.sources import catalog_for, published
from errands.core.agent import Chat
from errands.core.codec import JsonObject, encode, plain
from errands.core.errors import InputError, unknown
from errands.core.progress import progress
from errands.core.storage import parse
from errands.kinds.retail.compose.composer import COMPOSER_VERSION, RetailComposer
from errands.kinds.retail.compose.draft import StoreRules
from errands.kinds.retail.compose.families import FAMILIES
from errands.kinds.retail.kind import CHAT_LEVELS, LEVELS, RETAIL, RetailOptions
from errands.kinds.retail.model.task import RetailTask
from errands.kinds.retail.store.storefront import Storefront
from errands.kinds.retail.suite import RetailSuite
from errands.models.client import ModelClient
from errands.runs.carrying import carry_over, earlier_suite
from errands.runs.suites import as_suite

log = logging.getLogger(__name__)


def compose_retail(options: RetailOptions) -> RetailSuite:
    if options.like is not None:
        return _carried_over(options)
    if options.tasks:
        from errands.kinds.retail.merchant.tasks import read_tasks

        options.refuse_with_tasks("level")
        if options.chat_only:
            raise InputError("hand-written tasks need the store's tools; leave out --tasks, or use an agent with tools")
        front, rules = _store(options)
        return RetailSuite(front, read_tasks(options.tasks, front, rules))
    with ExitStack() as stack:
        writer = stack.enter_context(ModelClient(options.writer, on_retry=log.warning)) if options.writer else None
        return _composed(options, writer)


def _carried_over(options: RetailOptions) -> RetailSuite:
    from errands.kinds.retail.compose.carry import TaskCarrier

    old, catalog = earlier_suite(options, RetailSuite, "level", "store", "chat_only")
    reviews = {name: each for name, each in old.front.all_reviews.items() if catalog.listing(name)}
    front = _store(replace(options, catalog=catalog))[0] if options.reviews else Storefront(catalog, reviews)

    def replacements(kept: list[RetailTask], lost: list[RetailTask]) -> Iterator[RetailTask]:
        rules = parse(encode(old.settings.get("store", [])), StoreRules, "the suite's settings")
        seed, avoided = int(old.lineage[-1][:12], 16), {task.request for task in old.tasks}
        composer = RetailComposer(front, seed, rules, avoided, chat_only=lost[0].chat_only)
        for task in lost:
            families = dict.fromkeys((task.family, *old.settings["families"]))
            yield from islice(filter(None, (composer.task(family, task.level) for family in families)), 1)

    return RetailSuite(front, *carry_over(old, TaskCarrier(old.front, front).carried, replacements))


def _store(options: RetailOptions) -> tuple[Storefront, StoreRules]:
    catalog = published(catalog_for(options))
    if not (options.store or options.reviews):
        return Storefront(catalog), StoreRules()
    from errands.kinds.retail.merchant import reviews, rules  # The importers that they use are slow to load.

    own = rules.read_rules(options.store, catalog) if options.store else StoreRules()
    return Storefront(catalog, reviews.read_reviews(options.reviews, catalog) if options.reviews else None), own


def _composed(options: RetailOptions, writer: Chat | None) -> RetailSuite:
    families, n = chosen_families(options.families, options.chat_only), options.n or RETAIL.default_tasks
    levels = CHAT_LEVELS if options.chat_only and options.level is LEVELS else options.level
    others: Sequence[Any] = options.disjoint_from
    avoided = {task.request for each in others for task in as_suite(each).tasks}
    front, rules = _store(options)
    composer, tasks = RetailComposer(front, options.seed, rules, avoided, chat_only=options.chat_only), []
    with progress("Composing", n) as advance:
        for task in islice(composer.tasks(families, levels), n):
            tasks.append(task)
            advance()
    _warn(composer.given_up)
    random.Random(f"order {options.seed}").shuffle(tasks)  # Or a task's place would tell its family, and its twin.
    settings: JsonObject = {
        "composer_version": COMPOSER_VERSION,
        "seed": options.seed,
        "level": [*levels],
        "families": families,
    }
    if options.store:  # For the tasks that `--like` adds.
        settings["store"] = plain(rules)
    if writer:
        tasks, counts = _rewritten(tasks, writer, front, avoided)
        settings["writer"] = counts
    return RetailSuite(front, tasks, settings)


def _rewritten(
    tasks: Sequence[RetailTask], chat: Chat, front: Storefront, avoided: set[str]
) -> tuple[list[RetailTask], dict[str, int]]:
    from errands.kinds.retail.compose.writer import RequestWriter

    writer, rewritten = RequestWriter(chat, front, avoided | {task.request for task in tasks}), []
    with progress("Rewriting", len(tasks)) as advance:
        for task in tasks:
            rewritten.append(writer.rewrite(task))
            advance()
    return rewritten, writer.rewriter.conclude("requests")


def chosen_families(named: Sequence[str] | None, chat_only: bool = False) -> list[str]:
    if strange := next((name for name in named or () if name.lower() not in FAMILIES), None):
        raise unknown("family", strange, FAMILIES)
    possible = [name for name, family in FAMILIES.items() if family.needs_only_talk or not chat_only]
    if lacking := next((name for name in named or () if name.lower() not in possible), None):
        raise InputError(f"{lacking} tasks need the store's tools; for a chat, choose from {', '.join(possible)}")
    return [family for family in possible if not named or family in map(str.lower, named)]


def _warn(given_up: dict[tuple[str, int], str]) -> None:
    levels: dict[tuple[str, str], list[int]] = {}
    for (family, level), reason in given_up.items():
        levels.setdefault((family, reason), []).append(level)
    for (family, reason), some in levels.items():
        at = f"level{'s' * (len(some) > 1)} {', '.join(map(str, sorted(some)))}"
        log.warning(f"No more {family} tasks at {at}: {reason}. Other families make up the number.")
