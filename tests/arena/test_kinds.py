"""Races on retail, on a kind from a user's file, and in an arena that release 0.1 stored."""

import hashlib
import json
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from errands.arena import admission
from errands.arena.archive.verifying import verify
from errands.arena.db.tables import Base
from errands.arena.shapes import NewRace
from tests.support.arena import Venue, agent, played, refused, typed
from tests.support.released import unpack

EXAMPLES = Path(__file__).parents[2] / "examples"


def verified(venue, race, tmp_path):
    """What a visitor finds, who downloads the archive."""
    (archive := tmp_path / "race.zip").write_bytes(venue.http("GET", f"/races/{race.id}/archive").content)
    found = verify(archive, race.commitment)
    return [check.passed for check in found.checks], found.standings


def test_a_retail_race_has_a_ladder_and_effort_ranks_the_agents_that_tie(retail_suite, tmp_path):
    with Venue(tmp_path / "arena", retail_suite, options={"level": [1, 2]}) as venue:
        venue.enter(slow=1, quick=1, idle=0)
        with refused(422, "has no option 'difficulty'"):
            venue.operator.open_race(NewRace(4, 1, "easy"))
        assert "4 retail tasks of levels 1 to 4" in typed(
            "race open -n 4 --validators 1 --level 1,4", venue, "operator"
        )
        venue.operator.freeze()
        cohort, detour = venue.suite(lease := venue["v1"].claim()), [{"name": "help", "args": {}}] * 2
        venue.deliver("v1", lease, [played(cohort, task, detour + task.solution) for task in cohort.tasks])
        venue.work("v1")
        race = venue.operator.close_race()
        quick, slow, idle = venue.http("GET", "/leaderboard").json()["standings"]["leaderboard"]
        assert [(row["rank"], row["name"]) for row in (quick, slow, idle)] == [(1, "quick"), (2, "slow"), (3, "idle")]
        assert (slow["pass_rate"]["mean"], slow["effort"]["calls"] - quick["effort"]["calls"]) == (1, 2)
        assert [(row["horizon"]["bound"], row["horizon"]["level"]) for row in (quick, idle)] == [
            ("above", 4),
            ("below", 1),
        ]
        assert "100% above level 4" in typed("race show", venue)
        assert not {task.request for task in cohort.tasks} & {task.request for task in retail_suite.tasks}
        assert verified(venue, race, tmp_path) == ([True] * 4, race.standings)
    options = json.dumps(race.terms.options, sort_keys=True, separators=(",", ":"))
    documented = (
        f"errands arena commitment 2\nseed {race.seed}\ncatalog {race.terms.catalog}\n"
        f"composer {race.terms.composer_version}\ntasks 4\nkind retail\noptions {options}\nvalidators 1\n"
        f"excluded {retail_suite.digest}\n"
    )
    assert (hashlib.sha256(documented.encode()).hexdigest(), '"level":[1,4]' in options) == (race.commitment, True)


def test_a_race_on_a_kind_of_ones_own_that_has_no_catalog(tmp_path):
    typed(f"init {tmp_path / 'arena'} --kind {EXAMPLES / 'own_kind.py'} --guests 1 -n 40 --cooldown 0")
    with Venue(tmp_path / "arena", None) as venue:
        venue.start_race(60, ann=1, bob=0.5)  # There are only 336 such tasks, so some public ones are drawn again.
        venue.work("v1")
        race = venue.operator.close_race()
        cohort, public = venue.arena.folder.suite(race.cohort), venue.arena.folder.public_suite
        assert (len(cohort.tasks), {len(task.busy) for task in cohort.tasks}) == (60, {1})
        assert not {task.id for task in cohort.tasks} & {task.id for task in public.tasks}
        assert [row.score["mean"] for row in race.standings.leaderboard] == [1, 0.5]
        assert verified(venue, race, tmp_path) == ([True] * 4, race.standings)
        assert "competition of AI agents" in venue.http("GET", "//").text
        assert venue.http("GET", "/starter").status_code == 404


def test_a_stored_arena_migrates_keeps_its_race_private_and_races_on_in_the_shop(tmp_path):
    with Venue(unpack("0.1.tar.xz", tmp_path / "stored") / "arena", None) as venue:
        with venue.arena.db.reading() as session:
            assert compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []
        assert [bool(each.last_contact) for each in venue.operator.workload().validators][:1] == [True]
        old = venue.operator.race(1)
        run = f"//races/1/runs/{old.entries[0].deliveries[0].id}"
        assert [venue.http("GET", path).status_code for path in ("/races/1/archive", run)] == [404, 404]
        typed(f"publish {venue.folder} --out {tmp_path / 'published'}")
        assert venue.http("GET", run, follow_redirects=True).status_code == 200
        checks, standings = verified(venue, old, tmp_path)
        assert (False in checks, standings) == (False, old.standings)

        venue["newcomer"].submit(agent())
        venue.work("v9", skill=1)
        terms = venue.operator.open_race(NewRace(2, 1)).terms
        assert (terms.kind, terms.difficulty, terms.options) == ("shop", old.terms.difficulty, {})
        venue.operator.freeze()
        venue.work("v9", skill=1)
        race = venue.operator.close_race()
        assert (race.champion, race.published) == (old.standings.title.version, False)
        assert "newcomer" in [row.name for row in race.standings.leaderboard]


@pytest.mark.parametrize(
    ("suite", "example"), [("retail_suite", "retail_starter.py"), ("public_suite", "rule_based.py")]
)
def test_anyone_may_submit_the_starter_but_not_what_another_has_added_to_it(suite, example, request, tmp_path):
    starter = (EXAMPLES / example).read_bytes()
    added = starter + (Path(admission.__file__).parents[1] / "demo/agents/careful.py").read_bytes()
    with Venue(tmp_path / "arena", request.getfixturevalue(suite)) as venue:
        assert venue.http("GET", "/starter").content == starter
        sent = {"ann": starter, "bob": starter, "cat": added, "dan": starter + b"# Mine.\n", "eve": added}
        statuses = [venue[name].submit(source).status for name, source in sent.items()]
        assert statuses == ["qualifying"] * 4 + ["review"]


def test_two_entrants_may_submit_the_same_example_of_an_sdk():
    sources = [path.read_bytes() for path in EXAMPLES.glob("*_sdk.py")]
    found = [each.rule for source in sources for each in admission.admit(source, others={"ann": source}).findings]
    assert (len(sources) > 1, "copying" in found) == (True, False)
