"""One episode's tools and request, in MCP's terms."""

from dataclasses import replace
from typing import Any, TypeAlias

import anyio
import anyio.to_thread
import msgspec
from mcp import MCPError, types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server

from errands.bridges.line import Line, LineDown
from errands.core.codec import decode, encode
from errands.core.data import load_data
from errands.core.pictures import take_pictures
from errands.core.version import VERSION

_Context: TypeAlias = ServerRequestContext[Any, Any]
_PROMPT = "request"
# Every tool acts on the episode alone. Codex CLI wants approval for a tool that does not say so.
_CONTAINED = types.ToolAnnotations(destructive_hint=False, open_world_hint=False)


class _Wording(msgspec.Struct, frozen=True):
    briefing: str
    prompt: str


_WORDING = load_data(__file__, "server.toml", _Wording)


def build_server(line: Line) -> Server[Any]:
    """A server for any of the SDK's transports."""
    handlers = _Handlers(line)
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
    def __init__(self, line: Line) -> None:
        self.briefing = _WORDING.briefing.format(request=line.episode.request, max_calls=line.episode.max_calls)
        self._line = line
        self._in_turn = anyio.CapacityLimiter(1)  # Calls sent without waiting are carried out in the order sent.

    async def list_tools(self, ctx: _Context, params: object) -> types.ListToolsResult:
        functions = (spec["function"] for spec in self._line.episode.tools)
        tools = [
            types.Tool(
                name=f["name"], description=f["description"], input_schema=f["parameters"], annotations=_CONTAINED
            )
            for f in functions
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(self, ctx: _Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        call = self._line.episode.read_call(params.name, (params.arguments or {}).get("given"))
        try:
            (text,) = await anyio.to_thread.run_sync(self._line.send, [call], limiter=self._in_turn)
        except LineDown as error:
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
