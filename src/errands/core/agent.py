"""What an agent is, and all that it gets."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

from errands.core.codec import JsonObject


@runtime_checkable
class AgentEpisode(Protocol):
    """An episode as an agent gets it: with no task, ledger or verdict."""

    @property
    def request(self) -> str:
        """What the person asked for."""

    @property
    def tools(self) -> list[JsonObject]:
        """The tools, as OpenAI function specs."""

    @property
    def done(self) -> bool:
        """Whether the episode has ended."""

    @property
    def takes_replies(self) -> bool:
        """Whether there is somebody who reads plain replies."""

    def call(self, name: str, /, **args: Any) -> JsonObject:
        """Call one tool. A bad call returns an observation with `error`."""

    def step(self, tool_calls: Iterable[Any] | None) -> list[JsonObject]:
        """Carry out a model's tool calls as one group, and return a tool message for each."""

    def say(self, text: str | None) -> str | None:
        """Send a model's plain reply to the person, and return the next user turn. None if nothing was sent."""

    def chat(self, messages: Sequence[JsonObject], **options: Any) -> JsonObject:
        """Ask the run's model, and return its assistant message. `options` go into the request: `tools`, say."""


Agent: TypeAlias = Callable[[AgentEpisode], Awaitable[object] | object]


class Chat(Protocol):
    """A model, as `AgentEpisode.chat` offers it."""

    def __call__(self, messages: Sequence[JsonObject], **options: Any) -> JsonObject: ...
