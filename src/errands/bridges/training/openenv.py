"""A suite or a stream as an OpenEnv server: a session for each WebSocket at `/ws`, with one rollout at a time.

The protocol is written out here, since the `openenv` package needs an older `mcp` than Errands does.
"""

import json
import uuid
from collections.abc import Callable
from typing import Any

import anyio
import anyio.to_thread
import msgspec
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import JSONResponse
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from errands.bridges.serving import LocalOnly
from errands.bridges.training.rollouts import Rollout, TaskSource
from errands.core.codec import JsonObject, encode
from errands.core.data import load_data
from errands.core.errors import ErrandsError, InputError
from errands.core.version import VERSION

_SCHEMAS = load_data(__file__, "openenv.toml", dict[str, Any])
_NO_EPISODE = {"error": "No episode is under way. Reset first."}


class OpenEnvSession:
    """Answers one client's messages."""

    def __init__(self, source: TaskSource) -> None:
        self._source = source
        self._rollout: Rollout | None = None
        self._episode_id: str | None = None

    @property
    def runs_programs(self) -> bool:
        """Whether a step, or the end of the episode, may take long."""
        return self._rollout is not None and self._rollout.episode.workspace is not None

    def reset(self, given: object) -> bytes:
        if not isinstance(given, dict):
            raise InputError("reset takes an object, with a `seed` or a `task_id` or neither")
        task_id = given.get("task_id")
        rollout = self._source.start(self._source.pick(given.get("seed")) if task_id is None else task_id)
        self.close()
        self._rollout, self._episode_id = rollout, str(given.get("episode_id") or uuid.uuid4())
        episode = rollout.episode
        seen = {"request": episode.request, "tools": episode.tools, "max_calls": episode.max_calls}
        return _observed(seen, None, done=False, metadata={"task_id": rollout.task_id})

    def step(self, action: object) -> bytes:
        """An action is a call, a plain reply as `content`, or `end` to be graded as things stand."""
        rollout = self._rollout
        if rollout is None or rollout.episode.done:
            return _observed(_NO_EPISODE, None, done=True)
        fields = action if isinstance(action, dict) else {}
        seen: object = {}
        if "name" not in fields and fields.get("end") is True:
            rollout.episode.end()
        elif "name" not in fields and isinstance(text := fields.get("content"), str) and (answer := rollout.say(text)):
            seen = {"content": answer}
        else:
            seen = msgspec.Raw(rollout.act(fields))
        if not rollout.episode.done:
            return _observed(seen, 0.0, done=False)
        return _observed(seen, rollout.reward(), done=True, metadata={"verdict": rollout.verdict()})

    def state(self, _: object) -> bytes:
        rollout = self._rollout
        state = {
            "episode_id": self._episode_id and self._episode_id.encode(errors="replace").decode(),
            "step_count": len(rollout.episode.ledger) if rollout else 0,
            "task_id": rollout.task_id if rollout else None,
            "done": rollout.episode.done if rollout else True,
        }
        return encode({"type": "state", "data": state})

    def close(self) -> None:
        if self._rollout:
            self._rollout.close()


def create_app(source: TaskSource) -> Starlette:
    async def converse(websocket: WebSocket) -> None:
        await websocket.accept()
        session = OpenEnvSession(source)
        try:
            while (frame := await websocket.receive())["type"] == "websocket.receive":
                if (answer := await _answer(session, frame.get("text") or frame.get("bytes") or "")) is None:
                    return await websocket.close()
                await websocket.send_text(answer.decode())
        except WebSocketDisconnect:
            pass
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(session.close)

    kind = source.tasks.kind
    about = {"name": f"errands-{kind}", "description": f"Errands of the kind {kind}.", "version": VERSION}
    documents = {"/health": {"status": "healthy"}, "/metadata": about, "/schema": _SCHEMAS}
    routes = [_document_route(path, document) for path, document in documents.items()]
    return Starlette(routes=[*routes, WebSocketRoute("/ws", converse)], middleware=[Middleware(LocalOnly)])


async def _answer(session: OpenEnvSession, frame: str | bytes) -> bytes | None:
    """None if the client says that it is closing."""
    try:  # The standard parser takes the NaN and the lone surrogates that a model's arguments may bring.
        message = json.loads(frame)
    except (ValueError, RecursionError) as error:
        return _refusal("INVALID_JSON", f"the message is not JSON ({error}); send one JSON object")
    sort = str(message.get("type")) if isinstance(message, dict) else ""
    if sort == "close":
        return None
    handlers: dict[str, Callable[[object], bytes]] = {
        "step": session.step,
        "reset": session.reset,
        "state": session.state,
    }
    if sort not in handlers:
        return _refusal("UNKNOWN_TYPE", "a message is an object whose `type` is reset, step, state or close")
    try:
        if sort == "reset" or session.runs_programs:  # Any other step takes less time than a change of thread.
            return await anyio.to_thread.run_sync(handlers[sort], message.get("data", {}))
        return handlers[sort](message.get("data"))
    except ErrandsError as error:
        return _refusal("VALIDATION_ERROR" if isinstance(error, InputError) else "EXECUTION_ERROR", str(error))


def _observed(seen: object, reward: float | None, *, done: bool, metadata: JsonObject | None = None) -> bytes:
    data = {"observation": seen, "reward": reward, "done": done, "metadata": metadata}
    return encode({"type": "observation", "data": data})


def _refusal(code: str, message: str) -> bytes:
    return encode({"type": "error", "data": {"message": message, "code": code}})


def _document_route(path: str, document: object) -> Route:
    return Route(path, lambda _: JSONResponse(document))
