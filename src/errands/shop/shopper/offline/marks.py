"""A mark is a word or phrase with what it means. The rest of the reader sees only marks."""

from typing import Final

import msgspec

# How firmly a mark points to a topic, from not at all to by name.
NONE: Final = 0
DOUBTFUL: Final = 1  # A value that mostly means something else: "fine". It counts only beside another value.
LOOSE: Final = 2  # A value that is an everyday word, a letter or a number: "light", "M", "158".
VALUE: Final = 3
GUESS: Final = 4  # "how long"
HINT: Final = 5  # "fasten"
PART: Final = 6  # "battery", of "battery life"
NAME: Final = 7


class Mark(msgspec.Struct, frozen=True, gc=False):
    """`role` is a key of cues.toml, a kind of punctuation, "number", "title", "term" (a topic's word) or "unknown"."""

    role: str
    phrase: str = ""
    strength: int = NONE
    topics: tuple[str, ...] = ()  # Empty for the name of something that this category lacks.
    rivals: tuple[str, ...] = ()  # What it means if other words say so: "size" is "wheel size" beside "wheels".


EDGE: Final = Mark("edge")  # Stands before the first mark and after the last.
