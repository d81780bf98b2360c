"""What the tools of one episode share."""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from errands.files.workspace import TrackedFolder
from errands.kinds.desk.settings import DeskSettings

if TYPE_CHECKING:
    from errands.files.documents import Document, Office


@dataclass
class ToolContext:
    """The first argument of every tool: the episode's working folder and settings."""

    workspace: TrackedFolder
    settings: DeskSettings
    interrupted: threading.Event = field(default_factory=threading.Event)
    last_read: "tuple[str, Document] | None" = None  # So that turning a page does not read the file again.

    @cached_property
    def office(self) -> "Office | None":
        from errands.kinds.desk.office import find_office

        return find_office()

    @contextmanager
    def copy_of(self, path: str) -> Iterator[Path]:
        """A private copy under the same name, for a library that opens paths itself and would follow a link."""
        with tempfile.TemporaryDirectory(dir=self.workspace.private_folder("copies")) as folder:
            with self.workspace.open(path) as source, (copy := Path(folder, PurePath(path).name)).open("wb") as target:
                shutil.copyfileobj(source, target)
            yield copy
