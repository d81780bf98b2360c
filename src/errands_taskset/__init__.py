"""Errands as a taskset for verifiers, which finds one by the name of a top-level package: `vf-eval errands-taskset`.

Each rollout's episode stays in the process of the environment, which gives the harness its tools over MCP and passes
the model's plain replies to the customer.
"""

import asyncio
import copy
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import verifiers.v1 as vf
from pydantic import model_validator

from errands.api.training import stream, task_source
from errands.bridges.mcp import McpServer
from errands.bridges.training.rollouts import Rollout, TaskSource
from errands.bridges.training.stream import Stream
from errands.core.errors import ErrandsError, InputError

__all__ = ["ErrandsTaskset", "ErrandsVerifiersEnv"]


class ErrandsTaskConfig(vf.TaskConfig):
    tools: vf.ToolsetConfig = vf.ToolsetConfig()
    """The environment sets its `url` for each rollout."""


class ErrandsTasksetConfig(vf.TasksetConfig):
    suite: Path | None = None
    """A suite folder. Without one, the tasks come from an endless stream."""
    kind: str = "retail"
    """The stream's kind of errand: an installed one, or FILE.py."""
    seed: int = 0
    """The stream's seed."""
    level: int | str | None = None
    """The stream's level, such as 4, or 1,2,4 to take them in turn."""
    disjoint_from: tuple[Path, ...] = ()
    """Suites whose tasks the stream leaves out."""
    options: dict[str, Any] | None = None
    """The kind's other options for the stream, such as `catalog`."""
    reward: Literal["verdict", "progress"] = "verdict"
    """With `progress`, the share of a task's decisions that came out right."""
    task: ErrandsTaskConfig = ErrandsTaskConfig()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.suite and (self.level is not None or self.disjoint_from or self.options):
            raise ValueError("`level`, `disjoint_from` and `options` describe a stream; leave them out, or `suite`")
        return self


class ErrandsToolset(vf.Toolset[vf.ToolsetConfig]):
    """The episode's own MCP server. Its tools keep the names by which they describe each other."""

    TOOL_PREFIX = None


class ErrandsTask(vf.Task[vf.TaskData, vf.State, ErrandsTaskConfig]):
    """Its data has only the id and the request, so no trace holds an answer."""

    rollout: Rollout | None = None  # Set on the copy that is being played.

    @classmethod
    def toolsets(cls, config: ErrandsTaskConfig) -> list[vf.Toolset]:
        return [ErrandsToolset(config.tools)]

    @property
    def key(self) -> str:
        return str(self.data.id)

    async def setup(self, trace: vf.Trace, runtime: vf.Runtime) -> None:
        self._playing()

    @vf.stop
    async def errand_over(self, trace: vf.Trace) -> bool:
        return self._playing().episode.done

    @vf.reward
    async def errand(self, trace: vf.Trace) -> float:
        rollout = self._playing()
        reward = await asyncio.to_thread(rollout.reward)
        if reward is None:  # An error keeps the rollout out of training, where 0 would punish the model.
            raise ErrandsError(f"the episode is unscored: {rollout.episode.fault or 'its task needs a judge'}")
        verdict = rollout.verdict()
        trace.record_metrics({"passed": float(bool(verdict.correct)), **verdict.metrics})
        return reward

    def _playing(self) -> Rollout:
        if self.rollout is None:
            raise InputError("only the taskset's own environment can play its tasks; leave out --env.id")
        return self.rollout


class ErrandsTaskset(vf.Taskset[ErrandsTask, ErrandsTasksetConfig]):
    def __init__(self, config: ErrandsTasksetConfig) -> None:
        super().__init__(config)
        self.INFINITE = config.suite is None

    @cached_property
    def source(self) -> TaskSource:
        config = self.config
        return task_source(
            config.suite
            or stream(
                config.kind,
                seed=config.seed,
                level=config.level,
                disjoint_from=config.disjoint_from,
                **(config.options or {}),
            ),
            config.reward,
        )

    def load(self) -> Iterator[ErrandsTask]:
        tasks = self.source.tasks
        for task in tasks if isinstance(tasks, Stream) else tasks.tasks:
            data = vf.TaskData(id=task.id, name=task.id, prompt=tasks.definition.briefing(task))
            yield ErrandsTask(data, self.config.task)


class ErrandsEnvConfig(vf.EnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(harness={"id": "null"}, runtime=vf.SubprocessConfig())
    """By default a plain tool-calling loop on this machine, which cannot run code or read the suite."""


class ErrandsVerifiersEnv(vf.Env[ErrandsEnvConfig]):
    """The model and the customer take turns until the episode is over."""

    async def start(self) -> None:
        self._tools = McpServer()

    async def stop(self) -> None:
        await asyncio.to_thread(self._tools.close)

    async def run(self, task: ErrandsTask, agents: vf.Agents) -> None:
        rollout = await asyncio.to_thread(self.taskset.source.start, task.data.id)
        stack = ExitStack()
        try:
            stack.callback(rollout.close)
            url = f"http://127.0.0.1:{self._tools.port}{stack.enter_context(self._tools.serving(rollout.episode))}"
            playing = copy.copy(task)
            playing.rollout, playing.config = (
                rollout,
                task.config.model_copy(update={"tools": vf.ToolsetConfig(url=url)}),
            )
            async with agents.agent.interaction(playing) as interaction:
                turn = await interaction.turn()
                while not turn.terminated and (answer := rollout.say(turn.last_reply)) and not rollout.episode.done:
                    turn = await interaction.turn(answer)
        finally:
            await asyncio.to_thread(stack.close)
