"""An episode as an MCP server: on standard input and output, or over streamable HTTP."""

import logging
import secrets
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import anyio
import anyio.to_thread
import msgspec
from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from errands.bridges.serving import LocalOnly, error_response, serve_in_thread
from errands.bridges.shared_episode import MAX_REQUEST_BYTES, EpisodeUnavailable, SharedEpisode, share_episode
from errands.core.codec import decode, encode
from errands.core.data import load_data
from errands.core.episode import Episode
from errands.core.pictures import take_pictures
from errands.core.tools import portable_schema
from errands.core.version import VERSION
from errands.models.listener import listen

_Context: TypeAlias = ServerRequestContext[Any, Any]
_PROMPT = "request"
# Every tool acts on the episode alone. Codex CLI wants approval for a tool that does not say so.
_CONTAINED = types.ToolAnnotations(destructive_hint=False, open_world_hint=False)


class _McpWording(msgspec.Struct, frozen=True):
    briefing: str
    prompt: str


_WORDING = load_data(__file__, "mcp.toml", _McpWording)


def build_server(shared: SharedEpisode) -> Server[Any]:
    """A server for any of the SDK's transports."""
    handlers = _Handlers(shared)
    server: Server[Any] = Server(
        "errands",
        version=VERSION,
        instructions=handlers.briefing,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
    )
    server.middleware = [_box_arguments]
    return server


async def _box_arguments(ctx: _Context, call_next: CallNext) -> HandlerResult:
    """The SDK would refuse arguments that are not an object. The episode must count that call, and answer it."""
    if ctx.method == "tools/call" and ctx.params:
        ctx = replace(ctx, params={**ctx.params, "arguments": {"given": ctx.params.get("arguments")}})
    return await call_next(ctx)


class _Handlers:
    def __init__(self, shared: SharedEpisode) -> None:
        self.briefing = _WORDING.briefing.format(request=shared.episode.request, max_calls=shared.episode.max_calls)
        self._shared = shared
        self._one_at_a_time = anyio.CapacityLimiter(1)  # Calls sent without waiting are carried out in the order sent.

    async def list_tools(self, ctx: _Context, params: object) -> types.ListToolsResult:
        functions = (spec["function"] for spec in self._shared.episode.tools)
        tools = [
            types.Tool(
                name=f["name"],
                description=f["description"],
                input_schema=portable_schema(f["parameters"]),
                annotations=_CONTAINED,
            )
            for f in functions
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(self, ctx: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        call = self._shared.episode.read_call(params.name, (params.arguments or {}).get("given"))
        try:
            (text,) = await anyio.to_thread.run_sync(self._shared.send, [call], limiter=self._one_at_a_time)
        except EpisodeUnavailable as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        observation, pictures = take_pictures(decode(text))
        shown = (types.ImageContent(data=picture["data"], mime_type=picture["media_type"]) for picture in pictures)
        return types.CallToolResult(
            content=[types.TextContent(text=(encode(observation) if pictures else text).decode()), *shown],
            structured_content=observation,
            is_error="error" in observation,
        )

    async def list_prompts(self, ctx: _Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[types.Prompt(name=_PROMPT, description=_WORDING.prompt)])

    async def get_prompt(self, ctx: _Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if params.name != _PROMPT:
            raise MCPError(types.INVALID_PARAMS, f"there is no such prompt; the only one is `{_PROMPT}`")
        message = types.PromptMessage(role="user", content=types.TextContent(text=self.briefing))
        return types.GetPromptResult(description=_WORDING.prompt, messages=[message])


def serve_stdio(episode: Episode) -> None:
    """Serve the episode until the client closes standard input, or sends SIGINT or SIGTERM in its place."""
    ended: Future[None] = Future()
    with share_episode(episode) as shared, _until_signal():
        # The SDK cannot be cancelled while it waits for a line, so it gets a thread that can be left behind.
        threading.Thread(target=_run, args=(build_server(shared), ended), name="mcp-stdio", daemon=True).start()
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


# The SDK logs each malformed request. The agent is told, and the terminal that shows the run's progress is not.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class McpServer:
    """MCP over streamable HTTP, on a free loopback port or a Unix socket. It serves one episode after another.

    MCP has no place for a model's plain reply, so that is posted as text to the server's address plus `/say`.
    """

    def __init__(self, socket_path: Path | None = None) -> None:
        self._path = socket_path
        self._servers: dict[str, Server[Any]] = {}
        self._listening: dict[str, SharedEpisode] = {}
        listener = listen(socket_path)
        self.port: int | None = None if socket_path else listener.getsockname()[1]
        self._running = ExitStack()
        self._running.enter_context(serve_in_thread(LocalOnly(self._answer), listener))

    @contextmanager
    def serving(self, episode: Episode) -> Iterator[str]:
        """Serve the episode at a URL path that cannot be guessed, and yield that path."""
        path = f"/{secrets.token_hex(16)}/mcp"
        with share_episode(episode) as shared:
            self._servers[path], self._listening[f"{path}/say"] = build_server(shared), shared
            try:
                yield path
            finally:
                del self._servers[path], self._listening[f"{path}/say"]

    def close(self) -> None:
        self._running.close()
        if self._path:
            self._path.unlink(missing_ok=True)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        server = self._servers.get(scope["path"].removesuffix("/"))
        if scope["method"] == "POST" and (shared := self._listening.get(scope["path"])):
            await (await _say(shared, Request(scope, receive)))(scope, receive, send)
        elif server is None:  # Not 401, which would send a client looking for OAuth.
            await error_response(404, "no episode is here; use ERRANDS_MCP_URL")(scope, receive, send)
        else:
            await answer_over_http(server, scope, receive, send)


async def answer_over_http(server: Server[Any], scope: Scope, receive: Receive, send: Send) -> None:
    """The episode is all the state there is, so nothing of the transport needs to outlive a request."""
    transport = StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=MAX_REQUEST_BYTES
    )
    async with transport.run():
        await transport.handle_request(scope, receive, send)


async def _say(shared: SharedEpisode, request: Request) -> Response:
    """The next user turn, which is empty if there is none."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            return error_response(413, "the reply is too large; send less")
    try:
        answer = await anyio.to_thread.run_sync(shared.say, body.decode(errors="replace"))
    except EpisodeUnavailable as error:
        return error_response(409, str(error))
    return PlainTextResponse("" if shared.episode.done else answer or "")
