"""Ordinary run folders, built from the episodes that a source's reader hands over in any order.

    draft = builder.begin(Heading(name="job-1", kind="generic", agent="terminus"))
    draft.add_task(RecordedTask(id="t1", request="..."))
    draft.add(Result(task_id="t1", repeat=draft.next_repeat("t1"), ...), attempt)

Each line goes to the disk at once and no file stays open, so any number of runs may be under way.
"""

import re
import unicodedata
import uuid
from collections import Counter
from collections.abc import Container, Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import msgspec
from msgspec.structs import replace

from errands.core.codec import digest, encode, file_digest, pretty
from errands.core.errors import InputError
from errands.core.storage import write_file, writing
from errands.core.verdict import Verdict
from errands.files.workspace import FileStore
from errands.models.endpoints import Endpoint
from errands.models.track import Inference
from errands.runs.judgements import Vote
from errands.runs.options import RunOptions
from errands.runs.recorded import SUITE_MANIFEST, TASKS, RecordedManifest, RecordedTask
from errands.runs.records import (
    FILES,
    JUDGE_CALLS,
    JUDGEMENTS,
    LEDGERS,
    MANIFEST,
    SUITE,
    VERDICTS,
    AgentInfo,
    Attempt,
    Manifest,
    Origin,
    Result,
    SuiteInfo,
)

NO_VERDICT = Verdict(correct=None, reward=None)
_NAME_LENGTH = 100
_MAX_WARNINGS = 20
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # Windows has no such files.


class Heading(msgspec.Struct, frozen=True, kw_only=True):
    """What a source says of one run."""

    name: str  # Any text. A safe form of it names the run's folder.
    kind: str  # The name of a kind of errand, or "generic".
    agent: str = "unknown"
    model: str | None = None
    judge: str | None = None  # The one whose votes count.
    run_id: str | None = None
    agent_version_id: str | None = None
    created: str | None = None  # ISO 8601. By default, when its first episode started.
    original: Manifest | None = None  # If Errands made the run. Its kind, suite, agent and settings then stand.


class Draft:
    """One run that is being built. A reader may replace `heading` as it learns more."""

    def __init__(self, folder: Path, heading: Heading, origin: Origin) -> None:
        self.folder, self.heading, self._origin = folder, heading, origin
        self.files = FileStore(folder / FILES)  # For deliverables.
        self.steps = 0  # Of the ATIF trajectories read so far.
        self._tasks: dict[str, int] = {}  # The number of episodes begun at each.
        self._described: set[str] = set()
        self._fingerprint = 0  # Of the tasks, in any order.
        self._started: float | None = None
        (folder / SUITE).mkdir(parents=True)
        for name in (LEDGERS, VERDICTS, f"{SUITE}/{TASKS}"):
            (folder / name).touch()

    def add_task(self, task: RecordedTask) -> None:
        """The first description of a task stands. One that has none by its first result gets its id and family."""
        if task.id not in self._described:
            self._described.add(task.id)
            self._fingerprint ^= int(digest(task), 16)
            self._append(f"{SUITE}/{TASKS}", task)

    def next_repeat(self, task_id: str) -> int:
        """The lowest number above those of the task's episodes so far."""
        return self._tasks.get(task_id, 0)

    def add(self, result: Result, attempt: Attempt | None = None) -> None:
        """As in any run, a later result for the same task and repeat may only take the place of an unscored one."""
        self.add_task(RecordedTask(id=result.task_id, family=result.family))
        self._tasks[result.task_id] = max(self.next_repeat(result.task_id), result.repeat + 1)
        offset = None
        if attempt:
            offset = self._append(LEDGERS, replace(attempt, task_id=result.task_id, repeat=result.repeat))
            self._started = min(filter(None, (self._started, attempt.started)), default=None)
        self._append(VERDICTS, replace(result, offset=offset))

    def add_vote(self, vote: Vote, track: Sequence[Inference] = ()) -> None:
        """A judge's answer on a desk episode, whose result is then added as it was before any judge."""
        self._append(JUDGEMENTS, replace(vote, offset=self._append(JUDGE_CALLS, track) if track else None))

    def finish(self) -> None:
        manifest = self._manifest()
        suite = RecordedManifest(
            kind=manifest.kind,
            digest=manifest.suite.digest,
            tasks=len(self._described),
            description=manifest.suite.description,
            seal=file_digest(self.folder / SUITE / TASKS),
        )
        write_file(self.folder / SUITE / SUITE_MANIFEST, pretty(suite))
        write_file(self.folder / MANIFEST, pretty(manifest))

    def _manifest(self) -> Manifest:
        heading, original = self.heading, self.heading.original
        run_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self._origin.digest}/{self.folder.name}"))
        origin = replace(
            self._origin,
            run_id=heading.run_id or (original.id if original else None),
            agent_version_id=heading.agent_version_id,
            steps=self.steps,
        )
        if original:
            return replace(original, id=run_id, origin=origin)
        noun = "imported task" if len(self._described) == 1 else "imported tasks"
        return Manifest(
            id=run_id,
            kind=heading.kind,
            created=heading.created or _moment(self._started),
            suite=SuiteInfo(f"{self._fingerprint:064x}", len(self._described), noun),
            # As with an outside client, the episodes that are recorded are all that were planned.
            agent=AgentInfo(
                name=heading.agent, kind="external", digest=digest([heading.agent, heading.agent_version_id])
            ),
            settings=RunOptions(
                model=Endpoint(heading.model, "") if heading.model else None,
                judge=Endpoint(heading.judge, "") if heading.judge else None,
                repeats=max(self._tasks.values(), default=1),
            ),
            origin=origin,
        )

    def _append(self, name: str, record: object) -> int:
        with writing(path := self.folder / name), path.open("ab") as file:
            offset = file.tell()
            file.write(encode(record) + b"\n")
        return offset


