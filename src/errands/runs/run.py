"""Reading a run folder, finished or not."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.protocols import Suite
from errands.core.storage import PathLike, parse, read_manifest
from errands.core.verdict import Verdict
from errands.kinds.desk.report import build_desk_report, desk_totals
from errands.kinds.desk.suite import DeskSuite
from errands.models.usage import Usage
from errands.runs.damage import as_lost, lost_results
from errands.runs.failed_calls import with_failed_calls
from errands.runs.journal import read_journals
from errands.runs.judgements import Judgements
from errands.runs.lines import whole_lines
from errands.runs.records import FORMAT_VERSION, LEDGERS, SUITE, VERDICTS, Attempt, Job, Manifest, Result
from errands.runs.report import build_report
from errands.runs.spending import spent
from errands.runs.standing import Standing, written
from errands.runs.suites import load_suite
from errands.runs.withheld import suite_folder


class Run:
    """A run on disk. Its public members are `path`, `suite`, `report()` and `verdicts()`."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.label = str(self.path)  # What a reader is shown: for an archive, not the place of its copy in the cache.
        self.manifest = read_manifest(self.path, "run", Manifest, FORMAT_VERSION)

    def __repr__(self) -> str:
        return f"<run of {self.manifest.agent.name} in {self.label}>"

    def __fspath__(self) -> str:
        """A run may be given wherever its folder may."""
        return str(self.path)

    @cached_property
    def suite(self) -> Suite:
        """The suite that the run carries."""
        if not (folder := suite_folder(self.path)).is_dir():
            raise InputError(f"{self.path / SUITE} is missing, and a run needs its suite; restore it from a copy")
        suite = load_suite(folder)
        if suite.digest != self.manifest.suite.digest:
            raise InputError(
                f"{self.path / SUITE} is not the suite that this run began with; restore it, or start anew"
            )
        return suite

    def report(self) -> JsonObject:
        """What `errands report --json` prints."""
        journals = list(read_journals(self.path))
        if self.manifest.kind == "desk" and isinstance(suite := self.suite, DeskSuite):
            played, votes = list(self.intact(judged=False)), Judgements(self.path)
            report = build_desk_report(self.label, self.manifest, suite, played, votes, self.usage())
            return with_failed_calls(report, played, self.attempt)
        # A run with no model spent nothing, and may be too long to read twice.
        may_have_spent = self.manifest.settings.endpoints or self.manifest.origin
        usage = spent(self.history(), journals) if may_have_spent else Usage()
        report = build_report(self.label, self.manifest, results := self.intact(), usage, len(journals))
        return with_failed_calls(report, results, self.attempt)

    def totals(self) -> JsonObject:
        """At least the report's counts and scores. A desk's whole report is as long as its run, and this is not."""
        if self.manifest.kind == "desk" and isinstance(suite := self.suite, DeskSuite):
            return desk_totals(self.manifest, suite, self.intact())
        return self.report()

    def require_own(self, done: str) -> None:
        """Refuse what only a run that was played here can have `done` to it."""
        if origin := self.manifest.origin:
            raise InputError(
                f"{self.label} was imported from {origin.name}, and is only a record, so it cannot be {done}; "
                "read it with `errands report` or `errands view`"
            )

    def usage(self) -> Usage:
        """What its models have used, in episodes that are under way too."""
        return spent(self.history(), read_journals(self.path)) + Judgements(self.path).usage()

    def verdicts(self) -> dict[tuple[str, int], Verdict]:
        """Each episode's verdict, by task id and repeat."""
        return {(result.task_id, result.repeat): result.verdict for result in self.standing()}

    def standing(self) -> Standing:
        """The result that stands for each episode, with the scores of the run's judge, read as it is wanted."""
        return Standing(self.path / VERDICTS, self._judging())

    def intact(self, *, judged: bool = True) -> Standing:
        """The same, but an episode whose ledger is lost is unscored. Finding that out reads every ledger."""
        lost, judge = lost_results(self.path, self.history()), self._judging() if judged else None

        def amend(result: Result) -> Result:
            return as_lost(result) if (result.job, result.offset) in lost else judge(result) if judge else result

        return Standing(self.path / VERDICTS, amend if lost else judge)

    def _judging(self) -> Callable[[Result], Result] | None:
        settings = self.manifest.settings
        if not (settings.judge and isinstance(suite := self.suite, DeskSuite)):
            return None
        votes, judge = Judgements(self.path), settings.judge_name
        return lambda result: votes.judged(judge, settings.votes, suite.task(result.task_id), result)

    def results(self) -> dict[Job, Result]:
        """The same, all in memory."""
        return {result.job: result for result in self.standing()}

    def results_of(self, task_id: str) -> list[Result]:
        """The results that stand for one task's episodes."""
        if found := self.standing().of_task(task_id):
            return found
        raise InputError(f"{self.path} has no episode of a task {task_id!r}; {VERDICTS} lists those that it has")

    def history(self) -> Iterator[Result]:
        """Every result in the order written, those of attempts that were tried again included."""
        return (result for _, result in written(self.path / VERDICTS))

    def attempt(self, result: Result) -> Attempt | None:
        """The ledger and inference track behind a result."""
        if result.offset is None:
            return None
        attempt = self.attempt_at(result.offset)
        if attempt.job != result.job:
            raise InputError(
                f"{self.path / LEDGERS} does not match {VERDICTS} at byte {result.offset}; restore the run from a copy"
            )
        return attempt

    def attempt_at(self, offset: int) -> Attempt:
        path = self.path / LEDGERS
        _, line = next(whole_lines(path, offset), (0, b""))
        return parse(line, Attempt, f"{path}, byte {offset}")
