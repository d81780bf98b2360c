"""Starting a child that sees the machine as it is, except for a few paths that bubblewrap covers.

The child keeps its network, its user and its process numbers. It has a user namespace of its own, so the kernel
refuses it the files, memory and environment of processes outside, which /proc would otherwise lead to.
"""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack

from errands.sandbox import bubblewrap, posix, root
from errands.sandbox.guard import Guard
from errands.sandbox.launch import Command, Launched
from errands.sandbox.rules import Mask

# Root keeps its rights over files and users, and loses those that could lift a cover.
_ROOT_KEEPS = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETUID", "SETGID", "SETFCAP")
# Each remount reads the whole table of mounts. Further folders are read-only by their mode, which root may ignore.
_MOST_REMOUNTS = 16


def launch(command: Command, mask: Mask, pipe: int, cleanup: ExitStack) -> Launched:
    """Return once the paths are covered and the program is about to run. `pipe` carries the command's output."""
    with bubblewrap.Handshake() as handshake, ExitStack() as on_failure:
        options = ["--unshare-user", "--cap-drop", "ALL", "--dev-bind", "/", "/", *_covers(mask)]
        if os.geteuid() == 0:
            options += [word for name in _ROOT_KEEPS for word in ("--cap-add", f"CAP_{name}")]
        if maps_users := root.must_step_down():
            options += ["--info-fd", str(handshake.their_info), "--userns-block-fd", str(handshake.their_mapped)]
            handshake.inherited += [handshake.their_info, handshake.their_mapped]
        shell = ["/bin/sh", "-c", f'{posix.ulimits(command.limits)}; printf "\\0"; exec "$@"', "sh"]
        argv = [*bubblewrap.invocation(options, handshake), *shell, *command.argv]
        guard = cleanup.enter_context(Guard())
        process = subprocess.Popen(
            argv,
            env={**command.env, **guard.env},
            cwd=command.cwd,
            stdin=command.stdin,
            stdout=command.output,
            stderr=command.output,
            pass_fds=[*command.pass_fds, *handshake.inherited],
            start_new_session=True,
        )
        on_failure.callback(process.wait)
        on_failure.callback(posix.signal_group, process.pid, signal.SIGKILL)
        launched = posix.guarded(process, guard)
        handshake.lent.close()
        if maps_users:
            root.map_users(bubblewrap.first_pid(handshake.info, pipe))
            handshake.mapped.send(b".")
        bubblewrap.await_ready(process, pipe)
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
