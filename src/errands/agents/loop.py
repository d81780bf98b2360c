"""The tool-calling loop: ask the model, carry out its calls, and go round again."""

import json
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, Protocol, TypeAlias

import msgspec

from errands.agents.messages import count_images, image_message, prune, said, take_images, without_images
from errands.core.agent import AgentEpisode
from errands.core.calls import unpack_tool_call
from errands.core.codec import JsonObject, digest
from errands.core.data import load_data
from errands.models.errors import ContextOverflow, RequestError

MAX_TURNS = 200
MAX_SETBACKS = 3  # Turns in a row that may go on nudges and warnings.
_TIMES_ALLOWED = 2  # A second look at something is a check. A third is going round in circles.

Stop: TypeAlias = Literal["done", "no_calls", "repeating", "out_of_turns"]


class LoopStage(Protocol):
    """What the loop runs: a whole episode, or a part of one with its own tools and its own end."""

    @property
    def tools(self) -> list[JsonObject]: ...

    @property
    def done(self) -> bool: ...

    def step(self, tool_calls: Iterable[Any] | None) -> list[JsonObject]: ...

    def say(self, text: str) -> str | None:
        """The person's answer to a plain reply. None if it reaches nobody."""

    def ask(self, messages: list[JsonObject]) -> JsonObject:
        """The model's next reply. `messages` may be made shorter in place."""

    def show(self, results: list[JsonObject], images: list[JsonObject]) -> list[JsonObject]:
        """The messages that put one round's results before the model."""


class LoopPhrases(msgspec.Struct, frozen=True):
    nudge: str
    repeated: str
    pruned: str
    clipped: str
    images: str
    no_vision: str


@cache
def wording() -> LoopPhrases:
    return load_data(__file__, "loop.toml", LoopPhrases)


class _WholeEpisode:
    """Shows everything, and prunes when the provider says that it is too much."""

    def __init__(self, episode: AgentEpisode, opening: int) -> None:
        self._episode, self._opening = episode, opening
        self.tools = episode.tools

    @property
    def done(self) -> bool:
        return self._episode.done

    def step(self, tool_calls: Iterable[Any] | None) -> list[JsonObject]:
        return self._episode.step(tool_calls)

    def say(self, text: str) -> str | None:
        return self._episode.say(text)

    def ask(self, messages: list[JsonObject]) -> JsonObject:
        while True:  # Each pruning makes the conversation shorter, so this ends.
            try:
                return self._episode.chat(messages, tools=self.tools)
            except ContextOverflow:
                shorter = prune(messages[self._opening :], wording().pruned, wording().clipped)
                if shorter is None:
                    raise
                messages[self._opening :] = shorter

    def show(self, results: list[JsonObject], images: list[JsonObject]) -> list[JsonObject]:
        return [*results, image_message(images, wording().images)] if images else results


def run_loop(episode: AgentEpisode, messages: list[JsonObject], max_turns: int = MAX_TURNS) -> Stop:
    """Play a whole episode as one stage.

    The messages that it starts with are never pruned. If nothing more can be pruned and the context is still full,
    ContextOverflow is raised.
    """
    return run_stage(_WholeEpisode(episode, len(messages)), messages, max_turns)


def run_stage(stage: LoopStage, messages: list[JsonObject], max_turns: int) -> Stop:
    """Go on until the stage is done or the model is stuck, and say which. `messages` grows in place."""
    nudge = wording().nudge.format(tools=", ".join(tool["function"]["name"] for tool in stage.tools))
    seen: Counter[str] = Counter()
    setbacks = 0
    for _ in range(max_turns):
        if stage.done:
            break
        reply = _ask(stage, messages)
        calls = reply.get("tool_calls") or []
        results = stage.step(calls) if calls else []
        answer = None if calls else stage.say(said(reply))
        if stage.done:
            messages += [reply, *results]
            break
        taken = [take_images(result) for result in results]
        messages += [reply, *stage.show([text for text, _ in taken], [each for _, some in taken for each in some])]
        outcomes = set(map(_outcome, calls, results)) if answer is None else {digest([said(reply), answer])}
        seen.update(outcomes)
        if any(seen[outcome] <= _TIMES_ALLOWED for outcome in outcomes):
            setbacks, warning = 0, None
        elif setbacks == MAX_SETBACKS:
            return "repeating" if calls else "no_calls"
        else:
            setbacks, warning = setbacks + 1, wording().repeated if calls else nudge
        if answer or warning:  # As one message, since some chat templates refuse two in a row.
            messages.append({"role": "user", "content": "\n\n".join(filter(None, (answer, warning)))})
    return "done" if stage.done else "out_of_turns"


def _ask(stage: LoopStage, messages: list[JsonObject]) -> JsonObject:
    """A model without vision refuses a request with a picture in it, and is then asked without."""
    try:
        return stage.ask(messages)
    except RequestError:
        if not any(map(count_images, messages)):
            raise
    messages[:] = without_images(messages, wording().no_vision)
    return stage.ask(messages)


def _outcome(call: JsonObject, result: JsonObject) -> str:
    """A call with its result: the same call is no repeat if it brings news. Spacing and key order do not count."""
    _, name, arguments = unpack_tool_call(call)
    try:
        arguments = json.dumps(json.loads(str(arguments)), sort_keys=True)
    except (ValueError, RecursionError):
        arguments = str(arguments)
    return digest([str(name), arguments, str(result["content"])])
