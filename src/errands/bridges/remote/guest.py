"""The agent's side of the socket."""

import itertools
import queue
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import msgspec

from errands.bridges.remote.messages import AskModel, Begin, CallTool, Channel, Load, Reply, Request, Step, ToAgent
from errands.core.calls import unpack_tool_call
from errands.core.codec import JsonObject, encode, plain

_decode = msgspec.json.Decoder(ToAgent).decode


class Guest:
    """Sorts what arrives: each reply to the thread that waits for it, and all else to `next_order`."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self._ids = itertools.count()
        self._replies: dict[int, Reply] = {}
        self._orders: queue.SimpleQueue[Load | Begin] = queue.SimpleQueue()
        self._is_reading = False
        self._turn = threading.Condition()

    def next_order(self) -> Load | Begin:
        self._read_until(lambda: not self._orders.empty())
        return self._orders.get()

    def ask(self, make: Callable[[int], Request]) -> Reply:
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
            with self._turn:
                self._turn.wait_for(lambda: has_arrived() or not self._is_reading)
                if has_arrived():
                    return
                self._is_reading = True
            try:
                message = _decode(self.channel.receive())
                if isinstance(message, Reply):
                    self._replies[message.id] = message
                else:
                    self._orders.put(message)
            finally:
                with self._turn:
                    self._is_reading = False
                    self._turn.notify_all()


class RemoteEpisode:
    """All that an agent gets."""

    __slots__ = ("__begin", "__done", "__guest")

    def __init__(self, guest: Guest, begin: Begin) -> None:
        self.__guest, self.__begin, self.__done = guest, begin, False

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

    def call(self, name: str, /, **args: Any) -> JsonObject:
        observation: JsonObject = self.__ask(CallTool, _sendable(name), _sendable(args))
        return observation

    def step(self, tool_calls: Iterable[Any] | None) -> list[JsonObject]:
        given = [tool_calls] if isinstance(tool_calls, Mapping) else tool_calls or ()
        calls = [
            dict(zip(("id", "name", "arguments"), map(_sendable, unpack_tool_call(each)), strict=True))
            for each in given
        ]
        messages: list[JsonObject] = self.__ask(Step, calls)
        return messages

    def chat(self, messages: Sequence[JsonObject], **options: Any) -> JsonObject:
        plainly = [each.to_dict() if hasattr(each, "to_dict") else each for each in messages]  # An SDK's own objects.
        reply: JsonObject = self.__ask(AskModel, plainly, options)
        return reply

    def __ask(self, kind: Callable[..., Request], *fields: object) -> Any:
        reply = self.__guest.ask(lambda number: kind(self.__begin.episode, number, *fields))
        self.__done |= reply.done
        return reply.value


def _sendable(value: object) -> object:
    """What cannot be sent as JSON is sent as text that is not JSON, so the episode answers with an error as usual."""
    try:
        text = encode(value)
    except (msgspec.MsgspecError, TypeError, ValueError, OverflowError, RecursionError):
        return f"<{type(value).__name__} that JSON cannot hold>"
    return text.decode() if isinstance(value, dict) else msgspec.Raw(text)
