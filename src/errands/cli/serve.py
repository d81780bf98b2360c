"""`errands serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from errands.cli import options


def serve(
    suite: options.SuiteFolder,
    out: Annotated[Path, Option(metavar="RUN", help="The run folder: a new one, or one that this command made.")],
    port: Annotated[int, Option("--port", metavar="PORT", min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen. There is no login.")] = "127.0.0.1",
) -> None:
    """Serve episodes over HTTP until Ctrl-C.

    \b
    Example:
      errands serve suite --out runs/http --port 8000
    """
    import logging

    from errands.bridges.http import listen
    from errands.bridges.http import serve as serve_http
    from errands.runs.external import OpenRun
    from errands.runs.suites import load_suite

    log = logging.getLogger(__name__)
    with listen(host, port) as listener, OpenRun(load_suite(suite), out, "http") as run:  # A busy port leaves no run.
        serve_http(run, listener, lambda url: log.info(f"Serving {url}; its routes are at {url}/docs"))
