"""A mark is a word or phrase with what it means. After the scanner, the reader sees only marks."""

from typing import Final

import msgspec

# How firmly a mark points to a topic, from not at all to by name.
NONE: Final = 0
DOUBTFUL: Final = 1  # A value that mostly means something else: "fine". It counts only beside another value.
LOOSE: Final = 2  # A value that is an everyday word, a letter or a number: "light", "M", "158".
VALUE: Final = 3
GUESS: Final = 4  # "how long"
LACKING: Final = 5  # An attribute that the category lacks, named in passing: "how should the pocket close?"
HINT: Final = 6  # "fasten"
PART: Final = 7  # "battery", of "battery life"
NAME: Final = 8


class Mark(msgspec.Struct, frozen=True, gc=False):
    """`role` is a key of cues.toml, or "term" (a topic's word), "number", "title", "unknown" or "edge"."""

    role: str
    phrase: str = ""
    strength: int = NONE
    topics: tuple[str, ...] = ()  # Empty for the name of something that this category lacks.
    rivals: tuple[str, ...] = ()  # What it means if other words say so: "size" is "wheel size" beside "wheels".


EDGE: Final = Mark("edge")  # Stands before the first mark and after the last.


def roles(names: str) -> frozenset[str]:
    """A set of roles, from their names with spaces between."""
    return frozenset(names.split())


def mark_at(marks: list[Mark], at: int) -> Mark:
    """The mark at this place, or the edge beyond the last."""
    return marks[at] if at < len(marks) else EDGE


def says(marks: list[Mark], phrase: str) -> bool:
    """One of the marks is this very phrase."""
    return any(mark.phrase == phrase for mark in marks)
