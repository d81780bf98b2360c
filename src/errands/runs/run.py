"""A run, with its results as they stand."""

from collections import Counter
from functools import cached_property

from errands.core.checks import user_checks_of
from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.verdict import Verdict
from errands.runs.brief import BriefResults
from errands.runs.folder import RunFolder
from errands.runs.records import VERDICTS, Job, Result
from errands.runs.scoring import Scoring, scoring_type
from errands.runs.standing import LatestResults


class Run(RunFolder):
    """A run on disk. Its public members are `path`, `suite`, `report()` and `verdicts()`."""

    @cached_property
    def scoring(self) -> Scoring:
        return scoring_type(self.kind)(self)

    def report(self) -> JsonObject:
        """What `errands report --json` prints."""
        report = self.scoring.report()
        if self.manifest.checks and "checks" not in report:  # A rubric's report lists none, and one may cost it all.
            found = (each for result in self.standing() for each in user_checks_of(result.verdict).items())
            report["failed_own_checks"] = dict(Counter(name for name, check in found if not check.ok))
        return report

    def verdicts(self) -> dict[tuple[str, int], Verdict]:
        """Each episode's verdict, by task id and repeat."""
        return {(result.task_id, result.repeat): result.verdict for result in self.standing()}

    def standing(self) -> LatestResults:
        """The result that stands for each episode, with the scores of the run's judge, read as it is wanted."""
        return LatestResults(self.path / VERDICTS, self.scoring.judging())

    def intact(self) -> LatestResults:
        """The same, but an episode whose ledger is lost is unscored."""
        return self.played(self.scoring.judging())

    def brief(self) -> BriefResults:
        """The results that stand, in memory but without their sentences."""
        return BriefResults(self.path / VERDICTS, self.kind, self.scoring.judging())

    def results(self) -> dict[Job, Result]:
        """The results that stand, all in memory."""
        return {result.job: result for result in self.standing()}

    def results_of(self, task_id: str) -> list[Result]:
        """The results that stand for one task's episodes."""
        if found := self.standing().of_task(task_id):
            return found
        raise InputError(f"{self.path} has no episode of a task {task_id!r}; {VERDICTS} lists those that it has")
