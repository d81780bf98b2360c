"""How much a child may use, and what a confined one may reach."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from errands.core.errors import InputError, require_at_least

KB = 1024
MB = 1024 * KB
GB = 1024 * MB

# An unconfined child's descendants inherit this variable, which finds one that has left its session and its parent.
MARK = "ERRANDS_CHILD"


class Limits(msgspec.Struct, frozen=True, kw_only=True):
    """Sizes are in bytes. `processes` and `temp_size` bind only inside the sandbox."""

    memory: int = 4 * GB  # Resident, over the whole process tree.
    processes: int = 256  # The kernel counts threads too.
    file_size: int = 1 * GB
    output_kept: int = 64 * KB
    output_allowed: int = 16 * MB
    temp_size: int = 512 * MB

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            require_at_least(f"the {name} limit", getattr(self, name), 1)


class Confinement(msgspec.Struct, frozen=True, kw_only=True):
    """What is added to, or taken from, a read-only system and interpreter.

    Paths keep their names inside. Where they nest, the deepest decides; on one path, hidden beats read-only, and
    read-only beats writable.
    """

    read_only: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    forwards: Mapping[int, Path] = {}  # A port of 127.0.0.1 inside, and the Unix socket outside that it leads to.

    def __post_init__(self) -> None:
        for port in self.forwards:
            if not isinstance(port, int) or not 1024 <= port <= 65535:
                raise InputError(f"cannot forward port {port!r} into the sandbox; choose one from 1024 to 65535")


class Mask(msgspec.Struct, frozen=True):
    """Paths to hide from a program that otherwise runs as it would unconfined. One that does not exist is skipped."""

    hidden: Sequence[Path] = ()


def size_text(size: int) -> str:
    """A size as a person would say it."""
    for unit, name in ((GB, "GB"), (MB, "MB"), (KB, "KB")):
        if size >= unit:
            return f"{round(size / unit, 1):g} {name}"
    return f"{size} bytes"
