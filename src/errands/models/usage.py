"""What model calls used: tokens and money."""

import msgspec


class Usage(msgspec.Struct, frozen=True, kw_only=True):
    """The use of one call or of many. Add them with `+`, or with `sum(usages, Usage())`."""

    calls: int = 0  # Replies that a provider would bill, so not its errors.
    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0  # Part of the output tokens.
    cached_tokens: int = 0  # Part of the input tokens.
    cost: float | None = None  # US dollars, for the calls that have a price. None if none has.
    unpriced_calls: int = 0
    estimated_calls: int = 0  # The endpoint gave no token counts, so they were worked out from the text's length.

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            reasoning_tokens=self.reasoning_tokens + other.reasoning_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            # Rounding keeps a total from depending on the order in which episodes finish.
            cost=round(sum(costs), 12) if costs else None,
            unpriced_calls=self.unpriced_calls + other.unpriced_calls,
            estimated_calls=self.estimated_calls + other.estimated_calls,
        )
