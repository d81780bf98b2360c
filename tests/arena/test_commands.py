"""The arena's commands, as each of its three roles types them."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

import errands
from errands.arena.client import Client, Unreachable
from errands.arena.host.arena import Arena
from errands.arena.host.users import identify
from errands.core.errors import InputError
from tests.support.arena import agent, played, refused, typed
from tests.support.endpoint import ScriptedEndpoint, dead_url, say

DOUBTFUL = (
    "# skill 1 \x1b[31m\nimport platform\ndef run(episode):\n    if platform.node():\n        episode.call('view')\n"
)


@pytest.fixture
def db():
    """Only `init` and `user recover` meet the database, and they are tested with both kinds."""
    return


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("ERRANDS_ARENA_URL", "ERRANDS_ARENA_TOKEN"):
        monkeypatch.delenv(name, raising=False)


def test_a_race_from_the_command_line(venue, tmp_path):
    for name, source in (("good", agent(1)), ("bad", b"import subprocess\n" + agent()), ("odd", DOUBTFUL.encode())):
        (tmp_path / f"{name}.py").write_bytes(source)
    assert "There has been no race yet" in typed("status", venue)
    assert "Race 1 is open: 4 easy tasks" in typed("race open -n 4 --validators 1", venue, "operator")
    assert typed("submit good.py --json", venue, "ann")["status"] == "qualifying"
    assert "is rejected. SHA-256" in typed("submit bad.py", venue, "eve", status=1)
    assert "awaits an operator's review" in typed("submit odd.py", venue, "bob")
    assert "errands arena review show 3" in typed("review list", venue, "operator")
    shown = typed("review show 3", venue, "operator")
    assert ("4 if platform.node(): ^" in shown, "\x1b" in shown) == (True, False)
    assert typed("review show 3 --json", venue, "operator")["source"] == DOUBTFUL
    typed("review accept 3 --reason 'It is harmless.'", venue, "operator")
    venue.work("v1")
    assert "Version 1 of ann has qualified" in typed("status 1 --out run", venue, "ann")
    saved = typed("suite --out public --json", venue, "ann")
    assert errands.load_run("run").suite.digest == errands.load_suite("public").digest == saved["digest"]
    assert "chosen (pinned)" in typed("choose 1", venue, "ann")
    assert "chosen (newest)" in typed("choose", venue, "ann")
    assert "ann 1 0 of 1" in typed("race freeze", venue, "operator")
    assert "was dropped: Too slow." in typed("race drop 3 --reason 'Too slow.'", venue, "operator")
    assert "It was dropped: Too slow." in typed("status 3", venue, "bob")
    venue.work("v1")
    assert "ann takes the vacant title" in typed("race close", venue, "operator")
    assert "closed 2 ann" in typed("race list", venue)
    assert typed("race show 1 --json", venue)["standings"]["leaderboard"][0]["score"]["mean"] == 1
    assert [each["name"] for each in typed("status --json", venue, "bob")["versions"]] == ["bob"]
    assert "operator: accept version 3 of bob: It is harmless." in typed("log", venue, "operator")
    with pytest.raises(InputError, match="already holds something"):
        typed("suite --race 1 --out public", venue, "ann")


def test_an_owner_is_told_of_crashes_during_a_race_which_is_forced_only_with_a_reason(venue):
    venue.start_race(4, 2, ann=1)
    cohort = venue.suite(lease := venue["v1"].claim())
    crashes = [played(cohort, task, [], outcome="agent_error", error="it broke") for task in cohort.tasks[1:]]
    venue.deliver("v1", lease, [played(cohort, cohort.tasks[0], []), *crashes])
    assert "3 of did_not_finish ended in agent_error" in typed("status 1", venue, "ann")
    assert "In 3 of these the agent crashed" in venue.http("GET", "//versions/1", "ann").text
    for words in ("race close --force --reason --out", "race cancel --reason --out", "init arena --name --out"):
        typed(words, venue, "operator", status=2)
    with refused(422):
        venue.operator.close_race(force=" --json")
    assert typed("race close --force --reason Late --json", venue, "operator")["note"] == "Closed 1 run short: Late"
    typed("race open -n 1", venue, "operator")
    typed("race cancel --reason Oops", venue, "operator")
    with pytest.raises(InputError, match="race 2 has no cohort"):
        typed("suite --race 2 --out cohort", venue, "ann")


def test_a_short_wait_is_announced_and_sat_out(new_venue, monkeypatch):
    venue, said = new_venue(cooldown=3), []
    venue["ann"].submit(agent(1))
    monkeypatch.setattr("errands.arena.client.log.info", said.append)
    monkeypatch.setattr(
        "errands.arena.client.time", SimpleNamespace(sleep=lambda s: setattr(venue, "now", venue.now + s))
    )
    assert venue["ann"].submit(agent(0)).id == 2
    assert said == ["Waiting 3 s to try again: your last submission is too recent."]


def test_tokens_from_the_command_line(venue):
    added = typed("user add north --role validator --json", venue, "operator")
    assert "You are north (validator)" in typed(f"status --token {added['token']}", venue)
    assert "ERRANDS_ARENA_TOKEN=arena_" in typed("user token north", venue, "operator")
    typed("user revoke north", venue, "operator")
    assert "north validator revoked" in typed("user list", venue, "operator")
    with pytest.raises(InputError, match=r"this needs a token; put .* in ERRANDS_ARENA_TOKEN"):
        typed("user list", venue)
    with pytest.raises(InputError, match=r"takes a validator's token|sandbox"):
        typed("validator", venue, "ann")


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_init_makes_a_retail_arena_whose_lost_token_can_be_replaced(engine, request, public_suite, tmp_path):
    db = f"--db '{request.getfixturevalue('new_database')()}'" if engine == "postgresql" else ""
    lost = typed(f"init arena -n 1 --catalog {public_suite.catalog.folder} --model m --cooldown 5 {db} --json")
    found = typed("user recover arena --json")
    with Arena(tmp_path / "arena") as arena:
        assert (identify(arena, lost["token"]), identify(arena, found["token"])) == (None, ("operator", "operator"))
        assert (arena.db.engine.name, arena.rules.cooldown, arena.rules.conditions.models) == (engine, 5, ("m",))
        assert (arena.folder.public_suite.kind, arena.manifest.options["level"]) == ("retail", [1, 2, 4, 8, 16, 32])


def test_init_keeps_the_models_options_and_says_that_no_contact_is_named(public_suite, tmp_path):
    words = f"init arena -n 1 --level 1 --catalog {public_suite.catalog.folder} --model m --reasoning-effort low"
    assert "names nobody to ask for a token" in typed(words)
    with Arena(tmp_path / "arena") as arena:
        assert arena.rules.conditions.model_options == {"reasoning_effort": "low"}


@pytest.mark.parametrize(("words", "difficulty"), [("--kind shop", "hard"), ("--difficulty easy", "easy")])
def test_init_makes_a_shop_arena_if_that_or_a_difficulty_is_named(words, difficulty, public_suite, tmp_path):
    typed(f"init arena -n 1 --catalog {public_suite.catalog.folder} {words} --every 24 --contact 'Ask at the desk'")
    with Arena(tmp_path / "arena") as arena:
        assert (arena.folder.public_suite.tasks[0].difficulty, arena.rules.conditions.timeout) == (difficulty, 120)
        assert (arena.rules.schedule.every, arena.manifest.contact) == (86_400, "Ask at the desk")


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("init arena --temperature 0", "no model for it"),
        ("init arena --cooldown -1", "cooldown must be from 0"),
        ("init arena --timeout nan", "--timeout must be"),
        ("init arena --max-tokens 0", "--max-tokens must be"),
        ("init arena --model m@{dead}", "a model's name alone"),
        ("init arena --db sqlite:///arena.db", "leave it out for SQLite"),
        ("init arena --difficulty cruel", "unknown difficulty"),
        ("init arena --kind desk", "graded on files"),
        ("init arena --kind retail --difficulty easy", "has no option 'difficulty'"),
        ("init arena --level 1,many", "--level must be"),
        ("init arena --every 0", "from a second to a year apart"),
        ("race open --closes soon", "--closes is not a time"),
        ("init ..", "choose another folder"),
        ("race close --force --json", "--force and --reason TEXT go together"),
        ("race freeze --reason Late", "--force and --reason TEXT go together"),
        ("demo --out ..", "never overwritten"),
        ("check none.py", "does not exist"),
        ("serve arena", "`errands arena init` makes"),
        ("serve .", "has no arena.json"),
        ("status", "give --server URL"),
        ("status --server ftp:arena", "not a plain http or https address"),
        ("status --server {dead} --token 'caf\u00e9'", "no token has"),
        ("status --out run", "both a version and --out"),
        ("submit missing.py --server {dead}", "does not exist"),
        ("validator --poll 0 --server {dead}", "--poll must be"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(words, saying, tmp_path):
    with dead_url() as dead, pytest.raises(InputError, match=saying):
        typed(words.format(dead=dead))
    assert list(tmp_path.iterdir()) == []


def test_a_server_that_is_down_or_is_no_arena_is_named():
    with dead_url() as dead, Client(dead) as client, pytest.raises(Unreachable, match=f"cannot reach {dead}"):
        client.about()
    with ScriptedEndpoint(say("Hi")) as other, Client(other.url) as client, pytest.raises(InputError, match="--server"):
        client.claim()


def test_only_the_host_needs_the_arena_extra():
    script = """
import sys
sys.modules.update(dict.fromkeys(["sqlalchemy", "alembic", "psycopg", "prometheus_client"]))
import errands.arena.validator, errands.cli.arena.text
from errands.cli.main import main
sys.argv = ["errands", "arena", "serve", "arena"]
main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, "pip install '.[arena]'" in done.stderr) == (2, True), done.stderr
