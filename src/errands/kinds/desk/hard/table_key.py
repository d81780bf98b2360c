"""Checking a table of answers: a CSV file with a row for each claim or question."""

import csv
import io
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import msgspec

from errands.files.documents.text import decode
from errands.kinds.desk.hard.draft import NOTHING_EXTRA, AnswerKey, Faults, read_delivered
from errands.kinds.desk.samples.content.model import CannotCheck
from errands.kinds.desk.samples.content.reading import read_bounded
from errands.kinds.desk.samples.content.values import fold, number

NOT_STATED = "not stated"

Answers: TypeAlias = dict[str, list[str]]  # All that the file says for each id.


class ExpectedRow(msgspec.Struct, frozen=True, omit_defaults=True):
    value: float | None  # None if the sources do not give it.
    check: str = NOTHING_EXTRA  # The decision, or other check, that this row belongs to.
    tolerance: float = 0.005


class TableKey(AnswerKey, frozen=True):
    """Rows and columns may come in any order, among others."""

    file: str
    id_column: str
    value_column: str
    rows: dict[str, ExpectedRow]

    def read(self, deliverables: Mapping[str, Path]) -> Answers:
        return read_delivered(self.file, deliverables, lambda path: read_bounded(path, ".csv", self._answers))

    def _answers(self, data: bytes) -> Answers:
        """The delimiter is the one that shows the header, since a column of reasons may be full of any other."""
        text, answers = decode(data)[0], defaultdict(list)
        for delimiter in ",;\t":
            rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
            headers = ([fold(cell.partition("(")[0]) for cell in row] for row in rows)
            if header := next((row for row in headers if {self.id_column, self.value_column} <= set(row)), None):
                for row in rows:
                    cells = dict(zip(header, map(fold, row), strict=False))
                    answers[cells.get(self.id_column, "").upper()].append(cells.get(self.value_column, ""))
                return dict(answers)
        raise CannotCheck(f"lacks the columns {self.id_column} and {self.value_column}")

    def faults(self, answer: Answers) -> Faults:
        faults = defaultdict(list)
        for name, expected in self.rows.items():
            said = answer.get(name, [])
            if not said or not all(_is_right(each, expected) for each in said):
                given = " and ".join(repr(each[:40]) for each in said[:3]) or "missing"
                faults[expected.check].append(f"{name} is {given}, and should be {written(expected.value)}")
        for name in sorted(answer.keys() - self.rows.keys()):
            if any(map(str.isdigit, name)):  # Not a total or a remark.
                faults[NOTHING_EXTRA].append(f"there is no {self.id_column} {name[:40]!r}")
        return dict(faults)

    def as_csv(self, answer: Answers) -> str:
        return f"{self.id_column},{self.value_column}\n" + "".join(f"{name},{answer[name][0]}\n" for name in answer)


def written(value: float | None) -> str:
    return NOT_STATED if value is None else f"{value:.4f}".removesuffix("00")


def _is_right(said: str, expected: ExpectedRow) -> bool:
    if expected.value is None:
        return said.replace("_", " ").strip(" .") == NOT_STATED
    return (value := number(said)) is not None and abs(value - expected.value) <= expected.tolerance
