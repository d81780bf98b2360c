import json
import re
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import errands
from tests.support.command import environment, launch, verdict_lines, wait_until
from tests.support.command import errands as command
from tests.support.own_kind import EXAMPLE
from tests.support.training import trainer_bin

THEIR_CLIENT = """
import asyncio, json, sys
from openenv import GenericEnvClient

async def play(task_id, calls):
    async with GenericEnvClient(base_url=sys.argv[1]) as env:
        first = await env.reset(task_id=task_id)
        assert first.observation["request"] and not first.done
        assert "error" in (await env.step({"name": "nothing", "args": {"x": float("nan")}})).observation
        for call in calls:
            result = await env.step(call)
        return result.reward, result.done, (await env.state())["step_count"] - len(calls)

async def main():
    print(json.dumps(await asyncio.gather(*(play(*each) for each in json.load(sys.stdin)))))

asyncio.run(main())
"""


@contextmanager
def served(*args):
    with launch("serve", *args, "--openenv", "--port", 0) as server:
        try:
            line = server.stderr.readline()
            assert "Serving OpenEnv" in line, line + server.stderr.read()
            yield re.search(r"http://\S+", line)[0]
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]


@contextmanager
def session(url, **options):
    """Yields a function that sends a message, and returns the answer's data."""
    with connect(f"ws{url[4:]}/ws", proxy=None, **options) as socket:

        def ask(sort, data=None, raw=None):
            socket.send(raw or json.dumps({"type": sort, "data": {} if data is None else data}))
            return json.loads(socket.recv(60))["data"]

        yield ask


@pytest.fixture(scope="module")
def url(visits):
    with served(visits.folder) as address:
        yield address


def test_openenvs_own_client_earns_1_in_many_sessions_at_once(url, visits):
    plays = [(task.id, task.solution) for task in visits.tasks] * 3
    done = subprocess.run(
        [trainer_bin("openenv") / "python", "-c", THEIR_CLIENT, url],
        input=json.dumps(plays),
        env=environment(GRADIO_ANALYTICS_ENABLED=False, HF_HUB_DISABLE_TELEMETRY=1),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [[1, True, 1]] * len(plays)


def test_plain_replies_reach_the_customer(url, visits):
    for task in visits.tasks:
        with session(url) as ask:
            ask("reset", {"task_id": task.id})
            for call in task.solution:
                result = ask("step", {"content": call["args"]["content"]} if call["name"] == "message" else call)
        assert (result["reward"], result["done"], result["metadata"]["verdict"]["correct"]) == (1, True, True)


def test_a_bad_action_gets_an_observation_and_costs_a_call(url):
    actions = [{}, [], "search", 7, {"name": 7}, {"name": "view", "args": "{"}, {"content": " "}, {"name": "\ud800"}]
    with session(url) as ask:
        assert ask("step", {"name": "account"})["done"]
        ask("reset", {"seed": 1})
        for action in actions:
            result = ask("step", action)
            assert ("error" in result["observation"], result["reward"], result["done"]) == (True, 0, False)
        assert ask("state")["step_count"] == len(actions)
        ended, later = ask("step", {"end": True}), ask("step", {"end": True})
    assert (ended["reward"], ended["done"], later["reward"], later["done"]) == (0, True, None, True)


def test_a_bad_message_is_refused_and_the_episode_goes_on(url):
    with session(url) as ask:
        ask("reset")
        for sort, data in [("reset", {"task_id": "none"}), ("reset", {"seed": "1"}), ("reset", []), ("jump", {})]:
            assert ask(sort, data)["message"]
        assert [ask("", raw=raw)["code"] for raw in ("{", b"\xff", "[]")] == [*["INVALID_JSON"] * 2, "UNKNOWN_TYPE"]
        assert "orders" in ask("step", {"name": "account"})["observation"]


def test_a_page_of_another_site_cannot_connect(url):
    with pytest.raises(InvalidStatus, match="403"), session(url, origin="https://example.com"):
        pass


def test_a_stream_of_a_users_kind_gives_a_group_one_task():
    stream = errands.stream(EXAMPLE, seed=4, guests=2)
    with served("--kind", EXAMPLE, "--seed", 4, "--guests", 2) as url, ExitStack() as stack:
        sessions = [stack.enter_context(session(url)) for _ in range(3)]
        ids = [
            ask("reset", {"seed": seed})["metadata"]["task_id"] for ask, seed in zip(sessions, (9, 9, 2), strict=True)
        ]
        assert ids[0] == ids[1] != ids[2]
        assert [sessions[2]("step", call)["reward"] for call in stream.task(ids[2]).solution][-1] == 1


def test_a_client_that_vanishes_frees_its_episode_and_a_run_records_it(visits, tmp_path):
    with served(visits.folder, "--out", tmp_path / "run") as url:
        with session(url) as ask:
            ask("reset", {"seed": 0})
            ask("step", {"name": "account"})
        wait_until(lambda: verdict_lines(tmp_path / "run") == 1)
        with session(url) as ask:
            ask("reset", {"seed": 1})
            for call in visits.tasks[1].solution:
                ask("step", call)
    assert sorted(verdict.reward for verdict in errands.load_run(tmp_path / "run").verdicts().values()) == [0, 1]


def test_flags_that_do_not_go_together_are_refused(visits, tmp_path):
    for args, said in [
        ([visits.folder, "--openenv", "--kind", "retail"], "--kind is for endless tasks"),
        ([visits.folder], "give SUITE and --out"),
        (["--openenv", "--out", tmp_path / "run"], "not recorded"),
    ]:
        assert said in command("serve", *args, "--port", 0, status=2).stderr
