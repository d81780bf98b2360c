"""Where the system, the interpreter and its packages are on this machine."""

import os
import site
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec

from errands.core.data import load_data


class System(msgspec.Struct, frozen=True):
    """See system.toml."""

    shown: list[str]
    hidden: list[str]
    needed: list[str]
    prefix_parts: list[str]
    conda_parts: list[str]
    project_files: list[str]
    own_parts: list[str]


@cache
def system() -> System:
    return load_data(__file__, "system.toml", System)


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
