"""`errands mcp`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from errands.cli import options


def mcp(
    suite: options.SuiteFolder,
    task_id: Annotated[
        str, Argument(metavar="TASK_ID", help="The task to play, or `next` for the first one not in RUN.")
    ],
    out: Annotated[Path, Option(metavar="RUN", help="The run folder: a new one, or one that this command made.")],
) -> None:
    """Serve one episode to an MCP client, on standard input and output.

    \b
    Example, as the command in the client's configuration:
      errands mcp /path/to/suite next --out /path/to/runs/desktop
    """
    from errands.bridges.mcp import serve_stdio
    from errands.runs.external import OpenRun
    from errands.runs.suites import load_suite

    loaded = load_suite(suite)
    if task_id != "next":
        loaded.task(task_id)  # A wrong id must leave no folder behind.
    with OpenRun(loaded, out, "mcp", may_look=True) as run:
        serve_stdio(run.start(run.next_task() if task_id == "next" else task_id))
