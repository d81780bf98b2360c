"""What a server of many episodes needs from whoever keeps their records."""

from collections.abc import Set
from typing import Protocol

from errands.core.episode import Episode
from errands.core.protocols import Suite
from errands.core.verdict import Verdict


class EpisodeHost(Protocol):
    """Starts, saves and grades episodes. It is called from many threads."""

    @property
    def suite(self) -> Suite: ...

    @property
    def played(self) -> Set[str]:
        """The ids of the tasks that have had an episode."""

    def start(self, task_id: str) -> Episode:
        """Begin an episode that saves each call, and is graded when it ends."""

    def finish(self, episode: Episode) -> Verdict:
        """End the episode if it is still open. Every call gives the same verdict."""
