"""What the tools of one episode share."""

import base64
import shutil
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Generic, TypeVar

from errands.core.codec import JsonObject, file_digest
from errands.core.errors import InputError, ToolError
from errands.files.workspace import TrackedFolder
from errands.kinds.desk.settings import DeskSettings

if TYPE_CHECKING:
    from errands.files.documents import Document, Image, Office
    from errands.files.documents.model import Pictures
    from errands.kinds.desk.browser import Visit

EARLIER = "earlier"  # Copies of the deliverables that a request refines.
REFERENCE = "reference"  # Only the judge has it.
WORK = "work"  # Scratch files that a later request gets too.

_KEPT = 8
T = TypeVar("T")


class RecentResults(Generic[T]):
    """The last few results of slow work, by key."""

    def __init__(self) -> None:
        self.kept: dict[Hashable, T] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        self.kept[key] = result = self.kept.pop(key) if key in self.kept else make()
        if len(self.kept) > _KEPT:
            del self.kept[next(iter(self.kept))]
        return result


@dataclass
class ToolContext:
    """The first argument of every tool: the episode's working folder and settings."""

    workspace: TrackedFolder
    settings: DeskSettings
    interrupted: threading.Event = field(default_factory=threading.Event)
    documents: "RecentResults[Document]" = field(default_factory=RecentResults)
    visits: "RecentResults[Visit]" = field(default_factory=RecentResults)
    # By its hash, each picture from a call that warned of missing letters, and whether it was that call's only one.
    boxed: dict[str, bool] = field(default_factory=dict)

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

    def read(self, path: str, pictures: "Pictures") -> "Document":
        """A file of the workspace, as the document reader has it. Raises ToolError if it cannot be read."""
        with self.copy_of(path) as copy:
            return self.read_copy(copy, path, pictures)

    def read_copy(self, copy: Path, path: str, pictures: "Pictures") -> "Document":
        from errands.files.documents import read_document
        from errands.kinds.desk.fonts import with_font_note

        def read() -> "Document":
            document = read_document(copy, self.office, pictures)
            return with_font_note(document) if self.office else document

        file = file_digest(copy), copy.name
        if pictures == "none":  # Any reading has the text.
            pictures = next((each for each in ("all", "usual") if (file, each) in self.documents.kept), pictures)
        try:
            return self.documents.get((file, pictures), read)
        except InputError as error:
            raise ToolError(str(error).replace(str(copy), path)) from error


def shown_pictures(images: Sequence["Image"]) -> JsonObject:
    """The part of an observation that carries pictures."""
    shown = [
        {"label": image.label, "media_type": image.media_type, "data": base64.b64encode(image.data).decode()}
        for image in images
    ]
    return {"images": shown} if shown else {}
