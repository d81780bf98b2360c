"""Agents that run in this process: the built-in ones, and a function passed to `errands.run`."""

import threading

from errands.bridges.remote.agent import call_agent
from errands.core.agent import Agent
from errands.core.episode import AgentView
from errands.runs.players.player import Ending, EpisodeContext


class LocalPlayer:
    def __init__(self, agent: Agent, *, may_stall: bool) -> None:
        """An agent that `may_stall`, on a slow model say, gets a thread that can be left behind."""
        self._agent = agent
        self._may_stall = may_stall

    def play(self, context: EpisodeContext) -> Ending:
        view = AgentView(context.episode, context.chats[0] if context.chats else None)
        if not self._may_stall:
            return Ending(*call_agent(self._agent, view))
        endings: list[Ending] = []
        thread = threading.Thread(target=lambda: endings.append(Ending(*call_agent(self._agent, view))), daemon=True)
        thread.start()
        while thread.is_alive() and (left := context.time_left()) > 0:
            thread.join(left)
        return endings[0] if endings else Ending(context.out_of_time)

    def close(self) -> None:
        """There is nothing to stop."""


class Oracle:
    """Plays the task's reference solution."""

    def play(self, context: EpisodeContext) -> Ending:
        for call in context.task.solution:
            context.episode.call(call["name"], **call["args"])
        return Ending()

    def close(self) -> None:
        """There is nothing to stop."""
