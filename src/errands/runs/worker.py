"""Playing episodes. A run has one worker in each of its processes, and a worker has a player for each thread."""

import importlib
import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from msgspec.structs import asdict

from errands.core.codec import encode
from errands.core.errors import ErrandsError, FatalError, InfrastructureError
from errands.core.ledger import Entry
from errands.core.protocols import Agent, Suite
from errands.core.verdict import Outcome
from errands.kinds.desk.running import announce, kit_for, leftovers_folder
from errands.kinds.desk.suite import DeskSuite
from errands.models.client import ModelClient
from errands.models.faults import for_built_in_agent, for_own_agent
from errands.models.meter import Meter
from errands.models.recorder import ImageAccount, Recorder
from errands.runs.agents import BUILT_IN
from errands.runs.grading import result_of
from errands.runs.journal import Journal
from errands.runs.players.local import LocalPlayer, Oracle
from errands.runs.players.player import Ending, EpisodeContext, Player
from errands.runs.records import AgentInfo, Attempt, Job, Result, Settings, keeps_journals
from errands.runs.secrets import redactor_for

_OUTPUT_KEPT = 8000
_LONGEST_REQUEST = 1800.0  # Seconds.

log = logging.getLogger(__name__)


class Sink(Protocol):
    """Where a worker's news goes: to the run's writer, or down a pipe to the process that has it."""

    def attempt(self, job: Job, line: bytes) -> None: ...

    def result(self, result: Result, is_fatal: bool) -> None: ...


@dataclass(frozen=True)
class Assignment:
    """All that a worker needs beside the suite."""

    agent: AgentInfo
    settings: Settings
    meter: Meter
    folder: Path  # The run's.
    hidden: Sequence[Path] = ()  # From the sandbox.
    function: Agent | None = None  # A function to call in this process,
    pickled: bytes | None = None  # or to send to a process of its own.


