"""All that the tests of stored checks need of internal modules. When those move, only this file changes."""

from typing import get_args

from errands.kinds.desk.hard.checking import AnyKey
from errands.kinds.desk.samples.rules import AnyRule
from errands.kinds.desk.samples.rules.rule import RuleResult
from errands.kinds.retail.grader import grade as retail
from errands.kinds.retail.grader.goals import Review
from errands.kinds.shop.grader import grade, item_checks, metrics, obligations
from errands.kinds.shop.grader.play import PASSED
from errands.runs.replay import replay

RETAIL_CHECKS = {"as_asked": "_as_asked", "consent": "_consent", "nothing_extra": "_nothing_extra"}
RETAIL_CHECKS |= {"answers": "_true_answers"}


def tagged(union):
    return {each.__struct_config__.tag: each for each in get_args(union)}


def regrade(run, task_id):
    """The verdict on each repeat of a task, worked out from its stored ledger alone."""
    return [run.suite.grade(task_id, run.attempt(result).ledger).to_dict() for result in run.results_of(task_id)]


def replay_differences(run, task_id):
    """What `errands replay --task` finds, in this process, where a weakened check takes effect."""
    return replay(run, run.results_of(task_id))["differences"]


def weaken(patch, table, name):
    """Make one check pass whatever the agent did."""
    if table == "obligation":
        patch.setitem(obligations.OBLIGATIONS, name, lambda *_: PASSED)
    elif table == "metric":
        patch.setitem(metrics.METRICS, name, lambda *_: metrics.FULL)
    elif table == "rule":
        patch.setattr(tagged(AnyRule)[name], "test", lambda *_: RuleResult(True, "weakened"))
    elif table == "key":
        patch.setattr(tagged(AnyKey)[name], "read", lambda *_: None)  # Which spares starting a browser.
        patch.setattr(tagged(AnyKey)[name], "faults", lambda *_: {})
    elif table == "speech":
        _amend(patch, grade, "_speech_checks", lambda found, _: found if found[name].ok else found | {name: PASSED})
    elif table == "visit":
        patch.setattr(retail, RETAIL_CHECKS[name], lambda *_: PASSED)
    elif table == "breach":
        _amend(patch, retail, "_breach", lambda found, _, check: None if check == name else found)
    elif table == "goal":  # To leave it undone still fails, so only a wrong attempt can show this.
        _amend(
            patch,
            Review,
            "fault",
            lambda found, _, goal: None if goal.__struct_config__.tag == name and found and found.step else found,
        )
    elif name in item_checks.ORDER_CHECKS:
        patch.setitem(item_checks.ORDER_CHECKS, name, lambda *_: PASSED)
    else:
        module, function = {
            "requirement": (item_checks, "requirement"),
            "abstain": (grade, "abstain"),
            "closest": (grade, "closest"),
        }[name]
        patch.setattr(module, function, lambda *_: PASSED)


def _amend(patch, owner, name, change):
    """`change` gets the function's result, and then its arguments."""
    original = getattr(owner, name)
    patch.setattr(owner, name, lambda *given: change(original(*given), *given))
