"""The run folder's format. `docs/runs.md` describes it."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from errands.core.errors import InputError, require_at_least, unknown
from errands.core.ledger import Entry
from errands.core.verdict import Outcome, Verdict
from errands.core.version import VERSION
from errands.kinds.desk.delivery import Delivery
from errands.models.endpoints import Endpoint
from errands.models.meter import Caps
from errands.models.track import Inference
from errands.models.usage import Usage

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
EXECUTORS = ("local", "ray")
DEFAULT_TIMEOUT = 600.0
DESK_TIMEOUT = 6 * 3600.0
JUDGE_WINDOW = 128_000


class AgentInfo(msgspec.Struct, frozen=True, kw_only=True):
    """Which agent played, and how to start it again."""

    name: str
    kind: Literal["builtin", "file", "module", "function", "command", "external"]
    target: str = ""  # The built-in's name, the file's path, the module's name or the command line.
    function: str | None = None
    folder: str | None = None  # The working folder that it runs in.
    digest: str
    privileged: bool = False  # It saw the answers.


class HarnessSettings(msgspec.Struct, frozen=True, kw_only=True):
    mode: str
    context_window: int
    repair_rounds: int
    max_steps: int | None


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    model: Endpoint | None = None
    allowed_models: tuple[Endpoint, ...] = ()  # Others that the agent may name to the gateway.
    shopper: Endpoint | None = None
    repeats: int = 1
    jobs: int = 1
    executor: str = "local"
    address: str | None = None  # Of the Ray cluster.
    timeout: float = DEFAULT_TIMEOUT
    sandbox: bool | None = None  # True confines a user's agent and a desk's code, None only the code, False neither.
    caps: Caps = Caps()
    harness: HarnessSettings | None = None
    web: bool = False
    searxng: str | None = None
    image_model: Endpoint | None = None
    judge: Endpoint | None = None  # The one whose scores are shown.
    judge_alias: str | msgspec.UnsetType = msgspec.UNSET  # If another judge of the run has its model's name.
    votes: int = 1
    judge_window: int = JUDGE_WINDOW
    hands_over: bool = False  # `errands do` made the run: stages are announced, and deliverables laid out in output/.

    def __post_init__(self) -> None:
        require_at_least("--repeats", self.repeats, 1)
        require_at_least("--jobs", self.jobs, 1)
        if self.executor not in EXECUTORS:
            raise unknown("--executor", self.executor, EXECUTORS)
        if self.address and self.executor != "ray":
            raise InputError("--address names a Ray cluster; add --executor ray")
        require_at_least("--votes", self.votes, 1)
        require_at_least("--context-window", self.judge_window, 4000)
        if not (isinstance(self.timeout, int | float) and 0 < self.timeout < math.inf):
            raise InputError(f"--timeout must be a number of seconds above 0, not {self.timeout!r}")

    @property
    def judge_name(self) -> str:
        """The name that the judge's votes are kept under. It is empty if there is no judge."""
        return (self.judge_alias or self.judge.model) if self.judge else ""

    @property
    def agent_models(self) -> tuple[Endpoint, ...]:
        """The models that the agent may call. `episode.chat` uses the first."""
        return ((self.model,) if self.model else ()) + self.allowed_models

    @property
    def endpoints(self) -> tuple[Endpoint, ...]:
        return self.agent_models + ((self.shopper,) if self.shopper else ())

    @property
    def key_variables(self) -> set[str | None]:
        return {endpoint.key_variable for endpoint in (*self.endpoints, self.image_model, self.judge) if endpoint}


def keeps_journals(agent: AgentInfo, settings: Settings) -> bool:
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
    settings: Settings
    origin: Origin | None = None  # None unless it was imported.
    isolated: bool | msgspec.UnsetType = msgspec.UNSET  # Read it through `was_isolated`.

    @property
    def was_isolated(self) -> bool | None:
        """Whether the agent was kept from the answers throughout. None if Errands did not start it."""
        if self.isolated is not msgspec.UNSET:
            return self.isolated
        if self.agent.kind == "external":
            return None
        if self.agent.kind == "builtin":  # It has only its tools, of which a desk's run code.
            return self.kind == "shop" or self.settings.sandbox is not False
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
    delivery: Delivery | None = None  # Of a desk task.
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
