"""Cell addresses, and sets of cells as ranges."""

import re
from functools import cache

_ADDRESS = re.compile(r"\$?([A-Za-z]{1,3})\$?(\d{1,7})")


def address(row: int, column: int) -> str:
    """A cell's address, such as "B3". Rows and columns count from 1."""
    return f"{letters(column)}{row}"


def span(top: int, left: int, bottom: int, right: int) -> str:
    """A range's address, such as "A1:B3"."""
    first, last = address(top, left), address(bottom, right)
    return first if first == last else f"{first}:{last}"


@cache
def letters(column: int) -> str:
    """A column's letters: 28 is "AB"."""
    return letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column > 0 else ""


def column_of(reference: str) -> int | None:
    """The column number in an address, or None if it is not an address."""
    found = _ADDRESS.fullmatch(reference)
    return _column(found[1].upper()) if found else None


@cache
def _column(name: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(name)))


class Ranges:
    """Gathers cells, which must come in reading order, into rectangles."""

    def __init__(self) -> None:
        self._runs: list[list[int]] = []  # Row, first column and last column.

    def add(self, row: int, column: int) -> None:
        """Add the next cell."""
        if self._runs and self._runs[-1][0] == row and self._runs[-1][2] == column - 1:
            self._runs[-1][2] = column
        else:
            self._runs.append([row, column, column])

    def spans(self) -> list[str]:
        """The address of each rectangle."""
        boxes: list[list[int]] = []
        latest: dict[tuple[int, int], list[int]] = {}
        for row, left, right in self._runs:
            if (box := latest.get((left, right))) and box[2] == row - 1:
                box[2] = row
            else:
                latest[left, right] = [row, left, row, right]
                boxes.append(latest[left, right])
        return [span(*box) for box in boxes]
