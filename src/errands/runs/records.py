"""The run folder's format. `docs/results.md` describes it."""

from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from errands.core.codec import JsonObject
from errands.core.kind import Kind
from errands.core.ledger import Entry
from errands.core.registry import kind_for_reading
from errands.core.user_code import UserFile
from errands.core.verdict import Outcome, Verdict
from errands.core.version import VERSION
from errands.models.track import Inference
from errands.models.usage import Usage
from errands.runs.delivery import Delivery
from errands.runs.options import RunOptions

FORMAT_VERSION = 1
MANIFEST = "run.json"
SUITE = "suite"
LEDGERS = "ledgers.jsonl"
VERDICTS = "verdicts.jsonl"
JUDGEMENTS = "judgements.jsonl"
JUDGE_CALLS = "judge_calls.jsonl"
LIVE = "live"  # The journals of the episodes that are under way.
FILES = "files"  # Deliverables, by hash.
WORKSPACE = "workspace"  # What a command left outside output/.
EARLIER = "earlier"  # The result that `errands do --from` began with.


class AgentInfo(msgspec.Struct, frozen=True, kw_only=True):
    """Which agent played, and how to start it again."""

    name: str
    kind: Literal["builtin", "file", "module", "function", "command", "external"]
    target: str = ""  # The built-in's name, the file's path, the module's name or the command line.
    function: str | None = None
    folder: str | None = None  # The working folder that it runs in.
    digest: str
    privileged: bool = False  # It saw the answers.


def keeps_journals(agent: AgentInfo, settings: RunOptions) -> bool:
    """Built-in agents do the same again when given the same answers, so they can go on from a journal."""
    return agent.kind == "external" or (agent.kind == "builtin" and bool(settings.endpoints))


class SuiteInfo(msgspec.Struct, frozen=True):
    digest: str
    tasks: int
    description: str


class Origin(msgspec.Struct, frozen=True, kw_only=True):
    """The archive that a run was imported from."""

    format: str
    name: str
    digest: str
    run_id: str | None = None  # As the archive has them.
    agent_version_id: str | None = None
    steps: int = 0  # In its ATIF trajectories of the environment.


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """The content of `run.json`. It never holds a key."""

    format_version: int = FORMAT_VERSION
    errands_version: str = VERSION
    id: str
    kind: str
    created: str
    suite: SuiteInfo
    agent: AgentInfo
    settings: RunOptions
    origin: Origin | None = None  # None unless it was imported.
    isolated: bool | msgspec.UnsetType = msgspec.UNSET  # Read it through `was_isolated`.
    kind_file: UserFile | None = None  # If the kind is not an installed one.
    checks: tuple[UserFile, ...] = ()  # The user's own.
    composed: JsonObject = {}  # How the suite was composed, but for its seed.
    resumed_by: tuple[str, ...] = ()  # Other releases of Errands that played some of it.

    @property
    def releases(self) -> tuple[str, ...]:
        return self.errands_version, *self.resumed_by

    @property
    def definition(self) -> Kind:
        """Its kind of errand, or one with every default if that is not at hand."""
        return kind_for_reading(self.kind, self.kind_file)

    @property
    def was_isolated(self) -> bool | None:
        """Whether the agent was kept from the answers throughout. None if Errands did not start it."""
        if self.isolated is not msgspec.UNSET:
            return self.isolated
        if self.agent.kind == "external":
            return None
        if self.agent.kind == "builtin":  # It has only its tools, which run code only in a workspace.
            return not self.definition.delivers_files or self.settings.sandbox is not False
        return bool(self.settings.sandbox)

    def planned(self, begun: int) -> int:
        """How many episodes the run is to have. An outside client chooses its own, so there it is those `begun`."""
        return begun if self.agent.kind == "external" else self.suite.tasks * self.settings.repeats


class Job(NamedTuple):
    """One episode of a run. Repeats count from 0."""

    task_id: str
    repeat: int


class Attempt(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of `ledgers.jsonl`: all that happened in one try at an episode. It is saved before it is graded."""

    task_id: str
    repeat: int
    outcome: Outcome
    error: str | None = None
    started: float  # Seconds since 1970.
    seconds: float
    ledger: tuple[Entry[Any], ...]
    inference: tuple[Inference, ...] = ()
    resumed: bool = False  # It went on from an earlier attempt, whose inference its own begins with.
    output: str = ""  # The end of what the agent printed, or its traceback.

    @property
    def job(self) -> Job:
        return Job(self.task_id, self.repeat)


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """A line of `verdicts.jsonl`. A later line for the same task and repeat takes the place of an earlier one."""

    task_id: str
    repeat: Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
    family: str
    verdict: Verdict
    error: str | None = None
    calls: int = 0
    seconds: float = 0.0
    usage: Usage | None = None
    resumed: bool = False  # Its usage includes that of the result before it.
    delivery: Delivery | None = None  # If its kind delivers files.
    offset: int | None = None  # Where its attempt starts in `ledgers.jsonl`. None if the episode was never begun.

    @property
    def job(self) -> Job:
        return Job(self.task_id, self.repeat)

    @property
    def is_scored(self) -> bool:
        return self.verdict.outcome != "environment_error"

    @property
    def has_verdict(self) -> bool:
        """An archive may record an episode that went well enough, and no verdict on it."""
        return self.verdict.correct is not None or self.verdict.reward is not None
