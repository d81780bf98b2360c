"""The gate, then the metrics."""

import math
from collections.abc import Sequence

from errands.core.verdict import Verdict
from errands.kinds.shop.events import ShopEntry
from errands.kinds.shop.grader.check import Check
from errands.kinds.shop.grader.item_checks import abstain, closest, item_checks
from errands.kinds.shop.grader.metrics import METRICS, SHORTFALLS
from errands.kinds.shop.grader.obligations import CART_OBLIGATIONS, OBLIGATIONS
from errands.kinds.shop.grader.play import Play
from errands.kinds.shop.task.model import ShopTask


def grade(task: ShopTask, ledger: Sequence[ShopEntry]) -> Verdict:
    """A pure function of the task and the ledger."""
    play = Play(task, ledger)
    checks = _checks(play)
    advisory = tuple(
        name for each in task.situation.requirements if each.soft and (name := f"requirement:{each.id}") in checks
    )
    missed = {name: check for name, check in checks.items() if not check.ok}
    failures = [check.failure for name, check in missed.items() if name not in advisory]
    correct = not failures
    metrics, remarks = {}, {}
    for metric in task.situation.metrics if correct else ():
        metrics[metric.id], remark = METRICS[metric.kind](metric, play)
        if metrics[metric.id] < 1:
            remarks[metric.id] = remark
            failures.append(SHORTFALLS[metric.kind])
    return Verdict(
        correct=correct,
        reward=math.prod(metrics.values(), start=1.0) if correct else 0.0,
        checks={name: check.ok for name, check in checks.items()},
        metrics=metrics,
        failure=min(failures).name if failures else None,
        reasons={name: check.reason for name, check in missed.items()},
        remarks=remarks,
        steps={name: check.step for name, check in missed.items()},
        untriggered=tuple(name for name, check in checks.items() if not check.triggered),
        advisory=advisory,
    )


def _checks(play: Play) -> dict[str, Check]:
    nothing_fits = play.task.situation.abstain is not None
    about_an_item = not nothing_fits and not play.abstention
    checks = item_checks(play) if about_an_item else {"abstain": abstain(play)}
    if nothing_fits:
        checks["closest"] = closest(play)
    for rule in play.task.situation.obligations:
        if about_an_item or rule.kind not in CART_OBLIGATIONS:
            checks[f"obligation:{rule.id}"] = OBLIGATIONS[rule.kind](rule, play)
    return checks
