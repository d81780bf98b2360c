"""Checking a mended workbook: each cell must behave as the right one does, on inputs that the agent has not seen."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from random import Random

from errands.kinds.desk.hard.draft import NOTHING_EXTRA, AnswerKey, Faults, read_delivered
from errands.kinds.desk.hard.formulas import (
    Cells,
    FormulaError,
    Lookup,
    Value,
    calculator,
    evaluate,
    is_same,
    read_cells,
)

_HIDDEN_INPUTS = 24


class WorkbookKey(AnswerKey, frozen=True):
    """A cell is worked out from the right values of the cells that it uses, so one fault never hides another."""

    file: str
    cells: Cells  # The right workbook.
    inputs: dict[str, tuple[float, float, int]]  # For each input: its least value, its step and its number of values.
    owners: dict[str, str]  # The decision that each faulty cell belongs to.
    excuses: dict[str, str]  # For each cell that only looks faulty, where it is shown to be right.

    def read(self, deliverables: Mapping[str, Path]) -> Cells:
        return read_delivered(self.file, deliverables, read_cells)

    def faults(self, answer: Cells) -> Faults:
        sheets = {place.rpartition("!")[0] for place in self.cells}
        # A new cell may lie in a range that an unchanged formula adds up.
        has_additions = any(place.rpartition("!")[0] in sheets for place in answer.keys() - self.cells.keys())
        lookups: list[Lookup] = [partial(self._value, answer, right, {}) for right in self._scenarios]
        faults = defaultdict(list)
        for place, right in self.cells.items():
            is_suspect = answer.get(place) != right or (has_additions and str(right).startswith("="))
            if is_suspect and (fault := self._fault(place, answer.get(place), lookups)):
                excuse = f" (it was right: see {self.excuses[place]})" if place in self.excuses else ""
                faults[self.owners.get(place, NOTHING_EXTRA)].append(f"{place} {fault}{excuse}")
        return dict(faults)

    def _fault(self, place: str, content: Value | None, lookups: list[Lookup]) -> str | None:
        shown = "is empty" if content is None else f"holds {str(content)[:100]}"
        tried = 1 if place in self.inputs else len(lookups)
        try:
            for lookup, right in zip(lookups[:tried], self._scenarios, strict=False):
                if not is_same(evaluate(content, place, lookup), right(place)):
                    return f"{shown}, and should work as {self.cells[place]}"
        except FormulaError as error:
            return f"{shown}, which {error}"
        return None

    def _value(self, answer: Cells, right: Lookup, added: dict[str, Value | None], place: str) -> Value | None:
        """A cell that the agent added has the value that the agent gave it."""
        if place in self.cells:
            return right(place)
        if place not in added:
            added[place] = evaluate(answer.get(place), place, partial(self._value, answer, right, added))
        return added[place]

    @cached_property
    def _scenarios(self) -> list[Lookup]:
        """The right workbook as it is, and then with other inputs."""
        rng, inputs = Random(0), sorted(self.inputs.items())
        hidden = [
            {place: least + step * int(rng.random() * count) for place, (least, step, count) in inputs}
            for _ in range(_HIDDEN_INPUTS)
        ]
        return [calculator(self.cells | values) for values in ({}, *hidden)]
