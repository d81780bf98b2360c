"""What changes when root starts the sandbox: the program runs as `nobody`.

Dropping capabilities is not enough. The kernel exempts user 0 from the process limit, and lets it read root's own
files and leave set-user-ID programs in a workspace.
"""

import os
import shutil
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path

from errands.core.errors import InputError
from errands.sandbox.launch import Command, StartError
from errands.sandbox.rules import Confinement
from errands.sandbox.view import Access, FileView

NOBODY = 65534
MOST_PRIVATE_ENTRIES = 200

# bubblewrap leaves these to setpriv, which gives them all up before the program starts.
CAPABILITIES = ("CAP_SETUID", "CAP_SETGID", "CAP_SETPCAP", "CAP_DAC_READ_SEARCH")
KEEP_CAPABILITIES = tuple(word for name in CAPABILITIES for word in ("--cap-add", name))


def must_step_down() -> bool:
    """Root of a container that has only the one user is an ordinary user in disguise, with nobody to become."""
    return os.geteuid() == 0 and any(NOBODY in ids for ids in _known_ids("uid_map"))


def step_down_command() -> list[str]:
    if not (setpriv := shutil.which("setpriv", path="/usr/bin:/bin")):
        raise StartError("the sandbox cannot start: root needs setpriv to become another user")
    user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    return [setpriv, *user, "--inh-caps=-all", "--bounding-set=-all", "--"]


def map_users(pid: int) -> None:
    """Give the sandbox's user namespace all of our users. By itself, bubblewrap would map root alone."""
    for name in ("uid_map", "gid_map"):
        lines = (f"{ids.start} {ids.start} {len(ids)}\n" for ids in _known_ids(name))
        Path(f"/proc/{pid}/{name}").write_text("".join(lines))


def prepare(command: Command, confinement: Confinement, view: FileView) -> FileView:
    """Let `nobody` use what the program is given, and return the view in which it can."""
    for descriptor in (command.stdin, command.output):  # Opening /dev/stdin or /dev/stderr checks the owner.
        os.fchown(descriptor, NOBODY, NOBODY)
    _hand_over(view)
    return _made_readable(view, [Path(path).resolve() for path in confinement.read_only])


def _hand_over(view: FileView) -> None:
    """Make `nobody` the owner of what is writable. Root keeps its own access regardless."""
    for top, access in view.layers.items():
        if access is not Access.WRITE:
            continue
        _give(str(top), None)
        if not top.is_dir():
            continue
        for folder, folders, files, descriptor in os.fwalk(top):
            kept = {name for name in folders + files if view.layers.get(Path(folder, name)) is Access.HIDE}
            folders[:] = set(folders) - kept
            for name in {*folders, *files} - kept:
                _give(name, descriptor)


def _made_readable(view: FileView, shown: list[Path]) -> FileView:
    """Replace what only root may read: a file by a copy, and a folder by an open one with the same entries."""
    layers, links = dict(view.layers), dict(view.links)
    for top in shown:
        waiting = [top] if view.layers[top] is Access.READ else []
        while waiting:
            path = waiting.pop()
            if path.is_symlink():
                links[path] = str(path.readlink())
            elif _open_to_nobody(path):
                layers[path] = Access.READ
            elif path.is_file():
                layers[path] = Access.COPY
            elif path.is_dir():
                layers[path] = Access.HIDE
                waiting += [entry for entry in path.iterdir() if entry not in view.layers]
            if len(layers) - len(view.layers) > MOST_PRIVATE_ENTRIES:
                raise InputError(f"cannot show {top} in the sandbox: only root may read it; run chmod -R o+rX on it")
    return FileView(layers, links)


def _give(name: str, folder: int | None) -> None:
    with suppress(FileNotFoundError):
        found = os.lstat(name, dir_fd=folder)
        linked_elsewhere = found.st_nlink > 1 and not stat.S_ISDIR(found.st_mode)
        if found.st_uid != NOBODY and not linked_elsewhere:
            os.chown(name, NOBODY, NOBODY, dir_fd=folder, follow_symlinks=False)


def _open_to_nobody(path: Path) -> bool:
    found = path.stat()
    runs = stat.S_ISDIR(found.st_mode) or found.st_mode & stat.S_IXUSR
    needed = stat.S_IROTH | (stat.S_IXOTH if runs else 0)
    return found.st_uid == NOBODY or found.st_mode & needed == needed


@cache
def _known_ids(name: str) -> list[range]:
    rows = (map(int, line.split()) for line in Path("/proc/self", name).read_text().splitlines())
    return [range(first, first + count) for first, _, count in rows]
