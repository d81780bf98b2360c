"""The demonstration: it creates an arena, starts its server and validators as processes, and then uses only the API."""

import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from pprint import pformat
from typing import TypeVar

import msgspec

from errands.api.composing import compose
from errands.arena.admission import AdmissionFinding
from errands.arena.archive.publishing import publish
from errands.arena.client import TOKEN_VARIABLE, Client
from errands.arena.host.arena import Arena, Folder
from errands.arena.host.founding import choose_tasks, create_arena
from errands.arena.rules import Rules
from errands.arena.shapes import NewRace, Race, Version
from errands.arena.standings import LeaderboardRow
from errands.core.codec import pretty
from errands.core.errors import ErrandsError, InputError, require_at_least
from errands.core.storage import new_folder, require_vacant
from errands.core.suite import Suite
from errands.core.text import count
from errands.sandbox import Child, require_sandbox, start

ARENA, AGENTS, ARCHIVE, TOKENS = "arena", "agents", "archive", "tokens.json"
_OWN, _STARTER, _CHEAT = ("hasty", "careful"), "steady", "memoriser"
_LADDER = (1, 2, 4)  # As far as agents with no model get.
_VALIDATORS = ("east", "west")
_PUBLIC_TASKS, _MOST_TASKS = 7, 300
T = TypeVar("T")
_POLL = 0.25
_PATIENCE = 600.0  # For any sign of progress.

log = logging.getLogger(__name__)


class RejectedEntrant(msgspec.Struct, frozen=True):
    name: str
    findings: tuple[AdmissionFinding, ...]


class Outcome(msgspec.Struct, frozen=True):
    leaderboard: tuple[LeaderboardRow, ...]
    rejected: tuple[RejectedEntrant, ...]
    race: Race
    out: str


class Processes(ExitStack):
    def __init__(self, cache: Path) -> None:
        """`cache` takes the validators' working folders, which would otherwise stay in the user's."""
        super().__init__()
        self._cache = cache
        self._children: dict[str, Child] = {}

    def serve(self, arena: Path) -> str:
        """Returns the server's address."""
        server = self._start("server", {}, "serve", str(arena), "--port", "0")
        return self.wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+(?=\D)", server.output()), "the server")[0]

    def validate(self, name: str, url: str, token: str) -> None:
        env = {TOKEN_VARIABLE: token, "ERRANDS_CACHE": str(self._cache)}
        self._start(f"validator {name}", env, "validator", "--server", url, "--poll", str(_POLL))

    def wait_for(self, look: Callable[[], T | None], what: str) -> T:
        """The first thing that `look` finds. It is an error if a process ends first."""
        deadline = time.monotonic() + _PATIENCE
        while not (found := look()):
            for name, child in self._children.items():
                if ended := child.wait(0):
                    last_words = child.output().strip().rpartition("\n")[2].removeprefix("error: ")
                    raise ErrandsError(f"the demonstration's {name} {ended.reason}: {last_words}")
            if time.monotonic() > deadline:
                raise ErrandsError(f"gave up waiting for {what} after {_PATIENCE:g} s; try a smaller -n")
            time.sleep(_POLL)
        return found

    def _start(self, name: str, env: dict[str, str], *arguments: str) -> Child:
        child = start([sys.executable, "-m", "errands", "arena", *arguments], env=os.environ | env)
        self._children[name] = self.enter_context(child)
        return child


