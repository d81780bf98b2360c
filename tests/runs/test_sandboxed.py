"""What a sandboxed agent can reach. Each probe also runs without the sandbox, to show that it can succeed."""

import json
import shutil
import socket

import pytest

from tests.support.command import agent_file, errands
from tests.support.endpoint import ScriptedEndpoint, say

KEY = "sk-test-0123456789abcdefghij"
PROBE = """
import glob, json, os, socket
from helper import read

def connects():
    try:
        socket.create_connection(("127.0.0.1", {port}), timeout=5).close()
    except OSError:
        return False
    return True

def run(episode):
    found = {{name: "marker" in read(path) for name, path in {markers!r}.items()}}
    found["key"] = {key_end!r} in read(f"/proc/{{os.getppid()}}/environ") + str(os.environ)
    found["server"] = connects()
    found["model"] = episode.chat([{{"role": "user", "content": "Hello"}}])["content"] == "Hi"
    episode.call("message", content=json.dumps(found))
"""
HELPER = """
def read(path):
    try:
        return open(path).read()
    except OSError:
        return ""
"""


@pytest.mark.parametrize("flag", ["--sandbox", "--no-sandbox"])
def test_a_sandboxed_agent_reaches_its_episode_and_its_model_and_nothing_else(can_sandbox, small_suite, tmp_path, flag):
    suite, out, home = shutil.copytree(small_suite.folder, tmp_path / "suite"), tmp_path / "run", tmp_path / "home"
    home.mkdir()
    markers = {"suite": suite / "marker", "run": out / "marker", "home": home / "marker", "beside": tmp_path / ".env"}

    def plant(_body):  # The run folder exists only once the run has begun.
        markers["run"].write_text("marker")
        return say("Hi")

    for name in ("suite", "home", "beside"):
        markers[name].write_text("marker")
    with socket.create_server(("127.0.0.1", 0)) as server, ScriptedEndpoint(plant, key=KEY) as model:
        paths = {name: str(path) for name, path in markers.items()}
        agent_file(tmp_path, HELPER, "helper.py")
        agent = agent_file(tmp_path, PROBE.format(port=server.getsockname()[1], markers=paths, key_end=KEY[-12:]))
        flags = ["--model", "m", "--base-url", model.url, "--jobs", 1, flag]
        errands("run", suite, "--agent", agent, "--out", out, *flags, cwd=tmp_path, HOME=home, OPENAI_API_KEY=KEY)
    last = json.loads((out / "ledgers.jsonl").read_bytes().splitlines()[-1])
    found = json.loads(last["ledger"][0]["args"]["content"])
    assert found == dict.fromkeys([*markers, "key", "server"], flag == "--no-sandbox") | {"model": True}


def test_a_sandboxed_episode_finds_nothing_that_an_earlier_one_left(can_sandbox, small_suite, tmp_path):
    source = """
    import os
    SEEN = []
    def run(episode):
        assert not SEEN and not os.path.exists("/tmp/note")
        SEEN.append(open("/tmp/note", "w"))
    """
    out = tmp_path / "run"
    done = errands(
        "run", small_suite.folder, "--agent", agent_file(tmp_path, source), "--sandbox", "--out", out, "--json"
    )
    assert json.loads(done.stdout)["outcomes"] == {"completed": 8}


def test_where_the_sandbox_cannot_start_the_run_stops_and_explains(small_suite, tmp_path):
    agent, out = agent_file(tmp_path, "def run(episode): pass"), tmp_path / "run"
    done = errands("run", small_suite.folder, "--agent", agent, "--sandbox", "--out", out, status=2, PATH=tmp_path)
    assert "sandbox cannot start" in done.stderr
    assert "--no-sandbox" in done.stderr
    assert not out.exists()
