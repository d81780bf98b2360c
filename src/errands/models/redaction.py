"""Keeping keys out of everything that is shown or stored."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from errands.core.codec import encode

HIDDEN = "[key]"
_PARTLY_MASKED = re.compile(r"[\w-]{1,40}\*{3,200}[\w-]{0,40}")


class Redactor:
    """Takes the given keys out of values and error texts."""

    def __init__(self, keys: Iterable[str | None] = ()) -> None:
        self._keys = {key for key in keys if key}
        spellings = {form for key in self._keys if not _is_placeholder(key) for form in _spellings(key)}
        self._secrets = sorted(spellings, key=len, reverse=True)
        self._needles = [encode(secret)[1:-1] for secret in self._secrets]

    def __or__(self, other: "Redactor") -> "Redactor":
        return self if other._keys <= self._keys else Redactor(self._keys | other._keys)

    def value(self, value: Any) -> Any:
        """A JSON value without the keys."""
        text = encode(value) if self._needles else b""
        return self._walk(value) if any(needle in text for needle in self._needles) else value

    def json(self, text: bytes) -> bytes:
        """JSON text without the keys."""
        for needle in self._needles:
            text = text.replace(needle, HIDDEN.encode())
        return text

    def error(self, text: str) -> str:
        """An error text without the keys, be they mere words, or masked so that only their ends show."""
        text = self._walk(text)
        for key in self._keys:
            text = re.sub(rf"(?<![\w\[]){re.escape(key)}(?!\w)", HIDDEN, text)
        return _PARTLY_MASKED.sub(HIDDEN, text)

    def _walk(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._walk(name): self._walk(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._walk(item) for item in value]
        if isinstance(value, str):
            for secret in self._secrets:
                value = value.replace(secret, HIDDEN)
        return value


def _is_placeholder(key: str) -> bool:
    """Local servers are given keys like "x" or "anything". Hiding those would garble the conversation."""
    return len(key) < 8 or (len(key) < 12 and key.isalpha())


def _spellings(key: str) -> set[str]:
    in_json = encode(key)[1:-1].decode()
    return {key, in_json, in_json.replace("/", r"\/"), quote(key, safe="")}
