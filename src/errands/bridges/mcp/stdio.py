"""MCP on standard input and output, for a client that starts its own server."""

import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from errands.bridges.line import open_line
from errands.bridges.mcp.server import build_server
from errands.core.episode import Episode


def serve_stdio(episode: Episode) -> None:
    """Serve the episode until the client closes standard input, or sends SIGINT or SIGTERM in its place."""
    ended: Future[None] = Future()
    with open_line(episode) as line, _until_signal():
        # The SDK cannot be cancelled while it waits for a line, so it gets a thread that can be left behind.
        threading.Thread(target=_run, args=(build_server(line), ended), name="mcp-stdio", daemon=True).start()
        ended.result()


def _run(server: Server[Any], ended: Future[None]) -> None:
    try:
        anyio.run(_converse, server)
    except Exception as error:
        ended.set_exception(error)
    else:
        ended.set_result(None)


async def _converse(server: Server[Any]) -> None:
    try:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    except* BrokenPipeError:
        pass  # The client left without waiting for a reply.


@contextmanager
def _until_signal() -> Iterator[None]:
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, previous)
