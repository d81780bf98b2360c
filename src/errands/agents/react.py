"""The `react` agent: a plain tool-calling loop on the run's model."""

from errands.agents.loop import run_loop
from errands.core.agent import AgentEpisode
from errands.core.data import load_data


def run(episode: AgentEpisode) -> None:
    texts = load_data(__file__, "react.toml", dict[str, str])
    system = f"{texts['system']}\n{texts['replies_read' if episode.takes_replies else 'replies_unread']}"
    request = {"role": "user", "content": episode.request}
    messages = [{"role": "system", "content": system}, request]
    if run_loop(episode, messages) == "no_calls" and all(message["role"] != "tool" for message in messages):
        run_loop(episode, [request])  # A system message can distract a small model from its template's tools.
