"""The demonstration, step by step. After founding the arena, it does all through the API, as its users would."""

import logging
import tempfile
from functools import partial
from pathlib import Path
from pprint import pformat

import msgspec

from errands.api.composing import compose
from errands.arena.admission import Finding
from errands.arena.archive.publishing import publish
from errands.arena.client import Client
from errands.arena.cohort import RaceSuite, raceable
from errands.arena.demo.processes import Processes
from errands.arena.host.arena import Arena
from errands.arena.host.founding import found_arena
from errands.arena.rules import Rules
from errands.arena.shapes import NewRace, Race, Version
from errands.arena.standings import Row
from errands.core.codec import pretty
from errands.core.errors import ErrandsError, InputError, require_at_least
from errands.core.storage import new_folder, require_vacant
from errands.core.text import count
from errands.sandbox import require_sandbox

ARENA, AGENTS, ARCHIVE, TOKENS = "arena", "agents", "archive", "tokens.json"
_HONEST, _CHEAT = ("hasty", "steady", "careful"), "memoriser"
_VALIDATORS = ("east", "west")
_PUBLIC_TASKS, _MOST_TASKS = 4, 300

log = logging.getLogger(__name__)


class Rejected(msgspec.Struct, frozen=True):
    name: str
    findings: tuple[Finding, ...]


class Outcome(msgspec.Struct, frozen=True):
    leaderboard: tuple[Row, ...]
    rejected: tuple[Rejected, ...]
    race: Race
    out: str


def demonstrate(out: Path, tasks: int) -> Outcome:
    """Leaves the arena, the entrants' files, everyone's tokens and the race's archive in `out`."""
    require_at_least("-n", tasks, 1)
    if tasks > _MOST_TASKS:
        raise InputError(f"-n is at most {_MOST_TASKS} in a demonstration; `errands arena init` makes a real arena")
    require_vacant(out)
    require_sandbox()
    public = raceable(compose(_PUBLIC_TASKS, 0, difficulty="easy"))
    with new_folder(out) as folder:
        tokens = {"operator": found_arena(folder / ARENA, lambda: public, Rules(cooldown=0), name="Demo arena").token}
        files = _write_agents(folder / AGENTS, public)
        with tempfile.TemporaryDirectory(prefix="errands-") as cache, Processes(Path(cache)) as processes:
            race, versions = _hold_race(processes, processes.serve(folder / ARENA), tokens, files, tasks)
        log.info("Publishing the race.")
        with Arena(folder / ARENA) as arena:
            publish(arena, folder / ARCHIVE)
        (folder / TOKENS).touch(0o600)
        (folder / TOKENS).write_bytes(pretty(tokens))
    rejected = tuple(Rejected(each.name, each.findings) for each in versions if each.status == "rejected")
    return Outcome(race.standings.leaderboard if race.standings else (), rejected, race, str(out))


def _write_agents(folder: Path, public: RaceSuite) -> list[Path]:
    here = Path(__file__).parent
    sources = {name: (here / AGENTS / f"{name}.py").read_text(encoding="utf-8") for name in _HONEST}
    solutions = pformat({task.goal_text: task.solution for task in public.tasks}, width=120)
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
