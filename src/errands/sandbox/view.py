"""The file system that a confined program sees, as layers: each path is ruled by the deepest layer that holds it.

Every layer lies at its real path, and the symbolic links that led to it are made again. So a file has one place
inside, and hiding that place hides it under every name.
"""

import os
import site
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from pathlib import Path

import msgspec

from errands.core.data import load_data
from errands.core.errors import InputError
from errands.sandbox.rules import Confinement


class SystemPaths(msgspec.Struct, frozen=True):
    """The lists in system.toml: which paths of the machine the sandbox shows."""

    shown: list[str]
    hidden: list[str]
    needed: list[str]
    prefix_parts: list[str]
    conda_parts: list[str]
    project_files: list[str]
    own_parts: list[str]


@cache
def system() -> SystemPaths:
    return load_data(__file__, "system.toml", SystemPaths)


def interpreter_paths() -> list[Path]:
    """What is installed. Not `sys.path`, which also holds the working folder and whatever a program has added."""
    paths = [Path(sys.executable), Path(__file__).parents[1]]
    for prefix in map(Path, {sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix}):
        conda = system().conda_parts if (prefix / "conda-meta").is_dir() else []
        paths += [prefix / part for part in system().prefix_parts + conda]
    for folder in map(Path, [*site.getsitepackages(), *_user_site()]):
        paths += [folder, *_linked_from(folder)]
    return paths + list(_mapped_by_setuptools())


@cache
def own_packages() -> set[Path]:
    """The folder of each copy of Errands that is installed, this one among them."""
    folders = (folder for path in interpreter_paths() for folder in (path, path / "errands"))
    return {folder.resolve() for folder in folders if folder.name == "errands" and (folder / "__init__.py").is_file()}


def interpreter_env() -> dict[str, str]:
    """What `python` needs in order to mean the same inside, where the home folder is another."""
    env = {"PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"}
    return env | ({"PYTHONUSERBASE": site.getuserbase()} if _user_site() else {})


def _user_site() -> list[str]:
    folder = site.getusersitepackages()
    return [folder] if site.ENABLE_USER_SITE and Path(folder).is_dir() else []


def _linked_from(site_folder: Path) -> Iterator[Path]:
    """Editable installs, which a .pth file adds to the import path."""
    for file in site_folder.glob("*.pth"):
        for line in os.fsdecode(file.read_bytes()).splitlines():
            if line.strip() and not line.startswith(("#", "import ", "import\t")):
                yield from _importable(site_folder / line.rstrip())


def _importable(folder: Path) -> list[Path]:
    if not any(os.path.lexists(folder / name) for name in system().project_files):
        return [folder]
    return [*folder.glob("*.py"), *(marker.parent for marker in folder.glob("*/__init__.py"))]


def _mapped_by_setuptools() -> Iterator[Path]:
    """Editable installs that use an import hook, which maps each name to a package or to a module less its suffix."""
    for name, module in sys.modules.copy().items():
        if name.startswith("__editable___"):
            for target in getattr(module, "MAPPING", {}).values():
                yield from (Path(target), Path(f"{target}.py"))


# The sandbox has its own of these, which a folder of the machine's would cover.
PRIVATE = frozenset(map(Path, ("/", "/tmp", "/dev", "/dev/shm", "/etc")))
MOST_LINKS = 40


class Access(Enum):
    READ = auto()
    WRITE = auto()
    HIDE = auto()
    COPY = auto()  # A read-only copy of a file, in place of the file.


class FileView(msgspec.Struct, frozen=True):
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


def view_of(confinement: Confinement) -> FileView:
    links: dict[Path, str] = {}
    layers = {_shown(path, links): Access.WRITE for path in confinement.writable}
    layers |= {_shown(path, links): Access.READ for path in confinement.read_only}
    asked = FileView(layers, links)
    _refuse_planted_links(asked)
    hidden = [*_private_folders(asked), *(_resolve(path, {}) for path in confinement.hidden)]
    base = _base_view()
    view = FileView(
        {**base.layers, **layers, **_own_layers(), **dict.fromkeys(hidden, Access.HIDE)}, {**base.links, **links}
    )
    return _with_mount_points(view, hidden)


@cache
def _base_view() -> FileView:
    links: dict[Path, str] = {}
    shown = _existing([*map(Path, system().shown), *interpreter_paths()])
    layers = dict.fromkeys(_existing(map(Path, system().hidden)), Access.HIDE)
    return FileView(layers | {_resolve(path, links): Access.READ for path in shown}, links)


@cache
def _own_layers() -> dict[Path, Access]:
    """Hide the Errands package, except for the parts that an agent needs."""
    shown = _existing(package / part for package in own_packages() for part in system().own_parts)
    return dict.fromkeys(own_packages(), Access.HIDE) | dict.fromkeys(shown, Access.READ)


def _private_folders(asked: FileView) -> list[Path]:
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


def _with_mount_points(view: FileView, hidden: Iterable[Path]) -> FileView:
    """Only what exists can be covered, and a run folder or a cache that appears later must not show through."""
    layers = dict(view.layers)
    for path in hidden:
        if view.above(path) is not Access.HIDE and not os.path.lexists(path):
            try:
                path.mkdir(parents=True, exist_ok=True)
            except OSError:  # Then we cannot put anything there later either.
                layers.pop(path, None)
    return FileView(layers, view.links)


def _refuse_planted_links(asked: FileView) -> None:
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
