"""The records that Errands adds to an export, beyond the format's fields, so that an import gives the same report."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from errands.core.codec import encode, file_digest
from errands.core.errors import InputError
from errands.core.ledger import Entry
from errands.core.verdict import Verdict
from errands.files.workspace import FolderError, StoredFile, split
from errands.formats.builder import Draft, Heading
from errands.formats.foreign import fields_of
from errands.models.track import Inference
from errands.runs import records
from errands.runs.judgements import Vote
from errands.runs.recorded import RecordedTask
from errands.runs.records import Attempt, Manifest, Result

T = TypeVar("T")
FORMAT_VERSION = 1


class PublishedRun(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int
    id: str
    name: str  # That of its folder.
    agent_version_id: str
    manifest: Manifest

    @property
    def heading(self) -> Heading:
        kind, version = self.manifest.kind, self.agent_version_id
        return Heading(name=self.name, kind=kind, run_id=self.id, agent_version_id=version, original=self.manifest)


class Evidence(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An episode's results, votes and attempt, as an export stores them."""

    format_version: int
    result: Result  # As it was before any judge.
    judged: Verdict | None = None
    earlier: tuple[Result, ...] = ()  # Of attempts that were tried again, and may have been paid for.
    votes: tuple[Vote, ...] = ()
    attempt: Attempt | None = None  # Without the ledger and the track, where the format holds those.
    run: PublishedRun | None = None  # These two, where the format has no table for them.
    task: RecordedTask | None = None

    @property
    def verdict(self) -> Verdict:
        return self.judged or self.result.verdict

    def restore(
        self,
        draft: Draft,
        ledger: tuple[Entry[object], ...],
        track: tuple[Inference, ...],
        locate: Callable[[StoredFile], Path],
    ) -> None:
        """Add the episode to a run, with those of its deliverables that are where `locate` says."""
        for result in self.earlier:
            draft.add(result)
        attempt = self.attempt and replace(self.attempt, ledger=ledger or self.attempt.ledger, inference=track)
        draft.add(self.result, attempt)
        for vote in self.votes:
            draft.add_vote(vote)
        for file in filter(is_placeable, self.result.delivery.files if self.result.delivery else ()):
            if (path := locate(file)).is_file() and file_digest(path) == file.sha256:
                with path.open("rb") as content:
                    draft.files.add(file.path, content)


def is_placeable(file: StoredFile) -> bool:
    """Whether its name stays inside any folder. An archive can give any name."""
    try:
        return bool(split(file.path))
    except FolderError:
        return False


def read_own(value: object, shape: type[T], place: str) -> T | None:
    """A record that Errands wrote, or None if there is none."""
    if not isinstance(version := fields_of(value).get("format_version"), int):
        return None
    run = fields_of(fields_of(value).get("run") or value)
    if version > FORMAT_VERSION or fields_of(run.get("manifest")).get("format_version", 1) != records.FORMAT_VERSION:
        raise InputError(f"{place} was written by a later release of Errands; upgrade Errands")
    try:
        return msgspec.json.decode(encode(value), type=shape)
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{place}: {error}; get the archive again from its source") from error
