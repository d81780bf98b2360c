"""Each bridge through the real command, with a real client, down to the run folder."""

import asyncio
import json
import re
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from mcp import Client, StdioServerParameters

import errands
from tests.support.bridges import CART, SEARCH, http_client, small_suite
from tests.support.endpoint import ScriptedEndpoint, call
from tests.support.sandbox import needs_sandbox

ERRANDS = [sys.executable, "-m", "errands"]

MCP_COMMAND = """
import asyncio, os, sys
from mcp import Client

async def main():
    async with Client(os.environ["ERRANDS_MCP_URL"]) as client:
        for call in {solutions!r}[sys.stdin.read()]:
            await client.call_tool(call["name"], call["args"])

asyncio.run(main())
"""

ORO_AGENT = """
import json, os
from src.agent.proxy_client import ProxyClient

proxy = ProxyClient(timeout=120, max_retries=2)

def turn(binding, number, action):
    keys = dict(call_id=f"c{number}", idempotency_key=f"k{number}", turn=number)
    reply = proxy.post("/environment/call", json_data=dict(binding, **keys, calls=[dict(call_id="a", action=action)]))
    return reply["calls"][0]["observation"]

def step(binding, number, action):
    reply = proxy.post_verbose("/environment/call", dict(binding, step=number, action=action)).data
    return dict(observation=reply["observation"], done=reply["finished"])

def agent_main(problem_data):
    binding, view = problem_data["environment"]["binding"], problem_data["environment"]["policy_view"]
    messages = [dict(role="user", content=view["query"])]
    for number in range(1, view["max_steps"] + 1):
        request = dict(model=os.environ["SANDBOX_MODEL"], messages=messages, tools=view["tools"])
        message = proxy.post("/inference/chat/completions", json_data=request)["choices"][0]["message"]
        (call,) = message["tool_calls"]
        action = dict(name=call["function"]["name"], args=json.loads(call["function"]["arguments"]))
        seen = GENERATION(binding, number, action)
        messages += [message, dict(role="tool", tool_call_id=call["id"], content=json.dumps(seen["observation"]))]
        if seen["done"]:
            return messages
"""


@pytest.fixture(scope="module")
def suite_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bridges") / "suite"
    small_suite().save(folder)
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture(params=["--no-sandbox", "--sandbox"])
def sandbox(request):
    if request.param == "--sandbox":
        needs_sandbox()
    return request.param


def solutions_of(suite):
    return {suite.start(task.id).request: task.solution for task in suite.tasks}


