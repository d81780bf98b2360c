"""Which episode is played next, what is tried again, and when a run gives up."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable

from errands.runs.grading import unscored
from errands.runs.records import Job, Result
from errands.runs.writer import RunWriter

MAX_ATTEMPTS = 3
MAX_FAULTS_IN_A_ROW = 8

log = logging.getLogger(__name__)


class Schedule:
    """Hands out jobs, and is the sink of their results. Any thread may use it."""

    def __init__(self, writer: RunWriter, jobs: Iterable[Job], on_episode: Callable[[], object]) -> None:
        self.stop_reason: str | None = None
        self._writer = writer
        self._waiting = deque(jobs)
        self._attempts: Counter[Job] = Counter()
        self._faults_in_a_row = 0
        self._on_episode = on_episode
        self._is_cancelled = False
        self._guard = threading.RLock()

    def __len__(self) -> int:
        return 0 if self.stop_reason else len(self._waiting)

    def take(self) -> Job | None:
        with self._guard:
            return self._waiting.popleft() if len(self) else None

    def attempt(self, job: Job, line: bytes) -> None:
        with self._guard:
            if not self._is_cancelled:
                self._writer.add_attempt(job, line)

    def result(self, result: Result, is_fatal: bool) -> None:
        with self._guard:
            if self._is_cancelled:
                return
            self._writer.add_result(result)
            if result.is_scored:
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
        for job in self._waiting:
            if job not in self._attempts:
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
            self._waiting.append(result.job)
