"""The `react` agent: a plain tool-calling loop on the run's model."""

from errands.agents.loop import run_loop
from errands.core.data import load_data
from errands.core.protocols import AgentEpisode


def run(episode: AgentEpisode) -> None:
    system = load_data(__file__, "react.toml", dict[str, str])["system"].strip()
    run_loop(episode, [{"role": "system", "content": system}, {"role": "user", "content": episode.request}])