def demonstrate(out: Path, tasks: int) -> Outcome:
    """Leaves the arena, the entrants' files, everyone's tokens and the race's archive in `out`."""
    require_at_least("-n", tasks, 1)
    if tasks > _MOST_TASKS:
        raise InputError(f"-n is at most {_MOST_TASKS} in a demonstration; `errands arena init` makes a real arena")
    require_vacant(out)
    require_sandbox()
    kind, options = choose_tasks(None, {"level": _LADDER})
    public = compose(_PUBLIC_TASKS, 0, kind=kind, **options)
    with new_folder(out) as folder:
        rules, contact = Rules(cooldown=0), f"this demonstration keeps them in {TOKENS}"
        first = create_arena(folder / ARENA, lambda: public, rules, name="Demo arena", options=options, contact=contact)
        tokens = {"operator": first.token}
        files = _write_agents(folder / AGENTS, public, Folder(folder / ARENA).starter() or b"")
        with tempfile.TemporaryDirectory(prefix="errands-") as cache, Processes(Path(cache)) as processes:
            race, versions = _hold_race(processes, processes.serve(folder / ARENA), tokens, files, tasks)
        log.info("Publishing the race.")
        with Arena(folder / ARENA) as arena:
            publish(arena, folder / ARCHIVE)
        (folder / TOKENS).touch(0o600)
        (folder / TOKENS).write_bytes(pretty(tokens))
    rejected = tuple(RejectedEntrant(each.name, each.findings) for each in versions if each.status == "rejected")
    return Outcome(race.standings.leaderboard if race.standings else (), rejected, race, str(out))


def _write_agents(folder: Path, public: Suite, starter: bytes) -> list[Path]:
    here = Path(__file__).parent
    sources = {name: (here / AGENTS / f"{name}.py").read_text(encoding="utf-8") for name in _OWN}
    sources[_STARTER] = starter.decode()
    solutions = pformat({task.request: task.solution for task in public.tasks}, width=120)
    sources[_CHEAT] = (here / f"{_CHEAT}.py.txt").read_text(encoding="utf-8").format(solutions=solutions)
    folder.mkdir()
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source, encoding="utf-8")
    return [folder / f"{name}.py" for name in sources]


def _hold_race(
    processes: Processes, url: str, tokens: dict[str, str], files: list[Path], tasks: int
) -> tuple[Race, list[Version]]:
    operator = processes.enter_context(Client(url, tokens["operator"]))
    for name in _VALIDATORS:
        tokens[name] = operator.add_user(name, "validator").token
        processes.validate(name, url, tokens[name])
    log.info(f"The arena is at {url}, with {count(len(_VALIDATORS), 'validator')}.")
    race = operator.open_race(NewRace(tasks, len(_VALIDATORS)))
    log.info(f"Race {race.id} is open, on the commitment {race.commitment[:16]}...")
    for file in files:
        tokens[file.stem] = operator.add_user(file.stem, "participant").token
        with Client(url, tokens[file.stem]) as participant:
            log.info(f"{file.stem} has submitted an agent: {participant.submit(file.read_bytes()).status}.")
    processes.wait_for(lambda: _have_qualified(operator), "the agents to qualify")
    race = operator.freeze()
    runs = len(race.entries) * len(_VALIDATORS)
    log.info(f"The race is frozen: {count(runs, 'run')} of {count(tasks, 'fresh task')}, in the sandbox.")
    for done in range(1, runs + 1):
        processes.wait_for(partial(_has_runs, operator, race.id, done), "a run")
        log.info(f"{done} of {runs} regraded by the server.")
    return operator.close_race(), operator.versions()


def _have_qualified(operator: Client) -> bool:
    versions = operator.versions()
    if troubled := next((each for each in versions if each.status != "rejected" and each.note), None):
        raise ErrandsError(f"the demonstration's agent {troubled.name} did not qualify: {troubled.note}")
    return all(each.status != "qualifying" for each in versions)


def _has_runs(operator: Client, race: int, least: int) -> bool:
    """A real arena would wait for another try or another validator. Here that would be for ever."""
    entries = operator.race(race).entries
    for entry in entries:
        if lost := next((each for each in entry.deliveries if each.state in ("void", "refused")), None):
            raise ErrandsError(f"the demonstration's run of {entry.name} is {lost.state}: {lost.reason}")
    return sum(entry.runs for entry in entries) >= least
