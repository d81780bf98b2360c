"""The stored corpora have teeth: with any one check made to pass always, they no longer grade as they did."""

from collections import defaultdict

import pytest

import errands
from tests.released import internals
from tests.support.released import FAILURES, SECOND, said_of

THEN = said_of(FAILURES)
SHOP, DESK = THEN["runs"]["runs/composed"]["verdicts"], THEN["runs"]["runs/desk"]["verdicts"]
# Release 0.1 listed its own tables. The checks on the item are in no table, so they are read from its verdicts.
ITEM_CHECKS = {name.partition(":")[0] for verdict in SHOP.values() for name in verdict["checks"]} - {"obligation"}
CHECKS = [(table, name) for table, names in (THEN["checks"] | {"item": sorted(ITEM_CHECKS)}).items() for name in names]
ONLY_FORGED = ("item", "no_illegal_side_effects")  # No order that the store has taken can fail it.


@pytest.fixture(scope="module")
def runs(unpacked):
    stored = unpacked(FAILURES)
    return {name: errands.load_run(stored / name) for name in ("runs/composed", "runs/desk", "forged")}


def checks_of(task):
    """The checks that a task is graded by."""
    fields = task.to_dict()
    if "criteria" in fields:
        return {("rule", rule["rule"]) for each in fields["criteria"] for rule in each["check"]["rules"]}
    situation = fields["situation"]
    found = {(table, each["kind"]) for table in ("obligation", "metric") for each in situation[f"{table}s"]}
    return found | {("item", name.partition(":")[0]) for name in SHOP[f"{task.id}/0"]["checks"]} - {
        ("item", "obligation")
    }


@pytest.mark.parametrize("check", [check for check in CHECKS if check != ONLY_FORGED], ids="-".join)
def test_a_replay_notices_a_weakened_check(runs, check, monkeypatch):
    run = runs["runs/desk" if check[0] == "rule" else "runs/composed"]
    tasks = [task.id for task in run.suite.tasks if check in checks_of(task)]
    internals.weaken(monkeypatch, *check)
    noticed = next((task for task in tasks if internals.replay_differences(run, task)), None)
    assert noticed, f"no stored episode fails {check}"
    monkeypatch.undo()
    assert internals.replay_differences(run, noticed) == []


@pytest.mark.parametrize("witness", said_of(SECOND)["witnesses"], ids=lambda each: "-".join(each["check"]))
def test_a_replay_notices_a_weakened_check_that_came_with_release_0_2(unpacked, witness, monkeypatch):
    internals.weaken(monkeypatch, *witness["check"])
    assert internals.replay_differences(errands.load_run(unpacked(SECOND) / witness["run"]), witness["task"])


def test_the_forged_ledger_notices_a_weakened_check(runs, monkeypatch):
    def passes():
        (verdict,) = internals.regrade(runs["forged"], THEN["forged"]["task_id"])
        return verdict["checks"][ONLY_FORGED[1]]

    assert not passes()
    internals.weaken(monkeypatch, *ONLY_FORGED)
    assert passes()


def test_every_check_that_the_stored_tasks_use_is_weakened(runs):
    used = {
        check
        for run in runs.values()
        for task in run.suite.tasks
        if run is not runs["forged"]
        for check in checks_of(task)
    }
    assert used - {("metric", "correct")} == set(CHECKS)  # That metric is always 1.


def test_every_shop_check_is_both_passed_and_failed():
    seen = defaultdict(set)
    for verdict in SHOP.values():
        for name in verdict["checks"].keys() - verdict["untriggered"]:
            seen[name].add(verdict["checks"][name])
    assert [name for name, results in seen.items() if results != {True, False}] == []


def test_every_desk_criterion_is_both_met_and_lost_by_a_file_that_opens():
    seen = defaultdict(set)
    for task, plays in THEN["plays"]["runs/desk"].items():
        for repeat in (repeat for repeat, play in enumerate(plays) if play not in ("nothing", "a damaged file")):
            for name, passed in DESK[f"{task}/{repeat}"]["checks"].items():
                seen[task, name].add(passed)
    assert len({task for task, _ in seen}) == 12
    assert [key for key, results in seen.items() if results != {True, False} and key[1] != "finished"] == []
