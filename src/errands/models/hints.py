"""Finding which of many patterns occur in JSON documents that repeat each other's strings."""

import re
from collections.abc import Collection, Iterable
from typing import Generic, TypeVar

Text = TypeVar("Text", str, bytes)
_MOST_BYTES = 4 * 1024**2
_OVERHEAD = 100  # Bytes that a text takes in a set, beside its own.


class RecentTexts(set[Text], Generic[Text]):
    """A set that empties itself when it has grown large."""

    _bytes = 0

    def remember(self, texts: Collection[Text]) -> None:
        size = sum(map(len, texts)) + _OVERHEAD * len(texts)
        if self._bytes + size > _MOST_BYTES:
            self.clear()
            self._bytes = 0
        if size <= _MOST_BYTES:
            self.update(texts)
            self._bytes += size


class HintSearch:
    """No hint may match a double quote. So a document is cut at its quotes, and only new pieces are searched."""

    def __init__(self, hints: Iterable[re.Pattern[str]]) -> None:
        self._hints = [*dict.fromkeys(hints)]
        self.plain = RecentTexts[str]()  # Pieces that no hint matches.

    def found_in(self, json: str) -> set[re.Pattern[str]]:
        """The hints that match somewhere in the lower case of the text."""
        pieces = [*set(json.split('"')) - self.plain]
        lowered = '"'.join(pieces).lower()
        found = {hint for hint in self._hints if hint.search(lowered)} if pieces else set()
        for hint in found:
            pieces = [piece for piece in pieces if not hint.search(piece.lower())]
        self.plain.remember(pieces)
        return found
