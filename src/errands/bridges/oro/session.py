"""One episode in ORO's terms, with no HTTP involved: its two generations of request, and their replies."""

import hashlib
import secrets
import threading
from typing import Annotated, Any, NamedTuple, TypeAlias

import msgspec

from errands.bridges.shared_episode import EpisodeUnavailable, HttpError, SharedEpisode
from errands.core.codec import JsonObject, decode

_Id: TypeAlias = Annotated[str, msgspec.Meta(min_length=1, max_length=1000)]


class Action(msgspec.Struct, frozen=True):
    name: str
    args: Any = None  # The episode checks these, and tells the agent how to mend them.


class TurnCall(msgspec.Struct, frozen=True):
    call_id: _Id
    action: Action


class TurnRequest(msgspec.Struct, frozen=True):
    """The older generation. `turn` counts requests."""

    session_id: str
    call_id: _Id
    idempotency_key: _Id
    turn: int
    action: Action | None = None
    calls: list[TurnCall] | None = None

    def __post_init__(self) -> None:
        _require_one(self.action, self.calls, "calls")

    @property
    def key(self) -> str:
        return self.idempotency_key

    @property
    def group(self) -> list[Action]:
        return [self.action] if self.action else [call.action for call in self.calls or ()]

    @property
    def call_ids(self) -> list[str]:
        return [call.call_id for call in self.calls] if self.calls else [self.call_id]


class StepRequest(msgspec.Struct, frozen=True):
    """The newer generation. `step` counts calls, and is the number of the first in the request."""

    session_id: str
    step: int
    action: Action | None = None
    actions: list[Action] | None = None

    def __post_init__(self) -> None:
        _require_one(self.action, self.actions, "actions")

    @property
    def key(self) -> int:
        return self.step

    @property
    def group(self) -> list[Action]:
        return [self.action] if self.action else self.actions or []


Request: TypeAlias = TurnRequest | StepRequest


def read_request(body: object) -> Request:
    """Tell the generations apart by their keys. Raises an HttpError with 422 if the body is neither."""
    if not isinstance(body, dict):
        raise HttpError(422, "the body must be one JSON object")
    if ("turn" in body) == ("step" in body):
        raise HttpError(422, "send either `turn` or `step`")
    try:
        return msgspec.convert(body, TurnRequest) if "turn" in body else msgspec.convert(body, StepRequest)
    except msgspec.ValidationError as error:
        raise HttpError(422, f"the request is malformed: {error}") from None


def _require_one(action: Action | None, group: list[Any] | None, group_name: str) -> None:
    if (action is None) == (group is None) or group == []:
        raise ValueError(f"send either `action`, or a list of `{group_name}` that is not empty")


SCHEMA_VERSION = "oro.generated_environment_problem.v1"
CATEGORY = "generated_environment"  # The same for every task: a family's name would tell the agent what to expect.


class _Answered(NamedTuple):
    content: bytes
    reply: JsonObject


class Session:
    """Keeps count of turns, and stores each reply so that a repeated request changes nothing.

    ORO's agents read the text of a 409: they stop at the word "finished", and go on from "expected N".
    """

    def __init__(self, shared: SharedEpisode) -> None:
        self.id = secrets.token_hex(16)
        self._problem_id = secrets.token_hex(8)  # Agents log it, so it is neither the task's id nor the session's.
        self._shared = shared
        self._episode = shared.episode
        self._turns = 0
        self._answered: dict[str | int, _Answered] = {}
        self._lock = threading.Lock()

    @property
    def problem_data(self) -> JsonObject:
        """The argument of `agent_main`."""
        episode = self._episode
        view = {
            "query": episode.request,
            "tools": episode.tools,
            "max_steps": episode.max_calls,
            "max_calls_per_turn": episode.max_calls,
            "finished": episode.done,
        }
        environment = {"schema_version": SCHEMA_VERSION, "binding": {"session_id": self.id}, "policy_view": view}
        return {
            "problem_id": self._problem_id,
            "query": episode.request,
            "category": CATEGORY,
            "environment": environment,
        }

    def answer(self, request: Request) -> JsonObject:
        """Carry out a request's calls as one group, or repeat the reply that it had before. Raises HttpError."""
        if request.session_id != self.id:
            raise unknown_binding()
        if len(request.group) > self._episode.max_calls:
            raise HttpError(422, f"a request takes at most {self._episode.max_calls} calls")
        content = _fingerprint(request)
        with self._lock:
            earlier = self._answered.get(request.key)
            if earlier and earlier.content == content:
                return earlier.reply | {"replayed": True}
            if self._episode.done:
                raise HttpError(409, "the episode has finished")
            reply = self._turn(request) if isinstance(request, TurnRequest) else self._step(request)
            self._answered[request.key] = _Answered(content, reply)
            return reply | {"replayed": False}

    def _turn(self, request: TurnRequest) -> JsonObject:
        if request.key in self._answered:
            raise HttpError(409, "that idempotency_key was used for other content; give each request its own")
        if request.turn != self._turns + 1:
            raise HttpError(409, f"wrong turn: expected {self._turns + 1}")
        first_step = len(self._episode.ledger) + 1
        observations = self._send(request)
        self._turns += 1
        calls = [
            {"call_id": call_id, "observation": self._wrapped(observation, step)}
            for step, (call_id, observation) in enumerate(zip(request.call_ids, observations, strict=True), first_step)
        ]
        said = " ".join(observation["shopper"] for observation in observations if "shopper" in observation)
        return {"turn": request.turn, "calls": calls, "user_message": {"content": said} if said else None}

    def _wrapped(self, observation: JsonObject, step: int) -> JsonObject:
        done = self._episode.done and step >= len(self._episode.ledger)
        return {"observation": observation, "done": done, "error": observation.get("error")}

    def _step(self, request: StepRequest) -> JsonObject:
        expected = len(self._episode.ledger) + 1
        if request.step != expected:
            raise HttpError(409, f"wrong step: expected {expected}")
        observations = self._send(request)
        seen: JsonObject = {"observation": observations[0]} if request.action else {"observations": observations}
        return seen | {"finished": self._episode.done, "step": len(self._episode.ledger)}

    def _send(self, request: Request) -> list[JsonObject]:
        calls = [self._episode.read_call(action.name, action.args) for action in request.group]
        try:
            return [decode(observation) for observation in self._shared.send(calls)]
        except EpisodeUnavailable as error:
            raise HttpError(500 if self._episode.fault else 409, str(error)) from error.__cause__


def unknown_binding() -> HttpError:
    return HttpError(409, "unknown binding; send the keys of `environment.binding` with each request")


def _fingerprint(request: Request) -> bytes:
    try:
        return hashlib.sha256(msgspec.json.encode(request, order="sorted")).digest()
    except RecursionError:
        raise HttpError(422, "the request is nested too deeply") from None
