"""What every trainer's adapter does: pick a task from a suite or a stream, play one rollout of it, and reward that."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any, Protocol

from errands.bridges.training.stream import Stream
from errands.core.calls import unpack_tool_call
from errands.core.codec import encode
from errands.core.episode import Episode
from errands.core.errors import InfrastructureError, InputError, unknown
from errands.core.suite import Suite
from errands.core.user_code import describe_error
from errands.core.verdict import Verdict

REWARDS = ("verdict", "progress")
_SEEDS_KEPT = 4096
_NOT_A_CALL = encode({"error": 'An action is JSON, such as {"name": "TOOL", "args": {}}, or a list of those.'})
_BROKEN = encode({"error": "The environment failed, through no fault of yours. The episode is over."})

log = logging.getLogger(__name__)


class Recorder(Protocol):
    """A run that keeps the episodes."""

    def start(self, task_id: str) -> Episode: ...

    def finish(self, episode: Episode) -> Verdict: ...


class Rollout:
    """One episode, as a trainer plays it. No action raises."""

    def __init__(self, task_id: str, episode: Episode, source: "TaskSource") -> None:
        self.task_id, self.episode, self._source = task_id, episode, source
        self._verdict: Verdict | None = None

    def act(self, action: object) -> bytes:
        """Carry out a call, `{"name", "args"}`, or a list of them as one group. The observation is JSON."""
        unpacked = [unpack_tool_call(call) for call in (action if isinstance(action, list) and action else [action])]
        try:  # What is not a call costs one all the same, so that every policy comes to an end.
            seen = self.episode.send([self.episode.read_call(name, arguments) for _, name, arguments in unpacked])
        except InfrastructureError:
            return _BROKEN
        told = [each if name else _NOT_A_CALL for (_, name, _), each in zip(unpacked, seen, strict=True)]
        return b"[%s]" % b",".join(told) if isinstance(action, list) else told[0]

    def say(self, text: str) -> str | None:
        """As `Episode.say`."""
        with suppress(InfrastructureError):
            return self.episode.say(text)
        return _BROKEN.decode()

    def verdict(self) -> Verdict:
        """End the episode and grade it, once. A stream is told whether it passed."""
        if self._verdict is None:
            tasks, recorder = self._source.tasks, self._source.recorder
            self._verdict = recorder.finish(self.episode) if recorder else self._graded()
            if self.episode.fault:
                log.warning(f"A rollout of {self.task_id} is not scored: {self.episode.fault}")
            if isinstance(tasks, Stream) and self._verdict.correct is not None:
                tasks.report(self.task_id, float(self._verdict.correct))
        return self._verdict

    def _graded(self) -> Verdict:
        try:
            return self.episode.verdict()
        except Exception as error:  # A weak model makes ledgers that no grader's author foresaw.
            self.episode.fault = InfrastructureError(f"the grader failed: {describe_error(error)}")
            return Verdict.of_error("environment_error")

    def reward(self) -> float | None:
        """None if the episode is unscored. A task with no measure of progress has its verdict's reward."""
        verdict = self.verdict()
        if self._source.reward == "progress" and verdict.reward is not None:
            return verdict.metrics.get("progress", verdict.reward)
        return verdict.reward

    def close(self) -> None:
        """Free the episode. One that was abandoned counts as neither a pass nor a failure in a stream."""
        if self._source.recorder:
            self.verdict()
        self.episode.end()


class TaskSource:
    """A suite or a stream, and how its rollouts are rewarded."""

    def __init__(self, tasks: Suite | Stream, reward: str = "verdict", recorder: Recorder | None = None) -> None:
        if reward not in REWARDS:
            raise unknown("reward", reward, REWARDS)
        self.tasks, self.reward, self.recorder = tasks, reward, recorder
        self._turns = count()
        self._by_seed: OrderedDict[int, str] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[object, ...]]:
        return TaskSource, (self.tasks, self.reward)

    def pick(self, seed: int | None = None) -> str:
        """The id of the next task. Rollouts that give the same seed get the same task, as a group needs."""
        if seed is not None and (not isinstance(seed, int) or isinstance(seed, bool)):
            raise InputError(f"a seed is a whole number, not {seed!r:.80}")
        if isinstance(self.tasks, Suite):
            return str(self.tasks.tasks[(next(self._turns) if seed is None else seed) % len(self.tasks.tasks)].id)
        if seed is None:
            return str(next(self.tasks).id)
        with self._lock:
            if seed not in self._by_seed:
                self._by_seed[seed] = next(self.tasks).id
            self._by_seed.move_to_end(seed)
            if len(self._by_seed) > _SEEDS_KEPT:
                self._by_seed.popitem(last=False)
            return self._by_seed[seed]

    def start(self, task_id: str) -> Rollout:
        return Rollout(task_id, (self.recorder or self.tasks).start(task_id), self)

    def sample(self) -> Suite:
        """A suite with the tools that every rollout has."""
        return self.tasks if isinstance(self.tasks, Suite) else self.tasks.first_batch()
