"""Checking edited documents line by line: what had to change has changed, and nothing else has."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeAlias

import msgspec

from errands.kinds.desk.hard.draft import NOTHING_EXTRA, AnswerKey, Faults, read_delivered
from errands.kinds.desk.samples.content.model import CannotCheck
from errands.kinds.desk.samples.content.reading import read_content
from errands.kinds.desk.samples.content.values import fold, tidy

Texts: TypeAlias = dict[str, list[str]]  # Each file's paragraphs, rows and chart points.

_LONGEST_VALUE = 40


class Blank(msgspec.Struct, frozen=True, array_like=True):
    """A part of a line that states the current position."""

    value: str
    check: str  # The decision, or other check, that it belongs to.


ExpectedLine: TypeAlias = tuple[str | Blank, ...]


class DocumentsKey(AnswerKey, frozen=True):
    """A line is known by its fixed words, wherever it stands. Styles are not checked."""

    files: dict[str, list[ExpectedLine]]

    def read(self, deliverables: Mapping[str, Path]) -> Texts:
        """A file that is missing or does not open has no lines, unless that is so of them all."""
        texts = {}
        for name in self.files:
            with suppress(CannotCheck):
                texts[name] = read_delivered(name, deliverables, partial(_lines, PurePosixPath(name).suffix))
        if not texts:
            raise CannotCheck(f"None of {', '.join(self.files)} was delivered in a form that opens")
        return texts

    def faults(self, answer: Texts) -> Faults:
        faults = defaultdict(list)
        for name, lines in self.files.items():
            spare, unmatched = Counter(answer.get(name, ())), []
            for line in lines:
                if spare[text := text_of(line)]:
                    spare[text] -= 1
                else:
                    unmatched.append(line)
            others = [*spare.elements()]
            for line in unmatched:
                for check, fault in _compare(line, others):
                    faults[check].append(f"{name} {fault if name in answer else 'is missing, or does not open'}")
            for text in others:
                faults[NOTHING_EXTRA].append(f"{name} has gained {text[:80]!r}")
        return {check: list(dict.fromkeys(found)) for check, found in faults.items()}


def text_of(line: ExpectedLine) -> str:
    return "".join(part if isinstance(part, str) else part.value for part in line)


def _compare(line: ExpectedLine, others: list[str]) -> list[tuple[str, str]]:
    """Each fault of a line that is not there to the letter, with its check. Its match is taken out of `others`."""
    blanks, wanted = [part for part in line if isinstance(part, Blank)], text_of(line)
    gap = f"([^|]{{1,{_LONGEST_VALUE}}}?)"
    pattern = re.compile("".join(re.escape(part) if isinstance(part, str) else gap for part in line))
    if not (match := next(filter(None, map(pattern.fullmatch, others)), None)):
        checks = dict.fromkeys([NOTHING_EXTRA, *(blank.check for blank in blanks)])
        return [(check, f"has lost or reworded {wanted!r}") for check in checks]
    others.remove(match.string)
    return [
        (blank.check, f"has {said!r} for {blank.value!r} in {wanted!r}")
        for blank, said in zip(blanks, match.groups(), strict=True)
        if _bare(said) != _bare(blank.value)
    ]


def _bare(value: str) -> str:
    return re.sub(r"[£,]|\.0+$|\b0(?=\d )", "", fold(value))


def _lines(suffix: str, path: Path) -> list[str]:
    content = read_content(path, suffix)
    points = [
        f"{label} | {value:.0f}"
        for chart in content.charts
        for labels, values in zip(chart.labels, chart.series, strict=True)
        for label, value in zip(labels, values, strict=True)
    ]
    return [text for text in map(tidy, [*(line.text for line in content.lines), *points]) if text]
