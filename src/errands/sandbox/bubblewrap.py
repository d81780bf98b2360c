"""Starting a child inside bubblewrap, and telling a sandbox that failed from a program that did."""

import json
import os
import resource
import select
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

from errands.sandbox import root, seccomp
from errands.sandbox.forwards import Relay, listening_first, receive_listener
from errands.sandbox.launch import (
    Command,
    Launched,
    Reaper,
    StartError,
    descriptor_of,
    signal_group,
    ulimits,
    watched,
    within,
)
from errands.sandbox.rules import Confinement, Limits, Mask
from errands.sandbox.view import Access, FileView, interpreter_env, view_of

# Turns content into the number of a descriptor that bubblewrap inherits.
Lend: TypeAlias = Callable[[bytes], str]

HOME = "/tmp/.home"
READY = b"\0"

ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--hostname", "sandbox", "--new-session", "--as-pid-1", "--cap-drop", "ALL", "--clearenv"),
)


def _first_process(limits: Limits) -> list[str]:
    """A shell that sets the limits, writes READY, and runs the words that follow it.

    It stays as process 1 and reaps orphans. The kernel ends everything inside when it exits, and bubblewrap waits for
    that; with its own process 1, bubblewrap would exit first and leave a zombie.
    """
    processes = within(resource.RLIMIT_NPROC, limits.processes + 1)
    count = f"{{ ulimit -u {processes} 2>/dev/null || ulimit -p {processes}; }}"  # Bash's spelling, then dash's.
    return ["/bin/sh", "-c", f'{ulimits(limits)} && {count} && (printf "\\0" && exec "$@"); exit $?', "sh"]


def _options(command: Command, view: FileView, user: tuple[int, int], lend: Lend) -> Iterator[str]:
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


PATIENCE_SECONDS = 60
LONGEST_COMPLAINT = 4096


class Handshake(ExitStack):
    """The descriptors that bubblewrap inherits, and our ends of them. All close when the block ends."""

    def __init__(self) -> None:
        super().__init__()
        self.inherited: list[int] = []
        self.lent = self.enter_context(ExitStack())
        self.info, self.their_info = self._socket_pair()  # bubblewrap names the sandbox's first process.
        self.mapped, self.their_mapped = self._socket_pair()  # We say that its users are mapped.
        self.ports, self.their_ports = self._socket_pair()  # The listening sockets come out.

    def lend(self, content: bytes) -> str:
        self.inherited.append(self.lent.enter_context(descriptor_of(content)))
        return str(self.inherited[-1])

    def _socket_pair(self) -> tuple[socket.socket, int]:
        ours, theirs = socket.socketpair()
        self.enter_context(ours).settimeout(PATIENCE_SECONDS)
        self.lent.enter_context(theirs).setblocking(True)
        return ours, theirs.fileno()


def launch_confined(command: Command, confinement: Confinement, pipe: int, cleanup: ExitStack) -> Launched:
    """Return once the sandbox stands and the program is about to run. `pipe` carries the command's output."""
    with Handshake() as handshake, ExitStack() as on_failure:
        argv = _command_line(command, confinement, handshake)
        reaper = cleanup.enter_context(Reaper())
        process = command.spawn(argv, reaper.env, more_fds=handshake.inherited)
        on_failure.callback(process.wait)
        on_failure.callback(signal_group, process.pid, signal.SIGKILL)
        handshake.lent.close()
        leader = _first_pid(handshake.info, pipe)
        on_failure.callback(signal_group, leader, signal.SIGKILL)
        reaper.watch(leader)
        if root.must_step_down():
            root.map_users(leader)
            handshake.mapped.send(b".")
        _await_ready(process, pipe)
        for target in confinement.forwards.values():
            if not (listener := receive_listener(handshake.ports)):
                raise _failure(pipe)
            cleanup.callback(Relay(listener, target).close)
        on_failure.pop_all()
    return Launched(process, lambda: signal_group(leader, signal.SIGKILL))


def _command_line(command: Command, confinement: Confinement, handshake: Handshake) -> list[str]:
    view, user = view_of(confinement), (os.getuid(), os.getgid())
    options = ["--info-fd", str(handshake.their_info), "--seccomp", handshake.lend(seccomp.program())]
    handshake.inherited.append(handshake.their_info)
    first, program = _first_process(command.limits), command.argv
    if root.must_step_down():
        view, user = root.prepare(command, confinement, view), (root.NOBODY, root.NOBODY)
        first = [*root.step_down_command(), *first]
        options += ["--userns-block-fd", str(handshake.their_mapped), *root.KEEP_CAPABILITIES]
        handshake.inherited.append(handshake.their_mapped)
    if confinement.forwards:
        program = listening_first(program, handshake.their_ports, confinement.forwards)
        handshake.inherited.append(handshake.their_ports)
    words = [*_options(command, view, user, handshake.lend), *options]
    return [*_invocation(words, handshake), *first, *program]


