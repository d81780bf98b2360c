"""Retail as a whole: its contract, its seeds, and a run with no model."""

import errands
from errands.testing import check_kind
from tests.support.command import errands as command
from tests.support.command import errands_json


def test_retail_keeps_the_contract_of_a_kind():
    check_kind("retail", n=7, level=(2, 8))


def test_a_seed_gives_the_same_tasks_whatever_the_hash_seed(tmp_path):
    for name in ("1", "2"):
        command(
            "compose", "--kind", "retail", "-n", 21, "--level", "1,4,16", "--out", tmp_path / name, PYTHONHASHSEED=name
        )
    assert errands.load_suite(tmp_path / "1").digest == errands.load_suite(tmp_path / "2").digest


def test_with_no_model_the_baseline_plays_and_its_run_replays(tmp_path):
    report = errands_json("run", "--kind", "retail", "-n", 14, "--level", "1,8", "--out", tmp_path / "run")
    assert report["agent"] == "baseline"
    assert not report["unscored"]
    assert report["levels"]["1"]["pass_rate"]["mean"] > report["levels"]["8"]["pass_rate"]["mean"]
    replayed = errands_json("replay", tmp_path / "run")
    assert (replayed["episodes"], replayed["differences"]) == (14, [])
