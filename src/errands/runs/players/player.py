"""What every way of running an agent has in common."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from errands.core.episode import Episode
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


class Ending(NamedTuple):
    """How the agent left the episode."""

    error: str | None = None  # Completes "The agent ...".
    output: str = ""


class Player(Protocol):
    def play(self, context: EpisodeContext) -> Ending:
        """Raises InfrastructureError for a fault that is not the agent's."""

    def close(self) -> None:
        """Stop the agent. Any thread may call this, at any time."""
