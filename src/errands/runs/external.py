"""A run whose agent is outside: a person at the terminal, an MCP client or an HTTP client."""

import threading
from collections import Counter
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from errands.core.codec import digest, encode
from errands.core.episode import Episode
from errands.core.errors import InputError
from errands.core.ledger import Entry
from errands.core.suite import Suite
from errands.core.verdict import Verdict
from errands.runs.grading import result_of
from errands.runs.journal import Journal, Saved, discard_journal, read_journals
from errands.runs.options import RunOptions
from errands.runs.recorded import require_playable
from errands.runs.records import MANIFEST, AgentInfo, Attempt, Job
from errands.runs.run import Run
from errands.runs.writer import RunWriter, create_run


class OpenRun:
    """A run that an outside client plays, one episode at a time.

    A client may kill its server, so each call is saved as it is made, and an episode is graded as soon as it ends.
    A client starts its server anew for each session, so a run of the same suite and agent is added to.
    """

    def __init__(self, suite: Suite, out: Path, agent: str, *, may_look: bool = False) -> None:
        """If the client `may_look`, an episode in which it makes no call is not counted: it was only listing tools."""
        require_playable(suite)
        suite.require_checks()
        if suite.definition.delivers_files:
            raise InputError(
                f"{suite.kind} tasks need a workspace, so they are not served; "
                "run your agent on them with `errands run --agent cmd:COMMAND`, which gives it the tools over MCP"
            )
        info = AgentInfo(name=agent, kind="external", digest=digest(agent))
        self.suite = suite
        self._may_look = may_look
        self.run = Run(out) if (out / MANIFEST).is_file() else create_run(out, suite, info, RunOptions())
        stored = self.run.manifest
        if (stored.agent, stored.suite.digest, stored.kind_file) != (info, suite.digest, suite.definition.file):
            raise InputError(f"{out} already holds another run and is never overwritten; choose another --out")
        self._writer = RunWriter(self.run)
        self._open: dict[Episode, Journal] = {}
        self._guard = threading.RLock()
        recorded = self.run.results()
        for saved in read_journals(out):  # They were under way when an earlier server was killed.
            if saved.job not in recorded:
                self._save(saved)
        self._begun = Counter({job.task_id: job.repeat + 1 for job in self.run.results()})

    @property
    def played(self) -> set[str]:
        """The tasks that have been begun."""
        with self._guard:
            return set(self._begun)

    def next_task(self) -> str:
        """The first task that has not been begun."""
        played = self.played
        for task in self.suite.tasks:
            if task.id not in played:
                return str(task.id)
        raise InputError(
            f"every task of the suite has been played in {self.run.path}; name one, or choose another --out"
        )

    def start(self, task_id: str) -> Episode:
        episode = self.suite.start(task_id)
        with self._guard:
            self._open[episode] = Journal(self.run.path, Job(task_id, self._begun[task_id]), self._writer.redactor)
            self._begun[task_id] += 1
        episode.on_entry = lambda entry: self._note(episode, entry)
        return episode

    def finish(self, episode: Episode) -> Verdict:
        """End the episode, if it is still open, and give its verdict."""
        episode.end()
        self._close(episode)
        try:
            return episode.verdict()
        except InputError:  # A user's check has failed, which the run's result records.
            return Verdict.of_error("environment_error")

    def close(self) -> None:
        """Grade what is under way as it stands."""
        for episode in list(self._open):
            if episode.ledger or not self._may_look:
                self.finish(episode)
        self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _note(self, episode: Episode, entry: Entry[Any]) -> None:
        with self._guard:
            self._open[episode].add_entry(entry)
            if episode.done:
                self._close(episode)

    def _close(self, episode: Episode) -> None:
        with self._guard:
            if journal := self._open.get(episode):
                journal.close()
                self._save(replace(journal.saved, ledger=list(episode.ledger), seconds=journal.seconds), episode.fault)
                del self._open[episode]

    def _save(self, saved: Saved, fault: Exception | None = None) -> None:
        attempt = Attempt(
            task_id=saved.job.task_id,
            repeat=saved.job.repeat,
            outcome="environment_error" if fault else "completed",
            error=str(fault) if fault else None,
            started=saved.started,
            seconds=saved.seconds,
            ledger=tuple(saved.ledger),
        )
        self._writer.add_attempt(saved.job, encode(attempt))
        self._writer.add_result(result_of(self.suite, attempt))
        discard_journal(self.run.path, saved.job)  # Nobody can go on with it, even if it is unscored.
