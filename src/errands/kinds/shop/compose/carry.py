"""`--like`: a shop task on a newer catalog. It keeps its id and its words, and gets new tables and a new solution."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from errands.catalog.catalog import Catalog
from errands.core.codec import encode
from errands.core.errors import InputError
from errands.kinds.shop.compose.assemble import grading_for
from errands.kinds.shop.compose.certify import certify
from errands.kinds.shop.compose.draft import DraftRejected
from errands.kinds.shop.compose.handwritten import seal_tasks
from errands.kinds.shop.compose.variant_table import VariantTable
from errands.kinds.shop.shopper.parsers import IntentParsers
from errands.kinds.shop.task.model import CLOSEST, RULES, Grading, ShopTask
from errands.kinds.shop.task.rules import category_of, in_force
from errands.kinds.shop.task.situation import Budget, Category
from errands.kinds.shop.task.validation import faults


def carried(task: ShopTask, before: VariantTable, now: VariantTable, parsers: IntentParsers) -> ShopTask | None:
    """A composed task, if it earns every certificate again."""
    budgets = [each.predicate.max for each in task.situation.requirements if isinstance(each.predicate, Budget)]
    if not now.contents.listings or (now.horizon and not (budgets and max(budgets) < now.horizon)):
        return None
    try:
        tables = {name: _own_table(task, name, before, now) for name in _own_tables(task)}
        task = replace(task, rules=RULES, reference=(), grading=grading_for(now, task.situation, tables))
        return None if any(faults(task, now.catalog.currency)) else certify(now, task, parsers)
    except DraftRejected:
        return None


def carried_by_hand(task: ShopTask, before: Catalog, now: Catalog) -> ShopTask | None:
    """A hand-written task, if it can still be solved. The tables that its writer listed stay as they were."""
    own = task.grading
    if category := category_of(task.situation):
        worked_out = grading_for(VariantTable(before, category), task.situation, {})
        tables, values = worked_out.situation_tables, worked_out.situation_values
        own = Grading(
            {
                name: each
                for name, each in own.situation_tables.items()
                if name not in tables or tables[name].id != each.id
            },
            {name: each for name, each in own.situation_values.items() if values.get(name) != each},
        )
    with TemporaryDirectory() as folder:
        for solution in (task.reference, ()):  # Its writer's, or else one that is worked out.
            (path := Path(folder, "task.json")).write_bytes(
                encode(replace(task, grading=own, reference=solution).to_dict())
            )
            with suppress(InputError):
                return seal_tasks(path, now).tasks[0]
    return None


def _own_tables(task: ShopTask) -> list[str]:
    """Those that are no requirement's."""
    required = {each.id for each in task.situation.requirements}
    return [name for name in task.grading.situation_tables if name not in required]


def _own_table(task: ShopTask, name: str, before: VariantTable, now: VariantTable) -> int:
    """What may be named when nothing fits, or what counts as a look around."""
    firm = [each.predicate for each in in_force(task.situation) if not each.soft]
    if name != CLOSEST:
        return now.meeting(each for each in firm if isinstance(each, Category | Budget)).plausible
    for bent in firm:  # The one that the shopper offers to give up is the one that gave the table.
        others = [each for each in firm if each is not bent]
        if before.table((before.meeting(others) & before.in_stock).sure).id == task.grading.situation_tables[name].id:
            if (near := now.meeting(others) & now.in_stock).sure and not near.in_doubt:
                return near.sure
            break
    raise DraftRejected("no item comes close to what cannot be had")
