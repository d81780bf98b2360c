"""`errands report`."""

from typing import Annotated

from typer import Option

from errands.cli import options


def report(
    run: options.RunFolder,
    checks: Annotated[bool, Option("--checks", help="List every check, not only the most failed.")] = False,
    json: options.Json = False,
) -> None:
    """Show a run's score, and what to fix first.

    \b
    Example:
      errands report runs/mine
    """
    from errands.cli.report_text import show_report
    from errands.cli.terminal import print_json
    from errands.runs.run import Run

    document = Run(run).report()
    if json:
        print_json(document)
    else:
        show_report(document, all_checks=checks)
