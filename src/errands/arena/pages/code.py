"""An agent's code as a page shows it: whole, around its findings, or as a diff."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple

from errands.arena.admission import AdmissionFinding

_MOST_LINES, _MOST_DIFF_LINES = 5_000, 300
_CONTEXT = 2
_LONGEST_EXCERPT = 300


class CodeLine(NamedTuple):
    number: int
    text: str
    findings: tuple[AdmissionFinding, ...]


class CodeListing(NamedTuple):
    lines: list[CodeLine]
    left_out: int


def listing(source: bytes, findings: Iterable[AdmissionFinding]) -> CodeListing:
    lines = _lines(source)
    return CodeListing(_numbered(lines, range(1, _MOST_LINES + 1), findings), max(len(lines) - _MOST_LINES, 0))


def excerpt(source: bytes, findings: tuple[AdmissionFinding, ...]) -> list[CodeLine]:
    """The lines that have findings, with a few around them."""
    near = sorted({each.line + offset for each in findings for offset in range(-_CONTEXT, _CONTEXT + 1)})
    return [line._replace(text=_shortened(line.text)) for line in _numbered(_lines(source), near, findings)]


class CodeDiff(NamedTuple):
    against: str
    lines: list[str]  # As in a unified diff.
    is_whole: bool


def diff(source: bytes, against: str, other: bytes) -> CodeDiff:
    old, new = (_lines(each) for each in (other, source))
    shown = ([_visible(line) for line in each[:_MOST_LINES]] for each in (old, new))
    lines = [*difflib.unified_diff(next(shown), next(shown), n=_CONTEXT, lineterm="")][2:]
    is_whole = len(lines) <= _MOST_DIFF_LINES and max(len(old), len(new)) <= _MOST_LINES
    return CodeDiff(against, [*map(_shortened, lines[:_MOST_DIFF_LINES])], is_whole)


def _shortened(text: str) -> str:
    return text[:_LONGEST_EXCERPT] + "\u2026" * (len(text) > _LONGEST_EXCERPT)


def _lines(source: bytes) -> list[bytes]:
    """Bytes are split where Python splits code. Text would also be split at a form feed."""
    return source.removeprefix(b"\xef\xbb\xbf").splitlines() or [b""]


def _numbered(lines: list[bytes], numbers: Iterable[int], findings: Iterable[AdmissionFinding]) -> list[CodeLine]:
    found = tuple(findings)
    return [
        CodeLine(number, _visible(lines[number - 1]), tuple(each for each in found if each.line == number))
        for number in numbers
        if 1 <= number <= len(lines)
    ]


def _visible(line: bytes) -> str:
    """Characters that do not print are spelt out, since those that turn the direction of text can disguise code."""
    text = line.decode(errors="backslashreplace").expandtabs(4)
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
