"""A worker on a node of the cluster. It plays in a run folder of its own, and sends back what it would have written."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from errands.core.cache import cache_root, cached_folder
from errands.core.errors import ErrandsError
from errands.core.storage import link_or_copy
from errands.core.suite import CODE
from errands.core.user_code import UserFile
from errands.core.version import VERSION
from errands.models.meter import Caps, Meter
from errands.runs.cluster.caps import ClerksMeter
from errands.runs.cluster.file_transfer import PackedFiles, pack, unpack
from errands.runs.journal import discard_journal, journal_files
from errands.runs.options import RunOptions
from errands.runs.records import FILES, SUITE, AgentInfo, Job, Result
from errands.runs.suites import load_suite
from errands.runs.worker import Assignment, Worker
from errands.sandbox import can_mask


class Briefing(NamedTuple):
    """All that a node is sent once."""

    version: str
    suite_digest: str
    suite: PackedFiles
    agent: AgentInfo  # A file agent's target is a path within `code`.
    code: PackedFiles
    pickled: bytes | None
    settings: RunOptions
    environ: Mapping[str, str]
    hidden: list[Path]  # A node may be the writer's own machine, or mount its files.
    needs_mask: bool = False  # The run is marked as isolated, and has no sandbox.


class Played(msgspec.Struct):
    """A worker's sink for one job."""

    line: bytes = b""
    outcome: tuple[Result, bool] | None = None
    files: PackedFiles = []  # For the run folder: deliverables, and the journal of an episode that is not finished.

    def attempt(self, job: Job, line: bytes) -> None:
        self.line = line

    def result(self, result: Result, is_fatal: bool) -> None:
        self.outcome = result, is_fatal


class NodeWorker:
    """An actor, which plays one job on each of its threads."""

    def __init__(self) -> None:
        self._stack = ExitStack()

    def prepare(self, briefing: Briefing, clerk: Any) -> str | None:
        """Get ready to play, or say why this node cannot."""
        if briefing.version != VERSION:
            return f"it has Errands {VERSION}, not {briefing.version}; install the same release on every node"
        if briefing.needs_mask and not can_mask():
            return "bubblewrap cannot hide the answers there; install it on every node, or give --no-sandbox"
        try:
            self._prepare(briefing, clerk)
        except (ErrandsError, OSError) as error:
            return str(error)
        return None

    def play(self, job: Job, journal: PackedFiles) -> Played:
        played = Played()
        unpack(journal, self._folder)
        self._worker.play(job, played)
        assert played.outcome
        result, _ = played.outcome
        paths = [self._folder / FILES / file.sha256 for file in (result.delivery.files if result.delivery else ())]
        kept = self._worker.hooks.leftovers(self._folder, self._assignment.agent, job)
        paths += [kept] if kept and kept.is_dir() else []
        played.files = pack(self._folder, paths + ([] if result.is_scored else journal_files(self._folder, job)))
        discard_journal(self._folder, job)  # Another node may be the one to go on.
        return played

    def close(self) -> None:
        self._stack.close()

    def _prepare(self, briefing: Briefing, clerk: Any) -> None:
        os.environ.update(briefing.environ)
        self._folder, code = self._scratch(), self._scratch()
        kept = cached_folder(f"suite-{briefing.suite_digest}", partial(unpack, briefing.suite))
        shutil.copytree(kept, self._folder / SUITE, copy_function=link_or_copy)
        unpack(briefing.code, code)
        agent, caps = briefing.agent, briefing.settings.caps
        agent = replace(
            agent, folder=str(code), target=str(code / agent.target) if agent.kind == "file" else agent.target
        )
        meter = Meter() if caps == Caps() else ClerksMeter(caps, clerk)
        hidden = [self._folder, cache_root().resolve(), *briefing.hidden]
        assignment = Assignment(agent, briefing.settings, meter, self._folder, hidden, pickled=briefing.pickled)
        self._assignment = assignment
        for file in self._folder.glob(f"{SUITE}/{CODE}/*/*.py"):  # They come from the user's own machine.
            UserFile.approve(file)
        self._worker = Worker(load_suite(self._folder / SUITE), assignment, clerk.tell.remote)
        self._stack.callback(self._worker.close)
        self._worker.check_agent()

    def _scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="errands-", ignore_cleanup_errors=True)
        return Path(self._stack.enter_context(folder)).resolve()
