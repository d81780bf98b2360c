"""The record of what an import left out or had to assume."""

from collections import Counter


class Tally:
    """Counts skipped rows and warnings. A warning is given once, with its first place, however many rows earn it."""

    def __init__(self) -> None:
        self._skipped: Counter[str] = Counter()
        self._warned: Counter[str] = Counter()
        self._first_place: dict[str, str] = {}

    def skip(self, reason: str) -> None:
        """Count one row that is not kept."""
        self._skipped[reason] += 1

    def warn(self, problem: str, place: str = "") -> None:
        """Note a problem. Its wording must not vary from row to row; what does belongs in `place`."""
        self._warned[problem] += 1
        self._first_place.setdefault(problem, place)

    def skipped(self) -> dict[str, int]:
        """How many rows were left out for each reason."""
        return dict(sorted(self._skipped.items()))

    def warnings(self) -> list[str]:
        """One line for each kind of problem."""
        return [self._line(problem, count) for problem, count in self._warned.items()]

    def _line(self, problem: str, count: int) -> str:
        place = self._first_place[problem] + (f" and {count - 1} more" if count > 1 else "")
        return f"{place}: {problem}" if place else problem
