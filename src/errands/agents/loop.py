"""The tool-calling loop: ask the model, carry out its calls, and go round again."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, Protocol, TypeAlias

import msgspec

from errands.agents.pruning import prune
from errands.core.calls import unpack_tool_call
from errands.core.codec import JsonObject
from errands.core.data import load_data
from errands.models.errors import ContextOverflow

MAX_TURNS = 200
MAX_SETBACKS = 3  # Turns in a row that may go on nudges and warnings.
_TIMES_ALLOWED = 2  # A second look at something is a check. A third is going round in circles.

Stop: TypeAlias = Literal["done", "no_calls", "repeating", "out_of_turns"]


class Stage(Protocol):
    """What the loop needs. An episode is one; so is a part of one that has tools and an end of its own."""

    @property
    def tools(self) -> list[JsonObject]: ...

    @property
    def done(self) -> bool: ...

    def step(self, tool_calls: Iterable[Any] | None) -> list[JsonObject]: ...

    def chat(self, messages: Sequence[JsonObject], **options: Any) -> JsonObject: ...


class _Prompts(msgspec.Struct, frozen=True):
    nudge: str
    repeated: str
    pruned: str
    clipped: str


@cache
def _prompts() -> _Prompts:
    return load_data(__file__, "loop.toml", _Prompts)


def run_loop(stage: Stage, messages: list[JsonObject], max_turns: int = MAX_TURNS) -> Stop:
    """Go on until the stage is done or the model is stuck, and say which.

    `messages` grows in place, and those that it starts with are never pruned. If nothing more can be pruned and the
    context is still full, ContextOverflow is raised.
    """
    opening, tools = len(messages), stage.tools
    nudge = _prompts().nudge.format(tools=", ".join(tool["function"]["name"] for tool in tools))
    seen: Counter[tuple[str, ...]] = Counter()
    setbacks = 0
    for _ in range(max_turns):
        if stage.done:
            break
        reply = _ask(stage, messages, opening, tools)
        calls = reply.get("tool_calls") or []
        results = stage.step(calls) if calls else []
        messages += [reply, *results]
        outcomes = set(map(_outcome, calls, results))
        seen.update(outcomes)
        if stage.done or any(seen[outcome] <= _TIMES_ALLOWED for outcome in outcomes):
            setbacks = 0
        elif setbacks == MAX_SETBACKS:
            return "repeating" if calls else "no_calls"
        else:
            setbacks += 1
            messages.append({"role": "user", "content": _prompts().repeated if calls else nudge})
    return "done" if stage.done else "out_of_turns"


def _ask(stage: Stage, messages: list[JsonObject], opening: int, tools: list[JsonObject]) -> JsonObject:
    while True:  # Each pruning makes the conversation shorter, so this ends.
        try:
            return stage.chat(messages, tools=tools)
        except ContextOverflow:
            shorter = prune(messages[opening:], _prompts().pruned, _prompts().clipped)
            if shorter is None:
                raise
            messages[opening:] = shorter


def _outcome(call: JsonObject, result: JsonObject) -> tuple[str, ...]:
    """A call with its result: the same call is no repeat if it brings news. Spacing and key order do not count."""
    _, name, arguments = unpack_tool_call(call)
    try:
        arguments = json.dumps(json.loads(str(arguments)), sort_keys=True)
    except (ValueError, RecursionError):
        arguments = str(arguments)
    return str(name), arguments, str(result["content"])
