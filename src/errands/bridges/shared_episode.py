"""An episode that a server's threads share, and the errors with which a server answers an agent."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from errands.core.calls import Call
from errands.core.codec import JsonObject
from errands.core.episode import Episode
from errands.core.errors import ErrandsError, InfrastructureError

# Above the largest arguments that any episode takes, so that an episode refuses those in its own words.
MAX_REQUEST_BYTES = 8 * 1024 * 1024
_FAILED = "the environment failed, through no fault of the agent; this episode cannot go on"


class HttpError(ErrandsError):
    """A request that is answered with an HTTP error. It costs no call."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class EpisodeUnavailable(ErrandsError):
    """The call has no observation. The message is safe to show to the agent."""


class SharedEpisode:
    """Carries calls from a server's threads to an episode, until it is closed or Errands itself fails."""

    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self._closed = False
        self._lock = threading.Lock()

    def send(self, calls: Sequence[Call]) -> list[bytes]:
        """As `Episode.send`. Raises EpisodeUnavailable."""
        with self._in_use():
            return self.episode.send(calls)

    def step(self, tool_calls: Sequence[JsonObject]) -> list[JsonObject]:
        """As `Episode.step`. Raises EpisodeUnavailable."""
        with self._in_use():
            return self.episode.step(tool_calls)

    def say(self, text: str | None) -> str | None:
        """As `Episode.say`. Raises EpisodeUnavailable."""
        with self._in_use():
            return self.episode.say(text)

    def close(self) -> None:
        """Wait for a call that is under way, and refuse all that come later."""
        with self._lock:
            self._closed = True

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._lock:
            if self._closed:
                raise EpisodeUnavailable("the episode has finished")
            if self.episode.fault:
                raise EpisodeUnavailable(_FAILED)
            try:
                yield
            except Exception as error:  # Saving a call can fail too, and then the agent never saw its result.
                self.episode.fault = self.episode.fault or _as_ours(error)
                self.episode.end()
                raise EpisodeUnavailable(_FAILED) from self.episode.fault


def _as_ours(error: Exception) -> InfrastructureError:
    return error if isinstance(error, InfrastructureError) else InfrastructureError(f"a call failed: {error}")


@contextmanager
def share_episode(episode: Episode) -> Iterator[SharedEpisode]:
    """A fault in a server's thread is raised when the block ends, so that it is never taken for the agent's."""
    shared = SharedEpisode(episode)
    try:
        yield shared
    finally:
        shared.close()
        if episode.fault:
            raise episode.fault
