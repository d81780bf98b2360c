"""A suite: a sealed set of tasks of one kind. It starts their episodes, and is the one route to their verdicts."""

import copy
import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, Self

import msgspec
from msgspec.structs import replace
from typing_extensions import TypeVar

from errands.core.checks import CheckFunction, load_checks, run_checks, with_checks
from errands.core.codec import JsonObject, digest, encode, pretty
from errands.core.environment import Environment, RunContext
from errands.core.episode import Episode
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.ledger import Entry, Ledger
from errands.core.pickling import pack_suite
from errands.core.storage import PathLike, new_folder, parse, read_lines, read_manifest, write_file, writing
from errands.core.task import Task
from errands.core.text import defused
from errands.core.tools import Tool
from errands.core.user_code import UserFile, describe_error
from errands.core.verdict import Verdict

T = TypeVar("T", bound=Task, default=Any)

FORMAT_VERSION = 2
MANIFEST, TASKS, TOOLS, CODE = "suite.json", "tasks.jsonl", "tools.json", "code"
LIKE = "like"  # The setting that holds the lineage of the suite that `--like` carried over.


class SuiteManifest(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The content of `suite.json`. Format 1 has no rules, tools or code."""

    format_version: int
    kind: str
    digest: str
    tasks: int
    rules: int | None = None
    catalog_digest: str | None = None
    settings: JsonObject | None = None
    kind_file: UserFile | None = None
    checks: tuple[UserFile, ...] = ()
    recorded: bool = False  # It was imported, and has a manifest of another shape.


class SealedTool(msgspec.Struct, frozen=True):
    """A tool as the suite's agents are told of it."""

    name: str
    description: str
    parameters: JsonObject


class Suite(Generic[T]):
    """A set of tasks. A kind whose tasks share something, such as a catalog or files, keeps that in a subclass."""

    folder: Path | None = None  # Where it was read from, if it was.
    basis: str | None = None  # The digest of what its tasks share.
    format_1_tools: Path | None = None  # The tools that suites of that format were played with.
    mend = "restore it from a copy"

    def __init__(self, definition: Kind, tasks: Sequence[T], settings: JsonObject | None = None) -> None:
        self.definition, self.kind = definition, definition.name
        self.tasks = tuple(tasks)
        self.settings = settings or {}  # How it was composed. No part of the digest.
        self.format_version = FORMAT_VERSION
        self.rules = max((getattr(task, "rules", definition.rules) for task in tasks), default=1)
        self.checks: tuple[UserFile, ...] = ()
        self._original: Suite | None = None  # Of a copy: its temporary files last only as long as it does.
        self._by_id = {task.id: task for task in tasks}
        self._stored_lines: list[bytes] = []  # As they were read: a later release's tasks may have more fields.
        self._offered: dict[int, dict[str, Tool]] = {}

    def __repr__(self) -> str:
        return f"<{self.kind} suite {self.digest[:12]}: {len(self.tasks)} tasks>"

    def __reduce__(self) -> tuple[Any, ...]:
        return pack_suite(self)

    def __copy__(self) -> Self:
        """Without this, a copy would be made by way of a pickle."""
        suite = object.__new__(type(self))
        vars(suite).update(vars(self))
        return suite

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of all that decides a verdict: the tasks, what they share, the rules, the tools and own checks."""
        hasher = hashlib.sha256(f"{self.basis}\n".encode() if self.basis else b"")
        for number, line in enumerate(self._lines()):
            hasher.update(b"\n" + line if number else line)
        if self.format_version > 1:
            hasher.update(b"\n" + encode([self.kind, self.rules, self.tools, self.checks]))
        return hasher.hexdigest()

    @cached_property
    def tools(self) -> list[SealedTool]:
        """What agents are told. A stored suite keeps these, however the code's descriptions change."""
        listed = (tool.spec()["function"] for tool in self.definition.environment.tools().values() if tool.listed)
        return [SealedTool(**function) for function in listed]

    @property
    def lineage(self) -> list[str]:
        """A digest of the ids and requests of each suite that this was carried over from, and then of its own."""
        return [*self.settings.get(LIKE, ()), digest(sorted((task.id, task.request) for task in self.tasks))]

    @property
    def description(self) -> str:
        """What the tasks are about, to follow their number in a report."""
        return f"{self.kind} task" + "s" * (len(self.tasks) != 1)

    def task(self, task_id: str) -> T:
        if not isinstance(task_id, str):
            raise InputError(f"a task is named by its id, not by a {type(task_id).__name__}; pass task.id")
        if task_id not in self._by_id:
            raise InputError(f"the suite has no task {task_id!r}; its first task is {self.tasks[0].id}")
        return self._by_id[task_id]

    def require_solved(self, task_id: str) -> None:
        """Raise InputError unless the task's own solution earns 1."""
        task = self.task(task_id)
        try:
            verdict = self.play(task_id, task.solution).verdict()
        except InputError:
            raise
        except Exception as error:
            why = describe_error(error)
            raise InputError(f"the kind {self.kind} fails on a task's solution: {why}; correct it") from error
        if verdict.reward != 1:
            why = "; ".join(f"{name}: {reason}" for name, reason in verdict.reasons.items()) or "no check says why"
            raise InputError(
                f"the solution of {task.request[:80]!r} does not earn 1 ({why}); correct it, or the checks"
            )

    def with_checks(self, paths: Iterable[Path]) -> Self:
        """The same tasks, graded by a user's own checks as well."""
        checks = tuple(dict.fromkeys((*self.checks, *map(UserFile.approve, paths))))
        if checks == self.checks:
            return self
        suite = copy.copy(self)
        suite._original = self
        suite.tools, suite.checks, suite.format_version = self.tools, checks, FORMAT_VERSION
        vars(suite).pop("digest", None)
        vars(suite).pop("_own_checks", None)
        suite.try_grading(suite.tasks[0])
        return suite

    def try_grading(self, task: T) -> None:
        """Grade doing nothing, and the solution, so that a check which raises is found before episodes are paid for."""
        self.start(task.id).verdict()
        if not self.definition.delivers_files:  # There a solution runs programs.
            self.play(task.id, task.solution).verdict()

    # Playing and grading

    def start(self, task_id: str, context: RunContext | None = None) -> Episode:
        """Begin an episode."""
        task = self.task(task_id)
        with self.definition.own_code("starting an episode"):
            environment = self.environment(task, context or RunContext())
            tools = self._tools(environment.max_calls)
            offered = {name: tool for name, tool in tools.items() if environment.offers(name)}
            return Episode(self.definition.briefing(task), environment, offered, partial(self.grade, task_id))

    def environment(self, task: T, context: RunContext) -> Environment:
        return self.definition.environment(task)

    def play(self, task_id: str, calls: Iterable[JsonObject]) -> Episode:
        """An episode in which these calls, each `{"name", "args"}`, have been made."""
        episode = self.start(task_id)
        for call in calls:
            episode.send([episode.read_call(call["name"], call.get("args"))])
        return episode

    def grade(self, task_id: str, ledger: Ledger) -> Verdict:
        """The verdict on a ledger, live or stored."""
        task, ledger = self.task(task_id), self.typed(ledger)
        with self.definition.own_code("grading an episode"):
            verdict = self.definition.grade(task, ledger)
        return with_checks(verdict, run_checks(self._own_checks, task, ledger)) if self.checks else verdict

    def typed(self, ledger: Ledger) -> Ledger:
        """A stored ledger has plain JSON for its events, or for its whole entries."""
        if _is_typed(ledger):
            return ledger
        try:
            entries: Ledger = msgspec.json.decode(encode(ledger), type=list[Entry[self.definition.event_type]])  # type: ignore[name-defined]
        except msgspec.ValidationError as error:
            raise InputError(f"not a {self.kind} ledger: {error}") from error
        return entries

    def require_checks(self) -> None:
        """Raise InputError unless the suite's own checks may be run here."""
        _ = self._own_checks

    @cached_property
    def _own_checks(self) -> dict[str, CheckFunction]:
        if lacking := next((file for file in self.checks if not file.is_approved), None):
            raise unapproved(self.folder or Path(), lacking)
        return load_checks(self.checks)

    def _tools(self, max_calls: int) -> dict[str, Tool]:
        """The sealed descriptions, over the code's tools. What no model is shown is always the code's."""
        if max_calls not in self._offered:
            own, tools = self.definition.environment.tools(), {}
            for sealed in self.tools:
                if not (tool := own.get(sealed.name)):
                    raise InputError(f"the suite has a tool {sealed.name}, which the kind {self.kind} no longer has")
                unlisted = {name: tool.parameters["properties"][name] for name in tool.unlisted_arguments}
                tools[sealed.name] = replace(
                    tool,
                    description=sealed.description.replace("{max_calls}", str(max_calls)),
                    parameters=sealed.parameters | {"properties": sealed.parameters["properties"] | unlisted},
                )
            self._offered[max_calls] = tools | {name: tool for name, tool in own.items() if not tool.listed}
        return self._offered[max_calls]

    # On disk

    def save(self, out: PathLike) -> None:
        """Write the suite to a new folder."""
        is_sealed = self.format_version > 1
        manifest = SuiteManifest(
            format_version=self.format_version,
            kind=self.kind,
            digest=self.digest,
            tasks=len(self.tasks),
            rules=self.rules if is_sealed else None,
            catalog_digest=self.basis,
            settings=self.settings,
            kind_file=self.definition.file,
            checks=self.checks,
        )
        with new_folder(Path(out)) as folder:
            self.save_shared(folder)
            with writing(folder / TASKS), (folder / TASKS).open("wb") as file:
                file.writelines(line + b"\n" for line in self._lines())
            if is_sealed:
                write_file(folder / TOOLS, pretty(self.tools))
            self.require_checks()
            for code in filter(None, (self.definition.file, *self.checks)):
                code_path(folder, code).parent.mkdir(parents=True, exist_ok=True)
                write_file(code_path(folder, code), code.code())
            write_file(folder / MANIFEST, pretty(manifest))

    def save_shared(self, folder: Path) -> None:
        """Write what the tasks share."""

    def encode_task(self, task: T) -> bytes:
        return encode(task)

    @classmethod
    def read(cls, kind: Kind, folder: Path, manifest: SuiteManifest, lines: Mapping[str, bytes]) -> "Suite":
        """The suite with these tasks, each given by its place in the file, and with what they share."""
        return cls(kind, [parse(line, kind.task_type, place) for place, line in lines.items()])

    @classmethod
    def load(cls, kind: Kind, folder: Path) -> "Suite":
        """Read a suite, and refuse it if any part is faulty or has changed since it was sealed."""
        try:
            return cls._load(kind, folder)
        except OSError as error:
            place = error.filename or folder
            raise InputError(
                f"{place} cannot be read: {error.strerror}; check it, or restore it from a copy"
            ) from error
        except InputError as error:  # It may quote a damaged file, line breaks and escape codes included.
            raise InputError(defused(str(error))) from error

    @classmethod
    def _load(cls, kind: Kind, folder: Path) -> "Suite":
        manifest, path = read_suite_manifest(folder), folder / TASKS
        if (rules := manifest.rules or 1) > kind.rules:
            raise InputError(f"{folder} has rules {rules}, but this release knows up to {kind.rules}; upgrade Errands")
        lines = {f"{path}, line {number}": bytes(line) for number, line in read_lines(path, msgspec.Raw)}
        if len(lines) != manifest.tasks or not lines:
            raise InputError(f"{path} has {len(lines)} tasks, but {MANIFEST} says {manifest.tasks}; {cls.mend}")
        suite = cls.read(kind, folder, manifest, lines)
        suite.folder, suite.settings, suite._stored_lines = folder, manifest.settings or {}, [*lines.values()]
        suite.format_version, suite.rules, suite.checks = manifest.format_version, rules, manifest.checks
        suite.keep_tools_of(folder / TOOLS if manifest.format_version > 1 else cls.format_1_tools)
        if suite.digest != manifest.digest:
            raise InputError(f"{folder} has changed since it was sealed; {cls.mend}")
        return suite

    def keep_tools_of(self, path: Path | None) -> None:
        if path:
            self.tools = parse(path.read_bytes(), list[SealedTool], str(path))

    def _lines(self) -> Iterable[bytes]:
        return self._stored_lines or map(self.encode_task, self.tasks)


def suite_type(kind: Kind) -> type[Suite]:
    return kind.suite_type or Suite


def read_suite_manifest(folder: Path) -> SuiteManifest:
    return read_manifest(folder, "suite", SuiteManifest, FORMAT_VERSION)


def code_path(folder: Path, file: UserFile) -> Path:
    """Where a suite keeps its copy of a user's file."""
    return folder / CODE / Path(file.folder_name).name / Path(file.name).name


def unapproved(folder: Path, file: UserFile) -> InputError:
    return InputError(
        f"{folder} needs the Python file {file.name}, which has never been run on this machine; "
        f"read its copy, and if you trust it run `errands trust {code_path(folder, file)}`"
    )


def require_distinct(tasks: Iterable[Task]) -> None:
    for task_id, times in Counter(task.id for task in tasks).items():
        if times > 1:
            raise InputError(f"{times} tasks have the id {task_id!r}; give each its own")


def _is_typed(ledger: Ledger) -> bool:
    for entry in ledger:
        if not isinstance(entry, Entry):
            return False
        for event in entry.events:
            if not isinstance(event, msgspec.Struct):
                return False
    return True
