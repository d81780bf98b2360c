"""What the adapters share, seen through those that need no server."""

import json

import pytest

import errands
from tests.support.training import Sums


def test_progress_pays_for_the_decisions_of_a_visit_that_fails(visits):
    task = next(task for task in visits.tasks if task.family == "basket")
    rewards = {}
    for reward in ("verdict", "progress"):
        env = errands.trl_environment(visits, reward=reward)()
        env.reset(task_id=task.id)
        idle = env.get_reward()
        env.reset(task_id=task.id)
        for call in (each for each in task.solution if each["name"] != "propose"):  # It orders without a yes.
            getattr(env, call["name"])(**call["args"])
        rewards[reward] = idle, env.get_reward() > 0
    assert rewards == {"verdict": (0, False), "progress": (0, True)}


def test_an_unknown_reward_is_refused(visits):
    with pytest.raises(errands.InputError, match="choose from verdict, progress"):
        errands.gym_env(visits, reward="dense")


def test_gymnasium_plays_a_stream_and_moves_its_level():
    stream = errands.stream(Sums, level="auto")
    env = errands.gym_env(stream, reward="progress")
    assert env.reset(seed=5) == env.reset(seed=5) != env.reset()
    for _ in range(60):
        task = stream.task(env.reset()[1]["task_id"])
        assert env.step(task.solution[0])[1:3] == (1, True)
    assert task.level == 32


def test_abandoned_rollouts_are_not_reported():
    stream = errands.stream(Sums, level="auto")
    for _ in range(60):
        stream.report(next(stream), 1)
    env = errands.gym_env(stream)
    assert {stream.task(env.reset()[1]["task_id"]).level for _ in range(100)} == {32}


def test_a_reset_removes_the_workspace_of_an_abandoned_rollout(can_sandbox):
    env = errands.trl_environment(errands.compose(n=1, kind="desk"))()
    env.reset()
    episode = env._rollout.episode
    folder = episode.workspace.folder
    assert folder.is_dir()
    env.reset()
    assert (episode.done, folder.exists()) == (True, False)


def test_a_tool_that_breaks_gives_an_observation_and_no_score():
    suite = errands.compose(n=1, kind=Sums)
    env = errands.trl_environment(suite)()
    env.reset()
    assert "no fault of yours" in json.loads(env.divide(by=0))["error"]
    assert env.get_reward() is None
    gym = errands.gym_env(suite)
    gym.reset()
    *_, terminated, truncated, info = gym.step({"name": "divide", "args": {"by": 0}})
    assert (terminated, truncated, info["verdict"]["reward"]) == (False, True, None)


class CarelessSums(Sums):
    def checks(self, task, ledger):
        return {"right": bool(ledger) and ledger[0].observed()["given"] == task.total}


def test_a_grader_that_trips_over_a_bad_action_gives_no_score(caplog):
    gym = errands.gym_env(errands.stream(CarelessSums))
    gym.reset()
    gym.step("nonsense")
    *_, terminated, truncated, info = gym.step({"name": "answer", "args": {"total": 1}})
    assert (terminated, truncated, info["verdict"]["reward"]) == (False, True, None)
    assert "the grader failed" in caplog.text
