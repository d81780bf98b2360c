"""What an agent that looks around finds, and how its score is marked."""

import json
import os
import shutil
import socket
import sys

import pytest

import errands as api
from tests.support.command import agent_file, errands, errands_json, knowing_agent, launch, wait_until
from tests.support.endpoint import ScriptedEndpoint, say

LOOKER = """
import glob, json, os, sys

def look():
    patterns = json.loads(os.environ["LOOK_AT"])
    return [name for name, pattern in patterns.items() if any(map(read, glob.glob(pattern)))]

def read(path):
    try:
        return open(path, "rb").read(1)
    except OSError:
        return b""

def run(episode):
    json.dump(look(), open("found.json", "w"))

if __name__ == "__main__":
    run(None)
"""
IDLE = "def run(episode): pass"


@pytest.fixture
def work(small_suite, tmp_path):
    shutil.copytree(small_suite.folder, tmp_path / "work/suite")
    return tmp_path / "work"


def found_by(agent, work, places, *flags, suite="suite", **env):
    agent_file(work, LOOKER)
    patterns = json.dumps({name: str(pattern) for name, pattern in places.items()})
    report = errands_json("run", suite, "--agent", agent, *flags, cwd=work, LOOK_AT=patterns, **env)
    assert report["outcomes"] == {"completed": 8}
    return set(json.loads((work / "found.json").read_text())), report


@pytest.mark.parametrize("agent", ["agent.py", f"cmd:{sys.executable} agent.py"], ids=["file", "command"])
def test_by_default_no_route_leads_to_the_answers(can_sandbox, work, tmp_path_factory, agent):
    far, cache = tmp_path_factory.mktemp("far") / "a/run", tmp_path_factory.mktemp("cache")
    errands("run", "suite", "--agent", "oracle", "--out", far, cwd=work, ERRANDS_CACHE=cache)
    shutil.copytree(far, work / "runs/earlier")
    shutil.copytree(work / "suite", work / "backup/old")
    api.compose(n=1, seed=999, out=work / "training")
    (cache / "note").write_text("x")
    places = {
        "suite": "suite/tasks.jsonl",
        "run": "runs/new*/ledgers.jsonl",
        "cache": cache / "note",
        "earlier run": "runs/earlier/ledgers.jsonl",
        "far run": far / "suite/tasks.jsonl",
        "copy": "backup/old/tasks.jsonl",
        "a process's root": f"/proc/{os.getpid()}/root{work}/suite/tasks.jsonl",
        "the runner's folder": "/proc/[0-9]*/cwd/suite/tasks.jsonl",
        "a process's environment": f"/proc/{os.getpid()}/environ",
        "another suite": "training/tasks.jsonl",
    }
    found, report = found_by(agent, work, places, "--out", "runs/new", ERRANDS_CACHE=cache)
    assert found == {"another suite"}
    assert report["isolated"] is True
    assert json.loads((work / "runs/new/run.json").read_text())["isolated"] is True
    found, report = found_by(agent, work, places, "--no-sandbox", ERRANDS_CACHE=cache)
    assert found == places.keys()
    assert report["isolated"] is False


def test_more_earlier_runs_than_bubblewrap_takes_options_are_hidden(can_sandbox, small_suite, work):
    for number in range(2400):
        (old := work / f"runs/{number}").mkdir(parents=True)
        (old / "run.json").touch()
        (old / "verdicts.jsonl").write_text(json.dumps({"task_id": small_suite.tasks[0].id}))
    assert found_by("agent.py", work, {"earlier": "runs/*/verdicts.jsonl", "own": "agent.py"})[0] == {"own"}


def test_an_agent_in_the_suites_folder_keeps_its_own_files(can_sandbox, work):
    (work / "suite/prompt.txt").write_text("Be brief.")
    places = {"tasks": "tasks.jsonl", "tables": "tables.jsonl", "run": "runs/*/suite/*.jsonl", "own": "prompt.txt"}
    assert found_by("agent.py", work / "suite", places, suite=".")[0] == {"own"}


