"""Each adapter that runs in this process, on a stream of each kind and with `reward="progress"`."""

import json

import pytest
from starlette.testclient import TestClient

import errands
from tests.support.own_kind import EXAMPLE

KINDS = {"shop": {}, "retail": {"level": 2}, "desk": {"level": 1}, EXAMPLE: {}}


def through_gymnasium(stream, task, calls):
    env = errands.gym_env(stream, reward="progress")
    env.reset(options={"task_id": task.id})
    steps = [env.step(json.dumps(call)) for call in calls]
    return json.loads(steps[0][0]), steps[-1][1]


def through_trl(stream, task, calls):
    env = errands.trl_environment(stream, reward="progress")()
    env.reset(task_id=task.id)
    seen = [getattr(env, call["name"])(**call["args"]) for call in calls]
    return json.loads(seen[0]), env.get_reward()


def through_openenv(stream, task, calls):
    client = TestClient(errands.openenv_app(stream, reward="progress"))
    with client.websocket_connect("ws://127.0.0.1/ws") as socket:
        answers = []
        for sort, data in [("reset", {"task_id": task.id}), *(("step", call) for call in calls)]:
            socket.send_json({"type": sort, "data": data})
            answers.append(socket.receive_json()["data"])
    return answers[1]["observation"], answers[-1]["reward"]


@pytest.mark.parametrize("kind", KINDS, ids=["shop", "retail", "desk", "own"])
def test_a_bad_call_is_answered_and_the_reference_play_then_earns_1(kind, request):
    if kind == "desk":
        request.getfixturevalue("can_sandbox")
    stream = errands.stream(kind, **KINDS[kind])
    task = next(stream)
    calls = [task.solution[0] | {"args": {name: [{}] for name in task.solution[0]["args"]}}, *task.solution]
    for play in (through_gymnasium, through_trl, through_openenv):
        first, reward = play(stream, task, calls)
        assert ("error" in first, reward) == (True, 1), play.__name__
