"""Which worker may take which job, so that an episode that ends its process costs no other episode its score."""

from collections import Counter, deque
from collections.abc import Collection

from errands.runs.records import Job
from errands.runs.schedule import MAX_ATTEMPTS, Schedule


class Dealer:
    """Deals a schedule's jobs to worker processes. One that is lost with a process again gets one to itself."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._losses: Counter[Job] = Counter()
        self._alone: set[Job] = set()
        self._waiting_to_be_alone: deque[Job] = deque()

    def __len__(self) -> int:
        return 0 if self._schedule.stop_reason else len(self._schedule) + len(self._waiting_to_be_alone)

    def deal(self, under_way: Collection[Job], most: int) -> list[Job]:
        """Up to `most` more jobs for the worker that has these."""
        jobs: list[Job] = []
        if self._schedule.stop_reason or not self._alone.isdisjoint(under_way):
            return jobs
        while len(jobs) < most and not self._waiting_to_be_alone and (job := self._schedule.take()):
            (self._waiting_to_be_alone if job in self._alone else jobs).append(job)
        if self._waiting_to_be_alone and not (jobs or under_way):
            jobs.append(self._waiting_to_be_alone.popleft())
        return jobs

    def lost(self, jobs: Collection[Job], why: str) -> None:
        self._losses.update(jobs)
        self._alone.update(job for job in jobs if self._losses[job] == MAX_ATTEMPTS - 1)
        self._schedule.lost(jobs, why)
