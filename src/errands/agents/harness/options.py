"""The harness's options."""

from typing import Annotated

import msgspec

from errands.core.errors import require_at_least, unknown
from errands.core.options import Option

MODES = ("direct", "decompose", "verify", "full")
_SMALLEST_WINDOW = 4096  # The prompts and tools alone take most of this.


class HarnessOptions(msgspec.Struct, frozen=True, kw_only=True):
    mode: Annotated[str, Option("The harness's stages: direct, decompose, verify or full.", "MODE")] = "full"
    context_window: Annotated[int, Option("What the harness must fit each request into.", "TOKENS")] = 128_000
    repair_rounds: Annotated[int, Option("The harness's repairs, at most.", "N")] = 2
    max_steps: Annotated[int | None, Option("The harness's model calls for one task, at most.", "N")] = None

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise unknown("mode", self.mode, MODES)
        require_at_least("--context-window", self.context_window, _SMALLEST_WINDOW)
        require_at_least("--repair-rounds", self.repair_rounds, 0)
        if self.max_steps is not None:
            require_at_least("--max-steps", self.max_steps, 1)
