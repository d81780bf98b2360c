"""A worker on a node of the cluster, with the files that it is sent and the meter that all workers share."""

import gc
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import msgspec
import ray
from msgspec.structs import replace

from errands.core.cache import cache_root, cached_folder
from errands.core.errors import ErrandsError, FatalError
from errands.core.storage import link_or_copy
from errands.core.suite import CODE
from errands.core.user_code import UserFile
from errands.core.version import VERSION
from errands.models.meter import Caps, Meter
from errands.models.usage import Usage
from errands.runs.journal import discard_journal, journal_files
from errands.runs.options import RunOptions
from errands.runs.records import FILES, SUITE, AgentInfo, Job, Result, keeps_journals
from errands.runs.suites import load_suite
from errands.runs.worker import Worker, WorkerSetup
from errands.sandbox import can_mask

_CHUNK = 32 * 1024 * 1024
_YOUNG_OBJECTS = 50_000  # As in the `errands` command.


class PackedFile(NamedTuple):
    path: str
    mode: int
    chunks: list[Any]  # Bytes, or references to them in Ray's object store.


PackedFiles: TypeAlias = list[PackedFile]


def pack(root: Path, paths: Iterable[Path], *, by_reference: bool = False) -> PackedFiles:
    """The files at or under `paths`. `by_reference` leaves their content in the cluster, for whoever needs it."""
    packed = []
    for path in dict.fromkeys(file for top in paths for file in _files(top)):
        with path.open("rb") as file:
            chunks = iter(partial(file.read, _CHUNK), b"")
            kept = [ray.put(chunk) if by_reference else chunk for chunk in chunks]
        packed.append(PackedFile(path.relative_to(root).as_posix(), path.stat().st_mode & 0o777, kept))
    return packed


def unpack(packed: PackedFiles, root: Path) -> None:
    """Each file appears whole or not at all."""
    for file in packed:
        path = root / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = path.with_name(f".partial-{path.name[:200]}")
        with scratch.open("wb") as out:
            out.writelines(chunk if isinstance(chunk, bytes) else ray.get(chunk) for chunk in file.chunks)
        scratch.chmod(file.mode)
        scratch.replace(path)


def _files(top: Path) -> Iterator[Path]:
    found = sorted(top.rglob("*")) if top.is_dir() else [top]
    return (path for path in found if path.is_file() and path.parent.name != "__pycache__")


class MeterActor:
    """An actor that keeps the run's meter, and holds the workers' retry warnings until the writer asks."""

    def __init__(self, caps: Caps, spent: Usage) -> None:
        self._meter = Meter(caps, spent)
        self._added = Usage()
        self._news: list[str] = []

    def add(self, usage: Usage) -> None:
        self._meter.add(usage)
        self._added += usage

    def added(self) -> Usage:
        return self._added

    def objection(self) -> str | None:
        try:
            self._meter.check()
        except FatalError as error:
            return str(error)
        return None

    def take_turn(self) -> float:
        return self._meter.take_turn()

    def tell(self, line: str) -> None:
        self._news.append(line)

    def news(self) -> list[str]:
        news, self._news = self._news, []
        return news


class RemoteMeter(Meter):
    """A worker's view of the shared meter. It is for runs that have a cap."""

    def __init__(self, caps: Caps, meter_actor: Any) -> None:
        self.caps, self._meter_actor = caps, meter_actor

    def add(self, usage: Usage) -> None:
        ray.get(self._meter_actor.add.remote(usage))

    def check(self) -> None:
        if objection := ray.get(self._meter_actor.objection.remote()):
            raise FatalError(objection)

    def take_turn(self) -> float:
        return float(ray.get(self._meter_actor.take_turn.remote())) if self.caps.rpm else 0.0


class NodeSetup(NamedTuple):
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


class NodeResult(msgspec.Struct):
    """What a node sends back for one job."""

    line: bytes = b""
    outcome: tuple[Result, bool] | None = None
    files: PackedFiles = []  # For the run folder: deliverables, and the journal of an episode that is not finished.

    def attempt(self, job: Job, line: bytes) -> None:
        self.line = line

    def result(self, result: Result, is_fatal: bool) -> None:
        self.outcome = result, is_fatal


class NodeWorker:
    """An actor, which plays one batch of jobs on each of its threads."""

    def __init__(self) -> None:
        self._stack = ExitStack()

    def prepare(self, setup: NodeSetup, meter_actor: Any) -> str | None:
        """Get ready to play, or say why this node cannot. A run with no model and no cap has no `meter_actor`."""
        gc.set_threshold(_YOUNG_OBJECTS)
        if setup.version != VERSION:
            return f"it has Errands {VERSION}, not {setup.version}; install the same release on every node"
        if setup.needs_mask and not can_mask():
            return "bubblewrap cannot hide the answers there; install it on every node, or give --no-sandbox"
        try:
            self._prepare(setup, meter_actor)
        except (ErrandsError, OSError) as error:
            return str(error)
        return None

    def play(self, jobs: list[Job], journals: PackedFiles) -> list[NodeResult]:
        unpack(journals, self._folder)
        return [self._play(job) for job in jobs]

    def close(self) -> None:
        self._stack.close()

    def _play(self, job: Job) -> NodeResult:
        played = NodeResult()
        self._worker.play(job, played)
        assert played.outcome
        result, _ = played.outcome
        paths = [self._folder / FILES / file.sha256 for file in (result.delivery.files if result.delivery else ())]
        kept = self._worker.hooks.leftovers(self._folder, self._assignment.agent, job)
        paths += [kept] if kept and kept.is_dir() else []
        played.files = pack(self._folder, paths + ([] if result.is_scored else journal_files(self._folder, job)))
        if keeps_journals(self._assignment.agent, self._assignment.settings):
            discard_journal(self._folder, job)  # Another node may be the one to go on.
        return played

    def _prepare(self, setup: NodeSetup, meter_actor: Any) -> None:
        os.environ.update(setup.environ)
        self._folder, code = self._scratch(), self._scratch()
        kept = cached_folder(f"suite-{setup.suite_digest}", partial(unpack, setup.suite))
        shutil.copytree(kept, self._folder / SUITE, copy_function=link_or_copy)
        unpack(setup.code, code)
        agent, caps = setup.agent, setup.settings.caps
        agent = replace(
            agent, folder=str(code), target=str(code / agent.target) if agent.kind == "file" else agent.target
        )
        meter = Meter() if caps == Caps() else RemoteMeter(caps, meter_actor)
        hidden = [self._folder, cache_root().resolve(), *setup.hidden]
        assignment = WorkerSetup(agent, setup.settings, meter, self._folder, hidden, pickled=setup.pickled)
        self._assignment = assignment
        for file in self._folder.glob(f"{SUITE}/{CODE}/*/*.py"):  # They come from the user's own machine.
            UserFile.approve(file)
        self._worker = Worker(load_suite(self._folder / SUITE), assignment, lambda line: meter_actor.tell.remote(line))
        self._stack.callback(self._worker.close)
        self._worker.check_agent()

    def _scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="errands-", ignore_cleanup_errors=True)
        return Path(self._stack.enter_context(folder)).resolve()
