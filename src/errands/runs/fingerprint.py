"""The hashes of the files that a run's agent is made of, kept so that `resume` never goes on with another agent."""

import inspect
from contextlib import suppress
from pathlib import Path, PurePath

import msgspec

from errands.core.agent import Agent
from errands.core.codec import digest, file_digest, pretty
from errands.core.storage import parse
from errands.runs.agent_sources import Sources
from errands.runs.agents import locate
from errands.runs.records import AgentInfo
from errands.runs.rewrite import replace_file

FINGERPRINT = "agent.json"


class _Stored(msgspec.Struct):
    hashes: dict[str, str]  # By path from the agent's folder, or by the name of a definition.
    outputs: list[str]  # Files that the agent has written, which are no part of it.


class Fingerprint:
    """An agent's files as they are now. `function` is the agent, if it was given as one."""

    def __init__(self, run: Path, agent: AgentInfo, function: Agent | None) -> None:
        self._path, self._is_users = run / FINGERPRINT, agent.kind != "builtin"
        entry, root = locate(agent)
        if function:
            with suppress(TypeError):
                root = Path(inspect.getfile(function)).parent
        root = root.resolve()
        package = root / agent.target.partition(".")[0] if agent.kind == "module" else None
        sources = Sources(root, Path(agent.folder or "."), package)
        if function:
            sources.add_function(function)
        elif agent.kind == "command":
            sources.add_command(agent.target)
        elif agent.kind == "module":
            sources.add_module(agent.target)
        elif entry:
            sources.add_file(entry)
        self._now = _Stored({name: digest(source) for name, source in sources.definitions.items()}, [])
        self._watched: dict[str, tuple[Path, int | None]] = {}
        # The agent's digest covers its entry file, under whatever name it has now.
        for path in sorted(sources.files - {entry and entry.resolve()}):
            name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
            with suppress(OSError):
                self._now.hashes[name] = file_digest(path)
                if sources.may_be_output(path):
                    self._watched[name] = path, _modified(path)
        self._before = parse(self._path.read_bytes(), _Stored, str(self._path)) if self._path.exists() else None

    def changed(self) -> list[str]:
        """What differs from the run's record, if it has one. A file may have moved."""
        now = self._now.hashes
        anywhere = {(PurePath(name).name, sha) for name, sha in now.items()}
        return [
            name
            for name, sha in (self._before.hashes if self._before else {}).items()
            if (now[name] != sha if name in now else (PurePath(name).name, sha) not in anywhere)
        ]

    def save(self) -> None:
        """Make this the run's record."""
        if self._before:  # A file that the code names, and that has appeared since the run began, is an output too.
            self._set_aside([*self._before.outputs, *(self._watched.keys() - self._before.hashes.keys())])
            self._before = None
        if self._is_users:
            replace_file(self._path, [pretty(self._now)])

    def note_outputs(self) -> None:
        """Call it as the agent plays. A file that its code only names, and that is written meanwhile, is its output."""
        if written := [name for name, (path, modified) in self._watched.items() if _modified(path) != modified]:
            self._set_aside(written)
            self.save()

    def _set_aside(self, outputs: list[str]) -> None:
        self._now.outputs = sorted({*self._now.outputs, *outputs})
        for name in outputs:
            self._now.hashes.pop(name, None)
            self._watched.pop(name, None)


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None
