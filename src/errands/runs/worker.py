"""Playing episodes. A run has one worker in each of its processes, and a worker has a player for each thread."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from errands.core.agent import Agent
from errands.core.codec import encode
from errands.core.environment import RunContext
from errands.core.errors import ErrandsError, FatalError, InfrastructureError
from errands.core.kind import Kind
from errands.core.ledger import Entry
from errands.core.suite import Suite
from errands.core.verdict import Outcome
from errands.models.client import ModelClient
from errands.models.faults import for_built_in_agent, for_own_agent
from errands.models.meter import Meter
from errands.models.recorder import Recorder
from errands.runs.grading import result_of
from errands.runs.hooks import EpisodeResources, hooks_for
from errands.runs.journal import Journal
from errands.runs.options import CHAT, RunOptions
from errands.runs.players.player import AgentExit, EpisodeContext, LocalPlayer, Oracle, Player
from errands.runs.records import AgentInfo, Attempt, Job, Result, keeps_journals
from errands.runs.secrets import redactor_for

_OUTPUT_KEPT = 8000
_LONGEST_REQUEST = 1800.0  # Seconds.
_SDK_PATIENCE = 280.0  # Seconds. Codex CLI waits 300 for a reply, and the SDKs of OpenAI and Anthropic 600.

log = logging.getLogger(__name__)


class Sink(Protocol):
    """Where a worker sends attempts and results: to the run's writer, or down a pipe to the process that has it."""

    def attempt(self, job: Job, line: bytes) -> None: ...

    def result(self, result: Result, is_fatal: bool) -> None: ...


@dataclass(frozen=True)
class WorkerSetup:
    """All that a worker needs beside the suite."""

    agent: AgentInfo
    settings: RunOptions
    meter: Meter
    folder: Path  # The run's.
    hidden: Sequence[Path] = ()  # From the sandbox.
    function: Agent | None = None  # A function to call in this process,
    pickled: bytes | None = None  # or to send to a process of its own.


class Worker:
    """Plays and grades episodes, one on each thread that calls `play`."""

    def __init__(self, suite: Suite, assignment: WorkerSetup, on_retry: Callable[[str], None]) -> None:
        self._suite, self._assignment = suite, assignment
        settings = assignment.settings
        self._has_journals, self._redactor = keeps_journals(assignment.agent, settings), redactor_for(settings)
        connect = partial(ModelClient, meter=assignment.meter, on_retry=on_retry, timeout=_patience(settings.timeout))
        self.hooks = hooks_for(suite.definition, settings)
        models = {*settings.agent_models, *self.hooks.models().values()}
        self._clients = {endpoint: connect(endpoint) for endpoint in models}
        if settings.image_model:
            assignment.meter.require_price(settings.image_model)
        self._is_built_in = assignment.agent.kind == "builtin"
        self._idle: list[Player] = []
        self._players: list[Player] = []
        self._under_way: set[EpisodeContext] = set()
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
        playing = self._begin(job)
        try:
            ending, fault = self._let_play(playing)
            finished = playing.episode.done  # What an agent does after it has ended the episode costs it nothing.
        finally:
            playing.close()
        episode, saved = playing.episode, playing.journal.saved
        fault = playing.recorder.failure or episode.fault or fault or (None if finished else _stall(playing, ending))
        if self._is_built_in:
            fault = fault or _never_heard(playing)
        outcome: Outcome = (
            "environment_error" if fault else "agent_error" if ending.error and not finished else "completed"
        )
        attempt = Attempt(
            task_id=job.task_id,
            repeat=job.repeat,
            outcome=outcome,
            error=str(fault) if fault else f"the agent {ending.error}" if outcome == "agent_error" else None,
            started=saved.started,
            seconds=playing.journal.seconds,
            ledger=episode.ledger,
            inference=playing.recorder.track,
            resumed=bool(saved.inference),
            output=ending.output[-_OUTPUT_KEPT:],
        )
        sink.attempt(job, encode(attempt))
        sink.result(result_of(self._suite, attempt), isinstance(fault, FatalError))

    def close(self) -> None:
        """Stop every agent, tool call and model call that is under way."""
        with self._guard:
            self._closed = True
        everything: list[EpisodeContext | Player | ModelClient] = [
            *self._under_way,
            *self._players,
            *self._clients.values(),
        ]
        for running in everything:
            running.close()

    def _begin(self, job: Job) -> EpisodeContext:
        given, settings = self._assignment, self._assignment.settings
        journal = Journal(given.folder if self._has_journals else None, job, self._redactor)
        recorder = Recorder(journal.add_inference, saved=journal.saved.inference, redactor=self._redactor)
        resources = EpisodeResources(
            job,
            given.agent,
            given.folder,
            journal.snapshots,
            given.hidden,
            given.meter,
            recorder,
            lambda: playing.time_left(),
        )
        context = RunContext(
            options=settings,
            models={role: recorder.chat(self._clients[model], role) for role, model in self.hooks.models().items()},
            interrupted=journal.saved.ledger,
            extras=self.hooks.equip(resources),
        )
        episode = self._suite.start(job.task_id, context)
        if settings.hands_over and journal.saved.ledger:
            log.info(f"Going on after step {len(journal.saved.ledger)}.")

        def note(entry: Entry[Any]) -> None:
            if journal.add_entry(entry) and settings.hands_over:
                self.hooks.announce(entry)

        episode.on_entry = note if self._has_journals or settings.hands_over else None
        rule = for_built_in_agent if self._is_built_in else for_own_agent
        chats = [recorder.chat(self._clients[endpoint], rule=rule) for endpoint in settings.agent_models]
        playing = EpisodeContext(
            self._suite.task(job.task_id), job.repeat, episode, recorder, journal, chats, settings.timeout
        )
        return playing

    def _let_play(self, playing: EpisodeContext) -> tuple[AgentExit, ErrandsError | None]:
        player = self._take_player()
        self._under_way.add(playing)
        try:
            return player.play(playing), None
        except InfrastructureError as fault:
            return AgentExit(), fault
        finally:
            self._under_way.discard(playing)
            self._idle.append(player)

    def _take_player(self) -> Player:
        with self._guard:
            if self._closed:
                raise InfrastructureError("the run is over")
            if not self._idle:
                is_shared = self._assignment.settings.chat and self._players
                self._players.append(
                    self._players[0] if is_shared else _new_player(self._suite.definition, self._assignment)
                )
                return self._players[-1]
            return self._idle.pop()


