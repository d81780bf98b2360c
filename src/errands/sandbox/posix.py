"""An unconfined child on Linux or macOS, and the kernel's limits for any child there."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress

from errands.sandbox.guard import Guard
from errands.sandbox.launch import Command, Launched
from errands.sandbox.rules import KB, MB, Limits

# Bun and other JavaScript engines reserve several GB, so the kernel allows twice the limit, and a watchdog holds it.
# On import, the BLAS of NumPy and that of SciPy each reserve 41 MB a core, for up to 64 cores, and leave it untouched.
RESERVED_MEMORY = 96 * MB * min(os.cpu_count() or 1, 64)


def launch(command: Command, cleanup: ExitStack) -> Launched:
    guard = cleanup.enter_context(Guard())
    process = subprocess.Popen(
        ["/bin/sh", "-c", f'{ulimits(command.limits)}; exec "$@"', "sh", *command.argv],
        env={**command.env, **guard.env},
        cwd=command.cwd,
        stdin=command.stdin,
        stdout=command.output,
        stderr=command.output,
        pass_fds=command.pass_fds,
        start_new_session=True,
    )
    return guarded(process, guard)


def guarded(process: subprocess.Popen[bytes], guard: Guard) -> Launched:
    """Hand the guard a process that leads its own session, and carries the guard's mark."""
    guard.watch(process.pid)

    def kill_tree() -> None:
        from errands.sandbox.tree import sweep

        signal_group(process.pid, signal.SIGSTOP)  # Frozen, they neither multiply nor orphan their children.
        sweep(process.pid if process.returncode is None else None, guard.mark, guard.since)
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
