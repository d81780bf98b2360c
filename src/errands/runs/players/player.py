"""A player runs an agent through one episode. Here are the interface, and the players that run in this process."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from errands.bridges.remote.agent import call_agent
from errands.core.agent import Agent
from errands.core.episode import AgentView, Episode
from errands.core.processes import WAKE_SECONDS
from errands.core.task import Task
from errands.models.recorder import RecordedChat, Recorder
from errands.runs.journal import Journal


@dataclass(eq=False)
class EpisodeContext:
    """One episode, handed to a player."""

    task: Task
    repeat: int
    episode: Episode
    recorder: Recorder
    journal: Journal
    chats: Sequence[RecordedChat]  # The models that the agent may call.
    timeout: float
    began: float = field(default_factory=time.monotonic)

    def time_left(self) -> float:
        """Time that went on retries and rate limits is not the agent's."""
        return self.timeout + self.recorder.delay - (time.monotonic() - self.began)

    def restart_clock(self) -> None:
        """Starting the agent's process is not the agent's time either."""
        self.began = time.monotonic()

    def close(self) -> None:
        """Cut off what is under way. The journal closes before the episode, so it keeps no call that was cut off."""
        self.recorder.close()
        self.journal.close()
        self.episode.end()

    @property
    def out_of_time(self) -> str:
        return f"ran out of time after {self.timeout:g} s; --timeout allows more"


class AgentExit(NamedTuple):
    """How the agent left the episode."""

    error: str | None = None  # Completes "The agent ...".
    output: str = ""


class Player(Protocol):
    def play(self, context: EpisodeContext) -> AgentExit:
        """Raises InfrastructureError for a fault that is not the agent's."""

    def close(self) -> None:
        """Stop the agent. Any thread may call this, at any time."""


class LocalPlayer:
    def __init__(self, agent: Agent, *, may_stall: bool) -> None:
        """An agent that `may_stall`, on a slow model say, gets a thread that can be left behind."""
        self._agent = agent
        self._may_stall = may_stall

    def play(self, context: EpisodeContext) -> AgentExit:
        view = AgentView(context.episode, context.chats[0] if context.chats else None)
        if not self._may_stall:
            return AgentExit(*call_agent(self._agent, view))
        endings: list[AgentExit] = []
        thread = threading.Thread(target=lambda: endings.append(AgentExit(*call_agent(self._agent, view))), daemon=True)
        thread.start()
        while thread.is_alive() and (left := context.time_left()) > 0:
            thread.join(min(left, WAKE_SECONDS))
        return endings[0] if endings else AgentExit(context.out_of_time)

    def close(self) -> None:
        """There is nothing to stop."""


class Oracle:
    """Plays the task's reference solution."""

    def play(self, context: EpisodeContext) -> AgentExit:
        for call in context.task.solution:
            context.episode.call(call["name"], **call["args"])
        return AgentExit()

    def close(self) -> None:
        """There is nothing to stop."""
