"""The bodies of requests and replies. They are a public contract, and their descriptions are the OpenAPI document's."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from errands.core.codec import JsonObject
from errands.core.verdict import Outcome

MAX_GROUP = 1000


class _Body(BaseModel):
    # A misspelt `task_id` must not start some other task.
    model_config = ConfigDict(extra="forbid")


class Start(_Body):
    task_id: str | None = Field(None, description="The task to play. Left out, it is the first one not yet played.")


class Call(_Body):
    name: str = Field(description="The tool.", examples=["search"])
    args: Any = Field(None, description="Its arguments, as an object.", examples=[{"query": "rain jacket"}])


class Step(BaseModel):
    """Other keys are ignored, so a whole assistant message may be sent."""

    tool_calls: list[JsonObject] | None = Field(
        None,
        max_length=MAX_GROUP,
        description="A model's tool calls, as an OpenAI-compatible endpoint returned them.",
        examples=[[{"id": "call_1", "function": {"name": "search", "arguments": '{"query": "kettle"}'}}]],
    )
    content: Any = Field(None, description="A model's plain reply. With no tool calls, it goes to the person.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.tool_calls is None and not isinstance(self.content, str):
            raise ValueError("send `tool_calls`, or a plain reply as `content`")
        return self


class TaskEntry(BaseModel):
    task_id: str = Field(description="What `POST /episodes` takes.")
    played: bool = Field(description="Whether an episode of it has been started.")


class Tasks(BaseModel):
    tasks: list[TaskEntry] = Field(description="Each task's `task_id` and `played`, in the suite's order.")


class Started(BaseModel):
    """It also has a `NAME_url` for each other protocol that the kind speaks, such as `ucp_url` for retail."""

    model_config = ConfigDict(extra="allow")

    episode_id: str = Field(description="Names the episode in other routes. Whoever knows it can play the episode.")
    task_id: str = Field(description="The task that is being played.")
    request: str = Field(description="What the person asked for.")
    tools: list[JsonObject] = Field(description="The tools, as OpenAI function specs.")
    max_calls: int = Field(description="The episode ends after this many tool calls.")
    problem_data: JsonObject = Field(description="The argument of an ORO agent's `agent_main`, with its binding.")


class Observed(BaseModel):
    observation: JsonObject = Field(description="The tool's result. After a bad call it has `error`.")
    done: bool = Field(description="Whether the episode has ended.")


class Stepped(BaseModel):
    messages: list[JsonObject] = Field(
        description="A tool message for each call, or the answer to a plain reply as a user message."
    )
    done: bool = Field(description="Whether the episode has ended.")


class Verdict(BaseModel):
    outcome: Outcome = Field(description="`environment_error` if the episode could not be scored.")
    correct: bool | None = Field(description="Whether every check of the gate passed. Null if unscored.")
    reward: float | None = Field(description="From 0 to 1. Null if unscored.")
    checks: dict[str, bool] = Field(description="Whether each check passed.")
    metrics: dict[str, float] = Field(description="The factors of the reward.")
    failure: str | None = Field(description="The kind of failure, if there was one.")
    reasons: dict[str, str] = Field(description="A sentence for each failed check.")
    remarks: dict[str, str] = Field(description="A sentence for each metric that is below 1.")
    steps: dict[str, int] = Field(description="The step at which each failed check went wrong.")
    untriggered: list[str] = Field(description="Checks that passed because their event never happened.")
    advisory: list[str] = Field(description="Checks that are recorded, but are not part of the gate.")


class Problem(BaseModel):
    error: str = Field(description="One line that gives the cause and the fix.")