def _invocation(options: list[str], handshake: Handshake) -> list[str]:
    """bubblewrap with its options, which go through a descriptor, since anyone can read a command line."""
    if not (bwrap := shutil.which("bwrap")):
        raise StartError("the sandbox cannot start: bwrap is not on the PATH")
    return [bwrap, "--args", handshake.lend(b"".join(os.fsencode(word) + b"\0" for word in options))]


def _first_pid(info: socket.socket, pipe: int) -> int:
    """Our number for the sandbox's process 1. The whole report is read, or writing its end would kill bubblewrap."""
    report = b""
    while not report.rstrip().endswith(b"}"):
        if not (chunk := info.recv(1024)):
            raise _failure(pipe)
        report += chunk
    return int(json.loads(report)["child-pid"])


def _await_ready(process: subprocess.Popen[bytes], pipe: int) -> None:
    """All output before READY is the sandbox's own, and all after it is the program's."""
    said = b""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        ended = process.poll() is not None
        if _readable(pipe, milliseconds=0 if ended else 10):
            if (byte := os.read(pipe, 1)) == READY:
                return
            said += byte
        elif ended:
            raise _failure(pipe, said)
    raise StartError(f"the sandbox cannot start: bubblewrap was not ready after {PATIENCE_SECONDS} seconds")


def _failure(pipe: int, said: bytes = b"") -> StartError:
    if _readable(pipe, milliseconds=0):
        said += os.read(pipe, LONGEST_COMPLAINT)
    complaint = " ".join(said.decode(errors="replace").split()) or "bubblewrap ended without a word"
    return StartError(f"the sandbox cannot start: {complaint}")


def _readable(pipe: int, milliseconds: int) -> bool:
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    return bool(poll.poll(milliseconds))


# Root keeps its rights over files and users, and loses those that could lift a cover.
_ROOT_KEEPS = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETUID", "SETGID", "SETFCAP")
# Each remount reads the whole table of mounts. Further folders are read-only by their mode, which root may ignore.
_MOST_REMOUNTS = 16


def launch_masked(command: Command, mask: Mask, pipe: int, cleanup: ExitStack) -> Launched:
    """Start a child that sees the machine as it is, but for the mask's paths. Returns once they are covered.

    The child keeps its network, its user and its process numbers. It has a user namespace of its own, so the kernel
    refuses it the files, memory and environment of processes outside, which /proc would otherwise lead to.
    """
    with Handshake() as handshake, ExitStack() as on_failure:
        options = ["--unshare-user", "--cap-drop", "ALL", "--dev-bind", "/", "/", *_covers(mask)]
        if os.geteuid() == 0:
            options += [word for name in _ROOT_KEEPS for word in ("--cap-add", f"CAP_{name}")]
        if maps_users := root.must_step_down():
            options += ["--info-fd", str(handshake.their_info), "--userns-block-fd", str(handshake.their_mapped)]
            handshake.inherited += [handshake.their_info, handshake.their_mapped]
        shell = ["/bin/sh", "-c", f'{ulimits(command.limits)}; printf "\\0"; exec "$@"', "sh"]
        argv = [*_invocation(options, handshake), *shell, *command.argv]
        reaper = cleanup.enter_context(Reaper())
        process = command.spawn(argv, {**command.env, **reaper.env}, cwd=command.cwd, more_fds=handshake.inherited)
        on_failure.callback(process.wait)
        on_failure.callback(signal_group, process.pid, signal.SIGKILL)
        launched = watched(process, reaper)
        handshake.lent.close()
        if maps_users:
            root.map_users(_first_pid(handshake.info, pipe))
            handshake.mapped.send(b".")
        _await_ready(process, pipe)
        on_failure.pop_all()
    return launched


def _covers(mask: Mask) -> Iterator[str]:
    """A covered folder refuses writes, so that nothing is put there only to vanish."""
    paths = dict.fromkeys(path.resolve() for path in mask.hidden if os.access(path, os.F_OK))
    for number, path in enumerate(path for path in paths if paths.keys().isdisjoint(path.parents)):
        if not path.is_dir():
            yield from ("--ro-bind", "/dev/null", str(path))
        elif number < _MOST_REMOUNTS:
            yield from ("--tmpfs", str(path), "--remount-ro", str(path))
        else:
            yield from ("--perms", "0555", "--tmpfs", str(path))
