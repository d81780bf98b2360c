"""`errands arena serve`."""

from typing import Annotated

from typer import Option

from errands.cli.arena.options import Db, Folder


def serve(
    folder: Folder,
    db: Db = None,
    port: Annotated[int, Option("--port", metavar="PORT", min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen. It has no TLS of its own.")] = "127.0.0.1",
) -> None:
    """Serve an arena until Ctrl-C.

    \b
    Example:
      errands arena serve arena --port 8000
    """
    import logging

    from errands.bridges.http import listen
    from errands.core.extras import needs_extra

    with needs_extra("arena", "hosting an arena"):
        from errands.arena.host.arena import Arena
        from errands.arena.service.app import serve as serve_arena

        arena = Arena(folder, db)
    log = logging.getLogger(__name__)
    with arena, listen(host, port) as listener:
        serve_arena(arena, listener, lambda url: log.info(f"Serving {url}; its routes are at {url}/docs"))
