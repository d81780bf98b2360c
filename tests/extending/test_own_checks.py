"""A user's own checks, on each kind."""

import json

import pytest

import errands as api
from tests.support.command import agent_file, errands, errands_json
from tests.support.endpoint import ScriptedEndpoint
from tests.support.judge import delivering, oneday_folder, row, scores
from tests.support.own_kind import EXAMPLE

CHECKS = """
from errands import Check

def check_acts(task, ledger):
    return bool(ledger)

def check_silent(task, ledger):
    return Check(not ledger, "It made a call.", 1)
"""
LENIENT = "def check(task, ledger): return True"


@pytest.mark.parametrize("kind", ["shop", "desk", EXAMPLE], ids=["shop", "desk", "own"])
def test_a_check_decides_the_verdict_and_is_replayed_without_its_file(can_sandbox, tmp_path, kind):
    file, out = agent_file(tmp_path, CHECKS, "mine.py"), tmp_path / "run"
    shown = errands("run", "--kind", kind, "-n", 1, "--agent", "oracle", "--check", file, "--out", out).stdout
    assert "check:silent" in shown
    (verdict,) = api.load_run(out).verdicts().values()
    assert [name for name, ok in verdict.checks.items() if name.startswith("check:") and ok] == ["check:acts"]
    assert (verdict.correct, verdict.reward, verdict.reasons["check:silent"]) == (False, 0, "It made a call.")
    assert [each["name"] for each in json.loads((out / "run.json").read_text())["checks"]] == ["mine.py"]
    file.unlink()
    assert errands_json("replay", out)["ok"]

    verdicts = out / "verdicts.jsonl"
    verdicts.write_text(verdicts.read_text().replace('"check:silent":false', '"check:silent":true'))
    assert not errands_json("replay", out, status=1)["ok"]


@pytest.mark.parametrize(("source", "score"), [(LENIENT, 1), (CHECKS, 0)], ids=["passed", "failed"])
def test_a_judges_votes_do_not_outweigh_a_check(tmp_path, source, score):
    tasks, file = oneday_folder(tmp_path / "tasks", [row()]), agent_file(tmp_path, source, "mine.py")
    with ScriptedEndpoint(lambda body: scores(True, True, False)) as judge:
        options = {"check": file, "judge": f"judge@{judge.url}", "sandbox": False}
        run = api.run(tasks, delivering(notes_md="Done."), out=tmp_path / "run", **options)
    assert [verdict.reward for verdict in run.verdicts().values()] == [score]
    assert errands_json("report", run.path)["score"]["mean"] == score
    assert errands_json("replay", run.path)["ok"]


def test_a_suite_seals_its_checks_and_runs_with_other_checks_are_not_comparable(small_suite, tmp_path):
    file = agent_file(tmp_path, LENIENT, "mine.py")
    checked = api.run(small_suite, "oracle", check=file, out=tmp_path / "checked")
    again = api.run(checked.path, "oracle", out=tmp_path / "again")
    assert again.verdicts() == checked.verdicts()
    assert again.suite.digest == checked.suite.digest != small_suite.digest
    plain = api.run(small_suite, "oracle", out=tmp_path / "plain")
    assert "they have different own checks" in api.compare(plain, checked)["warnings"][-1]


def test_a_check_that_fails_on_an_unforeseen_play_leaves_it_unscored_and_names_its_line(tmp_path):
    file = agent_file(tmp_path, "def check(task, ledger):\n    return 1 / (len(ledger) - 1) != 0", "mine.py")
    run = api.run(None, lambda episode: episode.call("book", hour=9), kind=EXAMPLE, n=1, check=file, out=tmp_path / "r")
    (result,) = run.results().values()
    assert result.verdict.reward is None
    assert "check:mine failed: ZeroDivisionError('division by zero') (mine.py, line 2)" in result.error
