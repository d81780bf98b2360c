"""`errands view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_USUAL_PORT = 7878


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
