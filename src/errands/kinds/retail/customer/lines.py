"""The customer's stock replies."""

from errands.core.data import load_data

_WORDS = load_data(__file__, "lines.toml", dict[str, dict[str, str]])
STOCK_ANSWERS = _WORDS["topics"]


def say(line: str, **values: object) -> str:
    text = _WORDS["lines"][line].format(**values)
    return text[0].upper() + text[1:]
