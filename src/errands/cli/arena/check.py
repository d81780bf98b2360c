"""`errands arena check`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from errands.cli import options

if TYPE_CHECKING:
    from errands.arena.admission import Admission

_DECISIONS = {
    "accept": ("would be accepted.", "green"),
    "review": ("would wait for an operator's review.", "yellow"),
    "reject": ("would be rejected.", "red"),
}


def check(
    file: Annotated[Path, Argument(metavar="FILE", help="A Python file with run(episode) or agent_main.")],
    suite: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A public suite, whose ids and requests to look for. Repeatable.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Say whether an arena would admit an agent. The file is read, and never run.

    The exit status is 1 if it would be rejected.

    \b
    Example:
      errands arena check my_agent.py --suite public
    """
    from errands.arena.admission import admit, read_submission
    from errands.cli.terminal import print_json
    from errands.runs.suites import load_suite

    admission = admit(read_submission(file), [load_suite(folder) for folder in suite or ()])
    if not suite:
        logging.getLogger(__name__).warning(
            "The rules on the public suite were skipped. Add --suite DIR; `errands arena suite --out DIR` downloads it."
        )
    if json:
        print_json(admission)
    else:
        _show(file, admission)
    if admission.decision == "reject":
        raise Exit(1)


def _show(file: Path, admission: "Admission") -> None:
    from errands.cli.terminal import line

    for finding in admission.findings:
        line((f"{file}:{finding.line}: ", "dim"), (f"{finding.rule}: ", "bold"), finding.message)
    line(f"{file} ", _DECISIONS[admission.decision])
