"""Keeping keys out of everything that is shown or stored."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any
from urllib.parse import quote, unquote

import msgspec

from errands.core.codec import encode
from errands.core.data import load_data

HIDDEN = "[key]"
_PARTLY_MASKED = re.compile(r"[\w-]{1,40}\*{3,200}[\w-]{0,40}")
_IN_ADDRESS = re.compile(r"(?i)://[^\s/:@]*:([^\s/]+)@|(?:^|[?&; ])(?:password|pwd|accountkey)=([^\s&;]+)")
_WORD_OR_NUMBER = re.compile(r"[^\W\d]{1,11}|[\d.-]{1,15}|[0-9a-f]{1,7}")
_GO_ESCAPES = {ord(each): f"\\u{ord(each):04x}" for each in "&<>"}
_SHORTEST_PASSWORD = 6
_SHORTEST_OTHER = 16  # A shorter value under a name such as SORT_KEY may be a phrase that a catalog holds too.


class _VariableNames(msgspec.Struct):
    password: str
    api_key: str
    other: str
    about: str
    header_lists: str
    open_headers: list[str]
    stock: list[str]


class Redactor:
    """Takes the given keys out of values and error texts."""

    def __init__(self, keys: Iterable[str | None] = (), passwords: Iterable[str] = ()) -> None:
        """Unlike a key, a password may be short. One that is a mere word or number is among the `words`."""
        self._passwords = {each for each in passwords if len(each) >= _SHORTEST_PASSWORD}
        self._keys = {key for key in keys if key} | self._passwords
        # A ledger may hold such a word by chance, and would not replay without it. Only errors and exports lose it.
        self.words = set(filter(_WORD_OR_NUMBER.fullmatch, self._passwords))
        hidden = ({key for key in self._keys if not _is_placeholder(key)} | self._passwords) - self.words
        spellings = {form for key in hidden for form in _spellings(key)}
        self._secrets = sorted(spellings, key=len, reverse=True)
        self._needles = [encode(secret)[1:-1] for secret in self._secrets]

    @classmethod
    def of_environment(cls, named: Collection[str | None] = ()) -> "Redactor":
        """Knows the values of the variables `named`, and every other secret in the environment."""
        names, keys, passwords = _names(), list[str](), list[str]()
        for variable, given in os.environ.items():
            name, value = variable.upper().replace("-", "_"), os.fsencode(given).decode(errors="replace").strip()
            in_addresses = [found[1] or found[2] for found in _IN_ADDRESS.finditer(value)]
            passwords += [*in_addresses, *map(unquote, in_addresses)]
            if variable in named:
                keys.append(value)
            elif re.search(names.header_lists, name):
                keys += (each for each in _header_values(value) if not _is_placeholder(each))
            elif re.search(names.about, name) or (value.startswith("/") and os.path.exists(value)):  # noqa: PTH110
                continue
            elif re.search(names.password, name):
                passwords.append(value)
            elif re.search(names.api_key, name) or (re.search(names.other, name) and _looks_made_up(value)):
                keys.append(value)
        return cls(keys, (each for each in passwords if each.lower() not in names.stock))

    def __or__(self, other: "Redactor") -> "Redactor":
        if other._keys <= self._keys:
            return self
        return Redactor(self._keys | other._keys, self._passwords | other._passwords)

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


@cache
def _names() -> _VariableNames:
    return load_data(__file__, "redaction.toml", _VariableNames)


def _header_values(headers: str) -> Iterator[str]:
    """Of `Name: value` lines, or of `name=value,name=value`. The token of `Bearer TOKEN` is a secret by itself."""
    lines = headers.splitlines() if re.match(r"[\w-]+\s*:", headers) else unquote(headers).split(",")
    for header in filter(None, (re.match(r"\s*([\w-]+)\s*[:=]\s*(.*\S)", line) for line in lines)):
        if header[1].lower() not in _names().open_headers:
            yield re.sub(r"(?i)^(?:bearer|basic|token)\s+", "", header[2])


def _looks_made_up(value: str) -> bool:
    is_mixed = bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
    return len(value) >= _SHORTEST_OTHER or (is_mixed and not _is_placeholder(value))


def _is_placeholder(key: str) -> bool:
    """Local servers are given keys like "x" or "anything". Hiding those would garble the conversation."""
    return len(key) < 8 or (len(key) < 12 and key.isalpha())


def _spellings(key: str) -> set[str]:
    """As it is, in a URL, and in a quoted string, which may stand in another: a tool's arguments in a request do."""
    once = _quoted(key)
    return {key, quote(key, safe=""), *once, *(twice for each in once for twice in _quoted(each))}


def _quoted(text: str) -> set[str]:
    """By Python's `repr`, and as JSON, in which Python escapes accents, PHP slashes too, and Go ampersands."""
    plain, in_ascii = (json.dumps(text, ensure_ascii=each)[1:-1] for each in (False, True))
    slashed = (each.replace("/", r"\/") for each in (plain, in_ascii))
    return {repr(text)[1:-1], plain, in_ascii, *slashed, plain.translate(_GO_ESCAPES)}
