"""Replacing one of a run's files."""

import os
from collections.abc import Iterable
from pathlib import Path


def replace_file(path: Path, content: Iterable[bytes]) -> None:
    """A kill at any moment leaves either the old file or the new one."""
    scratch = path.with_name(f".{path.name}")
    with scratch.open("wb") as file:
        file.writelines(content)
        file.flush()
        os.fsync(file.fileno())
    scratch.replace(path)