class Builder:
    """Makes a folder under `root` for each run."""

    origin: Origin  # That of the source which is being read.

    def __init__(self, root: Path) -> None:
        self.names: list[str] = []
        self._warnings: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._root = root
        self._taken: set[str] = set()
        self._drafts: list[Draft] = []

    def begin(self, heading: Heading) -> Draft:
        self._drafts.append(Draft(self.reserve(heading.name), heading, self.origin))
        return self._drafts[-1]

    def reserve(self, name: str) -> Path:
        """A path for one more run."""
        self.names.append(safe_name(name, self._taken))
        self._taken.add(self.names[-1].casefold())
        return self._root / self.names[-1]

    def warn(self, place: object, fault: str) -> None:
        """Tell the user, now and whenever the same source is opened again. Of like faults, the first is named."""
        kind = re.sub(r"\d+", "", fault) if len(self._warnings) < _MAX_WARNINGS else ""
        self._warnings[kind] += 1
        self._examples.setdefault(kind, f"{place} {fault}")

    def pass_over(self, place: object, error: InputError) -> None:
        """Warn that a trajectory cannot be read. Its episode keeps its verdict."""
        self.warn(place, f"is left out:{str(error).removeprefix(str(place)).removeprefix(':').rpartition(';')[0]}")

    def take_warnings(self) -> list[str]:
        more = {kind: f" (and {times - 1:,} more such)" * (times > 1) for kind, times in self._warnings.items()}
        warnings = [example + more[kind] for kind, example in self._examples.items()]
        self._warnings, self._examples = Counter(), {}
        return warnings

    def finish(self) -> None:
        """Complete the runs that have been begun."""
        while self._drafts:
            self._drafts.pop().finish()


def safe_name(text: str, taken: Container[str] = ()) -> str:
    """A file name for any system, which differs from those `taken` (given case-folded)."""
    name = re.sub(r"[^\w.+=@-]+", "-", unicodedata.normalize("NFC", text)).strip(".-")
    name = name.encode()[:_NAME_LENGTH].decode(errors="ignore").rstrip(".") or "run"
    name = f"_{name}" if _DEVICE.match(name) or name.casefold() == MANIFEST else name
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(each for each in names if each.casefold() not in taken)


def _moment(seconds: float | None) -> str:
    try:
        moment = datetime.fromtimestamp(seconds, UTC) if seconds else datetime.now(UTC)
    except (OverflowError, OSError, ValueError):
        moment = datetime.now(UTC)
    return moment.isoformat(timespec="seconds")
