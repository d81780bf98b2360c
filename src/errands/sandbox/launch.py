"""Starting a process on Linux or macOS under the kernel's limits, so that it cannot outlive this one."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

import msgspec

from errands.core.errors import InfrastructureError, InputError
from errands.sandbox.rules import KB, MARK, MB, Limits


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

    def spawn(
        self, argv: Sequence[str], env: Mapping[str, str], *, cwd: Path | None = None, more_fds: Sequence[int] = ()
    ) -> subprocess.Popen[bytes]:
        """Start `argv`, which wraps this command, with the command's descriptors and in a session of its own."""
        return subprocess.Popen(
            argv,
            env=env,
            cwd=cwd,
            stdin=self.stdin,
            stdout=self.output,
            stderr=self.output,
            pass_fds=[*self.pass_fds, *more_fds],
            start_new_session=True,
        )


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


# The group is frozen first and killed last, so that the sweep can still trace each process to its parent. Names
# travel in the environment, so that killing Errands by a pattern on its command line spares the reaper.
SCRIPT = """
read -r leader; read -r _
[ "$leader" ] && kill -s STOP -- "-$leader"
"$PYTHON" -P -c "$SWEEP" "$leader" "$1" "$2"
[ "$leader" ] && kill -s KILL -- "-$leader"
"""
SWEEP = """
import sys
from errands.sandbox.tree import sweep
sweep(int(sys.argv[1] or 0), sys.argv[2], float(sys.argv[3]))
"""

_lifelines: set[int] = set()


class Reaper:
    """A sleeping shell beside a child, which ends the child's process tree if this process dies, even by SIGKILL.

    Enter it before the child starts, with `env` in the child's environment, and leave it once the tree has gone.
    PR_SET_PDEATHSIG cannot do this job: it follows the starting thread and not the process, it reaches no grandchild,
    and only Linux has it. The end of a pipe has none of these faults.
    """

    def __enter__(self) -> Self:
        self.mark = os.urandom(8).hex()
        self.since = time.time()
        listening, self._lifeline = os.pipe()
        _lifelines.add(self._lifeline)
        env = {
            name: value for name, value in os.environ.items() if name == "HOME" or name.startswith(("PYTHON", "LD_"))
        }
        try:
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", SCRIPT, "reaper", self.mark, str(self.since)],
                env=env | {"PYTHON": sys.executable, "SWEEP": SWEEP},
                stdin=listening,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError:
            self._let_go()
            raise
        finally:
            os.close(listening)
        return self

    @property
    def env(self) -> dict[str, str]:
        return {MARK: self.mark}

    def watch(self, leader: int) -> None:
        """Name the process that leads the child's group."""
        os.write(self._lifeline, b"%d\n" % leader)

    def __exit__(self, *_: object) -> None:
        self._shell.kill()
        self._shell.wait()
        self._let_go()

    def _let_go(self) -> None:
        _lifelines.discard(self._lifeline)
        os.close(self._lifeline)


def _drop_lifelines() -> None:
    """A fork of this process must not keep our children alive after us."""
    while _lifelines:
        with suppress(OSError):
            os.close(_lifelines.pop())


os.register_at_fork(after_in_child=_drop_lifelines)


# Bun and other JavaScript engines reserve several GB, so the kernel allows twice the limit, and a watchdog holds it.
# On import, the BLAS of NumPy and that of SciPy each reserve 41 MB a core, for up to 64 cores, and leave it untouched.
RESERVED_MEMORY = 96 * MB * min(os.cpu_count() or 1, 64)


def launch_unconfined(command: Command, cleanup: ExitStack) -> Launched:
    reaper = cleanup.enter_context(Reaper())
    argv = ["/bin/sh", "-c", f'{ulimits(command.limits)}; exec "$@"', "sh", *command.argv]
    process = command.spawn(argv, {**command.env, **reaper.env}, cwd=command.cwd)
    return watched(process, reaper)


def watched(process: subprocess.Popen[bytes], reaper: Reaper) -> Launched:
    """Have the reaper watch a process that leads its own session, and has the reaper's variable."""
    reaper.watch(process.pid)

    def kill_tree() -> None:
        from errands.sandbox.tree import sweep

        signal_group(process.pid, signal.SIGSTOP)  # Frozen, they neither multiply nor orphan their children.
        sweep(process.pid if process.returncode is None else None, reaper.mark, reaper.since)
        signal_group(process.pid, signal.SIGKILL)

    return Launched(process, kill_tree)


def ulimits(limits: Limits) -> str:
    """Shell commands that set the limits of one process. Python's own hook for this is unsafe beside threads."""
    commands = ["ulimit -c 0", f"ulimit -f {within(resource.RLIMIT_FSIZE, limits.file_size) // 512}"]
    if sys.platform == "linux":  # The data limit, unlike that on address space, lets Node and Java start.
        commands.append(f"ulimit -d {within(resource.RLIMIT_DATA, 2 * limits.memory + RESERVED_MEMORY) // KB}")
    return " && ".join(commands)


def within(kind: int, wanted: int) -> int:
    """No process may raise its hard limit, so ours caps the child's."""
    hard = resource.getrlimit(kind)[1]
    return wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)


def signal_group(leader: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that holds only zombies.
        os.killpg(leader, number)
