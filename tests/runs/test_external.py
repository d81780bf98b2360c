import shutil

import pytest

import errands
from errands.runs.external import OpenRun


def play(episode, calls):
    for call in calls:
        episode.call(call["name"], **call["args"])


def test_an_episode_is_graded_on_disk_by_the_time_its_order_returns(small_suite, tmp_path):
    task = small_suite.tasks[0]
    with OpenRun(small_suite, tmp_path, "mcp") as run:
        play(run.start(task.id), task.solution)
        report = errands.load_run(tmp_path).report()
    assert (report["tasks"], report["episodes"], report["unscored"], report["reward"]["mean"]) == (1, 1, 0, 1)


def test_the_calls_of_a_server_that_was_killed_are_graded_by_resume(small_suite, tmp_path):
    task = small_suite.tasks[0]
    with OpenRun(small_suite, tmp_path / "run", "mcp") as run:
        play(run.start(task.id), task.solution[:3])
        as_a_kill_leaves_it = shutil.copytree(tmp_path / "run", tmp_path / "killed")
    assert errands.load_run(as_a_kill_leaves_it).report()["unscored"] == 1
    (result,) = errands.resume(as_a_kill_leaves_it).results().values()
    assert (result.calls, result.verdict.failure) == (3, "did_not_finish")


def test_a_client_that_comes_back_adds_to_its_run(small_suite, tmp_path):
    first, second = small_suite.tasks[:2]
    with OpenRun(small_suite, tmp_path, "mcp", may_look=True) as run:
        run.start(run.next_task())  # It only looked.
    for task in (first, first):
        with OpenRun(small_suite, tmp_path, "mcp") as run:
            play(run.start(task.id), task.solution)
            assert run.next_task() == second.id
    assert list(errands.load_run(tmp_path).verdicts()) == [(first.id, 0), (first.id, 1)]


def test_a_client_cannot_raise_its_score_by_abandoning_a_request_that_it_has_read(small_suite, tmp_path):
    with OpenRun(small_suite, tmp_path, "http") as run:
        run.start(run.next_task())
    assert errands.load_run(tmp_path).report()["failures"] == {"did_not_finish": 1}


def test_another_kind_of_run_is_never_added_to(small_suite, tmp_path):
    errands.run(small_suite, "oracle", out=tmp_path)
    with pytest.raises(errands.InputError, match="never overwritten"):
        OpenRun(small_suite, tmp_path, "mcp")
