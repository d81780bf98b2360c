"""A step over OpenEnv with 64 sessions at once, against OpenEnv's own server with an environment that does nothing.

OpenEnv's own client sends both servers the same actions: each session's are the reference play of a task, and the last
step includes grading. The clock runs over the steps alone, after a wave that warms the server. The client's process
shares the machine's cores.
"""

import argparse
import json
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness import ERRANDS, Row, cost_of, peer_bin, report

import errands

KINDS = ("shop", "retail")
IDLE_SERVER = """
import sys, uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

class Call(Action):
    name: str
    args: dict

class Idle(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True
    state = State()

    def reset(self, **_):
        return Observation()

    def step(self, action, **_):
        return Observation()

app = create_fastapi_app(Idle, Call, Observation, max_concurrent_envs=256)
uvicorn.run(app, port=int(sys.argv[1]), log_level="error")
"""
CLIENT = """
import asyncio, json, sys, time, urllib.request
from openenv import GenericEnvClient

idle, ours, rounds, waves = json.load(open(sys.argv[1]))

async def play(env, calls):
    return [await env.step(call) for call in calls][-1].reward

async def microseconds(url, plays, reward):
    envs, seconds = [await GenericEnvClient(base_url=url).connect() for _ in plays], []
    for _ in range(waves + 1):
        for env, (task_id, _) in zip(envs, plays):
            await env.reset(task_id=task_id)
        began = time.perf_counter()
        rewards = await asyncio.gather(*(play(env, calls) for env, (_, calls) in zip(envs, plays)))
        seconds.append(time.perf_counter() - began)
        assert set(rewards) == {reward}, rewards
    for env in envs:
        await env.close()
    return 1e6 * sum(seconds[1:]) / waves / sum(len(calls) for _, calls in plays)

def timed(url, plays, reward):
    for _ in range(600):
        try:
            urllib.request.urlopen(url + "/health")
            break
        except OSError:
            time.sleep(0.2)
    return asyncio.run(microseconds(url, plays, reward))

times = [[(timed(url, plays, 1), timed(idle, plays, None)) for _ in range(rounds)] for url, plays in ours]
print(json.dumps(times))
"""


@contextmanager
def server(*argv: object) -> Iterator[str]:
    """The command's last word is to be its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*map(str, argv), str(port)], stderr=subprocess.DEVNULL) as process:
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=64)
    parser.add_argument("--waves", type=int, default=5, help="episodes for each session")
    parser.add_argument("--rounds", type=int, default=3)
    args, python, ours, rows = parser.parse_args(), peer_bin("openenv") / "python", [], []
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        idle = servers.enter_context(server(python, "-c", IDLE_SERVER))
        for kind in KINDS:
            suite = errands.compose(n=args.sessions, kind=kind, out=(folder := Path(scratch, kind)))
            url = servers.enter_context(server(ERRANDS, "serve", folder, "--openenv", "--port"))
            ours.append((url, [(task.id, task.solution) for task in suite.tasks]))
        (plan := Path(scratch, "plan.json")).write_text(json.dumps([idle, ours, args.rounds, args.waves]))
        for kind, times in zip(KINDS, json.loads(cost_of(python, "-c", CLIENT, plan).stdout), strict=True):
            work = f"A {kind} step over OpenEnv, {args.sessions} sessions at once"
            own, theirs = zip(*times, strict=True)
            rows.append(Row(work, "µs", own, "OpenEnv's server, doing nothing", theirs, at_most=1.5))
    report(*rows)


if __name__ == "__main__":
    main()
