"""The taskset under verifiers' own `vf-eval`, with a scripted model that knows each reference play."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

import errands
from tests.support.command import environment
from tests.support.endpoint import Answer, ScriptedEndpoint, call, say
from tests.support.own_kind import EXAMPLE
from tests.support.training import trainer_bin


def streamed(answer):
    """The whole reply as one chunk."""
    choice = answer.body["choices"][0]
    delta = choice.pop("message")
    for index, tool_call in enumerate(delta.get("tool_calls", ())):
        tool_call["index"] = index
    chunk = answer.body | {"object": "chat.completion.chunk", "choices": [choice | {"delta": delta}]}
    return Answer(
        f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode(), headers={"Content-Type": "text/event-stream"}
    )


def model_that_knows(tasks):
    """It makes one bad call first, and talks in plain replies."""
    plays = {task.request: [{"name": "nothing", "args": {}}, *task.solution] for task in tasks}

    def answer(body):
        request = next(message["content"] for message in body["messages"] if message["role"] == "user")
        step = plays[request][sum(message["role"] == "assistant" for message in body["messages"])]
        return streamed(
            say(step["args"]["content"]) if step["name"] == "message" else call(step["name"], **step["args"])
        )

    return answer


@pytest.fixture
def evaluate(tmp_path):
    def run(tasks, *flags):
        argv = [trainer_bin("verifiers") / "vf-eval", "errands-taskset", "-n", len(tasks), "-m", "scripted", *flags]
        argv += ["--no-push", "--no-rich", "-o", tmp_path, "--client.api-key-var", "OPENAI_API_KEY"]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # Its harness is started with uv.
        with ScriptedEndpoint(model_that_knows(tasks)) as server:
            done = subprocess.run(
                [*map(str, argv), "--client.base-url", server.url],
                env=environment(PATH=path, OPENAI_API_KEY="none"),
                cwd=tmp_path,
                capture_output=True,
                text=True,
                check=False,
            )
        assert done.returncode == 0, done.stdout + done.stderr
        (traces,) = tmp_path.rglob("traces.jsonl")
        episodes = [json.loads(line) for line in traces.read_text().splitlines()]
        assert [episode["ok"] for episode in episodes] == [True] * len(tasks), done.stdout + done.stderr
        return [trace["rewards"]["errand"]["score"] for episode in episodes for trace in episode["traces"]]

    return run


def test_a_retail_conversation_earns_1(evaluate, visits):
    task = next(each for each in visits.tasks if [call["name"] for call in each.solution[:-2]].count("message"))
    flags = ["--env.taskset.suite", visits.folder, "--select.include.ids", task.id]
    assert evaluate([task], *flags) == [1]


def test_a_stream_of_a_users_kind_earns_1(evaluate):
    flags = ["--env.taskset.kind", EXAMPLE, "--env.taskset.seed", 3, "--env.taskset.reward", "progress"]
    assert evaluate([next(errands.stream(EXAMPLE, seed=3))], *flags) == [1]


def test_progress_pays_for_a_visit_that_fails(evaluate):
    stream = errands.stream("retail", level=2, families=["basket"])
    task = next(stream)
    hasty = replace(task, solution=[call for call in task.solution if call["name"] != "propose"])
    episode = stream.start(task)
    for step in hasty.solution:
        episode.call(step["name"], **step["args"])
    assert (episode.done, episode.verdict().reward) == (True, 0)
    flags = ["--env.taskset.level", 2, "--env.taskset.options", '{"families": ["basket"]}']
    assert (
        evaluate([hasty], *flags, "--env.taskset.reward", "progress") == [episode.verdict().metrics["progress"]] != [0]
    )
