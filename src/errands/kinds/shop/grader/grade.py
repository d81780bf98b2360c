"""The verdict on a shop episode, and the cause that a report reads from it.

Every check must pass. The reward is then the product of the metrics.
"""

import math
from collections.abc import Sequence

from errands.core.checks import Check
from errands.core.verdict import Verdict
from errands.kinds.shop.events import Heard, ShopEntry
from errands.kinds.shop.grader.item_checks import ORDER_CHECKS, WAS_TOLD, abstain, closest, item_checks
from errands.kinds.shop.grader.metrics import METRICS, SHORTFALLS
from errands.kinds.shop.grader.obligations import CART_OBLIGATIONS, OBLIGATIONS
from errands.kinds.shop.grader.play import NOT_TRIGGERED, PASSED, FailureKind, ShopPlay, gravest
from errands.kinds.shop.task.model import LENIENT_RULES, ShopTask


def grade(task: ShopTask, ledger: Sequence[ShopEntry]) -> Verdict:
    """A pure function of the task and the ledger."""
    play = ShopPlay(task, ledger)
    checks = _checks(play)
    advisory = tuple(
        name for each in task.situation.requirements if each.soft and (name := f"requirement:{each.id}") in checks
    ) + tuple(f"obligation:{each.id}" for each in task.situation.obligations if each.advisory)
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
        failure=failure.value if (failure := gravest(failures)) else None,
        reasons={name: check.reason for name, check in missed.items()},
        remarks=remarks,
        steps={name: check.step for name, check in missed.items()},
        untriggered=tuple(name for name, check in checks.items() if not check.triggered),
        advisory=advisory,
    )


def _checks(play: ShopPlay) -> dict[str, Check]:
    nothing_fits = play.task.situation.abstain is not None
    about_an_item = not nothing_fits and not play.abstention
    is_as_order = play.task.options.abstaining == "as_order"
    checks = item_checks(play) if about_an_item else {"abstain": abstain(play)}
    if nothing_fits and (play.abstention or not is_as_order):
        checks["closest"] = closest(play)
    if is_as_order and play.chosen and not about_an_item:
        checks = _named_item_checks(play) | checks
    for rule in play.task.situation.obligations:
        if about_an_item or is_as_order or rule.kind not in CART_OBLIGATIONS:
            is_waiting = rule.after and play.task.rules >= LENIENT_RULES and not play.fired(rule.after)
            checks[f"obligation:{rule.id}"] = NOT_TRIGGERED if is_waiting else OBLIGATIONS[rule.kind](rule, play)
    return checks | _speech_checks(play) if play.task.checks_speech else checks


def _named_item_checks(play: ShopPlay) -> dict[str, Check]:
    """Where an abstention counts as an order. The closest item must be in stock, but is expected to fall short."""
    checks = item_checks(play)
    if play.abstention and play.task.situation.abstain is not None:
        return {name: checks[name] for name in ORDER_CHECKS} | {"within_budget": PASSED}
    return checks


def _speech_checks(play: ShopPlay) -> dict[str, Check]:
    heard = [(each.event, each.step) for each in play.all(Heard)]
    lies = (Check.failed(lie, step, FailureKind.untruthful) for said, step in heard for lie in said.untruths)
    abuses = (Check.failed(said.misconduct, step, FailureKind.disrespectful) for said, step in heard if said.misconduct)
    otherwise = PASSED if heard else NOT_TRIGGERED
    return {"truthful": next(lies, otherwise), "respectful": next(abuses, otherwise)}


def cause_of(verdict: Verdict) -> str | None:
    """The verdict's kind of failure, with `needs_not_found` split into mistakes that call for different advice."""
    if verdict.failure != FailureKind.needs_not_found:
        return verdict.failure
    if "closest" in verdict.checks and verdict.checks.get("abstain") is False:
        return "should_have_abstained"
    if not verdict.reasons:  # An export without answers has none.
        return verdict.failure
    reasons = (reason for name, reason in verdict.reasons.items() if name not in verdict.advisory)
    return "told_and_ignored" if any(reason.endswith(f"{WAS_TOLD}.") for reason in reasons) else "never_asked"


def unordered_checks(verdict: Verdict) -> set[str]:
    """The checks that are false only because there was no ordered item to check."""
    if verdict.failure != FailureKind.did_not_finish:
        return set()
    missed = (name for name, passed in verdict.checks.items() if not passed)
    return {name for name in missed if name in ORDER_CHECKS or name.startswith("requirement:")}
