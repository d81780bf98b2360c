"""The options and the first command that bubblewrap is given."""

import os
import resource
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from errands.sandbox.launch import Command
from errands.sandbox.posix import ulimits, within
from errands.sandbox.rules import Limits
from errands.sandbox.system import interpreter_env
from errands.sandbox.view import Access, View

# Turns content into the number of a descriptor that bubblewrap inherits.
Lend: TypeAlias = Callable[[bytes], str]

HOME = "/tmp/.home"
READY = b"\0"

ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--hostname", "sandbox", "--new-session", "--as-pid-1", "--cap-drop", "ALL", "--clearenv"),
)


def first_process(limits: Limits) -> list[str]:
    """A shell that sets the limits, writes READY, and runs the words that follow it.

    It stays as process 1 and reaps orphans. The kernel ends everything inside when it exits, and bubblewrap waits for
    that; with its own process 1, bubblewrap would exit first and leave a zombie.
    """
    processes = within(resource.RLIMIT_NPROC, limits.processes + 1)
    count = f"{{ ulimit -u {processes} 2>/dev/null || ulimit -p {processes}; }}"  # Bash's spelling, then dash's.
    return ["/bin/sh", "-c", f'{ulimits(limits)} && {count} && (printf "\\0" && exec "$@"); exit $?', "sh"]


def options(command: Command, view: View, user: tuple[int, int], lend: Lend) -> Iterator[str]:
    yield from ISOLATION
    for name, value in {"HOME": HOME, **interpreter_env(), **command.env}.items():
        yield from ("--setenv", name, value)
    yield from _private_folders(command.limits)
    yield from _identity(*user, lend)
    mounts = view.mounts()
    for path, access in mounts:
        yield from _mount(path, access, lend)
    for link, target in view.missing_links().items():
        yield from ("--dir", str(link.parent), "--symlink", target, str(link))
    working = str(command.cwd.resolve()) if command.cwd else "/tmp"
    yield from ("--dir", working, "--chdir", working)
    # Last, because the mount points of deeper layers had to be made in these.
    for folder in [*(path for path, access in mounts if access is Access.HIDE and path.is_dir()), "/dev", "/"]:
        yield from ("--remount-ro", str(folder))


def _private_folders(limits: Limits) -> Iterator[str]:
    yield from ("--proc", "/proc", "--dev", "/dev")
    for folder in ("/tmp", "/dev/shm"):
        yield from ("--perms", "1777", "--size", str(limits.temp_size), "--tmpfs", folder)
    yield from ("--perms", "0777", "--dir", HOME)


def _identity(uid: int, gid: int, lend: Lend) -> Iterator[str]:
    """Stand-ins for files that programs expect, whose originals would name the machine's users and neighbours."""
    files = {
        "/etc/passwd": f"sandbox:x:{uid}:{gid}::{HOME}:/bin/sh\n",
        "/etc/group": f"sandbox:x:{gid}:\n",
        "/etc/hosts": "127.0.0.1 localhost sandbox\n",
    }
    for path, content in files.items():
        yield from ("--perms", "0644", "--file", lend(content.encode()), path)


def _mount(path: Path, access: Access, lend: Lend) -> tuple[str, ...]:
    name = str(path)
    parents = ("--dir", str(path.parent))  # Left to itself, bubblewrap may make them for their owner alone.
    match access:
        case Access.READ:
            return (*parents, "--ro-bind", name, name)
        case Access.WRITE:
            return (*parents, "--bind", name, name)
        case Access.COPY:
            mode = "0555" if os.access(path, os.X_OK) else "0444"
            return (*parents, "--perms", mode, "--ro-bind-data", lend(path.read_bytes()), name)
        case Access.HIDE:
            return ("--tmpfs", name) if path.is_dir() else ("--ro-bind", "/dev/null", name)
