"""What only `0.2.tar.xz` has: an arena in mid-race, an unfinished visit, drafts and a user's own code."""

import shutil

import pytest

import errands
from errands.arena.archive.publishing import archive_of
from errands.arena.archive.verifying import verify
from errands.arena.host.schedule import advance
from tests.support import command
from tests.support.arena import Venue
from tests.support.endpoint import ScriptedEndpoint
from tests.support.released import SECOND, knowing_visitor, said_of, within

THEN = said_of(SECOND)


@pytest.fixture
def stored(unpacked):
    return unpacked(SECOND)


def test_it_has_passed_failed_and_unscored_episodes_of_every_kind():
    runs = [then for name, then in THEN["runs"].items() if name.startswith("runs/")]
    verdicts = [(then["report"]["kind"], verdict) for then in runs for verdict in then["verdicts"].values()]
    ends = {(kind, verdict["correct"]) for kind, verdict in verdicts}
    assert ends >= {(kind, correct) for kind in ("retail", "shop", "desk") for correct in (True, False)}
    assert {verdict["outcome"] for _, verdict in verdicts} == {"completed", "agent_error", "environment_error"}
    assert {"unlisted_product", "invented"} <= {verdict["failure"] for _, verdict in verdicts}


def test_the_arena_finishes_its_race_and_holds_the_next_on_schedule(stored, tmp_path):
    then = THEN["arena"]
    with Venue(shutil.copytree(stored / "arena", tmp_path / "arena"), None) as venue:
        venue.tokens, venue.now = then["tokens"] | venue.tokens, then["now"]
        for path, shown in then["shown"].items():
            assert within(venue.http("GET", path, "operator").json(), shown) == shown
        assert [each.state for each in venue.work("v1")] == ["accepted"] * 2
        advance(venue.arena)
        race = venue.operator.race()
        assert (race.phase, len(race.standings.leaderboard)) == ("closed", 3)
        assert verify(archive_of(venue.arena, race.id), race.commitment).standings == race.standings
        advance(venue.arena)
        venue.now = venue.operator.race().closes.timestamp()
        advance(venue.arena)
        assert (venue.operator.race().id, venue.operator.race().phase) == (race.id + 1, "running")
        assert venue["v1"].claim().conditions.model_options == race.terms.conditions.model_options != {}


def test_an_interrupted_retail_run_is_finished_and_keeps_what_it_had_spent(stored, tmp_path):
    run = errands.load_run(shutil.copytree(stored / "unfinished/retail", tmp_path / "run"))
    then = THEN["runs"]["unfinished/retail"]["report"]
    with ScriptedEndpoint(knowing_visitor(run.suite)) as server:
        report = errands.resume(run, base_url=server.url).report()
    assert (then["unscored"], report["unscored"], report["reward"]["mean"]) == (1, 0, 1)
    assert report["usage"]["calls"] == then["usage"]["calls"] + len(server.requests)


def test_a_catalogs_drafts_stay_out_of_new_suites(stored, tmp_path):
    errands.compose(1, catalog=stored / "catalogs/mugs", families="clarify", out=tmp_path / "suite")
    shelves = [folder / "listings.jsonl" for folder in (stored / "catalogs/mugs", tmp_path / "suite/catalog")]
    assert ["Prototype" in path.read_text() for path in shelves] == [True, False]


def test_a_run_of_a_users_own_kind_and_check_reports_at_once_and_replays_once_trusted(stored, tmp_path):
    then, cache = {name: THEN["own"][name] for name in ("kind", "episodes", "reward")}, {"ERRANDS_CACHE": tmp_path}
    assert within(errands.report(stored / "own"), then) == then
    command.errands("trust", *sorted(stored.glob("own/suite/code/**/*.py")), **cache)
    replayed = command.errands_json("replay", stored / "own", **cache)
    assert (replayed["episodes"], replayed["differences"]) == (then["episodes"], [])
