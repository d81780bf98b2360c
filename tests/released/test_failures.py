"""Format 1 is frozen: what release 0.1 stored opens, replays, regrades, reports and verifies as it did.

`0.1-failures.tar.xz` is rich in failures, and holds the episodes that release 0.1 graded wrongly too: a stored suite
keeps the rules that it was sealed with. `writer/` wrote it, and its `expected.json` has what that release said of each
part. These tests use the public API and the command, and reach anything else through `internals.py`.
"""

import hashlib
import json
import shutil

import pytest

import errands
from tests.released import internals
from tests.support import command
from tests.support.endpoint import ScriptedEndpoint, call, say
from tests.support.released import FAILURES, said_of, unpack, unworded, within

THEN = said_of(FAILURES)
PLAYED = [name for name in THEN["runs"] if name.startswith("runs/")]
IMPORTABLE = [name for name, export in THEN["exports"].items() if export["format"] != "chat"]
# A report's scores and counts. Its advice, its tally of each check and its kinds of failure may be corrected.
SCORES = ("kind", "tasks", "episodes", "unscored", "unjudged", "outcomes", "gate", "pass_rate", "reward", "pass_hat_k")
SCORES += ("families", "has_rubric", "score", "by", "usage", "other_judges")
DELIVERY = ("task_id", "repeat", "outcome", "complete", "answer", "files", "finished", "verified", "stages", "score")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpack(FAILURES, tmp_path_factory.mktemp("stored"))


def scores(report):
    deliveries = [
        {name: each[name] for name in DELIVERY} | {"marks": [mark["satisfied"] for mark in each["criteria"]]}
        for each in report.get("deliveries", ())
    ]
    judge = report.get("judge") and [report["judge"][name] for name in ("model", "votes", "agreement")]
    return {name: report[name] for name in SCORES if name in report} | {"deliveries": deliveries, "judge": judge}


def verdicts(run):
    return {f"{task}/{repeat}": unworded(verdict.to_dict()) for (task, repeat), verdict in run.verdicts().items()}


def verdicts_then(name):
    return {episode: unworded(verdict) for episode, verdict in THEN["runs"][name]["verdicts"].items()}


def assert_reads_as(run, name):
    then = scores(THEN["runs"][name]["report"])
    assert within(scores(run.report()), then) == then
    assert verdicts(run) == verdicts_then(name)


@pytest.mark.parametrize("name", THEN["catalogs"])
def test_an_imported_catalog_still_gives_tasks_in_its_currency(stored, name):
    (task,) = errands.compose(1, catalog=stored / name, families="clarify").tasks
    predicates = [each["predicate"] for each in task.to_dict()["situation"]["requirements"]]
    assert {each["currency"] for each in predicates if each["kind"] == "budget"} == {THEN["catalogs"][name]["currency"]}


@pytest.mark.parametrize("name", THEN["suites"])
def test_a_suite_keeps_its_digest_and_shows_the_same_requests_and_tools(stored, name):
    suite, then = errands.load_suite(stored / name), THEN["suites"][name]
    assert (suite.digest, [task.id for task in suite.tasks]) == (then["digest"], list(then["shown"]))
    for task in suite.tasks:
        episode = suite.start(task.id)
        shown = {"request": episode.request, "tools": episode.tools}
        episode.verdict()
        assert shown == then["shown"][task.id]


@pytest.mark.parametrize("name", ["suites/composed", "suites/dollars", "suites/yen"])
def test_a_suites_solutions_still_earn_full_reward(stored, name, tmp_path):
    assert errands.run(stored / name, "oracle", jobs=1, out=tmp_path / "run").report()["reward"]["mean"] == 1


@pytest.mark.parametrize("name", THEN["runs"])
def test_a_run_has_the_same_scores_and_verdicts(stored, name):
    assert_reads_as(errands.load_run(stored / name), name)


@pytest.mark.parametrize("name", PLAYED)
def test_a_run_replays_with_no_difference(stored, name):
    """A shop's calls are played and graded again. A desk's stored files are checked again, and its votes counted."""
    replayed, then = command.errands_json("replay", stored / name), THEN["runs"][name]["report"]
    assert (replayed["episodes"], replayed["differences"]) == (then["episodes"] - then["unscored"], [])


@pytest.mark.parametrize("name", [name for name in PLAYED if THEN["runs"][name]["report"]["kind"] == "shop"])
def test_the_ledgers_alone_give_the_same_verdicts(stored, name):
    run = errands.load_run(stored / name)
    then = {episode: verdict for episode, verdict in verdicts_then(name).items() if verdict["outcome"] == "completed"}
    now = {
        f"{task.id}/{repeat}": unworded(verdict)
        for task in run.suite.tasks
        for repeat, verdict in enumerate(internals.regrade(run, task.id))
    }
    assert {episode: now[episode] for episode in then} == then


