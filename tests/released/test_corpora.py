"""What each release stored opens, replays, regrades, reports and verifies as it did.

`writer/` wrote the archives, and the `expected.json` in each has what its release said of each part. These tests use
the public API and the command, and reach anything else through `internals.py`.
"""

import json
import shutil

import pytest
from typer.testing import CliRunner

import errands
from errands.cli.main import build_app
from tests.released import internals
from tests.support.hard import needs_browser
from tests.support.released import FAILURES, SECOND, said_of, unworded, within

ARCHIVES = (FAILURES, SECOND)
# A report's scores and counts. Its advice, its tally of each check and its kinds of failure may be corrected.
SCORES = ("kind", "tasks", "episodes", "unscored", "unjudged", "outcomes", "gate", "pass_rate", "reward", "pass_hat_k")
SCORES += ("families", "has_rubric", "score", "by", "usage", "other_judges", "levels", "horizon", "progress", "effort")
DELIVERY = ("task_id", "repeat", "outcome", "complete", "answer", "files", "finished", "verified", "stages", "score")


def each(part, wanted=lambda name, then: True):
    """Run a test on the wanted entries of this part of every archive."""
    found = [(archive, *entry) for archive in ARCHIVES for entry in said_of(archive).get(part, {}).items()]
    cases = [
        pytest.param(archive, name, id=f"{archive[:3]}-{name}") for archive, name, then in found if wanted(name, then)
    ]
    return pytest.mark.parametrize(("archive", "name"), cases)


def is_played(name, _then):
    return name.startswith("runs/")


def has_no_files(then):
    return then["report"]["kind"] != "desk"


every_archive = pytest.mark.parametrize("archive", ARCHIVES)
every_import = each("exports", lambda _, export: export["format"] != "chat")


@pytest.fixture
def stored(unpacked, archive):
    return unpacked(archive)


@pytest.fixture
def said(archive):
    return said_of(archive)


