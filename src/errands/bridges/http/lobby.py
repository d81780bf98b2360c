"""The episodes that clients have started, by id."""

import threading
from collections import OrderedDict
from typing import NamedTuple

from errands.bridges.host import EpisodeHost
from errands.bridges.line import Line
from errands.bridges.oro.session import Session
from errands.bridges.oro.wire import Refusal
from errands.core.errors import InputError

MAX_EPISODES = 4096


class Seat(NamedTuple):
    task_id: str
    line: Line
    session: Session  # Its id is the episode's.


class Lobby:
    """Clients crash and never come back, so beyond a limit the episode that has been idle longest is ended."""

    def __init__(self, host: EpisodeHost) -> None:
        self._host = host
        self._started: set[str] = set()
        self._seats: OrderedDict[str, Seat] = OrderedDict()
        self._lock = threading.Lock()

    def played(self, task_id: str) -> bool:
        return task_id in self._started or task_id in self._host.played

    def start(self, task_id: str | None) -> Seat:
        """Begin an episode of this task, or of the first that nobody has played. Raises Refusal."""
        with self._lock:
            task_id = self._unplayed() if task_id is None else self._known(task_id)
            if len(self._seats) >= MAX_EPISODES:
                self._host.finish(self._seats.popitem(last=False)[1].line.episode)
            line = Line(self._host.start(task_id))
            seat = Seat(task_id, line, Session(line))
            self._started.add(task_id)
            self._seats[seat.session.id] = seat
            return seat

    def find(self, episode_id: str) -> Seat | None:
        with self._lock:
            if episode_id in self._seats:
                self._seats.move_to_end(episode_id)
            return self._seats.get(episode_id)

    def _known(self, task_id: str) -> str:
        try:
            return self._host.suite.task(task_id).id
        except InputError:
            raise Refusal(404, f"the suite has no task {task_id[:100]!r}; GET /tasks lists them") from None

    def _unplayed(self) -> str:
        for task in self._host.suite.tasks:
            if not self.played(task.id):
                return task.id
        raise Refusal(409, "every task has been played; give a `task_id` to play one again")
