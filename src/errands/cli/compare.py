"""`errands compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from errands.cli import options

_GATE = (
    "Exit with status 1 if a later run's pass rate, reward or score is below the first's by more than this, "
    "under 80% of the first run's tasks pair, or any episode is unscored."
)


def _margin(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise BadParameter(f"{value:g} is not a margin from 0 to 1; write 5 points as 0.05")
    return value


def compare(
    runs: Annotated[
        list[Path], Argument(metavar="A B [C...]", help="Runs or archives, the baseline first; or one folder of runs.")
    ],
    fail_if_worse: Annotated[float | None, Option(metavar="MARGIN", callback=_margin, help=_GATE)] = None,
    json: options.Json = False,
) -> None:
    """Say whether one run is better than another, task by task.

    \b
    Examples:
      errands compare runs/before runs/after
      errands compare runs/main runs/branch --fail-if-worse 0.05
      errands compare runs/direct runs/decompose runs/verify runs/full
    """
    from errands.api import archives
    from errands.cli.compare_text import show_comparison, show_gate, show_warnings
    from errands.cli.terminal import print_json
    from errands.runs.compare import gate_failures

    comparison = archives.compare(*runs)
    (print_json if json else show_comparison)(comparison)
    show_warnings(comparison)
    if fail_if_worse is not None:
        failures = gate_failures(comparison, fail_if_worse)
        show_gate(comparison, fail_if_worse, failures)
        raise Exit(1 if failures else 0)
