"""The demonstration's server and validators. Each is the command that anyone would type, and ends when we do."""

import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from errands.arena.client import TOKEN_VARIABLE
from errands.core.errors import ErrandsError
from errands.sandbox import Child, start

T = TypeVar("T")
_POLL = 0.25
_PATIENCE = 600.0  # For any sign of progress.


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
