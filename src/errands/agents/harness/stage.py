"""One stage: a fresh conversation with some of the episode's tools, and a call of its own that ends it."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, Generic, TypeVar

import msgspec

from errands.agents.harness.endings import StageEnding
from errands.agents.harness.memory import Observations, StageMemory
from errands.agents.harness.model import BudgetedModel
from errands.agents.harness.prompting import Brief, phrase
from errands.agents.loop import run_stage
from errands.agents.messages import said
from errands.core.agent import AgentEpisode
from errands.core.calls import Call, make_call, unpack_tool_call
from errands.core.codec import JsonObject, decode, encode
from errands.core.errors import ToolError
from errands.models.errors import RequestError

MAX_TURNS = 1000  # A last resort against a model that never ends and never repeats itself.
_MAX_ARGUMENT_BYTES = 4 * 1024 * 1024
T = TypeVar("T")


class StageContext(msgspec.Struct, frozen=True):
    """What the stages of one errand share."""

    episode: AgentEpisode
    model: BudgetedModel
    observations: Observations

    def memory(self, system: str, brief: Brief, tools: list[JsonObject]) -> StageMemory:
        return StageMemory(self.model, self.observations, system, self.episode.request, brief, tools)


class HarnessStage(Generic[T]):
    """Offers the named tools and no others: any other call is refused here, and never reaches the episode."""

    def __init__(self, context: StageContext, names: Collection[str], ending: StageEnding[T]) -> None:
        self._context, self._ending = context, ending
        offered = [tool for tool in context.episode.tools if tool["function"]["name"] in names]
        self.tools = [*offered, ending.spec()]
        self._names = [tool["function"]["name"] for tool in self.tools]
        self._prose: str | None = None  # The last reply, if it made no call.
        self.result: T | None = None
        self.failure = ""  # Why there is no result, if there is none.

    @property
    def done(self) -> bool:
        return self.result is not None or self._context.episode.done

    def run(self, system: str, brief: Brief, max_turns: int | None = None) -> T | None:
        max_turns = max_turns or MAX_TURNS + (self._context.model.max_steps or 0)  # A budget that is set comes first.
        self._memory = self._context.memory(system, brief, self.tools)
        try:
            stop = run_stage(self, self._memory.opening(), max_turns)
        except RequestError as error:
            self.failure = phrase("refused", error=error)
        else:
            self.failure = "" if stop == "done" else phrase(stop)
        return self.result

    def ask(self, messages: list[JsonObject]) -> JsonObject:
        reply = self._memory.ask(messages)
        if reply.get("tool_calls"):
            self._prose = None
        else:
            self._read_prose(said(reply))
        return reply

    def show(self, results: list[JsonObject], images: list[JsonObject]) -> list[JsonObject]:
        return self._memory.show(results, images)

    def say(self, text: str) -> str | None:
        """A plan, a report or a verdict in plain text is not for the person."""
        return None

    def step(self, tool_calls: Iterable[Any] | None) -> list[JsonObject]:
        """The episode's calls go to it as one group. The stage's own are answered after them."""
        given = list(tool_calls or ())
        calls = [make_call(*unpack_tool_call(each)[1:], _MAX_ARGUMENT_BYTES) for each in given]
        passed = [index for index, call in enumerate(calls) if not self._is_own(call)]
        results = dict(zip(passed, self._pass_on([given[index] for index in passed]), strict=True))
        for index in sorted(range(len(calls)), key=lambda index: calls[index].name == self._ending.name):
            if index not in results:
                observation = self._answer(calls[index], [decode(each["content"]) for each in results.values()])
                content = encode(observation).decode()
                results[index] = {"role": "tool", "tool_call_id": given[index]["id"], "content": content}
        return [results[index] for index in range(len(calls))]

    def _pass_on(self, tool_calls: list[JsonObject]) -> list[JsonObject]:
        return self._context.episode.step(tool_calls) if tool_calls else []

    def _is_own(self, call: Call) -> bool:
        """Whether the stage answers this call itself, so that it never reaches the episode."""
        is_paging = self._context.observations.page(call) is not None
        return call.name == self._ending.name or call.name not in self._names or is_paging

    def _answer(self, call: Call, others: list[JsonObject]) -> JsonObject:
        """`others` are the results of the calls that came with this one, which the model has not seen."""
        if call.name not in self._names:
            return {"error": phrase("no_tool", name=call.name, tools=", ".join(self._names))}
        if call.fault:
            return {"error": call.fault}
        if page := self._context.observations.page(call):
            return page
        if any("error" in other for other in others):
            return {"error": phrase("ended_early", name=call.name)}
        try:
            return self._end(self._ending.read(call.args))
        except ToolError as error:
            return {"error": str(error)}

    def _end(self, result: T) -> JsonObject:
        self.result = result
        return {"ok": True}

    def _read_prose(self, text: str) -> None:
        """The ending's arguments in plain JSON end the stage. So does prose, once a reminder has not helped."""
        with suppress(ToolError):
            if args := make_call("", text[text.find("{") : text.rfind("}") + 1], _MAX_ARGUMENT_BYTES).args:
                self.result = self._ending.read(args)
        if self.result is None and self._prose and self._ending.from_prose:
            self.result = self._ending.from_prose(max(text, self._prose, key=len))
        self._prose = text
