"""What a template is, and what it makes."""

from collections.abc import Callable
from functools import cache
from random import Random
from typing import Literal, NamedTuple

import msgspec

from errands.core.data import load_data
from errands.kinds.desk.samples.papers.model import Row
from errands.kinds.desk.samples.rules import AnyRule

Aspect = Literal["Execution", "Content", "Form"]


class Point(NamedTuple):
    """A criterion. All its rules hold of good work, so a penalty is charged when one does not."""

    weight: int
    aspect: Aspect
    content: str
    rules: tuple[AnyRule, ...]


def point(weight: int, aspect: Aspect, content: str, *rules: AnyRule) -> Point:
    return Point(weight, aspect, content, rules)


class Sample(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    request: str
    attachments: dict[str, bytes]
    deliverable: str
    rubric: list[Point]
    given: tuple[Row, ...] = ()  # The rows of an attached sheet, of which the deliverable may keep a copy.


class Template(NamedTuple):
    draw: Callable[[Random], Sample]
    # Its source is the reference play. It runs in the sandbox, so it imports what it needs and sees only inputs/.
    solve: Callable[[], None] | Callable[[str], None]  # It may take the request.
    pattern: str
    domain: Literal["Work", "Life", "Study"]
    time: Literal["<1h", "1-4h"]


def pick(rng: Random, words: str, count: int) -> list[str]:
    """Different entries from one of the lists in words.toml."""
    return rng.sample(listed(words), count)


def listed(words: str) -> list[str]:
    """One of the lists in words.toml."""
    return _lists()[words]


@cache
def _lists() -> dict[str, list[str]]:
    return load_data(__file__, "words.toml", dict[str, list[str]])
