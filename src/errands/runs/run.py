"""Reading a run folder, finished or not."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from errands.core.codec import JsonObject
from errands.core.errors import InputError
from errands.core.protocols import Suite
from errands.core.storage import PathLike, parse, read_manifest
from errands.core.verdict import Verdict
from errands.desk.suite import DeskSuite
from errands.models.usage import Usage
from errands.runs.desk_report import build_desk_report
from errands.runs.journal import read_journals
from errands.runs.judgements import Judgements
from errands.runs.lines import whole_lines
from errands.runs.records import FORMAT_VERSION, LEDGERS, SUITE, VERDICTS, Attempt, Job, Manifest, Result
from errands.runs.report import build_report
from errands.runs.spending import spent
from errands.runs.suites import load_suite


class Run:
    """A run on disk. Its public members are `path`, `suite`, `report()` and `verdicts()`."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.manifest = read_manifest(self.path, "run", Manifest, FORMAT_VERSION)

    def __repr__(self) -> str:
        return f"<run of {self.manifest.agent.name} in {self.path}>"

    @cached_property
    def suite(self) -> Suite:
        """The suite that the run carries."""
        suite = load_suite(self.path / SUITE)
        if suite.digest != self.manifest.suite.digest:
            raise InputError(
                f"{self.path / SUITE} is not the suite that this run began with; restore it, or start anew"
            )
        return suite

    def report(self) -> JsonObject:
        """What `errands report --json` prints."""
        journals = list(read_journals(self.path))
        if self.manifest.kind == "desk" and isinstance(suite := self.suite, DeskSuite):
            played, votes = self._played().values(), Judgements(self.path)
            return build_desk_report(str(self.path), self.manifest, suite, played, votes, self.usage())
        # A run with no model spent nothing, and may be too long to read twice.
        usage = spent(self.history(), journals) if self.manifest.settings.endpoints else Usage()
        return build_report(str(self.path), self.manifest, self.history(), usage, len(journals))

    def usage(self) -> Usage:
        """What its models have used, in episodes that are under way too."""
        return spent(self.history(), read_journals(self.path)) + Judgements(self.path).usage()

    def verdicts(self) -> dict[tuple[str, int], Verdict]:
        """Each episode's verdict, by task id and repeat."""
        return {(job.task_id, job.repeat): result.verdict for job, result in self.results().items()}

    def results(self) -> dict[Job, Result]:
        """The result that stands for each episode, with the scores of the run's judge."""
        played, settings = self._played(), self.manifest.settings
        if not (settings.judge and isinstance(suite := self.suite, DeskSuite)):
            return played
        votes, judge = Judgements(self.path), settings.judge.model
        return {job: votes.judged(judge, settings.votes, suite.task(job.task_id), played[job]) for job in played}

    def _played(self) -> dict[Job, Result]:
        return dict(sorted({result.job: result for result in self.history()}.items()))

    def results_of(self, task_id: str) -> list[Result]:
        """The results that stand for one task's episodes."""
        if found := [result for result in self.results().values() if result.task_id == task_id]:
            return found
        raise InputError(f"{self.path} has no episode of a task {task_id!r}; {VERDICTS} lists those that it has")

    def history(self) -> Iterator[Result]:
        """Every result in the order written, those of attempts that were tried again included."""
        path = self.path / VERDICTS
        for number, (_, line) in enumerate(whole_lines(path), 1):
            yield parse(line, Result, f"{path}, line {number}")

    def attempt(self, result: Result) -> Attempt | None:
        """The ledger and inference track behind a result."""
        if result.offset is None:
            return None
        path = self.path / LEDGERS
        _, line = next(whole_lines(path, result.offset), (0, b""))
        attempt = parse(line, Attempt, f"{path}, byte {result.offset}")
        if (attempt.task_id, attempt.repeat) != result.job:
            raise InputError(f"{path} does not match {VERDICTS} at byte {result.offset}; restore the run from a copy")
        return attempt
