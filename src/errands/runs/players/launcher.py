"""What an agent's process gets around it: an environment, servers that lead to Errands, and perhaps a sandbox."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol, TypeVar

from errands.core.environment import Workspace
from errands.models.endpoints import DEFAULT_KEY
from errands.models.gateway import Gateway
from errands.runs.isolation import to_cover
from errands.runs.options import RunOptions
from errands.sandbox import Child, Confinement, Mask, can_mask, start

_FIRST_PORT = 8400  # Inside the sandbox, which has a loopback of its own.
# Errands sends these wherever it sends the default key, and OpenAI's SDK would send them to the gateway.
_ACCOUNT_VARIABLES = ("OPENAI_CUSTOM_HEADERS", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID")
# With these, an SDK or Claude Code would pass the gateway by, or send it the user's own credentials.
_OTHER_ROUTES = re.compile(
    r"OPENAI_API_BASE|ANTHROPIC_(API_URL|AUTH_TOKEN|CUSTOM_HEADERS)|CLAUDE_CODE_(USE_.*|OAUTH_TOKEN)"
)
_SECRET_HEADER = re.compile(r"[^:]*(auth|key|token|secret|cookie)[^:]*:", re.IGNORECASE)
_SHORTEST_SECRET = 16  # A shorter one may be a placeholder, or part of an ordinary value.


class Server(Protocol):
    """A server that lets the agent reach its episode or its model."""

    @property
    def port(self) -> int | None: ...

    def close(self) -> None: ...


S = TypeVar("S", bound=Server)


class Launcher:
    """Starts the processes of one player, and keeps the servers that they use."""

    def __init__(self, settings: RunOptions, folder: Path, shown: Sequence[Path], hidden: Sequence[Path]) -> None:
        self._stack = ExitStack()
        self._folder, self._shown, self._hidden = folder, shown, hidden
        self._forwards: dict[int, Path] = {}
        self._sockets = Path(tempfile.mkdtemp(prefix="errands-")) if settings.sandbox else None
        if self._sockets:
            self._stack.callback(shutil.rmtree, self._sockets, ignore_errors=True)
        is_masked = settings.sandbox is None and can_mask()
        self._mask = Mask(to_cover(hidden, [folder, *shown])) if is_masked else None
        inherited = {} if settings.sandbox else _without_credentials(settings)
        # A fixed hash seed keeps the order of an agent's sets, and so its results, the same in every process.
        self.env = {"PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", **inherited}
        self.gateway: Gateway | None = None
        if models := settings.agent_models:
            self.gateway, url = self.open(Gateway)
            self.env |= self.gateway.environment(url) | {"ERRANDS_MODEL": models[0].model}
            self.env["NO_PROXY"] = self.env["no_proxy"] = ",".join(
                filter(None, ("127.0.0.1", self.env.get("no_proxy") or self.env.get("NO_PROXY")))
            )

    def open(self, make: Callable[[Path | None], S]) -> tuple[S, str]:
        """Start a server, and give its address as the agent sees it."""
        port = _FIRST_PORT + len(self._forwards)
        if self._sockets:
            self._forwards[port] = self._sockets / str(port)
        server = make(self._forwards.get(port))
        self._stack.callback(server.close)
        return server, f"http://127.0.0.1:{port if self._sockets else server.port}"

    def start(
        self,
        argv: Sequence[str],
        *,
        env: dict[str, str] | None = None,
        stdin: bytes = b"",
        pass_fds: Sequence[int] = (),
        workspace: Workspace | None = None,
    ) -> Child:
        """Start a process, on the episode's `workspace` if it is to work there."""
        confinement = Confinement(
            read_only=[*self._shown, *(workspace.read_only if workspace else ())],
            writable=[workspace.folder] if workspace else (),
            hidden=self._hidden,
            forwards=self._forwards,
        )
        return start(
            argv,
            env=self.env | (env or {}),
            confinement=confinement if self._sockets else self._mask,
            pass_fds=pass_fds,
            stdin=stdin,
            cwd=workspace.folder if workspace else self._folder,
        )

    def close(self) -> None:
        self._stack.close()


def _without_credentials(settings: RunOptions) -> dict[str, str]:
    """Our environment, less the variables that hold the run's credentials and any other that repeats one."""
    names = {name for name in settings.key_variables if name}
    secrets = [os.environ.get(name, "").strip() for name in names]
    if DEFAULT_KEY in names or settings.agent_models:
        names.update(_ACCOUNT_VARIABLES)
        names.update(filter(_OTHER_ROUTES.fullmatch, os.environ) if settings.agent_models else ())
        headers = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        secrets += [line.split()[-1].rpartition(":")[2] for line in headers if _SECRET_HEADER.match(line)]
    secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
    return {
        name: value
        for name, value in os.environ.items()
        if name not in names and not any(secret in value for secret in secrets)
    }
