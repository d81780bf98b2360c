"""Sealing tasks that a person wrote into a suite."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from errands.catalog.catalog import Catalog
from errands.catalog.model import Variant
from errands.catalog.sources import published
from errands.catalog.suite import catalog_beside
from errands.core.codec import encode
from errands.core.errors import InputError
from errands.core.text import defused
from errands.files.text import open_text
from errands.formats.foreign import unquoted
from errands.kinds.shop.compose.assemble import grading_for
from errands.kinds.shop.compose.solver import Stuck, solve
from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.oro.tasks import is_oros, shop_task
from errands.kinds.shop.suite import ShopSuite, read_task, require_valid, shared_tables
from errands.kinds.shop.task.model import RULES, Grading, KeyTable, ShopTask
from errands.kinds.shop.task.rules import broken_by, category_of, in_force, money
from errands.kinds.shop.task.situation import Budget, Category, Choice, MarketChange
from errands.kinds.shop.task.validation import faults
from errands.models.redaction import Redactor
from errands.models.scrub import Scrubber

_BETWEEN_TASKS = re.compile(r"[\s,\[\]]*")

log = logging.getLogger(__name__)


def seal_tasks(path: Path, catalog: Catalog) -> ShopSuite:
    """Validate each task, work out the tables and the solution that it leaves out, and prove it solvable."""
    try:
        return _seal(path, catalog)
    except InputError as error:  # It may quote the file, line breaks and escape codes included.
        raise InputError(defused(str(error))) from error


def _seal(path: Path, source: Catalog) -> ShopSuite:
    catalog = published(source)
    tasks: dict[str, ShopTask] = {}
    variants_of, scrubber = cache(partial(VariantTable, catalog)), Scrubber(Redactor.of_environment())
    shared = shared_tables(path.parent) if catalog_beside(path) else {}
    for number, (place, text) in enumerate(_written_tasks(path), 1):
        row = unquoted(text) if '"preset"' in text or '"hard"' in text or '"task"' in text else None
        written = encode(shop_task(row, f"{path.stem}-{number}", place)) if row and is_oros(row) else text.encode()
        task = _in_key_order(read_task(written, shared, place), place)
        task = replace(task, goal_text=scrubber.request(task.goal_text, f"{place}: the request", guess=False))
        if task.id in tasks:
            raise InputError(f"{place}: the task_id {task.id!r} is used twice; give each task its own")
        _require_listed(task, source, place)
        if catalog.digest != source.digest:
            task = _without_unpublished(task, catalog)
        task = _with_grading(replace(task, rules=RULES), variants_of, place)
        require_valid(task, catalog, place)
        try:
            _require_nothing_fits(task, catalog, place)
            tasks[task.id] = _with_solution(task, catalog, place)
        except InputError as error:
            if task.reference or not is_oros(row):
                raise
            log.warning(defused(f"{str(error).partition(';')[0]}; it is kept as ORO wrote it, with no reference play"))
            tasks[task.id] = task
    if not tasks:
        raise InputError(f"{path} has no tasks; write one JSON object for each")
    return ShopSuite(catalog, list(tasks.values()))


def _written_tasks(path: Path) -> Iterator[tuple[str, str]]:
    """The place and text of each task, whether they stand one to a line, one after another or in a list."""
    text = _read(path)
    start, line, counted = 0, 1, 0
    while (gap := _BETWEEN_TASKS.match(text, start)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            end = json.JSONDecoder(parse_int=str).raw_decode(text, start)[1]
        except json.JSONDecodeError as error:
            cause = f"{error.msg}, at line {error.lineno}, column {error.colno}"
            raise InputError(f"{path}, line {line}: the task is not valid JSON ({cause}); correct it") from error
        except RecursionError as error:
            raise InputError(f"{path}, line {line}: it is nested too deeply; docs/shop.md describes a task") from error
        yield f"{path}, line {line}", text[start:end]
        start = end


def _in_key_order(task: ShopTask, place: str) -> ShopTask:
    """The order in which an editor or a script wrote the keys must not reach the digest."""
    encoder = msgspec.json.Encoder(enc_hook=lambda table: dict.fromkeys(table.keys, True), order="deterministic")
    return read_task(encoder.encode(task), {}, place)


def _read(path: Path) -> str:
    file = open_text(path)
    if file.guessed:
        log.warning(f"{path} is not UTF-8, so it was read as {file.encoding}; if letters look wrong, save it as UTF-8")
    return "".join(file.pieces())


def _require_listed(task: ShopTask, catalog: Catalog, place: str) -> None:
    """A mistyped key would fail an agent that chose the item meant."""
    changes = ((each.id, effect) for each in task.situation.timeline for effect in each.effects)
    hit = {name: KeyTable(each.keys) for name, each in changes if isinstance(each, MarketChange) and each.keys}
    for name, table in (*task.grading.situation_tables.items(), *hit.items()):
        if unlisted := [key for key in table.keys if _offer(catalog, key) is None]:
            raise InputError(
                f"{place}: task {task.id}: table {name!r} has the key {min(unlisted)[:100]!r}, which is not in the "
                "catalog; write each key as product_id::sku"
            )


def _without_unpublished(task: ShopTask, catalog: Catalog) -> ShopTask:
    """Its tables go into the suite and its exports, so they may name only what the suite's catalog has."""
    grading, is_listed = task.grading, partial(_offer, catalog)
    tables = {name: KeyTable(filter(is_listed, table.keys)) for name, table in grading.situation_tables.items()}
    values = {
        measure: {key: value for key, value in found.items() if is_listed(key)}
        for measure, found in grading.situation_values.items()
    }
    return replace(task, grading=replace(grading, situation_tables=tables, situation_values=values))


