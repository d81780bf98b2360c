"""Starting a child inside bubblewrap, and telling a sandbox that failed from a program that did."""

import json
import os
import select
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack

from errands.sandbox import arguments, root, seccomp
from errands.sandbox.forwards import Relay, listening_first, receive_listener
from errands.sandbox.guard import Guard
from errands.sandbox.launch import Command, Launched, StartError, descriptor_of
from errands.sandbox.posix import signal_group
from errands.sandbox.rules import Confinement
from errands.sandbox.view import view_of

PATIENCE_SECONDS = 60
LONGEST_COMPLAINT = 4096


class Handshake(ExitStack):
    """The descriptors that bubblewrap inherits, and our ends of them. All close when the block ends."""

    def __init__(self) -> None:
        super().__init__()
        self.inherited: list[int] = []
        self.lent = self.enter_context(ExitStack())
        self.info, self.their_info = self._line()  # bubblewrap names the sandbox's first process.
        self.mapped, self.their_mapped = self._line()  # We say that its users are mapped.
        self.ports, self.their_ports = self._line()  # The listening sockets come out.

    def lend(self, content: bytes) -> str:
        self.inherited.append(self.lent.enter_context(descriptor_of(content)))
        return str(self.inherited[-1])

    def _line(self) -> tuple[socket.socket, int]:
        ours, theirs = socket.socketpair()
        self.enter_context(ours).settimeout(PATIENCE_SECONDS)
        self.lent.enter_context(theirs).setblocking(True)
        return ours, theirs.fileno()


def launch(command: Command, confinement: Confinement, pipe: int, cleanup: ExitStack) -> Launched:
    """Return once the sandbox stands and the program is about to run. `pipe` carries the command's output."""
    with Handshake() as handshake, ExitStack() as on_failure:
        argv = _command_line(command, confinement, handshake)
        guard = cleanup.enter_context(Guard())
        process = subprocess.Popen(
            argv,
            env=guard.env,
            stdin=command.stdin,
            stdout=command.output,
            stderr=command.output,
            pass_fds=[*command.pass_fds, *handshake.inherited],
            start_new_session=True,
        )
        on_failure.callback(process.wait)
        on_failure.callback(signal_group, process.pid, signal.SIGKILL)
        handshake.lent.close()
        leader = first_pid(handshake.info, pipe)
        on_failure.callback(signal_group, leader, signal.SIGKILL)
        guard.watch(leader)
        if root.must_step_down():
            root.map_users(leader)
            handshake.mapped.send(b".")
        await_ready(process, pipe)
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
    first, program = arguments.first_process(command.limits), command.argv
    if root.must_step_down():
        view, user = root.prepare(command, confinement, view), (root.NOBODY, root.NOBODY)
        first = [*root.step_down_command(), *first]
        options += ["--userns-block-fd", str(handshake.their_mapped), *root.KEEP_CAPABILITIES]
        handshake.inherited.append(handshake.their_mapped)
    if confinement.forwards:
        program = listening_first(program, handshake.their_ports, confinement.forwards)
        handshake.inherited.append(handshake.their_ports)
    words = [*arguments.options(command, view, user, handshake.lend), *options]
    return [*invocation(words, handshake), *first, *program]


def invocation(options: list[str], handshake: Handshake) -> list[str]:
    """bubblewrap with its options, which go through a descriptor, since anyone can read a command line."""
    if not (bwrap := shutil.which("bwrap")):
        raise StartError("the sandbox cannot start: bwrap is not on the PATH")
    return [bwrap, "--args", handshake.lend(b"".join(os.fsencode(word) + b"\0" for word in options))]


def first_pid(info: socket.socket, pipe: int) -> int:
    """Our number for the sandbox's process 1. The whole report is read, or writing its end would kill bubblewrap."""
    report = b""
    while not report.rstrip().endswith(b"}"):
        if not (chunk := info.recv(1024)):
            raise _failure(pipe)
        report += chunk
    return int(json.loads(report)["child-pid"])


def await_ready(process: subprocess.Popen[bytes], pipe: int) -> None:
    """All output before READY is the sandbox's own, and all after it is the program's."""
    said = b""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        ended = process.poll() is not None
        if _readable(pipe, milliseconds=0 if ended else 10):
            if (byte := os.read(pipe, 1)) == arguments.READY:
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
