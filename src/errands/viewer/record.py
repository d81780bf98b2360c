"""One episode as its pages need it: task, result, ledger and model calls. It may still be under way."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from errands.core.errors import ErrandsError, InputError
from errands.core.ledger import Ledger
from errands.core.task import Task
from errands.core.verdict import Verdict
from errands.models.track import Track
from errands.models.usage import Usage
from errands.runs.judgements import Judgements, Vote
from errands.runs.records import LEDGERS, VERDICTS, Job, Result
from errands.viewer.episodes import status_of
from errands.viewer.library import NotFound
from errands.viewer.opened import OpenedRun


class Finding(NamedTuple):
    """Something that went wrong. Several checks may fail for one reason."""

    checks: list[str]
    reason: str
    step: int | None
    is_fatal: bool  # False if it was only a preference, or only cost part of the reward.


class Record:
    def __init__(self, opened: OpenedRun, job: Job) -> None:
        self.opened, self.job = opened, job
        self.title, self.request = opened.wording(job.task_id)
        self.task: Task | None = None
        self.fault = ""  # Why there is no task. The steps are worth seeing without it.
        try:
            self.task = opened.tasks.get().task(job.task_id)
        except (ErrandsError, OSError) as error:
            self.fault = str(error)
        result = opened.episodes.get().of_job(job)
        journal = None if result and result.is_scored else opened.journal(job)
        if not (result or journal):
            result = opened.episodes.fresh().of_job(job)  # It may have ended a moment ago.
        self.result: Result | None = None if journal and (not result or opened.is_busy) else result
        self.ledger: Ledger = journal.ledger if journal else ()
        self.inference: Track = journal.inference if journal else ()
        self.seconds, self.output = journal.seconds if journal else 0.0, ""
        if self.result:
            self._take(self.result)
        elif not journal:
            raise NotFound(f"{opened.name} has no episode of a task {job.task_id!r}, repeat {job.repeat}")

    @property
    def status(self) -> str:
        if self.result:
            return status_of(self.opened.run, self.result)
        return "under_way" if self.opened.is_busy else "interrupted"

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict if self.result else Verdict(correct=None, reward=None)

    @cached_property
    def findings(self) -> list[Finding]:
        """In the order in which they happened."""
        verdict, together = self.verdict, dict[tuple[str, int | None], list[str]]()
        for name in (name for name, passed in verdict.checks.items() if not passed):
            together.setdefault((verdict.reasons.get(name, ""), verdict.steps.get(name) or None), []).append(name)
        unchecked = self.opened.kind.unchecked(verdict)
        failed = [
            Finding(
                [name for name in names if name not in unchecked], reason, step, not set(names) <= set(verdict.advisory)
            )
            for (reason, step), names in together.items()
        ]
        failed.sort(key=lambda each: (not each.is_fatal, each.step or 0))
        return failed + [Finding([name], remark, None, False) for name, remark in verdict.remarks.items()]

    @cached_property
    def votes(self) -> Sequence[tuple[Vote, Track]]:
        """Those of the run's judge, each with its model calls."""
        if not (judge := self.opened.manifest.settings.judge_name):
            return ()
        judgements = Judgements(self.opened.run.path)
        return [(vote, judgements.track(vote)) for vote in judgements.tries(judge, self.job)]

    @property
    def judge_usage(self) -> Usage:
        return sum((vote.usage for vote, _ in self.votes), Usage())

    @property
    def tracks(self) -> list[Track]:
        return [self.inference, *(track for _, track in self.votes)]

    @property
    def model_calls(self) -> int:
        return sum(map(len, self.tracks))

    def at(self, view: str = "episode", /, **query: object) -> str:
        """The address of one of its views."""
        return self.opened.at(view, task=self.job.task_id, repeat=self.job.repeat or None, **query)

    def _take(self, result: Result) -> None:
        self.seconds = result.seconds
        if result.offset is None:
            return
        if (attempt := self.opened.attempt(result.offset)).job != self.job:
            raise InputError(f"{self.opened.run.path / LEDGERS} does not match {VERDICTS}; restore the run from a copy")
        self.ledger, self.inference, self.output = attempt.ledger, attempt.inference, attempt.output
