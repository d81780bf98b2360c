"""All that the tests of `0.1-failures.tar.xz` need of internal modules. When those move, only this file changes."""

from typing import get_args

from errands.kinds.desk.samples.rules import AnyRule
from errands.kinds.desk.samples.rules.rule import RuleResult
from errands.kinds.shop.grader import grade, item_checks, metrics, obligations
from errands.kinds.shop.grader.play import PASSED
from errands.runs.replay import replay


def regrade(run, task_id):
    """The verdict on each repeat of a shop task, worked out from its stored ledger alone."""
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
        rules = {rule.__struct_config__.tag: rule for rule in get_args(AnyRule)}
        patch.setattr(rules[name], "test", lambda *_: RuleResult(True, "weakened"))
    elif name in item_checks.ORDER_CHECKS:
        patch.setitem(item_checks.ORDER_CHECKS, name, lambda *_: PASSED)
    else:
        module, function = {
            "requirement": (item_checks, "requirement"),
            "abstain": (grade, "abstain"),
            "closest": (grade, "closest"),
        }[name]
        patch.setattr(module, function, lambda *_: PASSED)
