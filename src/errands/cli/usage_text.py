"""What a run's models used, for a person to read."""

from errands.cli.terminal import count, line
from errands.core.codec import JsonObject


def show_usage(usage: JsonObject) -> None:
    if usage["calls"]:
        tokens = f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out"
        line(f"Models: {count(usage['calls'], 'call')}, {tokens}, {_cost(usage)}.")


def _cost(usage: JsonObject) -> str:
    if usage["cost"] is None:
        return "at no known price"
    unpriced = f" and {count(usage['unpriced_calls'], 'call')} at no known price" if usage["unpriced_calls"] else ""
    return f"${usage['cost']:,.{2 if usage['cost'] >= 0.1 else 4}f}{unpriced}"
