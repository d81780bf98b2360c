"""Errands' side of the socket: it carries out what the agent's process asks, for as long as its time lasts."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait

import msgspec

from errands.bridges.remote.messages import (
    AgentFinished,
    AskModel,
    Begin,
    CallTool,
    CallTools,
    Channel,
    FromAgent,
    Load,
    Response,
    SendReply,
)
from errands.core.agent import Chat
from errands.core.codec import JsonObject, encode
from errands.core.episode import AgentView, Episode
from errands.core.errors import ErrandsError
from errands.core.processes import WAKE_SECONDS
from errands.models.errors import EpisodeClosed, Failure, RequestError

_MAX_MODEL_CALLS_AT_ONCE = 32
_MAX_ERROR_LENGTH = 500
_decode = msgspec.json.Decoder(FromAgent).decode


class AgentLost(Exception):
    """The agent's process is of no further use. The message completes "The agent ..."."""

    hung_up = False


class AgentTimedOut(AgentLost):
    pass


class AgentHungUp(AgentLost):
    hung_up = True


class AgentConnection:
    """The runner's end of the socket to one agent process."""

    def __init__(self, connection: socket.socket) -> None:
        self._channel = Channel(connection)
        self._episodes = 0
        self._model_calls = threading.BoundedSemaphore(_MAX_MODEL_CALLS_AT_ONCE)

    def load(self, load: Load, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self._send(load)
        message = self._receive(lambda: deadline - time.monotonic())
        if not isinstance(message, AgentFinished) or message.error:
            raise AgentLost(_error_of(message) or "spoke out of turn")

    def play(
        self,
        episode: Episode,
        chat: Chat | None,
        problem_data: JsonObject | None,
        seed: str,
        time_left: Callable[[], float],
    ) -> str | None:
        """Serve one episode, and return the error that the agent raised, if it raised one."""
        self._episodes += 1
        view = AgentView(episode, chat)
        self._send(Begin(self._episodes, episode.request, episode.tools, seed, problem_data, episode.takes_replies))
        while not isinstance(request := self._receive(time_left), AgentFinished):
            if request.episode != self._episodes:  # From a thread that the agent left running.
                self._send(Response(request.id, failure=Failure.of(EpisodeClosed("that episode is over"))))
            elif not isinstance(request, AskModel):
                self._send(_answer(episode, view, request))
            elif self._model_calls.acquire(blocking=False):
                threading.Thread(target=self._ask_model, args=(episode, view, request), daemon=True).start()
            else:
                refusal = RequestError(f"at most {_MAX_MODEL_CALLS_AT_ONCE} model calls can be under way at once")
                self._send(Response(request.id, failure=Failure.of(refusal)))
        return _error_of(request)

    def close(self) -> None:
        self._channel.connection.close()

    def _ask_model(self, episode: Episode, view: AgentView, request: AskModel) -> None:
        try:
            with suppress(AgentLost):
                self._send(_answer(episode, view, request))
        finally:
            self._model_calls.release()

    def _send(self, message: Load | Begin | Response) -> None:
        try:
            self._channel.send(message)
        except TimeoutError:
            raise AgentTimedOut("took too long") from None
        except OSError:
            raise AgentHungUp("closed its connection to the episode") from None

    def _receive(self, time_left: Callable[[], float]) -> FromAgent:
        def await_bytes() -> None:
            while (left := time_left()) > 0:
                self._channel.connection.settimeout(left)  # It bounds our sends too, so it is not cut into slices.
                if wait([self._channel.connection], min(left, WAKE_SECONDS)):
                    return
            raise AgentTimedOut("took too long")

        try:
            message: FromAgent = _decode(self._channel.receive(await_bytes))
        except (EOFError, OSError):
            raise AgentHungUp("closed its connection to the episode") from None
        except (ValueError, RecursionError):
            raise AgentLost("sent Errands a message that it cannot read") from None
        return message


def _answer(episode: Episode, view: AgentView, request: CallTool | CallTools | SendReply | AskModel) -> Response:
    value: object
    try:
        if isinstance(request, CallTool):
            value = msgspec.Raw(episode.send([episode.read_call(request.name, request.arguments)])[0])
        elif isinstance(request, CallTools):
            value = episode.step(request.tool_calls)
        elif isinstance(request, SendReply):
            value = episode.say(request.text)
        else:
            value = msgspec.Raw(encode(view.chat(request.messages, **request.options)))
    except (ErrandsError, TypeError) as error:
        fault = (
            error if isinstance(error, ErrandsError) and not isinstance(error, ValueError) else RequestError(str(error))
        )
        return Response(request.id, done=episode.done, failure=Failure.of(fault))
    return Response(request.id, value, episode.done)


def _error_of(message: FromAgent) -> str | None:
    return (
        " ".join(message.error.split())[:_MAX_ERROR_LENGTH]
        if isinstance(message, AgentFinished) and message.error
        else None
    )
