"""What the two processes say to each other. The agent's side is not trusted, so each message is typed and bounded."""

import socket
import struct
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

import msgspec

from errands.core.codec import JsonObject, encode
from errands.models.errors import Failure

MAX_MESSAGE_BYTES = 64 * 1024 * 1024
_LENGTH = struct.Struct(">I")


class _Message(msgspec.Struct, frozen=True, tag=True):
    pass


# From Errands to the agent's process


class Load(_Message, frozen=True):
    file: str | None
    module: str | None
    function: str | None
    pickled: bytes | None  # The caller's own function, from `errands.run`. It only ever travels this way.
    path: list[str]
    oro: bool


class Begin(_Message, frozen=True):
    episode: int
    request: str
    tools: list[JsonObject]
    seed: str
    problem_data: JsonObject | None
    takes_replies: bool


class Response(_Message, frozen=True):
    id: int
    value: Any = None
    done: bool = False
    failure: Failure | None = None


# From the agent's process to Errands


class AgentRequest(_Message, frozen=True):
    episode: int
    id: int


class CallTool(AgentRequest, frozen=True):
    name: Any
    arguments: Any


class CallTools(AgentRequest, frozen=True):
    tool_calls: list[JsonObject]


class SendReply(AgentRequest, frozen=True):
    text: str


class AskModel(AgentRequest, frozen=True):
    messages: Any
    options: JsonObject


class AgentFinished(_Message, frozen=True):
    """The agent has been loaded, or has left its episode."""

    error: str | None = None


ToAgent: TypeAlias = Load | Begin | Response
FromAgent: TypeAlias = CallTool | CallTools | SendReply | AskModel | AgentFinished


class Channel:
    """Length-prefixed JSON on a socket. Any thread may send; one at a time receives."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._buffer = bytearray()
        self._sending = threading.Lock()

    def send(self, message: _Message) -> None:
        body = encode(message)
        with self._sending:
            self.connection.sendall(_LENGTH.pack(len(body)) + body)

    def receive(self, before_waiting: Callable[[], object] = lambda: None) -> bytes:
        """Raises EOFError once the other side has gone. A timeout loses nothing, so the call can be made again."""
        self._fill(_LENGTH.size, before_waiting)
        end = _LENGTH.size + _LENGTH.unpack_from(self._buffer)[0]
        if end > MAX_MESSAGE_BYTES:
            raise ValueError("the message is too large")
        self._fill(end, before_waiting)
        body = bytes(self._buffer[_LENGTH.size : end])
        del self._buffer[:end]
        return body

    def _fill(self, size: int, before_waiting: Callable[[], object]) -> None:
        while len(self._buffer) < size:
            before_waiting()
            chunk = self.connection.recv(65536)
            if not chunk:
                raise EOFError
            self._buffer += chunk
