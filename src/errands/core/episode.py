"""An episode: one attempt at one task."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import msgspec

from errands.core.agent import Chat
from errands.core.calls import Call, make_call, unpack_tool_call
from errands.core.codec import JsonObject, decode, encode, plain
from errands.core.environment import Effect, Environment, Workspace
from errands.core.errors import InfrastructureError, InputError, ToolError
from errands.core.ledger import CLOSING, Entry, Ledger
from errands.core.tools import Tool
from errands.core.user_code import describe_error
from errands.core.verdict import Verdict

_OVER = encode({"error": "The episode is over, so this call was not carried out."})


class Episode:
    """Counts an agent's calls, passes them to the environment, and writes the ledger."""

    def __init__(
        self, request: str, environment: Environment, tools: Mapping[str, Tool], grade: Callable[[Ledger], Verdict]
    ) -> None:
        self.request = request
        self.max_calls = environment.max_calls
        self.workspace = environment.workspace  # Until the episode has ended.
        self.done = False
        self.cut_off = False  # It ended because the calls ran out.
        self.fault: InfrastructureError | None = None  # Set if the environment broke: no fault of the agent.
        self.on_entry: Callable[[Entry[Any]], None] | None = None  # Told of each entry before the agent sees it.
        self._environment, self._tools, self._grade = environment, tools, grade
        self._messenger = next((tool for tool in tools.values() if tool.answer), None)
        self.takes_replies = self._messenger is not None
        self._entries: list[Entry[Any]] = []
        self._lock = threading.Lock()  # An agent may call from several threads.

    @property
    def tools(self) -> list[JsonObject]:
        """The tools, as OpenAI function specs."""
        specs: list[JsonObject] = plain([tool.spec() for tool in self._tools.values() if tool.listed])
        return specs

    @property
    def irreversible(self) -> list[str]:
        """The tools whose calls cannot be undone."""
        return [name for name, tool in self._tools.items() if tool.irreversible]

    @property
    def ledger(self) -> tuple[Entry[Any], ...]:
        """The record so far."""
        return tuple(self._entries)

    @property
    def last_entry(self) -> Entry[Any]:
        return self._entries[-1]

    def call(self, name: str, /, **args: Any) -> JsonObject:
        """Call one tool. A bad call returns an observation with `error`, and the episode goes on."""
        call = make_call(name, args, self._environment.max_argument_bytes)
        with self._lock:
            observed = _OVER if self.done else self._carry_out(call, self._next_group())
        observation: JsonObject = decode(observed)
        return observation

    def step(self, tool_calls: Iterable[Any] | None) -> list[JsonObject]:
        """Carry out a model's tool calls as one group, and return a tool message for each."""
        is_one = isinstance(tool_calls, Mapping | str) or hasattr(tool_calls, "function")  # These iterate too.
        given = [tool_calls] if is_one and tool_calls else tool_calls or ()
        unpacked = [unpack_tool_call(tool_call) for tool_call in given]
        observations = self.send([self.read_call(name, arguments) for _, name, arguments in unpacked])
        return [
            {"role": "tool", "tool_call_id": "" if call_id is None else str(call_id), "content": observation.decode()}
            for (call_id, _, _), observation in zip(unpacked, observations, strict=True)
        ]

    def say(self, text: str | None) -> str | None:
        """Send a model's plain reply to the person, as a call of the tool for that, and return the next user turn.

        That is their answer, and then as JSON whatever else the call brought, such as an error. It is None, and no
        call is made, if the text is blank, the episode is over, or this kind of errand has nobody to talk to.
        """
        tool = self._messenger
        text = str(text or "").rpartition("</think>")[2].strip()  # Some models reason in their reply.
        if tool is None or self.done or not text:
            return None
        return tool.user_turn(self.call(tool.name, **{tool.parameters["required"][0]: text}))

    def read_call(self, name: object, arguments: object) -> Call:
        """A call for `send`, from arguments in any form, within this episode's limits."""
        return make_call(name, arguments, self._environment.max_argument_bytes)

    def send(self, calls: Sequence[Call]) -> list[bytes]:
        """Carry out calls as one group, and return each observation as JSON."""
        with self._lock:
            group = self._next_group()
            return [_OVER if self.done else self._carry_out(call, group) for call in calls]

    def end(self) -> None:
        """End the episode, if it is still open, and close its workspace."""
        if workspace := self.workspace:
            workspace.interrupt()
        with self._lock:
            self.done = True
            workspace, self.workspace = self.workspace, None
            if workspace:
                self._close(workspace)

    def verdict(self) -> Verdict:
        """End the episode and grade it. One that the environment broke off is not scored."""
        self.end()
        return Verdict.of_error("environment_error") if self.fault else self._grade(self._entries)

    def _next_group(self) -> int:
        return self._entries[-1].group + 1 if self._entries else 1

    def _close(self, workspace: Workspace) -> None:
        try:
            left = msgspec.Raw(encode(workspace.close().observation))
        except (InfrastructureError, OSError) as error:
            self.fault = self.fault or InfrastructureError(f"the episode's files could not be kept: {error}")
        else:
            self._entries.append(Entry(len(self._entries) + 1, self._next_group(), CLOSING, {}, left))

    def _carry_out(self, call: Call, group: int) -> bytes:
        step = len(self._entries) + 1
        try:
            result = self._environment.act(call.name, self._checked(call), step, group)
            observation = encode(result.observation)
        except ToolError as error:
            result = Effect({"error": str(error)})
            observation = encode(result.observation)
        except InfrastructureError as error:
            self.fault, self.done = error, True
            raise
        except Exception as error:
            self.fault, self.done = InfrastructureError(f"the tool {call.name} failed: {describe_error(error)}"), True
            raise self.fault from error
        entry = Entry(step, group, call.name, call.args, msgspec.Raw(observation), result.events, call.fault)
        self._entries.append(entry)
        self.cut_off = not result.ends and step >= self.max_calls
        self.done = result.ends or self.cut_off
        if self.on_entry:
            try:
                self.on_entry(entry)
            except InfrastructureError as error:
                self.fault, self.done = error, True
                raise
        return observation

    def _checked(self, call: Call) -> JsonObject:
        tool = self._tools.get(call.name)
        if tool is None:
            listed = ", ".join(name for name, tool in self._tools.items() if tool.listed)
            raise ToolError(f"There is no tool `{call.name}`. The tools are: {listed}.")
        if call.fault:
            raise ToolError(call.fault)
        return tool.check(call.args)


class AgentView:
    """An episode as an agent in this process gets it: with no verdict, ledger or task."""

    __slots__ = ("__chat", "__episode")

    def __init__(self, episode: Episode, chat: Chat | None = None) -> None:
        self.__episode = episode
        self.__chat = chat

    @property
    def request(self) -> str:
        return self.__episode.request

    @property
    def tools(self) -> list[JsonObject]:
        return self.__episode.tools

    @property
    def done(self) -> bool:
        return self.__episode.done

    @property
    def takes_replies(self) -> bool:
        return self.__episode.takes_replies

    def call(self, name: str, /, **args: Any) -> JsonObject:
        return self.__episode.call(name, **args)

    def step(self, tool_calls: Iterable[Any] | None) -> list[JsonObject]:
        return self.__episode.step(tool_calls)

    def say(self, text: str | None) -> str | None:
        return self.__episode.say(text)

    def chat(self, messages: Sequence[JsonObject], **options: Any) -> JsonObject:
        if self.__chat is None:
            raise InputError("the agent called episode.chat, but the run has no model; name one with --model")
        return self.__chat(messages, **options)
