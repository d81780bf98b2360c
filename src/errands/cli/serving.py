"""The commands that start a server: `mcp`, `serve` and `view`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from errands.cli import options
from errands.cli.flags import takes

if TYPE_CHECKING:
    from socket import socket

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


@takes("compose_fields", without=("n", "tasks", "like", "writer"))
def serve(
    suite: Annotated[
        Path | None, Argument(metavar="SUITE", help="A suite folder. With --openenv, none means endless tasks.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="RUN", help="The run folder: a new one, or one that this command made. Optional with --openenv."
        ),
    ] = None,
    port: Annotated[int, Option("--port", metavar="PORT", min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen. There is no login.")] = "127.0.0.1",
    openenv: Annotated[bool, Option("--openenv", help="Speak OpenEnv, for a trainer.")] = False,
    reward: Annotated[
        str | None, Option(metavar="verdict|progress", help="With --openenv, what a rollout earns. Default: verdict.")
    ] = None,
    kind: options.Kind = None,
    **flags: Any,
) -> None:
    """Serve episodes over HTTP, or to a trainer, until Ctrl-C.

    \b
    Examples:
      errands serve suite --out runs/http --port 8000
      errands serve suite --openenv
      errands serve --openenv --kind retail --level auto --reward progress
    """
    import logging

    from errands.bridges.serving import listen
    from errands.core.errors import InputError
    from errands.core.options import given
    from errands.runs.external import OpenRun
    from errands.runs.suites import load_suite

    if (composing := given(kind=kind, **flags)) and suite:
        flag = next(iter(composing)).replace("_", "-")
        raise InputError(f"--{flag} is for endless tasks, and SUITE has its own; leave one of them out")
    if not openenv and (reward or not (suite and out)):
        raise InputError("without --openenv, give SUITE and --out RUN, and no --reward")
    if out and not suite:
        raise InputError("a run holds a suite, and endless tasks are not recorded; give SUITE, or leave out --out")
    log = logging.getLogger(__name__)
    with listen(host, port) as listener:  # A busy port leaves no run.
        if openenv:
            return _serve_openenv(listener, suite, out, reward or "verdict", composing)
        from errands.bridges.http import serve as serve_http

        assert suite and out
        with OpenRun(load_suite(suite), out, "http") as run:
            return serve_http(run, listener, lambda url: log.info(f"Serving {url}; its routes are at {url}/docs"))


def _serve_openenv(
    listener: "socket", suite: Path | None, out: Path | None, reward: str, composing: dict[str, Any]
) -> None:
    import logging
    from contextlib import ExitStack

    from errands.api.training import stream, task_source
    from errands.bridges.serving import serve_app
    from errands.bridges.training.openenv import create_app
    from errands.runs.external import OpenRun

    if isinstance(level := composing.get("level"), list):
        composing["level"] = ",".join(level)
    source = task_source(suite or stream(**composing), reward)
    sample = source.sample()  # A stream that can make no task fails here, and not at a trainer's first reset.
    with ExitStack() as stack:
        source.recorder = stack.enter_context(OpenRun(sample, out, "openenv")) if out else None
        log = logging.getLogger(__name__)
        serve_app(create_app(source), listener, lambda url: log.info(f"Serving OpenEnv at {url}"), websockets=True)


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
