"""A real arena on loopback with a clock that tests turn, and validators that play a script in place of the agent."""

import json
import random
import re
import shlex
import socket
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import uvicorn
from typer.testing import CliRunner

from errands.arena.client import Client
from errands.arena.host.arena import Arena
from errands.arena.host.founding import create_arena
from errands.arena.host.users import new_token
from errands.arena.regrading import UploadLine
from errands.arena.rules import Rules
from errands.arena.service.app import create_app, recover
from errands.arena.shapes import API, NewRace, Refusal
from errands.bridges.http import listen
from errands.cli.main import build_app
from errands.core.codec import encode
from errands.runs.grading import result_of
from errands.runs.records import Attempt
from tests.support.command import wait_until

UNHURRIED = {"cooldown": 0, "requests_per_minute": 1_000_000, "burst": 1_000_000}


def agent(skill=1.0, mark=""):
    """A file that admission accepts. `Venue.work` reads its skill, and plays that share of the tasks well."""
    return f'# skill {skill} {mark}\ndef run(episode):\n    episode.call("search", query=episode.request)\n'.encode()


def played(suite, task, calls, **fields):
    episode = suite.start(task.id)
    for call in calls:
        episode.call(call["name"], **call["args"])
    fields = {"outcome": "completed", "started": 0.0, "seconds": 0.0} | fields
    attempt = Attempt(task_id=task.id, repeat=0, ledger=episode.ledger, **fields)
    return UploadLine(attempt, result_of(suite, attempt).verdict)


def plays(suite, skill=1.0):
    """The first tasks are played from their solutions, and the rest not at all."""
    solved = round(skill * len(suite.tasks))
    return [played(suite, task, task.solution if place < solved else []) for place, task in enumerate(suite.tasks)]


def outage(suite, task):
    return played(suite, task, [], outcome="environment_error", error=f"the provider is down at {task.id}")


def lines(items):
    return [encode(item) + b"\n" for item in items]


@contextmanager
def refused(status, saying=""):
    try:
        yield
    except Refusal as refusal:
        assert (refusal.status, saying in str(refusal)) == (status, True), f"{refusal.status}: {refusal}"
    else:
        raise AssertionError(f"it was not refused with {status}")


def typed(words, venue=None, by=None, status=0):
    """What `errands arena WORDS` prints, without the cost of a process."""
    env = {"ERRANDS_ARENA_URL": venue and venue.url, "ERRANDS_ARENA_TOKEN": by and venue.token(by)}
    done = CliRunner().invoke(
        build_app(given := ["arena", *shlex.split(words)]), given, env=env, catch_exceptions=False
    )
    assert done.exit_code == status, done.output
    return json.loads(done.stdout) if "--json" in words else " ".join(done.stdout.split())


class Venue:
    """`venue["ann"]` is a participant's client, and `venue["v1"]` a validator's. Each is added on first use."""

    def __init__(self, folder, public_suite, db=None, options=None, **rules):
        """With no public suite, it serves the arena that is in the folder."""
        self.folder, self.now, self._random = Path(folder), 1_800_000_000.0, random.Random(0)
        if public_suite:
            first = create_arena(self.folder, lambda: public_suite, Rules(**UNHURRIED | rules), db=db, options=options)
        else:
            with Arena(self.folder) as stored:
                first = new_token(stored, "test", "operator")
        self.tokens, self._clients, self._stack = {"operator": first.token}, {}, ExitStack()
        self._listener = self._stack.enter_context(listen("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._http = self._stack.enter_context(
            httpx2.Client(base_url=self.url, trust_env=False, verify=False, timeout=60)
        )
        self.start()

    def start(self):
        self.arena = Arena(self.folder, clock=lambda: self.now, entropy=self._random.randbytes)
        recover(self.arena)
        self._server = uvicorn.Server(uvicorn.Config(create_app(self.arena), ws="none", log_config=None))
        self._thread = threading.Thread(target=self._server.run, args=([socket.socket.dup(self._listener)],))
        self._thread.start()
        wait_until(lambda: self._server.started)

    def stop(self):
        self._server.should_exit = True
        self._thread.join()
        self.arena.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()
        self.stop()

    def __getitem__(self, name):
        if name not in self._clients:
            self._clients[name] = self._stack.enter_context(Client(self.url, self.token(name)))
        return self._clients[name]

    def token(self, name):
        if name not in self.tokens:
            role = "validator" if re.fullmatch(r"v\d+", name) else "participant"
            self.tokens[name] = self.operator.add_user(name, role).token
        return self.tokens[name]

    @property
    def operator(self):
        return self["operator"]

    def http(self, method, path, by=None, **options):
        """A bare request. A path is under the API unless it begins with two slashes."""
        headers = {"Authorization": f"Bearer {self.token(by)}"} if by else {}
        path = path[1:] if path.startswith("//") else API + path
        return self._http.request(method, path, headers=headers | options.pop("headers", {}), **options)

    def suite(self, lease):
        return self.arena.folder.suite(lease.suite)

    def deliver(self, validator, lease, items):
        return self[validator].upload(lease.id, lambda: lines(items))

    def work(self, *validators, skill=None):
        """Have each validator do all that it can. With `skill`, they ignore the agent's own."""
        deliveries = []
        for name in validators:
            while lease := self[name].claim():
                own = float(self[name].leased_source(lease.id).split()[2])
                deliveries.append(self.deliver(name, lease, plays(self.suite(lease), own if skill is None else skill)))
        return deliveries

    def enter(self, **skills):
        """Submit and qualify an agent for each name. Returns their versions."""
        versions = {name: self[name].submit(agent(skill, name)).id for name, skill in skills.items()}
        self.work("v1")
        return versions

    def start_race(self, tasks=4, validators=1, **skills):
        versions = self.enter(**skills)
        self.operator.open_race(NewRace(tasks, validators))
        self.operator.freeze()
        return versions
