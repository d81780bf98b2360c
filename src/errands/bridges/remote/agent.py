"""The agent's side of the socket: the episode as the agent sees it, and calling the agent, plain or async."""

import inspect
import itertools
import queue
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any

import msgspec

from errands.bridges.remote.messages import (
    AgentRequest,
    AskModel,
    Begin,
    CallTool,
    CallTools,
    Channel,
    Load,
    Response,
    SendReply,
    ToAgent,
)
from errands.core.calls import unpack_tool_call
from errands.core.codec import JsonObject, encode, plain

_MAX_ERROR_LENGTH = 300


def call_agent(agent: Callable[[Any], object], argument: object) -> tuple[str | None, str]:
    """What went wrong, completing "The agent ...", and the traceback. None and "" if nothing did."""
    try:
        outcome = agent(argument)
        if inspect.isawaitable(outcome):
            _run_to_end(outcome)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return describe_error(error), printable(traceback.format_exc())
    return None, ""


def describe_error(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return printable(f"exited with status {error.code or 0}")
    summary = traceback.format_exception_only(error)
    text = f"{type(error).__name__}: {error}" if isinstance(error, SyntaxError) else summary[0]
    return printable("raised " + " ".join(text.split())[:_MAX_ERROR_LENGTH])


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _run_to_end(awaitable: Awaitable[object]) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def wait() -> None:
        await awaitable

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # A notebook has a loop running already, and a thread can have only one.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, wait()).result()
    return asyncio.run(wait())


_decode = msgspec.json.Decoder(ToAgent).decode


class RunnerConnection:
    """The agent's end of the socket. A response goes to its waiting thread, all else to `next_instruction`."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self._ids = itertools.count()
        self._replies: dict[int, Response] = {}
        self._instructions: queue.SimpleQueue[Load | Begin] = queue.SimpleQueue()
        self._is_reading = False
        self._changed = threading.Condition()

    def next_instruction(self) -> Load | Begin:
        self._read_until(lambda: not self._instructions.empty())
        return self._instructions.get()

    def ask(self, make: Callable[[int], AgentRequest]) -> Response:
        request = make(next(self._ids))
        self.channel.send(request)
        self._read_until(lambda: request.id in self._replies)
        reply = self._replies.pop(request.id)
        if reply.failure:
            raise reply.failure.error()
        return reply

    def _read_until(self, has_arrived: Callable[[], bool]) -> None:
        """Whichever thread is waiting does the reading, so an agent with one thread needs no second."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: has_arrived() or not self._is_reading)
                if has_arrived():
                    return
                self._is_reading = True
            try:
                message = _decode(self.channel.receive())
                if isinstance(message, Response):
                    self._replies[message.id] = message
                else:
                    self._instructions.put(message)
            finally:
                with self._changed:
                    self._is_reading = False
                    self._changed.notify_all()


class RemoteEpisode:
    """The `episode` that a Python agent is given. Each call is carried out by the runner's process."""

    __slots__ = ("__begin", "__done", "__runner")

    def __init__(self, runner: RunnerConnection, begin: Begin) -> None:
        self.__runner, self.__begin, self.__done = runner, begin, False

    @property
    def request(self) -> str:
        return self.__begin.request

    @property
    def tools(self) -> list[JsonObject]:
        tools: list[JsonObject] = plain(self.__begin.tools)
        return tools

    @property
    def done(self) -> bool:
        return self.__done

    @property
    def takes_replies(self) -> bool:
        return self.__begin.takes_replies

    def call(self, name: str, /, **args: Any) -> JsonObject:
        observation: JsonObject = self.__ask(CallTool, _sendable(name), _sendable(args))
        return observation

    def step(self, tool_calls: Iterable[Any] | None) -> list[JsonObject]:
        given = [tool_calls] if isinstance(tool_calls, Mapping) else tool_calls or ()
        calls = [
            dict(zip(("id", "name", "arguments"), map(_sendable, unpack_tool_call(each)), strict=True))
            for each in given
        ]
        messages: list[JsonObject] = self.__ask(CallTools, calls)
        return messages

    def say(self, text: str | None) -> str | None:
        answer: str | None = self.__ask(SendReply, printable(str(text or "")))
        return answer

    def chat(self, messages: Sequence[JsonObject], **options: Any) -> JsonObject:
        plainly = [each.to_dict() if hasattr(each, "to_dict") else each for each in messages]  # An SDK's own objects.
        reply: JsonObject = self.__ask(AskModel, plainly, options)
        return reply

    def __ask(self, kind: Callable[..., AgentRequest], *fields: object) -> Any:
        reply = self.__runner.ask(lambda number: kind(self.__begin.episode, number, *fields))
        self.__done |= reply.done
        return reply.value


def _sendable(value: object) -> object:
    """What cannot be sent as JSON is sent as text that is not JSON, so the episode answers with an error as usual."""
    try:
        text = encode(value)
    except (msgspec.MsgspecError, TypeError, ValueError, OverflowError, RecursionError):
        return f"<{type(value).__name__} that JSON cannot hold>"
    return text.decode() if isinstance(value, dict) else msgspec.Raw(text)
