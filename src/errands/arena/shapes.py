"""The bodies of the API's requests and replies. A class's docstring is its description in the API's docs."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

import msgspec

from errands.arena.admission.findings import AdmissionFinding
from errands.arena.rules import FORMAT_1_KIND, Conditions, Rules, TaskCount, Terms, ValidatorCount
from errands.arena.standings import Standings, Title
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.runs.statistics import Interval

API = "/api/v1"
LARGEST_ID = 2**31 - 1

Role: TypeAlias = Literal["operator", "participant", "validator"]
Status: TypeAlias = Literal["review", "rejected", "qualifying", "qualified", "failed"]
Phase: TypeAlias = Literal["open", "frozen", "running", "closed", "cancelled"]
LeaseState: TypeAlias = Literal["held", "expired", "accepted", "void", "refused"]
Reason: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"^\s*(?!--)\S", max_length=2000)]  # Not a stray flag.
VersionId: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=LARGEST_ID)]


class Refusal(InputError):
    """The arena will not do what was asked. `status` is HTTP's, and `wait` the seconds until it might."""

    def __init__(self, status: int, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.status, self.wait = status, wait


class ErrorReply(msgspec.Struct, frozen=True):
    """Every error: its cause and its fix, in one line."""

    error: str


class About(msgspec.Struct, frozen=True, kw_only=True):
    """An arena. `public_suite` is a digest, and `race` the number of the newest race."""

    id: str
    name: str
    errands_version: str
    public_suite: str
    rules: Rules
    champion: Title | None
    race: int | None
    kind: str = FORMAT_1_KIND
    contact: str | None = None


class User(msgspec.Struct, frozen=True):
    """Someone with a role, who is `active` until their token is revoked."""

    name: str
    role: Role
    active: bool


class Credentials(msgspec.Struct, frozen=True):
    """A new token. Only its hash is kept, so it is shown this once."""

    name: str
    role: Role
    token: str


class Feedback(msgspec.Struct, frozen=True):
    """How a version did on the public suite. `run` is the id of its whole run.

    `agent_errors` is how many of the failures of the kind `did_not_finish` had the outcome `agent_error`.
    """

    run: str
    score: Interval
    pass_rate: Interval
    failures: dict[str, int]
    agent_errors: int


class Appearance(msgspec.Struct, frozen=True):
    """A version in one race: the kinds of failure over its `runs`, whose ids are given once the race is over.

    `agent_errors` is as in Feedback. `dropped` says why an operator took it out of the race.
    """

    race: int
    runs: int
    failures: dict[str, int]
    agent_errors: int
    run_ids: tuple[str, ...]
    dropped: str | None


class RunProgress(msgspec.Struct, frozen=True):
    """How many episodes a validator has played, of those that it set out to."""

    done: Annotated[int, msgspec.Meta(ge=0, le=LARGEST_ID)] = 0
    total: Annotated[int, msgspec.Meta(ge=0, le=LARGEST_ID)] = 0


class HeldRun(msgspec.Struct, frozen=True):
    """A run that a validator is playing now. With no `race`, it is on the public suite."""

    validator: str
    race: int | None
    version: int
    since: datetime
    progress: RunProgress | None


class QueuedRuns(msgspec.Struct, frozen=True, kw_only=True):
    """The runs that a version still lacks. `eligible` are the validators that may yet take one."""

    race: int | None
    version: int
    name: str
    lacking: int
    held: tuple[HeldRun, ...]
    eligible: tuple[str, ...]
    voided: int


class ValidatorStatus(msgspec.Struct, frozen=True, kw_only=True):
    """A validator, with its runs by how they ended. It is `silent` after a lease's length with no call."""

    name: str
    active: bool
    last_contact: datetime | None
    silent: bool
    holding: HeldRun | None
    runs: dict[LeaseState, int]


class Workload(msgspec.Struct, frozen=True):
    """The validators, and the queue in the order in which it is handed out."""

    validators: tuple[ValidatorStatus, ...]
    queue: tuple[QueuedRuns, ...]


class Qualifying(msgspec.Struct, frozen=True):
    """How far a version's run on the public suite has come, and the same in words."""

    runs_ahead: int
    progress: RunProgress | None
    message: str


class Version(msgspec.Struct, frozen=True, kw_only=True):
    """A submission. `digest` is its SHA-256, `note` explains its status, and `chosen` is what a freeze would take.

    It is `pinned` if its owner has named it, so that a newer version does not take its place.
    """

    id: int
    name: str
    digest: str
    submitted: datetime
    status: Status
    note: str | None
    chosen: bool
    pinned: bool
    findings: tuple[AdmissionFinding, ...]
    public: Feedback | None
    races: tuple[Appearance, ...]
    qualifying: Qualifying | None = None
    kind: str = FORMAT_1_KIND


class LeaseOutcome(msgspec.Struct, frozen=True):
    """How a lease ended. If its run was `accepted`, `id` names that run."""

    id: str
    validator: str
    state: LeaseState
    reason: str | None


class RaceEntry(msgspec.Struct, frozen=True, kw_only=True):
    """A frozen version. Only an operator is shown its `deliveries` while the race is under way."""

    name: str
    version: int
    digest: str
    public: Interval | None
    runs: int
    voided: int
    dropped: str | None
    deliveries: tuple[LeaseOutcome, ...]


class ExpectedEntry(msgspec.Struct, frozen=True):
    """A version that an open race would take if it were frozen now."""

    name: str
    version: int
    public: Interval | None


class Race(msgspec.Struct, frozen=True, kw_only=True):
    """A race. `champion` is the version that defends the title. `seed` and `cohort` are null until it is over.

    If its entries have a time at which it `closes`, it needs no operator, and once frozen it ends by its `deadline`.
    Anyone may have the archive and see the episodes of one that is `published`.
    """

    id: int
    phase: Phase
    commitment: str
    terms: Terms
    opened: datetime
    frozen: datetime | None
    ended: datetime | None
    champion: int | None
    entries: tuple[RaceEntry, ...]
    waiting_for: str | None
    note: str | None
    seed: str | None
    cohort: str | None
    standings: Standings | None
    title_reason: str | None = None
    closes: datetime | None = None
    deadline: datetime | None = None
    expected: tuple[ExpectedEntry, ...] = ()
    published: bool = False


class Event(msgspec.Struct, frozen=True):
    """A line of the arena's log."""

    when: datetime
    who: str
    action: str
    subject: str
    reason: str | None


class Lease(msgspec.Struct, frozen=True, kw_only=True):
    """One run to play, given by the digests of the agent and the suite. It lapses `seconds` after a heartbeat."""

    id: str
    race: int | None
    version: int
    agent: str
    suite: str
    conditions: Conditions
    seconds: float


class RequestBody(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class NewUser(RequestBody, frozen=True):
    """A name has up to 40 lower-case letters, digits, dots, hyphens and underscores."""

    name: str
    role: Role


class VersionChoice(RequestBody, frozen=True):
    """The version to race with. Null means whichever is the newest that has qualified."""

    version: VersionId | None


class ReviewDecision(RequestBody, frozen=True):
    """An operator's decision on a version. With `seen`, it is refused if the version no longer has that status."""

    decision: Literal["accept", "reject"]
    reason: Reason
    seen: Status | None = None


class NewRace(RequestBody, frozen=True):
    """The size of the cohort, and how many validators run each version.

    `difficulty` and the kind's other `options`, such as `level`, default to the arena's. With a time at which its
    entries close, the race is frozen and closed with no operator.
    """

    tasks: TaskCount = 300
    validators: ValidatorCount = 3
    difficulty: str | None = None
    options: JsonObject = {}
    closes: Annotated[datetime, msgspec.Meta(tz=True)] | None = None


class Override(RequestBody, frozen=True):
    """`force` is a reason to go ahead without waiting. It is logged, and shown with the race."""

    force: Reason | None = None


class GivenReason(RequestBody, frozen=True):
    """The reason for an action. It is logged."""

    reason: Reason


class Claim(RequestBody, frozen=True):
    """A validator must run the server's release, or its ledgers might not replay."""

    errands_version: Annotated[str, msgspec.Meta(max_length=100)]
