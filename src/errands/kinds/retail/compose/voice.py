"""The words of a task: the customer's, in one of four voices, and those of the reference play."""

import random
import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import msgspec

from errands.core.data import load_data

_VOICES = ("plain", "plain", "terse", "rambling", "typos")


class _Phrasing(msgspec.Struct):
    typos: dict[str, str]
    say: dict[str, list[str]]
    assistant: dict[str, list[str]]


class _Names(msgspec.Struct):
    women: list[str]
    men: list[str]
    surnames: list[str]
    streets: list[str]
    towns: list[str]
    relations: dict[str, list[str]]


class Person(NamedTuple):
    name: str  # Empty for the customer.
    gender: str
    relation: str = ""


_PHRASING = load_data(__file__, "phrasing.toml", _Phrasing)
NAMES = load_data(__file__, "people.toml", _Names)
_WORD = re.compile(r"\{\w+\}|[\w']+")


class Voice:
    def __init__(self, rng: random.Random) -> None:
        self._rng, self.style = rng, rng.choice(_VOICES)

    def say(self, key: str, /, **values: object) -> str:
        """One of the customer's wordings. A typo never falls in a value, so no fact is ever misspelt."""
        wordings = _PHRASING.say[key]
        text = self._rng.choice(wordings)
        if self.style == "terse":
            text = min(wordings, key=len)
        elif self.style == "typos":
            text = _WORD.sub(
                lambda word: _PHRASING.typos.get(word[0], word[0]) if self._rng.random() < 0.5 else word[0], text
            )
        return _filled(text, values)

    def assistant(self, key: str, /, **values: object) -> str:
        return _filled(self._rng.choice(_PHRASING.assistant[key]), values)


def courtesies() -> set[str]:
    """The sentences of a request that ask for nothing."""
    return {each for key in ("greeting", "ramble", "sign_off") for each in _PHRASING.say[key]}


def listed(names: Sequence[str], word: str = "and") -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} {word} {names[-1]}"


def day_text(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _filled(text: str, values: dict[str, object]) -> str:
    """`{Thing}` is `{thing}` with a capital."""
    return text.format_map(values | {capital(name): capital(str(value)) for name, value in values.items()})
