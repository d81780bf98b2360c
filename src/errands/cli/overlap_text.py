"""An overlap, for a person."""

from pathlib import Path

from errands.cli.terminal import line, shell_word, table
from errands.core.codec import JsonObject

_MEANINGS = {
    "catalog": "are about the same store's products",
    "request": "open with the same words",
    "predicates": "have the same requirements, hidden ones included",
    "answers": "have the same set of right answers",
}


def show_overlap(first: Path, second: Path, shares: JsonObject) -> None:
    line((f"Of the tasks in {second}, beside those in {first}:", "bold"))
    table([[way, _percent(shares[way]), meaning] for way, meaning in _MEANINGS.items()], right=(1,))
    if shares["predicates"] or shares["answers"]:
        line("For a suite that shares none, compose with ", (f"--disjoint-from {shell_word(first)}", "cyan"))


def _percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"
