"""Playing episodes. A run has one worker in each of its processes, and a worker has a player for each thread."""

import importlib
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from errands.core.codec import encode
from errands.core.errors import ErrandsError, FatalError, InfrastructureError
from errands.core.protocols import Agent, Suite
from errands.core.verdict import Outcome
from errands.models.client import ModelClient
from errands.models.meter import Meter
from errands.models.recorder import Recorder
from errands.runs.agents import BUILT_IN
from errands.runs.grading import result_of
from errands.runs.players.local import LocalPlayer, Oracle
from errands.runs.players.player import Ending, Player, Turn
from errands.runs.records import AgentInfo, Attempt, Job, Result, Settings

_OUTPUT_KEPT = 8000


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
    hidden: Sequence[Path] = ()  # From the sandbox.
    function: Agent | None = None  # A function to call in this process,
    pickled: bytes | None = None  # or to send to a process of its own.


class Worker:
    def __init__(self, suite: Suite, assignment: Assignment, on_retry: Callable[[str], None]) -> None:
        self._suite, self._assignment = suite, assignment
        settings = assignment.settings
        # A request that stalls is given up in time to be sent again.
        connect = partial(ModelClient, meter=assignment.meter, on_retry=on_retry, timeout=settings.timeout / 2)
        self._clients = {endpoint: connect(endpoint) for endpoint in settings.endpoints}
        self._idle: list[Player] = []
        self._players: list[Player] = []
        self._recorders: set[Recorder] = set()
        self._closed = False
        self._guard = threading.Lock()

    def check_agent(self) -> None:
        """Raise InputError if the agent cannot be loaded."""
        player = self._take_player()
        self._idle.append(player)
        if check := getattr(player, "check", None):
            check()

    def play(self, job: Job, sink: Sink) -> None:
        """Play one attempt, save it, and then grade it."""
        settings, recorder, started = self._assignment.settings, Recorder(), time.time()
        helper = recorder.chat(self._clients[settings.shopper], "shopper") if settings.shopper else None
        chats = [recorder.chat(self._clients[endpoint]) for endpoint in settings.agent_models]
        episode = self._suite.start(job.task_id, helper=helper)
        turn = Turn(self._suite.task(job.task_id), job.repeat, episode, recorder, chats, settings.timeout)
        ending, fault = self._take_turn(turn)
        finished = episode.done  # What an agent does after it has ended the episode costs it nothing.
        recorder.close()
        episode.end()
        fault = recorder.failure or episode.fault or fault or (None if finished else _stall(turn, ending))
        outcome: Outcome = (
            "environment_error" if fault else "agent_error" if ending.error and not finished else "completed"
        )
        attempt = Attempt(
            task_id=job.task_id,
            repeat=job.repeat,
            outcome=outcome,
            error=str(fault) if fault else f"the agent {ending.error}" if outcome == "agent_error" else None,
            started=round(started, 3),
            seconds=round(time.time() - started, 4),
            ledger=episode.ledger,
            inference=recorder.track,
            output=ending.output[-_OUTPUT_KEPT:],
        )
        sink.attempt(job, encode(attempt))
        sink.result(result_of(self._suite, attempt, episode.verdict), isinstance(fault, FatalError))

    def close(self) -> None:
        """Stop every agent and model call that is under way."""
        with self._guard:
            self._closed = True
        everything: list[Recorder | Player | ModelClient] = [*self._recorders, *self._players, *self._clients.values()]
        for running in everything:
            running.close()

    def _take_turn(self, turn: Turn) -> tuple[Ending, ErrandsError | None]:
        player = self._take_player()
        self._recorders.add(turn.recorder)
        try:
            return player.play(turn), None
        except InfrastructureError as fault:
            return Ending(), fault
        finally:
            self._recorders.discard(turn.recorder)
            self._idle.append(player)

    def _take_player(self) -> Player:
        with self._guard:
            if self._closed:
                raise InfrastructureError("the run is over")
            if not self._idle:
                self._players.append(_new_player(self._assignment))
                return self._players[-1]
            return self._idle.pop()


def _stall(turn: Turn, ending: Ending) -> InfrastructureError | None:
    """An episode that ran out of time while one model call hung is the provider's fault."""
    waits = (each.seconds for each in turn.recorder.track if each.failure and each.failure.kind == "closed")
    if ending.error == turn.out_of_time and max(waits, default=0) > turn.timeout / 4:
        return InfrastructureError("time ran out while a model call went unanswered; --timeout allows more")
    return None


def _new_player(assignment: Assignment) -> Player:
    agent, settings = assignment.agent, assignment.settings
    if assignment.function:
        return LocalPlayer(assignment.function, may_stall=False)
    if agent.kind == "builtin":
        module, needs_model = BUILT_IN[agent.target]
        return LocalPlayer(importlib.import_module(module).run, may_stall=needs_model) if module else Oracle()
    if agent.kind == "command":
        from errands.runs.players.command import CommandPlayer

        return CommandPlayer(agent, settings, assignment.hidden)
    from errands.runs.players.python import PythonPlayer

    return PythonPlayer(agent, settings, assignment.hidden, assignment.pickled)