def _offer(catalog: Catalog, key: str) -> Variant | None:
    """The variant with this key. An id or a SKU may itself hold the separator."""
    for separator in re.finditer("(?=::)", key):
        listing = catalog.listing(key[: separator.start()])
        for variant in listing.variants if listing else ():
            if variant.sku == key[separator.start() + 2 :]:
                return variant
    return None


def _with_grading(task: ShopTask, variants_of: Callable[[str], VariantTable], place: str) -> ShopTask:
    category = category_of(task.situation)
    if not category:
        return task
    variants = variants_of(category)
    if not variants.contents.listings:
        raise InputError(f"{place}: the catalog has no category {category!r}; see `errands catalog info CATALOG`")
    if gap := _why_tables_fall_short(task, variants):
        raise InputError(f"{place}: task {task.id}: {gap}, or write out a table for each requirement")

    def filled(worked_out: Grading) -> ShopTask:
        tables = worked_out.situation_tables | task.grading.situation_tables
        values = worked_out.situation_values | task.grading.situation_values
        options = worked_out.situation_options | task.grading.situation_options
        return replace(task, grading=Grading(tables, values, options))

    # An objective's values follow from the requirements in force, which only a sound situation has.
    tabled = filled(grading_for(variants, replace(task.situation, metrics=()), {}))
    unmeasured = replace(tabled, situation=replace(task.situation, metrics=()))
    return (
        tabled
        if any(faults(unmeasured, variants.catalog.currency))
        else filled(grading_for(variants, task.situation, {}))
    )


def _why_tables_fall_short(task: ShopTask, variants: VariantTable) -> str | None:
    """Tables are worked out from one category's cheapest listings. Say why they would miss a right answer, if so."""
    requirements, horizon = task.situation.requirements, variants.horizon
    tabled = (each.id for each in requirements if not isinstance(each.predicate, Budget | Choice))
    if all(name in task.grading.situation_tables for name in tabled):
        return None
    if len({each.predicate for each in requirements if isinstance(each.predicate, Category)}) > 1:
        return "tables can be worked out for one category only; keep to one"
    budgets = [each.predicate.max for each in requirements if isinstance(each.predicate, Budget)]
    if horizon and not (budgets and all(budget.is_finite() and budget < horizon for budget in budgets)):
        limit = money(horizon, variants.catalog.currency)
        return f"its category is too large to judge whole; give it a budget below {limit}"
    return None


def _require_nothing_fits(task: ShopTask, catalog: Catalog, place: str) -> None:
    """A solution that abstains does not prove that abstaining is right."""
    if task.situation.abstain is None:
        return
    requirements, tables = in_force(task.situation), task.grading.situation_tables
    for key in sorted(set().union(*(table.keys for table in tables.values()))):
        variant = _offer(catalog, key)
        if variant and variant.in_stock and not broken_by(task, requirements, key, variant.price):
            raise InputError(
                f"{place}: task {task.id} says that nothing fits, but {key} does; tighten it, or remove `abstain`"
            )


def _with_solution(task: ShopTask, catalog: Catalog, place: str) -> ShopTask:
    episode = ShopSuite(catalog, [task]).start(task.id)
    try:
        for call in task.reference:
            episode.call(call.name, **call.args)
        task = task if task.reference else replace(task, reference=solve(task, episode))
    except Stuck as stuck:
        raise InputError(f"{place}: task {task.id} seems unsolvable: {stuck}; mend it, or give its solution") from stuck
    verdict = episode.verdict()
    if verdict.reward != 1:
        reasons = (reason for name, reason in verdict.reasons.items() if name not in verdict.advisory)
        why = next(reasons, f"It earns {verdict.reward:.3g}.")
        raise InputError(
            f"{place}: the solution of task {task.id} does not earn reward 1; mend one or the other. {why}"
        )
    return task
