"""Writing a run folder, so that a kill at any moment loses nothing that was finished."""

import threading
import uuid
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import compress
from pathlib import Path
from typing import Self

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from errands.core.codec import encode, pretty
from errands.core.errors import ErrandsError, InputError
from errands.core.storage import new_folder
from errands.core.suite import Suite
from errands.runs.grading import result_of
from errands.runs.journal import discard_journal, read_journals
from errands.runs.lines import Appender, replace_file, whole_lines
from errands.runs.lock import RunLock
from errands.runs.options import RunOptions
from errands.runs.records import (
    LEDGERS,
    MANIFEST,
    SUITE,
    VERDICTS,
    AgentInfo,
    Job,
    Manifest,
    Result,
    SuiteInfo,
    keeps_journals,
)
from errands.runs.run import Run
from errands.runs.secrets import redactor_for
from errands.runs.standing import repair


def create_run(
    out: Path, suite: Suite, agent: AgentInfo, settings: RunOptions, isolated: bool | UnsetType = UNSET
) -> Run:
    """A new run folder with no episodes yet."""
    manifest = Manifest(
        id=str(uuid.uuid4()),
        kind=suite.kind,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        suite=SuiteInfo(suite.digest, len(suite.tasks), suite.description),
        agent=agent,
        settings=settings,
        isolated=isolated,
        kind_file=suite.definition.file,
        checks=suite.checks,
        composed={name: value for name, value in suite.settings.items() if name != "seed"},
    )
    with new_folder(out) as folder:
        suite.save(folder / SUITE)
        (folder / LEDGERS).touch()
        (folder / VERDICTS).touch()
        (folder / MANIFEST).write_bytes(pretty(manifest))
    run = Run(out)
    run.suite = suite
    return run


class RunWriter:
    """The one writer of a run. Any thread may use it."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.redactor = redactor_for(run.manifest.settings)
        self._has_journals = keeps_journals(run.manifest.agent, run.manifest.settings)
        self._offsets: dict[Job, int] = {}  # Of attempts that await their results.
        self._guard = threading.Lock()
        with ExitStack() as stack:
            stack.callback(RunLock(run.path).release)
            with self.writing():
                repair(run.path)
            self._files: dict[str, Appender] = {}
            for name in (LEDGERS, VERDICTS):
                self._files[name] = stack.enter_context(closing(Appender(run.path / name)))
                stack.callback(self._files[name].sync)
            self._grade_leftovers()
            self._stack = stack.pop_all()

    def add_attempt(self, job: Job, line: bytes) -> None:
        """Save an encoded attempt."""
        with self._guard, self.writing():
            self._offsets[job] = self._files[LEDGERS].append(self.redactor.json(line))

    def add_result(self, result: Result) -> None:
        """Save the result of the attempt last saved for its episode."""
        with self._guard, self.writing():
            placed = replace(result, offset=self._offsets.pop(result.job, None))
            self._files[VERDICTS].append(self.redactor.json(encode(placed)))
            if self._has_journals and result.is_scored:
                discard_journal(self.run.path, result.job)

    def change_settings(self, settings: RunOptions) -> None:
        self.redactor = redactor_for(settings)
        self._rewrite(replace(self.run.manifest, settings=settings))

    def mark_not_isolated(self) -> None:
        self._rewrite(replace(self.run.manifest, isolated=False))

    def mark_resumed_by(self, release: str) -> None:
        self._rewrite(replace(self.run.manifest, resumed_by=(*self.run.manifest.resumed_by, release)))

    def _rewrite(self, manifest: Manifest) -> None:
        self.run.manifest = manifest
        with self.writing():
            replace_file(self.run.path / MANIFEST, [pretty(manifest)])

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Turn a full disk into an error that says what to do."""
        try:
            yield
        except OSError as error:
            path, place = self.run.path, error.filename or self.run.path
            raise ErrandsError(
                f"cannot write to {place}: {error.strerror}; make room, then run `errands resume {path}`"
            ) from error

    def close(self) -> None:
        with self._guard:
            self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _grade_leftovers(self) -> None:
        """An attempt that was saved just before a kill is graded now, not played again."""
        ungraded = {}
        for offset in self._ungraded():
            with suppress(InputError):  # The line is damaged, so its episode is played again.
                ungraded[offset] = self.run.attempt_at(offset).job
        journalled = {saved.job for saved in read_journals(self.run.path)}
        if not (in_doubt := journalled.union(ungraded.values())):
            return
        scored = {result.job for result in self.run.history() if result.is_scored and result.job in in_doubt}
        for job in journalled & scored:  # The kill came between saving its result and clearing up.
            discard_journal(self.run.path, job)
        for offset, job in ungraded.items():
            if job not in scored:
                self._offsets[job] = offset
                self.add_result(result_of(self.run.suite, self.run.attempt_at(offset)))

    def _ungraded(self) -> Iterator[int]:
        """The offsets of the attempts that no result points to."""
        offsets = array("q", (offset for offset, _ in whole_lines(self.run.path / LEDGERS)))
        lacks_result = bytearray([True]) * len(offsets)
        for offset in (result.offset for result in self.run.history() if result.offset is not None):
            if (index := bisect_left(offsets, offset)) < len(offsets) and offsets[index] == offset:
                lacks_result[index] = False
        return compress(offsets, lacks_result)
