"""Grading an imported episode again, from its task's tables and its trace. It needs no catalog."""

from collections.abc import Callable
from functools import partial

import msgspec
from msgspec.structs import replace

from errands.core.codec import JsonObject, encode
from errands.core.errors import InputError
from errands.core.ledger import Ledger
from errands.core.verdict import Verdict
from errands.kinds.shop.events import Ordered, ShopEntry
from errands.kinds.shop.grader.grade import grade
from errands.kinds.shop.oro.tasks import is_oros, shop_task
from errands.kinds.shop.oro.traces import TraceReader
from errands.kinds.shop.suite import read_task
from errands.kinds.shop.task.model import PRICE, RULES, ShopTask
from errands.kinds.shop.task.situation import Choice
from errands.kinds.shop.task.validation import dangling_ids

_MALFORMED = (LookupError, TypeError, AttributeError, ArithmeticError, StopIteration)


def regrader(task_id: str, document: JsonObject) -> Callable[[Ledger], list[Verdict]]:
    """A function from a ledger to each verdict that it allows. InputError if the task or a ledger says too little."""
    if not document.get("situation"):
        raise InputError("its task has no situation and tables here")
    if not is_oros(document):
        return partial(_ours, read_task(encode(document), {}, "its task"))
    task = replace(read_task(encode(shop_task(document, task_id, "its task")), {}, "its task"), rules=RULES)
    if fault := next(dangling_ids(task), None):
        raise InputError(f"in its task, {fault.partition(';')[0]}")
    return partial(_oros, task, bool(document["situation"].get("reword")))


def _ours(task: ShopTask, ledger: Ledger) -> list[Verdict]:
    try:
        return [grade(task, msgspec.json.decode(encode(ledger), type=list[ShopEntry]))]
    except (msgspec.ValidationError, *_MALFORMED) as error:
        raise InputError("its trace is not a shop's ledger for that task") from error


def _oros(task: ShopTask, is_reworded: bool, ledger: Ledger) -> list[Verdict]:
    try:
        readers = (TraceReader(task, ledger, is_reworded=is_reworded, is_hopeful=each) for each in (False, True))
        return [_as_oro_names_it(task, reader.entries()) for reader in readers]
    except _MALFORMED as error:
        raise InputError("its task and trace are not as oro-env-runtime 3.3.0 writes them") from error


def _as_oro_names_it(task: ShopTask, ledger: list[ShopEntry]) -> Verdict:
    """ORO lists a preference as met, and a branch only once it is chosen. With no order it checks nothing."""
    ordered = [event.item for entry in ledger for event in entry.events if isinstance(event, Ordered)]
    values = task.grading.situation_values
    prices = values.get(PRICE, {}) | {item.key: item.price for item in ordered}
    verdict = grade(replace(task, grading=replace(task.grading, situation_values=values | {PRICE: prices})), ledger)
    if not any("order" in entry.observed() for entry in ledger):
        return replace(verdict, checks={})
    unlisted = {name for name in verdict.untriggered if name.startswith("requirement:")}
    unlisted |= {name for name in verdict.advisory if name.startswith("obligation:")}
    for each in task.situation.requirements:
        if isinstance(each.predicate, Choice) and not verdict.checks.get(f"requirement:{each.id}"):
            unlisted |= {f"requirement:{name}" for names in each.predicate.branches.values() for name in names}
    checks = {name: ok or name in verdict.advisory for name, ok in verdict.checks.items() if name not in unlisted}
    return replace(verdict, checks=checks)