def command(*arguments, **options):
    done = subprocess.run([*ERRANDS, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done


def attempts_in(out):
    run = errands.load_run(out)
    return [run.attempt(result) for result in run.results().values()]


def rewards_in(out):
    return {task_id: verdict.reward for (task_id, _), verdict in errands.load_run(out).verdicts().items()}


def kill_server_of(out):
    (server,) = (child for child in psutil.Process().children() if str(out) in child.cmdline())
    server.kill()


@pytest.mark.parametrize(("mode", "killed"), [("legacy", False), ("auto", True)])
def test_an_mcp_client_is_graded_even_if_it_kills_the_server_at_the_order(suite_folder, out, task, mode, killed):
    arguments = [*ERRANDS[1:], "mcp", str(suite_folder), task.id, "--out", str(out)]
    cache = {"ERRANDS_CACHE": str(out.with_name("cache"))}  # The client passes on little of our environment.

    async def play():
        async with Client(StdioServerParameters(command=ERRANDS[0], args=arguments, env=cache), mode=mode) as client:
            assert small_suite().start(task.id).request in client.instructions
            for each in task.solution:
                await client.call_tool(each["name"], each["args"])
            if killed:
                kill_server_of(out)

    asyncio.run(play())
    assert rewards_in(out) == {task.id: 1}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_mcp_calls_sent_at_once_keep_their_order_and_are_graded_on_a_signal(suite_folder, out, task, stop):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [{"id": "hello", "method": "initialize", "params": hello}, {"method": "notifications/initialized"}]
    calls = [{"name": each["name"], "arguments": each["args"]} for each in task.solution[:-1]]
    messages += [{"id": number, "method": "tools/call", "params": each} for number, each in enumerate(calls)]
    argv = [*ERRANDS, "mcp", suite_folder, task.id, "--out", out]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(
            *(json.dumps({"jsonrpc": "2.0", **message}) for message in messages),
            sep="\n",
            file=server.stdin,
            flush=True,
        )
        assert all("result" in json.loads(server.stdout.readline()) for _ in range(len(calls) + 1))
        server.send_signal(stop)
        assert server.wait(60) == 0
    (attempt,) = attempts_in(out)
    assert [{"name": entry.name, "arguments": entry.args} for entry in attempt.ledger] == calls
    assert rewards_in(out) == {task.id: 0}


def test_a_command_plays_through_the_mcp_url(tmp_path, out, sandbox):
    suite = errands.compose(1, seed=1, out=tmp_path / "suite")
    (tmp_path / "agent.py").write_text(MCP_COMMAND.format(solutions=solutions_of(suite)), encoding="utf-8")
    agent = f"cmd:{shlex.quote(sys.executable)} agent.py"
    command("run", "suite", "--agent", agent, "--out", out, sandbox, cwd=tmp_path)
    assert rewards_in(out) == {suite.tasks[0].id: 1}


@pytest.mark.parametrize("generation", ["turn", "step"])
def test_an_oro_agent_asks_the_model_and_is_graded(tmp_path, out, sandbox, generation):
    suite = errands.compose(2, seed=1, families=["clarify"], out=tmp_path / "suite")
    solutions = solutions_of(suite)

    def next_call(body):
        action = solutions[body["messages"][0]["content"]][len(body["messages"]) // 2]
        return call(action["name"], **action["args"])

    (agent := tmp_path / "agent.py").write_text(ORO_AGENT.replace("GENERATION", generation))
    with ScriptedEndpoint(next_call) as endpoint:
        model = ["--model", "scripted", "--base-url", endpoint.url, "--jobs", 1]
        command("run", tmp_path / "suite", "--agent", agent, "--out", out, sandbox, *model)
    assert rewards_in(out) == {task.id: 1 for task in suite.tasks}
    assert all(len(attempt.inference) == len(attempt.ledger) for attempt in attempts_in(out))


@contextmanager
def served(suite_folder, out):
    argv = [*ERRANDS, "serve", suite_folder, "--out", out, "--port", "0"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as server:
        try:
            with http_client(re.search(r"http://[\d.:]+", server.stderr.readline())[0]) as http:
                yield http
        finally:
            server.terminate()
        assert (server.communicate(timeout=60)[1], server.returncode) == ("", 0)


def test_serve_leaves_a_run_that_report_reads(suite, suite_folder, out):
    by_rest, by_oro, abandoned = suite.tasks
    with served(suite_folder, out) as http:
        first, second, third = (http.post("/episodes").json() for _ in suite.tasks)
        for each in by_rest.solution:
            http.post(f"/episodes/{first['episode_id']}/call", json=each)
        assert http.post(f"/episodes/{first['episode_id']}/end").json()["reward"] == 1
        binding = second["problem_data"]["environment"]["binding"]
        for number, each in enumerate(by_oro.solution, 1):
            http.post("/environment/call", json={**binding, "step": number, "action": each})
        http.post(f"/episodes/{third['episode_id']}/step", json={"tool_calls": [SEARCH, CART]})
    assert rewards_in(out) == {by_rest.id: 1, by_oro.id: 1, abandoned.id: 0}
    report = json.loads(command("report", out, "--json").stdout)
    assert (report["agent"], report["gate"]) == ("http", {"passed": 2, "graded": 3})
