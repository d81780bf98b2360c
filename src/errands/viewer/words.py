"""The viewer's own words for statuses and checks. They are in `words.toml`."""

from functools import cache

import msgspec

from errands.core.data import load_data
from errands.runs.explanations import Explanation, explanations


class Status(msgspec.Struct, frozen=True):
    label: str
    tone: str = ""


class Words(msgspec.Struct, frozen=True):
    statuses: dict[str, Status]
    checks: dict[str, str]
    readings: dict[str, str]
    stages: dict[str, str]


@cache
def words() -> Words:
    return load_data(__file__, "words.toml", Words)


def check_meaning(name: str) -> str:
    """`obligation:noticed:market:0` means what `obligation:noticed` does. An archive's own checks have no words."""
    parts = name.split(":")
    stems = (":".join(parts[:length]) for length in range(len(parts), 0, -1))
    return next((words().checks[stem] for stem in stems if stem in words().checks), "")


def explain_failure(name: str, kind: str) -> Explanation:
    return explanations().of_failure(name, kind)