def test_a_forged_ledger_is_still_found_out(stored):
    task_id, verdict = THEN["forged"]["task_id"], THEN["forged"]["verdict"]
    replayed = command.errands_json("replay", stored / "forged", status=1)
    assert [difference["task_id"] for difference in replayed["differences"]] == [task_id]
    assert list(map(unworded, internals.regrade(errands.load_run(stored / "forged"), task_id))) == [unworded(verdict)]


def test_an_interrupted_shop_run_is_finished_and_keeps_what_it_had_spent(stored, tmp_path):
    """`react` has another prompt now, so the replies in the journal answer none of its requests."""
    run = errands.load_run(shutil.copytree(stored / "unfinished/shop", tmp_path / "run"))
    ended = {result.task_id for result in run.standing() if result.is_scored}
    with ScriptedEndpoint(command.knowing_model(run.suite)) as server:
        report = errands.resume(run, base_url=server.url).report()
    assert (report["unscored"], report["reward"]["mean"]) == (0, 1)
    paid_for = THEN["runs"]["unfinished/shop"]["report"]["usage"]["calls"]
    assert ended
    assert len(server.requests) == sum(len(task.solution) for task in run.suite.tasks if task.id not in ended)
    assert report["usage"]["calls"] == paid_for + len(server.requests)


def test_an_interrupted_desk_run_keeps_the_file_that_it_had_written(stored, tmp_path):
    def model(body):
        """It writes nothing, so the second task's file can come only from the journal."""
        tools = [tool["function"]["name"] for tool in body.get("tools", ())]
        if "submit_verdict" in tools:
            return call("submit_verdict", completed=True, reason="Read.", missing_items=[], suggestions=[])
        return call("finish", summary="Added up.", files=["output/sum.md"]) if "finish" in tools else say("Here.")

    with ScriptedEndpoint(model) as server:
        run = errands.resume(shutil.copytree(stored / "unfinished/desk", tmp_path / "run"), base_url=server.url)
    delivered = [[file["sha256"] for file in each["files"]] for each in run.report()["deliveries"]]
    assert delivered == [[hashlib.sha256(b"The total is 42.").hexdigest()]] * 2


def test_stored_votes_are_not_asked_for_again(stored, tmp_path):
    run = errands.judge(shutil.copytree(stored / "runs/judged", tmp_path / "run"))
    assert_reads_as(run, "runs/judged")


def test_a_result_of_do_can_be_refined(stored, tmp_path):
    def agent(episode):
        episode.call("finish", summary="It was right already.", files=["output/sum.md"])

    handover = errands.do("Check it.", from_run=stored / "runs/do-again", agent=agent, out=tmp_path / "run")
    assert [file.read_text() for file in handover.files] == ["The total is 42."]


@pytest.mark.parametrize("name", IMPORTABLE)
def test_an_export_opens_and_imports_as_it_did(stored, name, tmp_path):
    assert_reads_as(errands.load_run(stored / "exports" / name), f"imported/{name}")
    (run,) = errands.import_runs(stored / "exports" / name, tmp_path / "run")
    assert_reads_as(run, f"imported/{name}")


@pytest.mark.parametrize("name", IMPORTABLE)
def test_a_stored_run_can_be_exported_again_with_its_scores(stored, name, tmp_path):
    export = THEN["exports"][name]
    errands.export_runs(stored / export["run"], tmp_path / "out", format=export["format"])
    then = scores(THEN["runs"][export["run"]]["report"])
    for delivery in then["deliveries"]:  # A new export may withhold what came of a user's own attachments.
        del delivery["answer"], delivery["files"]
    assert within(scores(errands.report(tmp_path / "out")), then) == then


def test_a_stored_run_gives_the_same_chats(stored, tmp_path):
    errands.export_runs(stored / THEN["exports"]["shop-chat"]["run"], tmp_path / "out", format="chat")
    now, then = (
        [json.loads(line) for line in (folder / "chat.jsonl").read_text().splitlines()]
        for folder in (tmp_path / "out", stored / "exports/shop-chat")
    )
    assert within(now, then) == then != []


def assert_verifies(archive):
    now = command.errands_json("arena", "verify", archive, "--commitment", THEN["commitment"])
    then = {name: THEN["race"][name] for name in ("verified", "cohort", "standings")}
    assert within(now, then) == then


def test_a_published_race_verifies(stored):
    assert_verifies(stored / "race")


def test_a_closed_race_can_be_published_again(stored, tmp_path):
    command.errands("arena", "publish", stored / "arena", "--sample-agents", 1, "--out", tmp_path / "race")
    assert_verifies(tmp_path / "race")
