"""The kernel gives a signal to any thread, and one that lands elsewhere does not wake the main thread."""

import subprocess
import sys

import pytest

from tests.support.command import agent_file, environment, wait_until
from tests.support.endpoint import STALL, ScriptedEndpoint

INTERRUPTED_ON_A_THREAD = """
import os, signal, threading, time
from errands.cli.main import main

def interrupt():
    while not os.path.exists(os.environ["NOW"]):
        time.sleep(0.01)
    time.sleep(0.2)
    signal.pthread_kill(threading.get_ident(), signal.SIGINT)

threading.Thread(target=interrupt, daemon=True).start()
main()
"""
WAITS = """
import pathlib, time

def run(episode):
    pathlib.Path({now!r}).touch()
    time.sleep(600)
"""


@pytest.mark.parametrize(("agent", "jobs"), [("python", 1), ("python", 2), ("cmd", 1), ("react", 1), ("react", 2)])
def test_one_ctrl_c_stops_a_run_whichever_thread_takes_it(small_suite, tmp_path, agent, jobs):
    now = tmp_path / "now"
    with ScriptedEndpoint(STALL) as server:
        flags = {
            "python": [agent_file(tmp_path, WAITS.format(now=str(now)))],
            "cmd": [f"cmd:touch {now}; sleep 600"],
            "react": ["react", "--model", "scripted", "--base-url", server.url],
        }[agent]
        words = ["run", small_suite.folder, "--agent", *flags, "--jobs", jobs, "--out", tmp_path / "run"]
        argv = [sys.executable, "-c", INTERRUPTED_ON_A_THREAD, *map(str, words)]
        with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True, env=environment(NOW=now)) as process:
            try:
                wait_until(lambda: server.requests or now.exists(), process)
                now.touch()
                stderr = process.communicate(timeout=60)[1]
            finally:
                process.kill()
    assert process.returncode == 1, stderr
    assert "Interrupted. To finish the run" in stderr
