"""The small contracts that hold Errands together."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

import msgspec

from errands.core.codec import JsonObject
from errands.core.ledger import Ledger
from errands.core.storage import PathLike
from errands.core.tools import Tool
from errands.core.verdict import Verdict

if TYPE_CHECKING:
    from errands.core.episode import Episode


@runtime_checkable
class AgentEpisode(Protocol):
    """All that an agent gets."""

    @property
    def request(self) -> str:
        """What the person asked for."""

    @property
    def tools(self) -> list[JsonObject]:
        """The tools, as OpenAI function specs."""

    @property
    def done(self) -> bool:
        """Whether the episode has ended."""

    def call(self, name: str, /, **args: Any) -> JsonObject:
        """Call one tool. A bad call returns an observation with `error`."""

    def step(self, tool_calls: Iterable[Any] | None) -> list[JsonObject]:
        """Carry out a model's tool calls as one group, and return a tool message for each."""

    def chat(self, messages: Sequence[JsonObject], **options: Any) -> JsonObject:
        """Ask the run's model, and return its assistant message. `options` go into the request: `tools`, say."""


Agent: TypeAlias = Callable[[AgentEpisode], Awaitable[object] | object]


class Chat(Protocol):
    """A model, as `AgentEpisode.chat` offers it."""

    def __call__(self, messages: Sequence[JsonObject], **options: Any) -> JsonObject: ...


class Result(msgspec.Struct, frozen=True):
    """What a world makes of one call."""

    observation: object  # Anything that encodes as a JSON object.
    events: tuple[Any, ...] = ()
    ends: bool = False


class World(Protocol):
    """The part of an episode that differs between kinds of errand."""

    request: str
    tools: Mapping[str, Tool]
    max_calls: int
    max_argument_bytes: int

    def act(self, name: str, args: JsonObject, step: int, group: int) -> Result:
        """Carry out a call with checked arguments. To refuse it, raise ToolError before changing anything."""

    def grade(self, ledger: Ledger) -> Verdict:
        """Grade from the task and the ledger alone."""


class Premises(Protocol):
    """The files and processes of a world that has any."""

    read_only: list[Path]  # What an agent may not change in `folder`.

    @property
    def folder(self) -> Path:
        """Where an agent that is a command works."""

    def interrupt(self) -> None:
        """Make a call that is under way end soon, with no effect. Any thread may call this."""

    def close(self) -> Result:
        """Clear up, and say what was left behind."""


@runtime_checkable
class Task(Protocol):
    """One errand, with all that is needed to grade it."""

    @property
    def id(self) -> str: ...

    @property
    def family(self) -> str: ...

    @property
    def solution(self) -> list[JsonObject]:
        """The reference play: a list of `{"name", "args"}`."""

    def to_dict(self) -> JsonObject: ...


@runtime_checkable
class Suite(Protocol):
    """A sealed, content-addressed set of tasks of one kind."""

    @property
    def kind(self) -> str: ...

    @property
    def digest(self) -> str: ...

    @property
    def folder(self) -> Path | None:
        """Where it was read from, if it was."""

    @property
    def description(self) -> str:
        """One line for a report: what the tasks are about."""

    @property
    def tasks(self) -> Sequence[Task]: ...

    def task(self, task_id: str) -> Task:
        """The task with this id. Raises InputError if there is none."""

    def start(self, task_id: str, *, recorded: Ledger = (), helper: Chat | None = None) -> "Episode":
        """Begin an episode.

        Whatever is not deterministic is taken from `recorded`, for as long as it lasts. `helper` is a model for the
        world's own use: it reads messages for a shopper.
        """

    def grade(self, task_id: str, ledger: Ledger) -> Verdict:
        """Grade a stored ledger."""

    def save(self, out: PathLike) -> None:
        """Write the suite to a new folder."""