def printed(*words):
    """What a command prints with --json, without the cost of a process."""
    done = CliRunner().invoke(build_app(given := [*map(str, words), "--json"]), given, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def scores(report):
    deliveries = [
        {name: each[name] for name in DELIVERY} | {"marks": [mark["satisfied"] for mark in each["criteria"]]}
        for each in report.get("deliveries", ())
    ]
    judge = report.get("judge") and [report["judge"][name] for name in ("model", "votes", "agreement")]
    return {name: report[name] for name in SCORES if name in report} | {"deliveries": deliveries, "judge": judge}


def verdicts(run):
    return {f"{task}/{repeat}": unworded(verdict.to_dict()) for (task, repeat), verdict in run.verdicts().items()}


def verdicts_in(then):
    return {episode: unworded(verdict) for episode, verdict in then["verdicts"].items()}


def assert_reads_as(run, then):
    expected = scores(then["report"])
    assert within(scores(run.report()), expected) == expected
    assert verdicts(run) == verdicts_in(then)


@each("catalogs")
def test_a_catalog_still_gives_tasks_in_its_currency(stored, said, name):
    (task,) = errands.compose(1, catalog=stored / name, families="clarify").tasks
    predicates = [each["predicate"] for each in task.to_dict()["situation"]["requirements"]]
    assert {each["currency"] for each in predicates if each["kind"] == "budget"} == {said["catalogs"][name]["currency"]}


@each("suites")
def test_a_suite_keeps_its_digest_and_shows_the_same_requests_and_tools(stored, said, name):
    suite, then = errands.load_suite(stored / name), said["suites"][name]
    assert (suite.digest, [task.id for task in suite.tasks]) == (then["digest"], list(then["shown"]))
    for task in suite.tasks:
        episode = suite.start(task.id)
        shown = {"request": episode.request, "tools": episode.tools}
        episode.verdict()
        assert shown == then["shown"][task.id]


@each("suites", lambda name, _: name.removeprefix("suites/") not in ("desk", "rubric", "hard", "webpage"))
def test_a_suites_solutions_still_earn_full_reward(stored, name, tmp_path):
    assert errands.run(stored / name, "oracle", jobs=1, out=tmp_path / "run").report()["reward"]["mean"] == 1


@each("runs")
def test_a_run_has_the_same_scores_and_verdicts(stored, said, name):
    assert_reads_as(errands.load_run(stored / name), said["runs"][name])


@each("runs", is_played)
def test_a_run_replays_with_no_difference(stored, said, name):
    """A store's calls are played and graded again. A desk's stored files are checked again, and its votes counted."""
    if name == "runs/webpage":
        needs_browser()
    replayed, then = printed("replay", stored / name), said["runs"][name]["report"]
    assert (replayed["episodes"], replayed["differences"]) == (then["episodes"] - then["unscored"], [])


@each("runs", lambda name, then: is_played(name, then) and has_no_files(then))
def test_the_ledgers_alone_give_the_same_verdicts(stored, said, name):
    run = errands.load_run(stored / name)
    then = {episode: it for episode, it in verdicts_in(said["runs"][name]).items() if it["outcome"] == "completed"}
    now = {
        f"{task.id}/{repeat}": unworded(verdict)
        for task in run.suite.tasks
        for repeat, verdict in enumerate(internals.regrade(run, task.id))
    }
    assert {episode: now[episode] for episode in then} == then


@every_archive
def test_stored_votes_are_not_asked_for_again(stored, said, tmp_path):
    run = errands.judge(shutil.copytree(stored / "runs/judged", tmp_path / "run"))
    assert_reads_as(run, said["runs"]["runs/judged"])


@every_archive
def test_a_result_of_do_can_be_refined(stored, tmp_path):
    def agent(episode):
        episode.call("finish", summary="It was right already.", files=["output/sum.md"])

    handover = errands.do("Check it.", from_run=stored / "runs/do-again", agent=agent, out=tmp_path / "run")
    assert [file.read_text() for file in handover.files] == ["The total is 42."]


@every_import
def test_an_export_opens_and_imports_as_it_did(stored, said, name, tmp_path):
    then = said["runs"][f"imported/{name}"]
    assert_reads_as(errands.load_run(stored / "exports" / name), then)
    (run,) = errands.import_runs(stored / "exports" / name, tmp_path / "run")
    assert_reads_as(run, then)


@every_import
def test_a_stored_run_can_be_exported_again_with_its_scores(stored, said, name, tmp_path):
    export = said["exports"][name]
    errands.export_runs(stored / export["run"], tmp_path / "out", format=export["format"])
    then = scores(said["runs"][export["run"]]["report"])
    for delivery in then["deliveries"]:  # A new export may withhold what came of a user's own attachments.
        del delivery["answer"], delivery["files"]
    assert within(scores(errands.report(tmp_path / "out")), then) == then


@each("exports", lambda _, export: export["format"] == "chat")
def test_a_stored_run_gives_the_same_chats(stored, said, name, tmp_path):
    errands.export_runs(stored / said["exports"][name]["run"], tmp_path / "out", format="chat")
    now, then = (
        [json.loads(line) for line in (folder / "chat.jsonl").read_text().splitlines()]
        for folder in (tmp_path / "out", stored / "exports" / name)
    )
    assert within(now, then) == then != []


def assert_verifies(folder, commitment, said):
    then = {name: said[name] for name in ("verified", "cohort", "standings")}
    assert within(printed("arena", "verify", folder, "--commitment", commitment), then) == then


@every_archive
def test_a_published_race_verifies(stored, said):
    assert_verifies(stored / "race", said["commitment"], said["race"])


@each("races")
def test_a_race_on_another_kind_verifies(stored, said, name):
    assert_verifies(stored / name, said["races"][name]["commitment"], said["races"][name]["race"])


@every_archive
def test_a_closed_race_can_be_published_again(stored, said, tmp_path):
    arena = shutil.copytree(stored / "arena", tmp_path / "arena")
    printed("arena", "publish", arena, "--sample-agents", 1, "--out", tmp_path / "race")
    assert_verifies(tmp_path / "race", said["commitment"], said["race"])
