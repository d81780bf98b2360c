"""The interface of an export format."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

import msgspec

from errands.core.codec import JsonObject
from errands.core.kind import Kind
from errands.files.workspace import ConfinedFolder
from errands.formats.published import PublishedEpisode


class Options(msgspec.Struct, frozen=True, kw_only=True):
    runs: int  # How many the export holds.
    min_reward: float | None = None
    source_split: str = "local"


class ExportWriter(Protocol):
    """It gets each run's episodes together, in the order of task id and repeat, and must not keep them."""

    def add(self, episode: PublishedEpisode) -> None: ...

    def end_run(self) -> None: ...

    def finish(self) -> JsonObject:
        """Complete the files, and say how many of each thing they hold."""


class Format(Protocol):
    """A module of one format."""

    def holds(self, kind: Kind) -> bool:
        """Whether runs of this kind can be written in it."""

    def writing(self, folder: Path, options: Options) -> AbstractContextManager[ExportWriter]: ...


def place_files(episode: PublishedEpisode, folder: Path, without: str = "") -> Iterator[str]:
    """Copy the deliverables under their own names, less the prefix `without`, and yield each name."""
    for file, source in episode.files.items():
        folder.mkdir(parents=True, exist_ok=True)
        with source.open("rb") as content:
            ConfinedFolder(folder).write(name := file.path.removeprefix(without), content)
        yield name
