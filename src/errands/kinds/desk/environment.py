"""The desk's environment: a working folder, and tools that read and change the files in it."""

import logging
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from errands.core.calls import Call, make_call
from errands.core.codec import JsonObject
from errands.core.environment import Effect, Environment
from errands.core.errors import InfrastructureError, ToolError
from errands.core.ledger import Entry, Ledger
from errands.core.tools import Tool
from errands.files.workspace import INPUTS, OUTPUT, ConfinedFolder, FileStore, FolderError, TrackedFolder
from errands.kinds.desk.grading import Collected, checked_marks
from errands.kinds.desk.settings import DeskSettings
from errands.kinds.desk.task import DeskTask
from errands.kinds.desk.tools import TOOLS, ToolContext, described_tools
from errands.kinds.desk.tools.context import EARLIER, WORK
from errands.runs.delivery import Mark

log = logging.getLogger(__name__)


class SnapshotTaken(msgspec.Struct, frozen=True, tag="saved"):
    """The event of a call that may have changed the workspace: the snapshot that was taken after it."""

    snapshot: str


class DeskEnvironment(Environment):
    """A working folder with tools. A call either happens whole and is saved, or leaves the files as they were."""

    max_calls = 10_000
    max_argument_bytes = 4 * 1024 * 1024

    def __init__(
        self, task: DeskTask, sources: Mapping[str, Path], settings: DeskSettings, interrupted: Ledger = ()
    ) -> None:
        super().__init__(task)
        self.workspace = self
        self._settings, self._interrupted = settings, interrupted
        self._workspace = TrackedFolder(settings.snapshots)
        self._context = ToolContext(self._workspace, settings)
        self._is_shared = False  # With a program that can change the files between calls.
        self.read_only = [self._workspace.root / INPUTS]
        for file in task.attachments:
            with sources[file.sha256].open("rb") as content:
                self._workspace.attach(file.path, content)
        earlier = [replace(file, path=EARLIER + file.path.removeprefix(OUTPUT)) for file in task.drafts]
        for file in (*task.drafts, *earlier, *task.work):
            with sources[file.sha256].open("rb") as content:
                self._workspace.write(file.path, content)
        self._pending_snapshot: str | None = (
            None  # The snapshot that recorded calls have reached, and the workspace has not.
        )

    @property
    def folder(self) -> Path:
        """The working folder. The caller may write there at any time, so from now on it is scanned before changes."""
        self._is_shared = True
        return self._workspace.root

    @classmethod
    def tools(cls) -> Mapping[str, Tool]:
        return described_tools()

    def offers(self, name: str) -> bool:
        return bool(TOOLS[name].needs(self._settings))

    def act(self, name: str, args: JsonObject, step: int, group: int) -> Effect:
        if entry := self._recall(name, args, step):
            return Effect(entry.observation, entry.events, ends=name == "finish" and "error" not in entry.observed())
        self._catch_up()
        try:
            if TOOLS[name].writes:
                return self._saving(name, args)
            return Effect(TOOLS[name].run(self._context, **args), ends=name == "finish")
        except FolderError as refusal:
            raise ToolError(str(refusal)) from None

    def final_call(self, answer: str) -> Call:
        return make_call("finish", {"summary": answer}, self.max_argument_bytes)

    def interrupt(self) -> None:
        self._context.interrupted.set()

    def close(self) -> Effect:
        """Keep the deliverables, and remove the workspace."""
        try:
            self._catch_up()
            collected = self._collect()
            if self._settings.leftovers:
                self._keep_leftovers(self._settings.leftovers)
            return Effect(replace(collected, marks=self._check(collected)))
        finally:
            self._workspace.close()

    def _saving(self, name: str, args: JsonObject) -> Effect:
        runs_code = TOOLS[name].runs_code
        before = self._try_snapshot(rescan=self._is_shared)
        self._is_shared |= runs_code and not self._settings.sandbox  # Unconfined code may leave a process behind.
        try:
            observation = TOOLS[name].run(self._context, **args)
            events = (SnapshotTaken(self._workspace.snapshot(rescan=runs_code)),) if before else ()
            return Effect(observation, events, ends=name == "finish")
        except (ToolError, FolderError) as error:
            if before and self._try_snapshot(rescan=runs_code) != before:
                self._workspace.restore(before)
                raise ToolError(f"{error} What this call did to the files has been undone.") from None
            raise

    def _try_snapshot(self, *, rescan: bool) -> str | None:
        """None if the workspace is beyond its limits. An agent that has filled it between calls can still finish."""
        try:
            return self._workspace.snapshot(rescan=rescan)
        except FolderError:
            return None

    def _recall(self, name: str, args: JsonObject, step: int) -> Entry[object] | None:
        """The interrupted attempt's entry for this step, as long as the agent repeats that attempt's calls."""
        entry = self._interrupted[step - 1] if step <= len(self._interrupted) else None
        if entry is None or entry.name != name or not self._has_arguments(entry, args):
            self._interrupted = ()
            return None
        for event in entry.events:
            self._pending_snapshot = msgspec.convert(event, SnapshotTaken, from_attributes=True).snapshot
        return entry

    def _has_arguments(self, entry: Entry[object], args: JsonObject) -> bool:
        try:
            return not entry.fault and self.tools()[entry.name].check(entry.args) == args
        except ToolError:
            return False

    def _catch_up(self) -> None:
        """Restore the files to where the repeated calls had left them."""
        if self._pending_snapshot:
            try:
                self._workspace.restore(self._pending_snapshot)
            except FolderError as refusal:
                raise InfrastructureError(
                    f"the saved workspace in {self._settings.snapshots} is damaged; "
                    "remove that folder and the journal beside it to begin the task again"
                ) from refusal
            self._pending_snapshot = None

    def _collect(self) -> Collected:
        try:
            self._workspace.make_folder(OUTPUT)
            listing = self._workspace.scan(OUTPUT)
        except FolderError as refusal:
            return Collected(left_out=(str(refusal),))
        files, left_out = [], [f"{path} {why}." for path, why in listing.strays.items()]
        for path in listing.files:
            try:
                with self._workspace.open(path) as content:
                    files.append(self._store().add(path, content))
            except FolderError as refusal:
                left_out.append(str(refusal))
        return Collected(tuple(files), tuple(left_out))

    def _check(self, collected: Collected) -> tuple[Mark, ...]:
        try:
            return checked_marks(self.task, collected.files, self._store())
        except Exception as error:  # A defect in a check is ours, and must not cost the rest of the run.
            raise InfrastructureError(f"they could not be checked: {error!r}") from error

    def _keep_leftovers(self, target: Path) -> None:
        given = (INPUTS, OUTPUT, EARLIER) if self.task.drafts else (INPUTS, OUTPUT)
        entries = [entry for entry in sorted(self._workspace.root.iterdir()) if entry.name not in given]
        keep_leftovers(
            self._workspace, [each for each in entries if each.name == WORK or not self._settings.only_work], target
        )

    def _store(self) -> FileStore:
        return FileStore(self._settings.deliverables or self._workspace.private_folder("kept"))


def keep_leftovers(workspace: ConfinedFolder, entries: Sequence[Path], target: Path) -> None:
    """Copy each ordinary file in these entries of the workspace. A folder beyond the limits costs only itself."""
    for entry in entries:
        if entry.is_symlink():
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
