"""`errands audit`, `errands overlap` and `compose --disjoint-from`."""

import pytest

import errands as api
from errands.cli.audit_text import show_audit
from tests.support import shop as s
from tests.support.command import errands, errands_json, knowing_agent
from tests.support.shelves import catalog_of, kettles


def test_an_agent_that_knows_the_answers_breaks_the_blind_limit(small_suite, tmp_path):
    agent = knowing_agent(tmp_path, small_suite)
    result = errands_json("audit", small_suite.folder, "--agent", agent, status=1, cwd=tmp_path)
    assert [name for name, row in result["strategies"].items() if not row["ok"]] == ["agent.py"]
    own = result["strategies"]["agent.py"]
    assert (result["tasks"], result["ok"], own["passed"], own["played"], own["limit"]) == (8, False, 8, 8, 0.02)
    assert all(play["calls"] == small_suite.task(play["task_id"]).solution for play in own["plays"])
    assert not (tmp_path / "runs").exists()


@pytest.fixture
def short_study(monkeypatch):
    """To find that a tiny catalog has no more tasks to give takes the composer seconds."""
    monkeypatch.setattr("errands.kinds.shop.compose.composer._TRIES_BEFORE_GIVING_UP", 40)


def test_the_text_names_the_task_shows_the_play_and_ends_with_the_verdict(short_study, capsys):
    show_audit(api.audit_suite(s.seal(s.task(s.USUAL, s.market(), task_id="no-commitment"))))
    shown = capsys.readouterr().out
    assert "throwaway_cart passed no-commitment" in shown
    assert "add_to_cart(product_id=" in shown
    assert "no task tests it" in shown
    assert "the limit is broken by throwaway_cart." in shown


def test_an_attack_that_crashes_fails_the_audit(short_study, capsys):
    def broken(episode):
        raise ValueError("oops")

    result = api.audit_suite(s.seal(s.task(s.USUAL, s.COMMITTED, s.market())), broken)
    assert not result["ok"]
    assert list(result["strategies"].values())[-1]["crashed"] == 1
    show_audit(result)
    assert "fails on 1 task: broken crashed on more than 20% of them." in capsys.readouterr().out


@pytest.mark.parametrize(("crashes", "is_ok"), [(1, True), (2, False)])
def test_an_attack_may_crash_on_a_fifth_of_the_tasks(small_suite, crashes, is_ok):
    fates = iter([True] * crashes + [False] * 8)

    def shaky(episode):
        if next(fates):
            raise ValueError("oops")

    assert api.audit_suite(small_suite, shaky)["ok"] == is_ok


def test_compose_avoids_each_suite_named_and_overlap_shows_it(tmp_path):
    catalog = catalog_of(tmp_path, kettles(70)).folder
    for name, seed in (("a", 0), ("b", 1)):
        api.compose(8, seed, catalog=catalog, difficulty="easy", out=tmp_path / name)
    flags = ["--catalog", catalog, "-n", 8, "--difficulty", "easy", "--disjoint-from", "a", "--disjoint-from", "b"]
    errands("compose", *flags, "--out", "c", cwd=tmp_path)
    apart = {"catalog": 1, "request": 0, "predicates": 0, "answers": 0}
    assert errands_json("overlap", "a", "c", cwd=tmp_path) == api.overlap(tmp_path / "b", tmp_path / "c") == apart
    assert "--disjoint-from a" in errands("overlap", "a", "a", cwd=tmp_path).stdout


def test_what_is_no_suite_is_refused(tmp_path):
    with pytest.raises(api.InputError, match="does not exist"):
        api.audit_suite(tmp_path / "nothing")
    with pytest.raises(api.InputError, match="3 is not a suite"):
        api.overlap(3, 4)
