"""Running the real `errands` command, and agents for it to run."""

import json
import os
import subprocess
import sys
import textwrap
import time

from tests.support.endpoint import call

COMMAND = [sys.executable, "-m", "errands"]


def environment(**extra):
    """No key or address of the developer's reaches a test."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")}
    return kept | {name: str(value) for name, value in extra.items()}


def errands(*args, status=0, cwd=None, stdin="", **env):
    """Run the command to its end, and insist on its exit status and on no traceback."""
    argv = [*COMMAND, *map(str, args)]
    done = subprocess.run(
        argv, capture_output=True, text=True, cwd=cwd, input=stdin, env=environment(**env), timeout=300
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def errands_json(*args, **options):
    return json.loads(errands(*args, "--json", **options).stdout)


def launch(*args, **env):
    argv = [*COMMAND, *map(str, args)]
    return subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment(**env))


def wait_until(condition, process=None):
    """Wait for something that must come. It is no measure of speed."""
    deadline = time.monotonic() + 120
    while not condition() and (process is None or process.poll() is None):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def verdict_lines(run):
    path = run / "verdicts.jsonl"
    return path.read_bytes().count(b"\n") if path.exists() else 0


def agent_file(folder, source, name="agent.py"):
    path = folder / name
    path.write_text(textwrap.dedent(source))
    return path


def knowing_agent(folder, suite, before="pass"):
    """A file agent that runs `before`, with `index` as the task's place in the suite, and then plays its solution."""
    plays = {task.to_dict()["goal_text"]: (index, task.solution) for index, task in enumerate(suite.tasks)}
    body = textwrap.indent(textwrap.dedent(before), "    ")
    return agent_file(
        folder,
        f"import os, sys, time\nPLAYS = {plays!r}\n"
        f"def run(episode):\n    index, calls = PLAYS[episode.request]\n{body}\n"
        "    for call in calls:\n        episode.call(call['name'], **call['args'])\n",
    )


def knowing_model(suite):
    """A scripted model that plays each task's solution. Its scores say nothing of any model."""
    plays = {task.to_dict()["goal_text"]: task.solution for task in suite.tasks}

    def answer(body):
        request = next(message["content"] for message in body["messages"] if message["role"] == "user")
        step = plays[request][sum(message["role"] == "assistant" for message in body["messages"])]
        return call(step["name"], **step["args"])

    return answer
