"""The harness as an agent. The kind of errand chooses its workflow."""

from collections.abc import Collection

from errands.agents.harness.conversation import ConversationWorkflow
from errands.agents.harness.model import BudgetedModel
from errands.agents.harness.options import HarnessOptions
from errands.core.agent import AgentEpisode
from errands.core.kind import Kind


class Harness:
    """An agent for long tasks. What it sends depends only on the answers that it has had, so it can be resumed."""

    def __init__(self, kind: Kind, options: HarnessOptions) -> None:
        self._workflow, self._options = kind.harness or ConversationWorkflow, options
        self._irreversible: Collection[str] = [
            name for name, tool in kind.environment.tools().items() if tool.irreversible
        ]

    def __call__(self, episode: AgentEpisode) -> None:
        options = self._options
        model = BudgetedModel(episode.chat, options.context_window, options.max_steps)
        self._workflow(episode, model, self._irreversible).run(
            plans=options.mode in ("decompose", "full"),
            verifies=options.mode in ("verify", "full"),
            repair_rounds=options.repair_rounds,
        )
