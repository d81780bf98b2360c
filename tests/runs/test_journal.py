"""Going on in mid-task. The kill itself is in tests/cli/test_do.py."""

import json
import shutil

import pytest

import errands
from errands.models.track import rebuild_requests
from tests.support.command import knowing_model
from tests.support.desk import in_turn, last_attempt, turn_of
from tests.support.endpoint import ScriptedEndpoint, call, error

APPENDS = [call("run_shell", command=f"echo {n} >> output/log.txt") for n in range(4)]
WORK = in_turn(*APPENDS, call("finish", summary="Done."))


def do(server, out, **options):
    return errands.do("Count.", agent="react", model="m", base_url=server.url, sandbox=False, out=out, **options)


def test_a_spent_cap_delivers_what_there_is_and_resumes_from_there(tmp_path):
    with ScriptedEndpoint(WORK) as server:
        assert not do(server, tmp_path, max_tokens=240).complete
        assert (tmp_path / "output/log.txt").read_text() == "0\n1\n"
        assert errands.resume(tmp_path).report()["unscored"] == 1
        report = errands.resume(tmp_path, max_tokens=600).report()
    assert list(map(turn_of, server.bodies)) == [0, 1, 2, 3, 4]
    assert (report["unscored"], report["usage"]["calls"], report["usage"]["input_tokens"]) == (0, 5, 500)
    assert (tmp_path / "output/log.txt").read_text() == "0\n1\n2\n3\n"
    assert not list((tmp_path / "live").iterdir())
    track = last_attempt(tmp_path).inference
    answered = [asked["messages"] for each, asked in zip(track, rebuild_requests(track), strict=True) if each.reply]
    assert answered == [body["messages"] for body in server.bodies]


def test_resuming_never_overwrites_a_deliverable_that_the_user_has_edited(tmp_path):
    with ScriptedEndpoint(WORK) as server:
        do(server, tmp_path, max_tokens=240)
        (tmp_path / "output/log.txt").write_text("mine")
        assert errands.resume(tmp_path, max_tokens=600).report()["unscored"] == 0
    assert (tmp_path / "output/log.txt").read_text() == "mine"


def test_a_line_that_a_kill_cut_short_costs_only_its_own_step(tmp_path):
    def copy_as_killed(body):
        if turn_of(body) == 2 and not (tmp_path / "killed").exists():
            shutil.copytree(tmp_path / "run", tmp_path / "killed")
        return WORK

    with ScriptedEndpoint(copy_as_killed) as server:
        do(server, tmp_path / "run")
        (journal,) = (tmp_path / "killed/live").glob("*.jsonl")
        journal.write_bytes(journal.read_bytes()[:-20])
        assert errands.load_run(tmp_path / "killed").report()["usage"]["calls"] == 2
        assert errands.resume(tmp_path / "killed").report()["usage"]["calls"] == 5
    assert list(map(turn_of, server.bodies[5:])) == [2, 3, 4]
    assert (tmp_path / "killed/output/log.txt").read_text() == "0\n1\n2\n3\n"


def test_an_overflow_is_recalled_like_an_answer(tmp_path):
    long = call("run_shell", command="seq 3000")
    steps = long, error(400, "too long", code="context_length_exceeded"), APPENDS[0], error(402, "insufficient credits")
    with ScriptedEndpoint(*steps, call("finish", summary="Done.")) as server:
        do(server, tmp_path)
        assert errands.resume(tmp_path).report()["deliveries"][0]["complete"]
    assert (len(server.bodies), server.bodies[4]) == (5, server.bodies[3])


@pytest.mark.parametrize("jobs", [1, 2])
def test_shop_episodes_go_on_after_a_providers_fault_and_pay_for_nothing_twice(small_suite, tmp_path, jobs):
    knowing = knowing_model(small_suite)
    with ScriptedEndpoint(lambda body: knowing if turn_of(body) < 2 else error(402, "no credits")) as server:
        assert errands.run(small_suite, model="m", base_url=server.url, jobs=jobs, out=tmp_path).report()["unscored"]
        paid = [json.dumps(body) for body in server.bodies if turn_of(body) < 2]
        server.requests.clear()
        server.play(knowing)
        report = errands.resume(tmp_path).report()
    assert paid
    assert not set(paid) & set(map(json.dumps, server.bodies))
    assert (report["reward"]["mean"], report["usage"]["calls"]) == (1, len(paid) + len(server.bodies))


def test_a_run_with_no_model_keeps_no_journal(small_suite, tmp_path):
    errands.run(small_suite, "oracle", out=tmp_path)
    assert not (tmp_path / "live").exists()
