"""The `react` agent: a plain tool-calling loop on the run's model."""

import sys
from functools import cache

from errands.agents.loop import MAX_TURNS, run_loop
from errands.core.agent import AgentEpisode
from errands.core.data import load_data


@cache
def _texts() -> dict[str, str]:
    return load_data(__file__, "react.toml", dict[str, str])


def run(episode: AgentEpisode) -> None:
    texts = _texts()
    system = f"{texts['system']}\n{texts['replies_read' if episode.takes_replies else 'replies_unread']}"
    request = {"role": "user", "content": episode.request}
    messages = [{"role": "system", "content": system}, request]
    # A conversation is bounded by its own calls, and a large visit allows more of them than MAX_TURNS.
    turns = sys.maxsize if episode.takes_replies else MAX_TURNS
    if run_loop(episode, messages, turns) == "no_calls" and all(message["role"] != "tool" for message in messages):
        run_loop(episode, [request], turns)  # A system message can distract a small model from its template's tools.
