"""What the ways of starting a child have in common."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from errands.core.errors import InfrastructureError, InputError
from errands.sandbox.rules import Limits

# An unconfined child's descendants inherit this variable, which finds one that has left its session and its parent.
MARK = "ERRANDS_CHILD"


class StartError(InfrastructureError):
    """The sandbox or the process could not be set up, so none of the program's code has run."""


class Command(msgspec.Struct, frozen=True, kw_only=True):
    """A program to start, and the descriptors that it inherits."""

    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: Path | None
    limits: Limits
    pass_fds: Sequence[int]
    stdin: int
    output: int

    def __post_init__(self) -> None:
        if not self.argv or not self.argv[0]:
            raise InputError("the command is empty; name a program to run")
        if any("\0" in word for word in self.argv):
            raise InputError("the command holds a NUL character; remove it, or send the data on standard input")
        if self.cwd is not None and not self.cwd.is_dir():
            raise InputError(f"cannot run in {self.cwd}: there is no such folder; create it first")
        for name, value in self.env.items():
            if not name or "=" in name or "\0" in name + value:
                raise InputError(f"cannot pass the variable {name!r}: a name needs text and no '=', and NUL is barred")


class Launched(msgspec.Struct, frozen=True):
    """A running process, and the way to end it with all that it has started."""

    process: subprocess.Popen[bytes]
    kill_tree: Callable[[], None]


@contextmanager
def descriptor_of(content: bytes) -> Iterator[int]:
    """A nameless file to read `content` from. Unlike a pipe, it cannot block us when nobody reads."""
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        yield file.fileno()
