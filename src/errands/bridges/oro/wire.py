"""The two generations of request to `/environment/call`."""

from typing import Annotated, Any, TypeAlias

import msgspec

from errands.core.errors import ErrandsError

_Id: TypeAlias = Annotated[str, msgspec.Meta(min_length=1, max_length=1000)]


class Refusal(ErrandsError):
    """A request that is answered with an HTTP error. It costs no call."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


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
    """Tell the generations apart by their keys. Raises a Refusal with 422 if the body is neither."""
    if not isinstance(body, dict):
        raise Refusal(422, "the body must be one JSON object")
    if ("turn" in body) == ("step" in body):
        raise Refusal(422, "send either `turn` or `step`")
    try:
        return msgspec.convert(body, TurnRequest) if "turn" in body else msgspec.convert(body, StepRequest)
    except msgspec.ValidationError as error:
        raise Refusal(422, f"the request is malformed: {error}") from None


def _require_one(action: Action | None, group: list[Any] | None, group_name: str) -> None:
    if (action is None) == (group is None) or group == []:
        raise ValueError(f"send either `action`, or a list of `{group_name}` that is not empty")