def _patience(timeout: float) -> float:
    """A request that stalls is given up in time to be sent again."""
    return min(timeout / 2, _LONGEST_REQUEST)


def _stall(playing: EpisodeContext, ending: AgentExit) -> InfrastructureError | None:
    """It is the provider's fault if time ran out, or the agent's SDK gave up, while one model call hung."""
    waits = (each.seconds for each in playing.recorder.track if each.failure and each.failure.kind == "closed")
    waited = max(waits, default=0)
    if not ending.error or waited <= min(_patience(playing.timeout) / 2, _SDK_PATIENCE):
        return None
    if ending.error == playing.out_of_time:
        return InfrastructureError("time ran out while a model call went unanswered; --timeout allows more")
    return InfrastructureError(
        f"the agent gave up on a model call that went unanswered for {waited:.0f} s; check the model"
    )


def _never_heard(playing: EpisodeContext) -> InfrastructureError | None:
    """A model whose context cannot hold even the first request has done nothing that could be scored."""
    track = playing.recorder.track
    if track and (last := track[-1].failure) and last.kind == "overflow" and not any(each.reply for each in track):
        return InfrastructureError(
            f"the task's first request does not fit; give the model more context: {last.message}"
        )
    return None


def _new_player(kind: Kind, assignment: WorkerSetup) -> Player:
    agent, settings = assignment.agent, assignment.settings
    if assignment.function:
        return LocalPlayer(assignment.function, may_stall=False)
    if settings.chat:
        from errands.runs.players.chat import ChatPlayer

        return ChatPlayer(agent.target.removeprefix(CHAT), settings.chat)
    if settings.harness:
        from errands.agents.harness.agent import Harness

        return LocalPlayer(Harness(kind, settings.harness), may_stall=True)
    if agent.kind == "builtin" and agent.target == "react":
        from errands.agents.react import run

        return LocalPlayer(run, may_stall=True)
    if agent.kind == "builtin":
        return Oracle() if agent.privileged else LocalPlayer(kind.baseline, may_stall=False)
    if agent.kind == "command":
        from errands.runs.players.command import CommandPlayer

        return CommandPlayer(agent, settings, assignment.hidden)
    from errands.runs.players.python import PythonPlayer

    return PythonPlayer(agent, settings, assignment.hidden, assignment.pickled)
