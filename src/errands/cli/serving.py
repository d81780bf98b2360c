"""The commands that start a server: `mcp`, `serve` and `view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from errands.cli import options

_USUAL_PORT = 7878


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


def view(
    path: Annotated[
        Path | None, Argument(metavar="PATH", help="A run, an archive, or a folder of either. Default: runs.")
    ] = None,
    port: Annotated[
        int | None,
        Option("--port", metavar="PORT", min=0, max=65535, help=f"Default: {_USUAL_PORT}, or a free one. 0 picks one."),
    ] = None,
) -> None:
    """Look through runs in a browser, until Ctrl-C.

    \b
    Example:
      errands view runs --port 8080
    """
    import logging

    from errands.bridges.serving import listen, serve_app
    from errands.core.errors import InputError
    from errands.viewer.app import create_app

    path = path or Path("runs" if Path("runs").is_dir() else ".")
    app = create_app(path)
    try:
        listener = listen("127.0.0.1", _USUAL_PORT if port is None else port)
    except InputError:
        if port is not None:
            raise
        listener = listen("127.0.0.1", 0)
    with listener:
        serve_app(app, listener, lambda url: logging.getLogger(__name__).info(f"Showing {path} at {url}"))
