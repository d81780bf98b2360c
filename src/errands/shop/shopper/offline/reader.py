"""Reads a message by looking its words up."""

import re

import msgspec

from errands.core.data import load_data
from errands.shop.catalog.terms import nouns
from errands.shop.shopper.reading import FLEXIBILITY, PRIORITY, Reading, Vocabulary


class _Cues(msgspec.Struct):
    requests: list[str]
    open: list[str]
    approval: list[str]
    topics: dict[str, list[str]]


_CUES = load_data(__file__, "cues.toml", _Cues)
_SENTENCE = re.compile(r"[^.?!\n]+[.?!]?")


def _padded(text: str) -> str:
    return f" {' '.join(nouns(text))} "


def _found(phrases: dict[str, str], text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(phrases[phrase] for phrase in sorted(filter(text.count, phrases), key=text.find)))


class OfflineReader:
    """Reads messages about one category."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._names = {_padded(name): topic for topic, names in _CUES.topics.items() for name in names}
        self._names |= {_padded(key): key for key, _ in vocabulary.attributes}
        self._values = {_padded(value): key for key, values in vocabulary.attributes for value in values}

    def read(self, message: str, raised: str | None = None) -> Reading:
        named = _found(self._names, _padded(message))
        sentences = _SENTENCE.findall(message)
        text = "".join(_padded(s) for s in sentences if "?" in s or any(cue in s.lower() for cue in _CUES.requests))
        asked = _found(self._names, text) or _found(self._values, text)
        if asked := tuple(topic for topic in (FLEXIBILITY, PRIORITY) if topic in asked)[:1] or asked:
            return Reading("topics", asked, named)
        if any(cue in text for cue in _CUES.open):
            return Reading("open", named=named)
        if any(cue in text for cue in _CUES.approval):
            return Reading("approval", named=named)
        if raised and " which " in text:
            return Reading("topics", (raised,), named)
        return Reading("other" if text else "nothing", named=named)
