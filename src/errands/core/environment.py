"""An environment: the state that an agent's tools act on during one episode."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import msgspec

from errands.core.agent import Chat
from errands.core.calls import Call
from errands.core.codec import JsonObject
from errands.core.ledger import Ledger
from errands.core.tools import Tool, tool_from_function


class Effect(msgspec.Struct, frozen=True):
    """What came of one call."""

    observation: object  # Anything that encodes as a JSON object.
    events: tuple[Any, ...] = ()  # Recorded for the grader, and never shown to the agent.
    ends: bool = False


class Workspace(Protocol):
    """An episode's working folder and running programs."""

    read_only: list[Path]  # What an agent that is a command may not change.

    @property
    def folder(self) -> Path:
        """Where such an agent works."""

    def final_call(self, answer: str) -> Call:
        """The call that hands in what it has printed."""

    def interrupt(self) -> None:
        """Make a call that is under way end soon, with no effect. Any thread may call this."""

    def close(self) -> Effect:
        """Clear up, and say what was left behind."""


@dataclass(frozen=True, kw_only=True)
class RunContext:
    """What a run gives an environment. An episode that is played outside a run has the defaults."""

    options: Any = None  # The run's `RunOptions`.
    models: Mapping[str, Chat] = field(default_factory=dict)  # By the option that names each, such as "shopper".
    replayed: Ledger = ()  # A ledger that is being played again. Take from it whatever is not deterministic.
    interrupted: Ledger = ()  # The calls of an earlier attempt, which the agent is about to repeat.
    extras: Any = None  # What the kind's own `RunHooks.equip` adds.


class Environment:
    """Subclass it, and mark each method that an agent may call with `@tool`.

    The same task and calls must give the same observations, or the episode cannot be replayed.
    """

    max_calls = 50
    max_argument_bytes = 64 * 1024
    workspace: Workspace | None = None

    def __init__(self, task: Any) -> None:
        self.task = task

    @classmethod
    def tools(cls) -> Mapping[str, Tool]:
        """Every tool that an episode can have, by name. `{max_calls}` in a description stands for that number."""
        return _marked_tools(cls)  # type: ignore[arg-type]

    def offers(self, name: str) -> bool:
        """Whether this episode has the tool."""
        return True

    def act(self, name: str, args: JsonObject, step: int, group: int) -> Effect:
        """Carry out a call whose arguments are checked. To refuse it, raise ToolError before changing anything."""
        method = getattr(self, name)
        result = method(**args)
        if isinstance(result, Effect):
            return result
        return Effect(result if isinstance(result, dict | msgspec.Struct) else {"result": result}, ends=method.ends)


def tool(method: Any = None, /, *, ends: bool = False, irreversible: bool = False, answer: str | None = None) -> Any:
    """Mark a method of an environment as a tool. Its docstring and annotations describe it to the agent.

    A call of one that `ends` is the episode's last. The harness verifies before a call that cannot be undone.
    A tool with an `answer` takes a model's plain replies, and that field of its result goes back as a user turn.
    """

    def mark(function: Any) -> Any:
        function.ends, function.irreversible, function.answer = ends, irreversible or ends, answer
        return function

    return mark(method) if method else mark


@cache
def _marked_tools(environment: type) -> dict[str, Tool]:
    names = dict.fromkeys(name for each in reversed(environment.__mro__) for name in vars(each))
    methods = {name: inspect.getattr_static(environment, name) for name in names}
    return {
        name: tool_from_function(name, method, irreversible=method.irreversible, answer=method.answer)
        for name, method in methods.items()
        if inspect.isfunction(method) and hasattr(method, "irreversible") and hasattr(method, "answer")
    }
