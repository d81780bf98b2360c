"""Any program as an agent. It reads the request on standard input, and finds its tools at `ERRANDS_MCP_URL`."""

import os
import re
import shlex
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from errands.bridges.mcp import McpServer
from errands.core.errors import FatalError, InfrastructureError
from errands.core.processes import WAKE_SECONDS
from errands.runs.agents import SCRIPTS, files_in_command
from errands.runs.options import RunOptions
from errands.runs.players.launcher import Launcher
from errands.runs.players.player import AgentExit, EpisodeContext
from errands.runs.records import AgentInfo
from errands.sandbox import Child

_CANNOT_RUN = (126, 127)
_LONGEST_ANSWER = 256 * 1024
_WORD = re.compile(r"""(?<![^\s;&|(])(["']?)([^\s;&|()<>"']+)\1(?![^\s;&|)])""")


class CommandPlayer:
    """Each episode is one run of the command. If it has a workspace it runs there, and what it prints is its answer."""

    def __init__(self, agent: AgentInfo, settings: RunOptions, hidden: Sequence[Path]) -> None:
        folder = Path(agent.folder or ".")
        self._command, self._folder = agent.target, folder
        self._launcher = Launcher(settings, folder, files_in_command(agent.target, folder), hidden)
        self._server, self._url = self._launcher.open(McpServer)
        self._child: Child | None = None
        self._closed = False
        self._guard = threading.Lock()

    def play(self, context: EpisodeContext) -> AgentExit:
        with ExitStack() as stack:
            if gateway := self._launcher.gateway:
                stack.enter_context(gateway.serving(*context.chats))
            env = {"ERRANDS_MCP_URL": self._url + stack.enter_context(self._server.serving(context.episode))}
            workspace = context.episode.workspace
            answer = stack.enter_context(tempfile.TemporaryFile()) if workspace else None
            command = _printing_to(answer, _anchored(self._command, self._folder)) if answer else self._command
            with self._guard:
                if self._closed:
                    raise InfrastructureError("the run is over")
                child = self._child = self._launcher.start(
                    ["/bin/sh", "-c", command],
                    env=env,
                    stdin=context.episode.request.encode(),
                    pass_fds=[answer.fileno()] if answer else (),
                    workspace=workspace,
                )
            stack.callback(child.kill)
            ended = None
            while ended is None and (left := context.time_left()) > 0:
                ended = child.wait(min(left, WAKE_SECONDS))
            if workspace and answer and ended and ended.ok:
                context.episode.send([workspace.final_call(_tail(answer))])
        output = child.output()
        if ended and ended.status in _CANNOT_RUN and not context.episode.ledger:
            raise FatalError(f"the agent's command cannot be run: {' '.join(output.split())[-200:] or ended.reason}")
        return AgentExit(context.out_of_time if ended is None else None if ended.ok else ended.reason, output)

    def close(self) -> None:
        with self._guard:
            self._closed = True
        if self._child:
            self._child.kill()
        self._launcher.close()


def _anchored(command: str, folder: Path) -> str:
    """The command, still finding its programs and scripts in `folder` when it runs elsewhere."""
    named = {path for path in files_in_command(command, folder) if path.suffix in SCRIPTS or os.access(path, os.X_OK)}

    def anchor(word: re.Match[str]) -> str:
        path = folder / word[2]
        if path not in named or not (path.suffix in SCRIPTS or "/" in word[2]):
            return word[0]
        return shlex.quote(str(path))

    return _WORD.sub(anchor, command)


def _printing_to(answer: IO[bytes], command: str) -> str:
    """Standard output is kept apart from standard error, where programs report their progress."""
    os.fchmod(answer.fileno(), 0o666)  # It has no name, and in the sandbox the command may be another user.
    return f"exec >>/dev/fd/{answer.fileno()}\n{command}"


def _tail(answer: IO[bytes]) -> str:
    answer.seek(max(0, os.fstat(answer.fileno()).st_size - _LONGEST_ANSWER))
    return answer.read(_LONGEST_ANSWER).decode(errors="replace").strip()
