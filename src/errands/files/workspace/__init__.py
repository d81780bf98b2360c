"""A folder in which untrusted code works, and the store that keeps its files by hash."""

from errands.files.workspace.folder import ConfinedFolder, FolderError, FolderScan, split
from errands.files.workspace.store import FileStore, StoredFile
from errands.files.workspace.workspace import INPUTS, OUTPUT, TrackedFolder

__all__ = [
    "INPUTS",
    "OUTPUT",
    "ConfinedFolder",
    "FileStore",
    "FolderError",
    "FolderScan",
    "StoredFile",
    "TrackedFolder",
    "split",
]
