"""Reading a run folder, finished or not, as it was written."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from errands.core.errors import InputError
from errands.core.storage import PathLike, parse, read_manifest
from errands.core.suite import Suite
from errands.models.usage import Usage
from errands.runs.journal import read_journals, spent
from errands.runs.judgements import Judgements
from errands.runs.lines import whole_lines
from errands.runs.records import FORMAT_VERSION, LEDGERS, SUITE, VERDICTS, Attempt, Manifest, Result
from errands.runs.standing import LatestResults, as_lost, lost_results, written
from errands.runs.suites import load_suite
from errands.runs.withheld import suite_folder


class RunFolder:
    """What a run holds, before any judge's votes are applied and with nothing summed up."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.label = str(self.path)  # What a reader is shown: for an archive, not the place of its copy in the cache.
        self.manifest = read_manifest(self.path, "run", Manifest, FORMAT_VERSION)
        self.kind = self.manifest.definition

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

    def history(self) -> Iterator[Result]:
        """Every result in the order written, those of attempts that were tried again included."""
        return (result for _, result in written(self.path / VERDICTS))

    def played(self, amend: Callable[[Result], Result] | None = None) -> LatestResults:
        """Each episode's last result. One whose ledger is lost is unscored, and finding that out reads every ledger."""
        lost = lost_results(self.path, self.history())

        def as_it_stands(result: Result) -> Result:
            return as_lost(result) if (result.job, result.offset) in lost else amend(result) if amend else result

        return LatestResults(self.path / VERDICTS, as_it_stands if lost else amend)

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
