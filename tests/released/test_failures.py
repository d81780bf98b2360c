"""What only `0.1-failures.tar.xz` has: a forged ledger, and runs that release 0.1 left unfinished.

It holds the episodes that release 0.1 graded wrongly too: a stored suite keeps the rules that it was sealed with.
"""

import hashlib
import shutil

import pytest

import errands
from tests.released import internals
from tests.support import command
from tests.support.endpoint import ScriptedEndpoint, call, say
from tests.support.released import FAILURES, said_of, unworded

THEN = said_of(FAILURES)


@pytest.fixture
def stored(unpacked):
    return unpacked(FAILURES)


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
