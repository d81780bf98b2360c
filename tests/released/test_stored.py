"""Every release opens, whole, what the earlier ones stored.

`0.1.tar.xz` was written by release 0.1, on a part of the built-in catalog and with a scripted model and judge. Its
`expected.json` has what that release said of each part.
"""

import json

import pytest

import errands
from errands.arena.host.arena import Arena
from errands.arena.host.race_views import show_race
from errands.arena.host.users import identify
from errands.core.codec import plain
from errands.core.version import VERSION
from errands.runs.replay import replay
from tests.support import command
from tests.support.command import errands_json
from tests.support.released import unpack, within


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack("0.1.tar.xz", tmp_path_factory.mktemp("stored"))


@pytest.fixture(scope="module")
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def test_the_catalog_opens_and_gives_tasks(stored, expected):
    assert within(errands_json("catalog", "info", stored / "catalog"), expected["catalog"]) == expected["catalog"]
    assert len(errands.compose(2, catalog=stored / "catalog").tasks) == 2


def test_the_suite_keeps_its_digest_and_its_solutions(stored, expected, tmp_path):
    suite = errands.load_suite(stored / "suite")
    assert suite.digest == expected["suite"]
    assert errands.run(suite, "oracle", out=tmp_path / "run").report()["reward"]["mean"] == 1


@pytest.mark.parametrize("name", ["runs/shop", "runs/desk"])
def test_a_run_reports_and_replays_as_it_did(stored, expected, name):
    run = errands.load_run(stored / name)
    assert within(run.report(), expected[name]) == expected[name]
    assert replay(run, run.standing())["differences"] == []


def test_an_unfinished_run_can_be_finished(stored):
    assert errands.load_run(stored / "runs/unfinished").report()["unscored"] == 5
    assert errands.resume(stored / "runs/unfinished").report()["unscored"] == 0


def test_a_run_says_which_releases_played_it(tmp_path):
    stored = unpack("0.1.tar.xz", tmp_path)
    finished, unfinished = stored / "runs/shop", stored / "runs/unfinished"
    with pytest.raises(errands.InputError, match="has changed"):
        errands.resume(unfinished, agent="react")
    assert errands.resume(finished).manifest.releases == ("0.1.0",)
    assert "Errands 0.1.0 began" in command.errands("resume", unfinished).stderr
    assert errands.load_run(unfinished).manifest.releases == ("0.1.0", VERSION)
    assert f"(0.1.0 and 0.1.0 then {VERSION})" in " ".join(errands_json("compare", finished, unfinished)["warnings"])


@pytest.mark.parametrize("name", ["runs/imported", "dataset"])
def test_an_imported_run_and_an_export_report_as_their_source_did(stored, expected, name):
    assert within(errands.report(stored / name), expected["runs/shop"]) == expected["runs/shop"]


def test_the_arena_keeps_its_users_and_a_race_that_can_be_rebuilt(stored, expected, tmp_path):
    with Arena(stored / "arena") as arena:
        assert identify(arena, expected["token"]).name == "ann"
        assert within(plain(show_race(arena, 1, is_operator=True)), expected["race"]) == expected["race"]
    errands_json("arena", "publish", stored / "arena", "--out", tmp_path / "archive")
    assert errands_json("arena", "verify", tmp_path / "archive")["verified"]