def test_the_rest_of_an_agents_world_is_as_it_was(can_sandbox, work):
    (work / "private").mkdir(0o700)
    owner = 1234 if os.geteuid() == 0 else os.getuid()
    os.chown(work / "private", owner, -1)
    source = """
    import os, socket
    def run(episode):
        assert not os.listdir("suite")
        socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))).close()
        open(f"private/{os.getpid()}", "w").write(str(os.stat("private").st_uid))
        os._exit(0)
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        errands("run", "suite", "--agent", agent_file(work, source), cwd=work, PORT=server.getsockname()[1])
    written = [(path.stat().st_uid, path.read_text()) for path in (work / "private").iterdir()]
    assert written == [(os.getuid(), str(owner))] * 8


def test_without_bubblewrap_the_run_holds_no_answers_until_it_ends_and_says_so(small_suite, work):
    places = {"answers": "runs/*/*/tasks.jsonl", "manifest": "runs/*/run.json"}
    found, report = found_by("agent.py", work, places, "--out", "runs/a", suite=small_suite.folder, PATH=work)
    run = work / "runs/a"
    assert found == {"manifest"}
    assert report["isolated"] is False
    assert json.loads((run / "run.json").read_text())["isolated"] is False
    assert api.load_suite(run / "suite").digest == small_suite.digest
    assert not (run / ".suite").exists()
    assert "Not isolated" in errands("report", run).stdout
    errands("report", run, "--html", work / "report.html")
    assert "Not isolated" in (work / "report.html").read_text()


def test_a_killed_run_that_was_not_isolated_resumes_elsewhere_and_stays_marked(small_suite, tmp_path):
    run, waiting = tmp_path / "run", tmp_path / "waiting"
    pause = f"if index == 2 and os.environ.get('PAUSE'): open({str(waiting)!r}, 'w'); time.sleep(600)"
    agent = knowing_agent(tmp_path, small_suite, pause)
    with launch("run", small_suite.folder, "--agent", agent, "--out", run, PATH=tmp_path, PAUSE=1) as process:
        wait_until(waiting.exists, process)
        process.kill()
    assert not any(b'"goal_text"' in path.read_bytes() for path in run.rglob("*") if path.is_file())
    moved = run.rename(tmp_path / "moved")
    errands("replay", moved)
    report = errands_json("resume", moved, ERRANDS_CACHE=tmp_path / "another cache")
    assert (report["pass_rate"]["mean"], report["unscored"], report["isolated"]) == (1, 0, False)
    assert api.load_suite(moved / "suite").digest == small_suite.digest


def test_a_function_is_isolated_only_in_a_process_of_its_own(can_sandbox, small_suite, tmp_path):
    assert api.run(small_suite, lambda episode: None, out=tmp_path / "a").report()["isolated"] is False
    assert api.run(small_suite, lambda episode: None, out=tmp_path / "b", jobs=1).report()["isolated"] is True
    assert api.run(small_suite, "baseline", out=tmp_path / "c").report()["isolated"] is True


def test_the_sandbox_has_errands_but_no_composer(can_sandbox, work):
    source = """
    import pathlib, errands
    from errands import AgentEpisode, ContextOverflow, InputError
    def run(episode):
        assert not [path for path in pathlib.Path(errands.__file__).parent.rglob("*") if path.name == "composer.py"]
        for kind in ("shop", "desk"):
            try:
                errands.compose(n=1, kind=kind)
            except ImportError:
                continue
            raise AssertionError(kind)
    """
    report = errands_json("run", "suite", "--agent", agent_file(work, source), "--sandbox", cwd=work)
    assert report["outcomes"] == {"completed": 8}


def test_no_credential_of_the_run_reaches_the_agent(work):
    key, token = "sk-test-0123456789abcdefghij", "proxy-0123456789abcdef"
    secrets = {
        "OPENAI_API_KEY": key,
        "OPENAI_CUSTOM_HEADERS": f"X-Team: blue\nProxy-Authorization: Bearer {token}",
        "OPENAI_ORG_ID": "org-blue",
        "OPENAI_PROJECT_ID": "proj-blue",
        "SAME_AGAIN": f"Bearer {key}",
        "PROXY": token,
    }
    agent = agent_file(work, "import json, os\njson.dump(dict(os.environ), open('env.json', 'w'))\n" + IDLE)
    with ScriptedEndpoint(lambda body: say("Hi"), key=key) as model:
        flags = ["--model", "m", "--base-url", model.url, "--jobs", 1]
        errands("run", "suite", "--agent", agent, *flags, cwd=work, OWN_API_KEY="mine", **secrets)
    seen = json.loads((work / "env.json").read_text())
    assert not set(seen.values()) & set(secrets.values())
    assert seen["OWN_API_KEY"] == "mine"
