import importlib
import json
import sys
import warnings

import pytest

from errands.core.errors import InputError
from tests.support.bridges import CART, SEARCH, observations, played_directly

gymnasium = pytest.importorskip("gymnasium", reason="needs the extra `gym`")


@pytest.fixture
def env(suite, task):
    from errands import gym_env

    env = gym_env(suite)
    env.reset(options={"task_id": task.id})
    return env


def play(env, actions):
    return [env.step(json.dumps(action)) for action in actions]


def test_gymnasium_finds_nothing_to_warn_of(env):
    from gymnasium.utils.env_checker import check_env

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)


def test_the_solution_is_rewarded_at_its_last_step_only(env, task):
    *steps, (_, reward, terminated, truncated, info) = played = play(env, task.solution)
    assert all(step[1:] == (0.0, False, False, {}) for step in steps)
    assert (reward, terminated, truncated) == (1.0, True, False)
    assert info == {"verdict": played_directly(task).verdict().to_dict()}
    assert [json.loads(step[0]) for step in played] == observations(played_directly(task))


def test_a_seed_picks_the_same_tasks_and_reaches_them_all(env, suite):
    def picks(seed):
        return [env.reset(seed=seed)[1]["task_id"], *(env.reset()[1]["task_id"] for _ in range(20))]

    assert picks(1) == picks(1) != picks(2)
    assert set(picks(1)) == {task.id for task in suite.tasks}


def test_a_reset_gives_the_request_and_the_tools(env, task, episode):
    request, info = env.reset(options={"task_id": task.id})
    assert request == episode.request
    assert info == {"task_id": task.id, "tools": episode.tools, "max_calls": episode.max_calls}


@pytest.mark.parametrize("options", [{"task_id": "absent"}, {"task": "absent"}])
def test_a_wrong_option_is_an_input_error(env, options):
    with pytest.raises(InputError, match="task"):
        env.reset(options=options)


@pytest.mark.parametrize("action", ["{order it", "", "[]", 3, '{"args": {}}', "{\ud83d", "[" * 9999, None])
def test_nonsense_is_explained_and_cut_off_at_the_budget(env, episode, action):
    steps = [env.step(action) for _ in range(episode.max_calls)]
    assert "An action is JSON" in steps[0][0]
    assert [step[3] for step in steps].index(True) == episode.max_calls - 1
    assert steps[-1][1:3] == (0.0, False)


def test_plain_text_is_a_message_and_its_observation_is_the_answer(env, episode):
    assert env.step("What size do you need?")[0] == episode.call("message", content="What size do you need?")["shopper"]


def test_finishing_with_the_very_last_call_is_not_being_cut_off(env, episode):
    abstain = {"name": "place_test_order", "args": {"abstain": True}}
    assert play(env, [CART] * (episode.max_calls - 1) + [abstain])[-1][2:4] == (True, False)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(CART)


def test_a_list_is_one_group_in_either_shape_of_call(env, task):
    item = next(call["args"] for call in task.solution if call["name"] == "add_to_cart")
    order = {"id": "1", "function": {"name": "place_test_order", "arguments": json.dumps(item)}}
    added, ordered = json.loads(env.step([{"name": "add_to_cart", "args": item}, order])[0])
    assert "added" in added
    assert "call of its own" in ordered["error"]


def test_the_spaces_hold_any_text_and_nothing_else(env):
    assert '{"query": "café 雨"}' * 1000 in env.observation_space
    assert b"bytes" not in env.action_space


def test_copies_run_side_by_side(env):
    envs = gymnasium.make_vec(env.spec, 2, vectorization_mode="sync")
    envs.reset(seed=0)
    seen, *_ = envs.step((json.dumps(SEARCH), json.dumps(CART)))
    assert "results" in json.loads(seen[0])
    assert "cart" in json.loads(seen[1])


def test_without_gymnasium_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    monkeypatch.delitem(sys.modules, "errands.bridges.gym", raising=False)
    with pytest.raises(InputError, match=r"errands\[gym\]"):
        importlib.import_module("errands.bridges.gym")
