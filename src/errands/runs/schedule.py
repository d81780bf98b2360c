"""Which episode is played next, what is tried again, and when a run gives up."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable
from itertools import compress

from errands.runs.grading import unscored
from errands.runs.records import Job, Result
from errands.runs.run import Run
from errands.runs.writer import RunWriter

MAX_ATTEMPTS = 3
MAX_FAULTS_IN_A_ROW = 8

log = logging.getLogger(__name__)


class Backlog:
    """A queue of the episodes of a run that have no score. Until its turn comes, an episode takes up one byte."""

    def __init__(self, run: Run) -> None:
        repeats = range(run.manifest.settings.repeats)
        places = {task.id: place for place, task in enumerate(run.suite.tasks)}
        is_due = bytearray([True]) * (len(repeats) * len(places))
        for result in run.history():
            if result.is_scored and result.repeat in repeats and result.task_id in places:
                is_due[result.repeat * len(places) + places[result.task_id]] = False
        self._planned = compress((Job(task_id, repeat) for repeat in repeats for task_id in places), is_due)
        self._put_back: deque[Job] = deque()
        self._length = is_due.count(True)

    def __len__(self) -> int:
        return self._length

    def take(self) -> Job:
        self._length -= 1
        return next(self._planned, None) or self._put_back.popleft()

    def put_back(self, job: Job) -> None:
        self._length += 1
        self._put_back.append(job)


class Schedule:
    """Hands out jobs, and is the sink of their results. Any thread may use it."""

    def __init__(self, writer: RunWriter, jobs: Backlog, on_episode: Callable[[], object]) -> None:
        self.stop_reason: str | None = None
        self._writer = writer
        self._waiting = jobs
        self._attempts: Counter[Job] = Counter()
        self._faults_in_a_row = 0
        self._on_episode = on_episode
        self._is_cancelled = False
        self._guard = threading.RLock()

    def __len__(self) -> int:
        return 0 if self.stop_reason else len(self._waiting)

    def take(self) -> Job | None:
        with self._guard:
            return self._waiting.take() if len(self) else None

    def attempt(self, job: Job, line: bytes) -> None:
        with self._guard:
            if not self._is_cancelled:
                self._writer.add_attempt(job, line)

    def result(self, result: Result, is_fatal: bool) -> None:
        with self._guard:
            if self._is_cancelled:
                return
            self._writer.add_result(result)
            # One that its grader could not score for a reason of its own was no fault, and gets no second chance.
            if result.is_scored or result.verdict.failure != "infrastructure":
                self._faults_in_a_row = 0
                self._on_episode()
            else:
                self._after_fault(result, is_fatal)

    def lost(self, jobs: Iterable[Job], why: str) -> None:
        """Attempts that ended with the process that had them. However many they were, that is one fault."""
        with self._guard:
            before = self._faults_in_a_row
            for job in jobs:
                self._faults_in_a_row = before
                self.result(unscored(self._writer.run.suite, job, why), is_fatal=False)

    def cancel(self) -> None:
        """Record nothing more. Agents that we are about to kill must not be scored as having crashed."""
        with self._guard:
            self._is_cancelled = True
            self.stop_reason = self.stop_reason or "the run was interrupted"

    def give_up_the_rest(self) -> None:
        """After a stop, mark what was never begun as unscored, so that it is never silently left out."""
        while self._waiting:
            if (job := self._waiting.take()) not in self._attempts:
                self._writer.add_result(unscored(self._writer.run.suite, job, self.stop_reason or ""))

    def _after_fault(self, result: Result, is_fatal: bool) -> None:
        error = self._writer.redactor.error(result.error or "")
        self._attempts[result.job] += 1
        self._faults_in_a_row += 1
        if is_fatal or self._faults_in_a_row >= MAX_FAULTS_IN_A_ROW:
            self.stop_reason = self.stop_reason or error
        elif self._attempts[result.job] >= MAX_ATTEMPTS:
            log.warning(f"Task {result.task_id} is left unscored: {error}")
            self._on_episode()
        elif not self.stop_reason:
            log.warning(f"Task {result.task_id} will be tried again: {error}")
            self._waiting.put_back(result.job)
