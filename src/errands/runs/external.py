"""A run whose agent is outside: a person at the terminal, an MCP client or an HTTP client."""

import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any, Self

import msgspec

from errands.core.codec import digest, encode
from errands.core.episode import Episode
from errands.core.errors import InputError
from errands.core.ledger import Entry
from errands.core.protocols import Suite
from errands.core.storage import parse
from errands.core.verdict import Verdict
from errands.runs.grading import result_of
from errands.runs.records import LIVE, MANIFEST, AgentInfo, Attempt, Job, Settings
from errands.runs.run import Run, whole_lines
from errands.runs.writer import RunWriter, create_run


class _Opening(msgspec.Struct):
    task_id: str
    repeat: int
    started: float


class OpenRun:
    """Saves each call as it is made, and grades an episode the moment that it ends: clients kill their servers.

    A client starts its server anew for each session, so a run of the same suite and agent is added to.
    """

    def __init__(self, suite: Suite, out: Path, agent: str, *, may_look: bool = False) -> None:
        """If the client `may_look`, an episode in which it makes no call is not counted: it was only listing tools."""
        info = AgentInfo(name=agent, kind="external", digest=digest(agent))
        self.suite = suite
        self._may_look = may_look
        self.run = Run(out) if (out / MANIFEST).is_file() else create_run(out, suite, info, Settings())
        if self.run.manifest.agent != info or self.run.manifest.suite.digest != suite.digest:
            raise InputError(f"{out} already holds another run and is never overwritten; choose another --out")
        self._writer = RunWriter(self.run)
        self._live = out / LIVE
        self._open: dict[Episode, tuple[_Opening, Path]] = {}
        self._guard = threading.RLock()
        with self._writer.writing():
            self._live.mkdir(exist_ok=True)
        self._recover()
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
                return task.id
        raise InputError(
            f"every task of the suite has been played in {self.run.path}; name one, or choose another --out"
        )

    def start(self, task_id: str) -> Episode:
        episode = self.suite.start(task_id)
        with self._guard:
            opening = _Opening(task_id, self._begun[task_id], round(time.time(), 3))
            self._begun[task_id] += 1
            self._open[episode] = opening, self._live / f"{digest(opening)[:16]}.jsonl"
        episode.on_entry = lambda entry: self._note(episode, entry)
        return episode

    def finish(self, episode: Episode) -> Verdict:
        """End the episode, if it is still open, and give its verdict."""
        episode.end()
        self._close(episode)
        return Verdict.of_error("environment_error") if episode.fault else episode.verdict()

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
            opening, path = self._open[episode]
            lines = [opening, entry] if entry.step == 1 else [entry]
            with self._writer.writing(), path.open("ab") as file:
                file.write(b"".join(self._writer.redactor.json(encode(line)) + b"\n" for line in lines))
            if episode.done:
                self._close(episode)

    def _close(self, episode: Episode) -> None:
        with self._guard:
            if episode in self._open:
                opening, path = self._open[episode]
                self._save(opening, episode.ledger, time.time(), episode.fault)
                del self._open[episode]
                path.unlink(missing_ok=True)

    def _recover(self) -> None:
        """Grade the episodes that were under way when an earlier server was killed."""
        saved = self.run.results()
        for path in sorted(self._live.glob("*.jsonl")):
            lines = [line for _, line in whole_lines(path)]
            opening = parse(lines[0], _Opening, str(path)) if lines else None
            if opening and Job(opening.task_id, opening.repeat) not in saved:
                self._save(
                    opening, tuple(parse(line, Entry[Any], str(path)) for line in lines[1:]), path.stat().st_mtime
                )
            path.unlink()

    def _save(
        self, opening: _Opening, ledger: tuple[Entry[Any], ...], ended: float, fault: Exception | None = None
    ) -> None:
        attempt = Attempt(
            task_id=opening.task_id,
            repeat=opening.repeat,
            outcome="environment_error" if fault else "completed",
            error=str(fault) if fault else None,
            started=opening.started,
            seconds=round(max(0.0, ended - opening.started), 4),
            ledger=ledger,
        )
        self._writer.add_attempt(Job(opening.task_id, opening.repeat), encode(attempt))
        self._writer.add_result(result_of(self.suite, attempt))
