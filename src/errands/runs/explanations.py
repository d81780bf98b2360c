"""The words that explain a report, on a terminal and on a page."""

from functools import cache

import msgspec

from errands.core.data import load_data


class Explanation(msgspec.Struct, frozen=True):
    meaning: str
    advice: str = ""


class Explanations(msgspec.Struct, frozen=True):
    families: dict[str, str]
    failures: dict[str, Explanation]
    breakdowns: dict[str, str]
    losses: dict[str, Explanation]


@cache
def explanations() -> Explanations:
    return load_data(__file__, "explanations.toml", Explanations)
