"""A submission's code, laid out for a reader who must not be misled by it."""

from collections.abc import Iterable
from typing import NamedTuple

from errands.arena.admission import Finding

_MOST_LINES = 5_000
_CONTEXT = 2
_LONGEST_EXCERPT = 300


class Line(NamedTuple):
    number: int
    text: str
    findings: tuple[Finding, ...]


class Listing(NamedTuple):
    lines: list[Line]
    left_out: int


def listing(source: bytes, findings: Iterable[Finding]) -> Listing:
    lines = _lines(source)
    return Listing(_numbered(lines, range(1, _MOST_LINES + 1), findings), max(len(lines) - _MOST_LINES, 0))


def excerpt(source: bytes, findings: tuple[Finding, ...]) -> list[Line]:
    """The lines that have findings, with a few around them."""
    near = sorted({each.line + offset for each in findings for offset in range(-_CONTEXT, _CONTEXT + 1)})
    return [
        line._replace(text=line.text[:_LONGEST_EXCERPT] + "\u2026" * (len(line.text) > _LONGEST_EXCERPT))
        for line in _numbered(_lines(source), near, findings)
    ]


def _lines(source: bytes) -> list[bytes]:
    """Bytes are split where Python splits code. Text would also be split at a form feed."""
    return source.removeprefix(b"\xef\xbb\xbf").splitlines() or [b""]


def _numbered(lines: list[bytes], numbers: Iterable[int], findings: Iterable[Finding]) -> list[Line]:
    found = tuple(findings)
    return [
        Line(number, _visible(lines[number - 1]), tuple(each for each in found if each.line == number))
        for number in numbers
        if 1 <= number <= len(lines)
    ]


def _visible(line: bytes) -> str:
    """Characters that do not print are spelt out, since those that turn the direction of text can disguise code."""
    text = line.decode(errors="backslashreplace").expandtabs(4)
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
