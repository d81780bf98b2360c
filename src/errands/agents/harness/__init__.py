"""The `harness` agent: it plans, works, writes an answer, verifies and repairs."""

import msgspec

from errands.agents.harness.conversation import ShopErrand
from errands.agents.harness.model import Model
from errands.core.errors import require_at_least, unknown
from errands.core.protocols import AgentEpisode
from errands.kinds.desk.harness.workflow import DeskErrand

__all__ = ["MODES", "Harness", "run"]

MODES = ("direct", "decompose", "verify", "full")
_SMALLEST_WINDOW = 4096  # The prompts and tools alone take most of this.


class Harness(msgspec.Struct, frozen=True):
    """An agent for long tasks. What it sends depends only on the answers that it has had, so it can be resumed."""

    mode: str = "full"
    context_window: int = 128_000
    repair_rounds: int = 2
    max_steps: int | None = None  # Model calls for the whole task.

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise unknown("mode", self.mode, MODES)
        require_at_least("--context-window", self.context_window, _SMALLEST_WINDOW)
        require_at_least("--repair-rounds", self.repair_rounds, 0)
        if self.max_steps is not None:
            require_at_least("--max-steps", self.max_steps, 1)

    def __call__(self, episode: AgentEpisode) -> None:
        at_desk = any(tool["function"]["name"] == "run_python" for tool in episode.tools)
        model = Model(episode.chat, self.context_window, self.max_steps)
        errand = DeskErrand(episode, model) if at_desk else ShopErrand(episode, model)
        errand.run(
            plans=self.mode in ("decompose", "full"),
            verifies=self.mode in ("verify", "full"),
            repair_rounds=self.repair_rounds,
        )


run = Harness()
