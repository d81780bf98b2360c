"""What a task can test. Each feature is one function that adds its part to a draft."""

from collections.abc import Callable

from errands.kinds.shop.compose.draft import Draft
from errands.kinds.shop.compose.features import brand, clarify, justify, market, none_fits, priority, revise, survey

# In the order in which they apply: first what narrows the answers, then what depends on them.
FEATURES: dict[str, Callable[[Draft], None]] = {
    "clarify": clarify.add,
    "priority": priority.add,
    "none_fits": none_fits.add,
    "brand": brand.add,
    "revise": revise.add,
    "market": market.add,
    "survey": survey.add,
    "justify": justify.add,
}
