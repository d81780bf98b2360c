"""A user's Python agent, in a process of its own. The episode, the meter and the key stay in this one."""

import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from errands.bridges.remote.host import AgentConnection, AgentLost, AgentTimedOut
from errands.bridges.remote.messages import Load
from errands.core.codec import digest
from errands.core.errors import InfrastructureError, InputError
from errands.runs.agents import code_of, locate
from errands.runs.options import RunOptions
from errands.runs.players.launcher import Launcher
from errands.runs.players.player import AgentExit, EpisodeContext
from errands.runs.records import AgentInfo
from errands.sandbox import Child

_EXIT_PATIENCE = 2.0
_LEAST_LOAD_TIME = 30.0  # Imports can be slow, and are no part of an episode.


class UnloadableAgent(InputError):
    """An agent whose own code fails when it is loaded."""


class PythonPlayer:
    """Runs a Python agent: in one process for many episodes, or in the sandbox in a new one for each."""

    def __init__(self, agent: AgentInfo, settings: RunOptions, hidden: Sequence[Path], pickled: bytes | None) -> None:
        folder = Path(agent.folder or ".")
        source, root = locate(agent)
        self._name, self._settings = agent.name, settings
        self._load = Load(
            file=agent.target if agent.kind == "file" else None,
            module=agent.target if agent.kind == "module" else None,
            function=agent.function,
            pickled=pickled,
            path=[str(root), *([] if settings.sandbox else sys.path)],
            oro=_may_be_oro(agent, source),
        )
        self._launcher = Launcher(settings, folder, code_of(agent), hidden)
        self._oro = None
        if self._load.oro:
            from errands.bridges.oro.server import OroServer

            self._oro, url = self._launcher.open(OroServer)
            self._launcher.env |= {
                "SANDBOX_PROXY_URL": url,
                "SANDBOX_MODEL": self._launcher.env.get("ERRANDS_MODEL", ""),
            }
        self._process: tuple[Child, AgentConnection] | None = None
        self._closed = False
        self._guard = threading.Lock()

    def check(self) -> None:
        """Load the agent now, so that a lost file is one clear error and not a run of zeros."""
        try:
            self._ready()
        except AgentLost as error:
            cause = self._stop(error).error
            raise UnloadableAgent(f"the agent {self._name} cannot be loaded: it {cause}") from None

    def play(self, context: EpisodeContext) -> AgentExit:
        try:
            child, host = self._ready()
            context.restart_clock()
            with ExitStack() as stack:
                if gateway := self._launcher.gateway:
                    stack.enter_context(gateway.serving(*context.chats))
                problem = stack.enter_context(self._oro.serving(context.episode, context.chats)) if self._oro else None
                seed = digest([context.episode.request, context.repeat])
                error = host.play(
                    context.episode, context.chats[0] if context.chats else None, problem, seed, context.time_left
                )
        except AgentLost as lost:
            ending = self._stop(lost)
            return ending._replace(error=context.out_of_time) if isinstance(lost, AgentTimedOut) else ending
        ending = AgentExit(error, child.output())
        child.reset_output()
        if (ended := child.wait(0)) and ended.stopped:
            ending = ending._replace(error=ended.reason)
        if self._settings.sandbox or ending.error:  # After a crash, the agent's own state is not to be trusted.
            self._stop()
        return ending

    def close(self) -> None:
        with self._guard:
            self._closed = True
        self._stop()
        self._launcher.close()

    def _ready(self) -> tuple[Child, AgentConnection]:
        if self._process and self._process[0].wait(0):  # It died between episodes, which is no fault of the next.
            self._stop()
        if self._process:
            return self._process
        ours, theirs = socket.socketpair()
        with self._guard, theirs:
            if self._closed:
                ours.close()
                raise InfrastructureError("the run is over")
            argv = [sys.executable, "-m", "errands.bridges.remote", str(theirs.fileno())]
            process = self._process = self._launcher.start(argv, pass_fds=[theirs.fileno()]), AgentConnection(ours)
        process[1].load(self._load, max(self._settings.timeout, _LEAST_LOAD_TIME))
        return process

    def _stop(self, cause: AgentLost | None = None) -> AgentExit:
        with self._guard:
            process, self._process = self._process, None
        if process is None:
            return AgentExit(str(cause))
        child, host = process
        ended = child.wait(_EXIT_PATIENCE) if cause and cause.hung_up else None
        child.kill()
        with suppress(OSError):
            host.close()
        return AgentExit(ended.reason if ended else str(cause), child.output())


def _may_be_oro(agent: AgentInfo, source: Path | None) -> bool:
    """An ORO agent reads its addresses as it is imported, so this must be known before it is."""
    if agent.function or source is None:
        return agent.function == "agent_main"
    return b"agent_main" in source.read_bytes()
