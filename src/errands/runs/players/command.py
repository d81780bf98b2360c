"""Any program as an agent. It reads the request on standard input, and finds its tools at `ERRANDS_MCP_URL`."""

import os
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from errands.bridges.mcp import McpDoor
from errands.core.errors import FatalError, InfrastructureError
from errands.runs.agents import files_in_command
from errands.runs.players.player import Ending, Turn
from errands.runs.players.surroundings import Surroundings
from errands.runs.records import AgentInfo, Settings
from errands.sandbox import Child

_SHELL = [os.environ.get("COMSPEC", "cmd.exe"), "/c"] if sys.platform == "win32" else ["/bin/sh", "-c"]
_CANNOT_RUN = (126, 127)


class CommandPlayer:
    """Each episode is one run of the command."""

    def __init__(self, agent: AgentInfo, settings: Settings, hidden: Sequence[Path]) -> None:
        folder = Path(agent.folder or ".")
        self._command = agent.target
        self._around = Surroundings(settings, folder, files_in_command(agent.target, folder), hidden)
        self._door, self._url = self._around.open(McpDoor)
        self._child: Child | None = None
        self._closed = False
        self._guard = threading.Lock()

    def play(self, turn: Turn) -> Ending:
        with ExitStack() as stack:
            if gateway := self._around.gateway:
                stack.enter_context(gateway.serving(*turn.chats))
            env = {"ERRANDS_MCP_URL": self._url + stack.enter_context(self._door.serving(turn.episode))}
            with self._guard:
                if self._closed:
                    raise InfrastructureError("the run is over")
                child = self._child = self._around.start(
                    [*_SHELL, self._command], env=env, stdin=turn.episode.request.encode()
                )
            stack.callback(child.kill)
            ended = None
            while ended is None and (left := turn.time_left()) > 0:
                ended = child.wait(left)
        output = child.output()
        if ended and ended.status in _CANNOT_RUN and not turn.episode.ledger:
            raise FatalError(f"the agent's command cannot be run: {' '.join(output.split())[-200:] or ended.reason}")
        return Ending(turn.out_of_time if ended is None else None if ended.ok else ended.reason, output)

    def close(self) -> None:
        with self._guard:
            self._closed = True
        if self._child:
            self._child.kill()
        self._around.close()
