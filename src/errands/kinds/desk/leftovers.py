"""Keeping the files that an agent left in its workspace and did not deliver."""

import logging
import stat
from pathlib import Path

from errands.files.workspace import INPUTS, OUTPUT, ConfinedFolder, FolderError

log = logging.getLogger(__name__)


def keep_leftovers(workspace: ConfinedFolder, target: Path) -> None:
    """Copy each ordinary file outside `inputs/` and `output/`. A folder beyond the limits costs only itself."""
    for entry in sorted(workspace.root.iterdir()):
        if entry.name in (INPUTS, OUTPUT) or entry.is_symlink():
            continue
        try:
            files = workspace.scan(entry.name).files if entry.is_dir() else {entry.name: entry.lstat()}
        except FolderError as refusal:
            log.warning(f"The agent's folder {entry.name!r} is not kept: {refusal}")
            continue
        for path, found in files.items():
            try:
                with workspace.open(path) as content:
                    target.mkdir(parents=True, exist_ok=True)
                    ConfinedFolder(target).write(path, content, 0o755 if found.st_mode & stat.S_IXUSR else 0o644)
            except FolderError as refusal:
                log.warning(f"The agent's file {path!r} is not kept: {refusal}")
