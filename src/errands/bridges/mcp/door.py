"""MCP over streamable HTTP, for an agent that is a command."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from errands.bridges.line import MAX_REQUEST_BYTES, open_line
from errands.bridges.mcp.server import build_server
from errands.core.episode import Episode
from errands.core.origins import why_foreign
from errands.models.listener import listen

# The SDK logs each malformed request. The agent is told, and the terminal that shows the run's progress is not.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class McpDoor:
    """Listens on a free loopback port, or on a Unix socket, and serves one episode after another."""

    def __init__(self, socket_path: Path | None = None) -> None:
        self._path = socket_path
        self._servers: dict[str, Server[Any]] = {}
        listener = listen(socket_path)
        self.port: int | None = None if socket_path else listener.getsockname()[1]
        config = uvicorn.Config(
            self._answer,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="critical",
            timeout_keep_alive=600,  # A model may think for minutes between two calls.
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([listener],), name="mcp-door", daemon=True)
        self._thread.start()

    @contextmanager
    def serving(self, episode: Episode) -> Iterator[str]:
        """Serve the episode at a URL path that cannot be guessed, and yield that path."""
        path = f"/{secrets.token_hex(16)}/mcp"
        with open_line(episode) as line:
            self._servers[path] = build_server(line)
            try:
                yield path
            finally:
                del self._servers[path]

    def close(self) -> None:
        self._uvicorn.should_exit = True
        self._thread.join()
        if self._path:
            self._path.unlink(missing_ok=True)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        server = self._servers.get(scope["path"].removesuffix("/"))
        if reason := why_foreign(headers.get("host", ""), headers.get("origin")):
            await JSONResponse({"error": reason}, 403)(scope, receive, send)
        elif server is None:  # Not 401, which would send a client looking for OAuth.
            await JSONResponse({"error": "no episode is here; use ERRANDS_MCP_URL"}, 404)(scope, receive, send)
        else:
            # The episode is all the state there is, so nothing of the transport needs to outlive a request.
            transport = StreamableHTTPSessionManager(
                server, stateless=True, json_response=True, max_request_body_size=MAX_REQUEST_BYTES
            )
            async with transport.run():
                await transport.handle_request(scope, receive, send)
