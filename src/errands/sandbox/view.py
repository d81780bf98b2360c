"""The file system that a confined program sees, as layers: each path is ruled by the deepest layer that holds it.

Every layer lies at its real path, and the symbolic links that led to it are made again. So a file has one place
inside, and hiding that place hides it under every name.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from pathlib import Path

import msgspec

from errands.core.errors import InputError
from errands.sandbox.rules import Confinement
from errands.sandbox.system import interpreter_paths, own_packages, system

# The sandbox has its own of these, which a folder of the machine's would cover.
PRIVATE = frozenset(map(Path, ("/", "/tmp", "/dev", "/dev/shm", "/etc")))
MOST_LINKS = 40


class Access(Enum):
    READ = auto()
    WRITE = auto()
    HIDE = auto()
    COPY = auto()  # A read-only copy of a file, in place of the file.


class View(msgspec.Struct, frozen=True):
    layers: Mapping[Path, Access]
    links: Mapping[Path, str]

    def above(self, path: Path) -> Access:
        """What would rule `path` if it had no layer of its own."""
        return next((self.layers[parent] for parent in path.parents if parent in self.layers), Access.HIDE)

    def mounts(self) -> list[tuple[Path, Access]]:
        """The layers that change anything, outermost first."""
        changes = [(path, access) for path, access in self.layers.items() if access is not self.above(path)]
        # A mount point cannot be renamed. Otherwise a program could move a layer's folder from under the next start.
        pins = {parent for path, _ in changes for parent in path.parents if self._loose(parent)}
        return sorted(changes + [(pin, Access.WRITE) for pin in pins], key=lambda mount: mount[0].parts)

    def missing_links(self) -> dict[Path, str]:
        return {link: target for link, target in self.links.items() if self.above(link) is Access.HIDE}

    def _loose(self, folder: Path) -> bool:
        return self.above(folder) is Access.WRITE and self.layers.get(folder, Access.WRITE) is Access.WRITE


def view_of(confinement: Confinement) -> View:
    links: dict[Path, str] = {}
    layers = {_shown(path, links): Access.WRITE for path in confinement.writable}
    layers |= {_shown(path, links): Access.READ for path in confinement.read_only}
    asked = View(layers, links)
    _refuse_planted_links(asked)
    hidden = [*_private_folders(asked), *(_resolve(path, {}) for path in confinement.hidden)]
    base = _base_view()
    view = View(
        {**base.layers, **layers, **_own_layers(), **dict.fromkeys(hidden, Access.HIDE)}, {**base.links, **links}
    )
    return _with_mount_points(view, hidden)


@cache
def _base_view() -> View:
    links: dict[Path, str] = {}
    shown = _existing([*map(Path, system().shown), *interpreter_paths()])
    layers = dict.fromkeys(_existing(map(Path, system().hidden)), Access.HIDE)
    return View(layers | {_resolve(path, links): Access.READ for path in shown}, links)


@cache
def _own_layers() -> dict[Path, Access]:
    """Errands itself, as far as an agent needs it."""
    shown = _existing(package / part for package in own_packages() for part in system().own_parts)
    return dict.fromkeys(own_packages(), Access.HIDE) | dict.fromkeys(shown, Access.READ)


def _private_folders(asked: View) -> list[Path]:
    """The home folder, and the working folder unless it was asked for: either may lie under /usr."""
    folders = []
    with suppress(RuntimeError):  # A user need not have a home.
        folders.append(Path.home().resolve())
    with suppress(FileNotFoundError):
        if (working := Path.cwd()) not in asked.layers and asked.above(working) is Access.HIDE:
            folders.append(working)
    return [folder for folder in _existing(folders) if not _runs_programs(folder)]


@cache
def _runs_programs(folder: Path) -> bool:
    needed = [*map(Path, system().needed), *(path.resolve() for path in interpreter_paths())]
    return _base_view().layers.get(folder) is Access.READ or any(map(folder.is_relative_to, needed))


def _with_mount_points(view: View, hidden: Iterable[Path]) -> View:
    """Only what exists can be covered, and a run folder or a cache that appears later must not show through."""
    layers = dict(view.layers)
    for path in hidden:
        if view.above(path) is not Access.HIDE and not os.path.lexists(path):
            try:
                path.mkdir(parents=True, exist_ok=True)
            except OSError:  # Then we cannot put anything there later either.
                layers.pop(path, None)
    return View(layers, view.links)


def _refuse_planted_links(asked: View) -> None:
    """An earlier program may have left a link in its workspace, to have us show whatever it points at."""
    for link in asked.links:
        if asked.above(link) is Access.WRITE:
            raise InputError(
                f"cannot show {link} in the sandbox: it is a symbolic link in a writable folder; remove it"
            )


def _shown(path: Path, links: dict[Path, str]) -> Path:
    real = _resolve(path, links)
    if not os.path.lexists(real):
        raise InputError(f"cannot show {path} in the sandbox: it does not exist or cannot be reached; check the path")
    if real in PRIVATE or real.is_relative_to("/proc"):
        raise InputError(f"cannot show {path} in the sandbox, which has its own; use a folder made for the purpose")
    return real


def _resolve(path: Path, links: dict[Path, str]) -> Path:
    """The real path. Each symbolic link on the way is added to `links`."""
    real, ahead, followed = Path("/"), list(reversed(Path(path).absolute().parts)), 0
    while ahead:
        step = real.parent if (name := ahead.pop()) == ".." else real / name.replace("//", "/")
        try:
            target = step.readlink()
        except OSError:
            real = step
            continue
        if (followed := followed + 1) > MOST_LINKS:
            raise InputError(f"cannot follow {path}: its symbolic links form a loop; mend them")
        links[step] = str(target)
        ahead += reversed(target.parts)
    return real


def _existing(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if os.access(path, os.F_OK)]