class Worker:
    def __init__(self, suite: Suite, assignment: Assignment, on_retry: Callable[[str], None]) -> None:
        self._suite, self._assignment = suite, assignment
        settings = assignment.settings
        self._has_journals, self._redactor = keeps_journals(assignment.agent, settings), redactor_for(settings)
        connect = partial(ModelClient, meter=assignment.meter, on_retry=on_retry, timeout=_patience(settings.timeout))
        self._clients = {endpoint: connect(endpoint) for endpoint in settings.endpoints}
        if settings.image_model:
            assignment.meter.require_price(settings.image_model)
        self._is_built_in = assignment.agent.kind == "builtin"
        self._idle: list[Player] = []
        self._players: list[Player] = []
        self._turns: set[EpisodeContext] = set()
        self._closed = False
        self._guard = threading.Lock()

    def check_agent(self) -> None:
        """Raise InputError if the agent cannot be loaded."""
        player = self._take_player()
        self._idle.append(player)
        if check := getattr(player, "check", None):
            check()

    def play(self, job: Job, sink: Sink) -> None:
        """Play one attempt, from where its journal ends if it has one. Save it, and then grade it."""
        turn = self._begin(job)
        try:
            ending, fault = self._take_turn(turn)
            finished = turn.episode.done  # What an agent does after it has ended the episode costs it nothing.
        finally:
            turn.close()
        episode, saved = turn.episode, turn.journal.saved
        fault = turn.recorder.failure or episode.fault or fault or (None if finished else _stall(turn, ending))
        if self._is_built_in:
            fault = fault or _never_heard(turn)
        outcome: Outcome = (
            "environment_error" if fault else "agent_error" if ending.error and not finished else "completed"
        )
        attempt = Attempt(
            task_id=job.task_id,
            repeat=job.repeat,
            outcome=outcome,
            error=str(fault) if fault else f"the agent {ending.error}" if outcome == "agent_error" else None,
            started=saved.started,
            seconds=turn.journal.seconds,
            ledger=episode.ledger,
            inference=turn.recorder.track,
            resumed=bool(saved.inference),
            output=ending.output[-_OUTPUT_KEPT:],
        )
        sink.attempt(job, encode(attempt))
        sink.result(result_of(self._suite, attempt, episode.verdict), isinstance(fault, FatalError))

    def close(self) -> None:
        """Stop every agent, tool call and model call that is under way."""
        with self._guard:
            self._closed = True
        everything: list[EpisodeContext | Player | ModelClient] = [
            *self._turns,
            *self._players,
            *self._clients.values(),
        ]
        for running in everything:
            running.close()

    def _begin(self, job: Job) -> EpisodeContext:
        given, settings = self._assignment, self._assignment.settings
        journal = Journal(given.folder if self._has_journals else None, job, self._redactor)
        recorder = Recorder(journal.add_inference, saved=journal.saved.inference, redactor=self._redactor)
        if isinstance(self._suite, DeskSuite):
            account = ImageAccount(given.meter, recorder)
            kept = leftovers_folder(given.folder, given.agent, settings, job)
            kit = kit_for(
                given.folder, settings, given.hidden, journal.snapshots, lambda: turn.time_left(), account, kept
            )
            episode = self._suite.start(job.task_id, recorded=journal.saved.ledger, kit=kit)
        else:  # A store works out the same answers again, from the same readings by the shopper's model.
            helper = recorder.chat(self._clients[settings.shopper], "shopper") if settings.shopper else None
            episode = self._suite.start(job.task_id, helper=helper)

        if settings.hands_over and journal.saved.ledger:
            log.info(f"Going on after step {len(journal.saved.ledger)}.")

        def note(entry: Entry[Any]) -> None:
            if journal.add_entry(entry) and settings.hands_over:
                announce(entry)

        episode.on_entry = note if self._has_journals or settings.hands_over else None
        rule = for_built_in_agent if self._is_built_in else for_own_agent
        chats = [recorder.chat(self._clients[endpoint], rule=rule) for endpoint in settings.agent_models]
        turn = EpisodeContext(
            self._suite.task(job.task_id), job.repeat, episode, recorder, journal, chats, settings.timeout
        )
        return turn

    def _take_turn(self, turn: EpisodeContext) -> tuple[Ending, ErrandsError | None]:
        player = self._take_player()
        self._turns.add(turn)
        try:
            return player.play(turn), None
        except InfrastructureError as fault:
            return Ending(), fault
        finally:
            self._turns.discard(turn)
            self._idle.append(player)

    def _take_player(self) -> Player:
        with self._guard:
            if self._closed:
                raise InfrastructureError("the run is over")
            if not self._idle:
                self._players.append(_new_player(self._assignment))
                return self._players[-1]
            return self._idle.pop()


def _patience(timeout: float) -> float:
    """A request that stalls is given up in time to be sent again."""
    return min(timeout / 2, _LONGEST_REQUEST)


def _stall(turn: EpisodeContext, ending: Ending) -> InfrastructureError | None:
    """An episode that ran out of time while one model call hung is the provider's fault."""
    waits = (each.seconds for each in turn.recorder.track if each.failure and each.failure.kind == "closed")
    if ending.error == turn.out_of_time and max(waits, default=0) > _patience(turn.timeout) / 2:
        return InfrastructureError("time ran out while a model call went unanswered; --timeout allows more")
    return None


def _never_heard(turn: EpisodeContext) -> InfrastructureError | None:
    """A model whose context cannot hold even the first request has done nothing that could be scored."""
    track = turn.recorder.track
    if track and (last := track[-1].failure) and last.kind == "overflow" and not any(each.reply for each in track):
        return InfrastructureError(
            f"the task's first request does not fit; give the model more context: {last.message}"
        )
    return None


def _new_player(assignment: Assignment) -> Player:
    agent, settings = assignment.agent, assignment.settings
    if assignment.function:
        return LocalPlayer(assignment.function, may_stall=False)
    if settings.harness:
        from errands.agents.harness import Harness

        return LocalPlayer(Harness(**asdict(settings.harness)), may_stall=True)
    if agent.kind == "builtin":
        module, needs_model = BUILT_IN[agent.target]
        return LocalPlayer(importlib.import_module(module).run, may_stall=needs_model) if module else Oracle()
    if agent.kind == "command":
        from errands.runs.players.command import CommandPlayer

        return CommandPlayer(agent, settings, assignment.hidden)
    from errands.runs.players.python import PythonPlayer

    return PythonPlayer(agent, settings, assignment.hidden, assignment.pickled)
