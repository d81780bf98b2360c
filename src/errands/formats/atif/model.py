"""The part of ATIF that Errands writes and uses. What only Errands understands goes in an `extra`, under `errands`."""

from typing import Literal, TypeAlias

import msgspec

from errands.core.codec import JsonObject
from errands.formats.foreign import fields_of

WRITTEN_VERSION = "ATIF-v1.7"
OURS = "errands"
Source: TypeAlias = Literal["system", "user", "agent"]


class AtifToolCall(msgspec.Struct, kw_only=True, omit_defaults=True):
    tool_call_id: str
    function_name: str
    arguments: JsonObject
    extra: JsonObject | None = None


class CallResult(msgspec.Struct, kw_only=True, omit_defaults=True):
    source_call_id: str | None = None
    content: str


class Observation(msgspec.Struct):
    results: list[CallResult]


class Metrics(msgspec.Struct, kw_only=True, omit_defaults=True):
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int = 0
    cost_usd: float | None = None


class AtifStep(msgspec.Struct, kw_only=True, omit_defaults=True):
    step_id: int = 0  # A trajectory numbers its steps.
    timestamp: str | None = None
    source: Source
    model_name: str | None = None
    message: str
    reasoning_content: str | None = None
    tool_calls: list[AtifToolCall] = []
    observation: Observation | None = None
    metrics: Metrics | None = None
    is_copied_context: bool = False
    extra: JsonObject | None = None

    @property
    def results(self) -> list[CallResult]:
        return self.observation.results if self.observation else []


class Agent(msgspec.Struct, kw_only=True, omit_defaults=True):
    name: str
    version: str
    model_name: str | None = None
    tool_definitions: list[JsonObject] = []


class FinalMetrics(msgspec.Struct, kw_only=True, omit_defaults=True):
    total_prompt_tokens: int | None = None
    total_completion_tokens: int | None = None
    total_cached_tokens: int | None = None
    total_cost_usd: float | None = None
    total_steps: int | None = None
    extra: JsonObject | None = None


class Trajectory(msgspec.Struct, kw_only=True, omit_defaults=True):
    schema_version: str
    session_id: str | None = None
    trajectory_id: str | None = None
    agent: Agent
    steps: list[AtifStep]
    notes: str | None = None
    final_metrics: FinalMetrics | None = None
    continued_trajectory_ref: str | None = None
    subagent_trajectories: list["Trajectory"] = []
    extra: JsonObject | None = None

    def __post_init__(self) -> None:
        for number, step in enumerate(self.steps, 1):
            step.step_id = number

    @property
    def request(self) -> str:
        return next((step.message for step in self.steps if step.source == "user"), "")


def ours(part: Trajectory | AtifStep | AtifToolCall) -> JsonObject:
    return fields_of(fields_of(part.extra).get(OURS))
