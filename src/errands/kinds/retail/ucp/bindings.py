"""UCP's REST and MCP bindings for one episode. The profile that an agent names is required, and is never fetched."""

import inspect
import re
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import anyio.to_thread
import msgspec
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from errands.bridges.mcp import answer_over_http
from errands.bridges.shared_episode import EpisodeUnavailable, SharedEpisode
from errands.core.codec import JsonObject, decode, digest, encode
from errands.core.version import VERSION
from errands.kinds.retail.suite import RetailSuite
from errands.kinds.retail.ucp import protocol
from errands.kinds.retail.ucp.catalog import UcpCatalog
from errands.kinds.retail.ucp.checkout import UcpCheckouts
from errands.kinds.retail.ucp.orders import UcpOrders
from errands.kinds.retail.ucp.protocol import UcpError
from errands.kinds.retail.ucp.tools import StoreTools

_PROFILE = re.compile(r"https?://\S+")
_AGENT_HEADER = re.compile(r'\bprofile="([^"]*)"')
_NEED_A_KEY = ("complete_checkout", "cancel_checkout", "cancel_cart")  # Over MCP.
_RPC_CODES = {"invalid_profile_url": -32001, "invalid_request": -32602, "request_too_large": -32602}
_RPC_OTHER = -32000
_META = {
    "type": "object",
    "required": ["ucp-agent"],
    "properties": {
        "ucp-agent": {"type": "object", "required": ["profile"], "properties": {"profile": {"type": "string"}}},
        "idempotency-key": {"type": "string", "description": "A new UUID. Completing and cancelling need one."},
    },
}


class _Operation(NamedTuple):
    run: Callable[..., JsonObject]  # Its name and docstring are the MCP tool's.
    verb: str
    path: str
    body: type[msgspec.Struct] | None = None

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def parameter(self) -> str:
        """What MCP calls the body."""
        return self.path.split("/")[1].removesuffix("-sessions").removesuffix("s")


class _AgentMeta(msgspec.Struct):
    profile: str = ""


class _Meta(msgspec.Struct, rename="kebab"):
    ucp_agent: _AgentMeta = msgspec.field(default_factory=_AgentMeta)
    idempotency_key: str = ""


def ucp_app(shared: SharedEpisode, suite: RetailSuite, task_id: str, url: str) -> ASGIApp:
    """The application that serves an episode's store at `url`."""
    business = _Business(StoreTools(shared, suite.catalog, suite.task(task_id).layer), url)
    return Router(
        [
            Route("/.well-known/ucp", partial(_profile, url)),
            Route("/mcp", _McpBinding(business)),
            *(Route(each.path, partial(_rest, business, each), methods=[each.verb]) for each in business.operations),
        ]
    )


class _Business:
    """Carries out one operation at a time, and a repeated one only once."""

    def __init__(self, tools: StoreTools, url: str) -> None:
        catalog, sessions = UcpCatalog(tools), UcpCheckouts(tools, url)
        self.operations = [
            _Operation(catalog.search_catalog, "POST", "/catalog/search", protocol.SearchRequest),
            _Operation(catalog.lookup_catalog, "POST", "/catalog/lookup", protocol.LookupRequest),
            _Operation(catalog.get_product, "POST", "/catalog/product", protocol.ProductRequest),
            _Operation(sessions.create_cart, "POST", "/carts", protocol.CartRequest),
            _Operation(sessions.get_cart, "GET", "/carts/{id}"),
            _Operation(sessions.update_cart, "PUT", "/carts/{id}", protocol.CartRequest),
            _Operation(sessions.cancel_cart, "POST", "/carts/{id}/cancel"),
            _Operation(sessions.create_checkout, "POST", "/checkout-sessions", protocol.CheckoutRequest),
            _Operation(sessions.get_checkout, "GET", "/checkout-sessions/{id}"),
            _Operation(sessions.update_checkout, "PUT", "/checkout-sessions/{id}", protocol.CheckoutRequest),
            _Operation(
                sessions.complete_checkout, "POST", "/checkout-sessions/{id}/complete", protocol.CompleteRequest
            ),
            _Operation(sessions.cancel_checkout, "POST", "/checkout-sessions/{id}/cancel"),
            _Operation(UcpOrders(tools, sessions, url).get_order, "GET", "/orders/{id}"),
        ]
        self._sessions, self._lock = sessions, threading.Lock()
        self._replies: dict[str, tuple[str, JsonObject]] = {}  # By idempotency key, with a digest of the request.

    async def carry_out(self, operation: _Operation, meta: _Meta, id: str, body: object) -> JsonObject:
        """Raises UcpError."""
        if not _PROFILE.fullmatch(meta.ucp_agent.profile):
            raise UcpError(400, "invalid_profile_url", "Name the agent's profile, in UCP-Agent or `meta.ucp-agent`.")
        args = [id] * ("{id}" in operation.path) + ([_read(body, operation.body)] if operation.body else [])
        changes = operation.verb != "GET" and operation.parameter != "catalog"
        once = partial(self._once, operation, args, meta.idempotency_key * changes, digest([operation.name, id, body]))
        try:
            return await anyio.to_thread.run_sync(once)
        except EpisodeUnavailable as error:
            raise UcpError(500, "internal_error", str(error)) from None

    def _once(self, operation: _Operation, args: list[Any], key: str, request: str) -> JsonObject:
        with self._lock:
            if key not in self._replies:
                try:
                    reply = operation.run(*args)
                except UcpError as error:
                    if key and error.code == "timeout":  # The reply that was lost is the one that a retry gets.
                        self._replies[key] = request, self._sessions.get_checkout(args[0])
                    raise
                if not key:
                    return reply
                self._replies[key] = request, reply
            if self._replies[key][0] != request:
                raise UcpError(409, "idempotency_conflict", "That idempotency key was used for another request.")
            return self._replies[key][1]


def _read(given: object, shape: type[Any]) -> Any:
    try:
        return msgspec.convert(_without_nulls(given), shape)
    except msgspec.ValidationError as error:
        raise UcpError(400, "invalid_request", str(error)) from None


def _without_nulls(value: object) -> object:
    """Clients that are made from UCP's schemas write null for whatever they leave out."""
    if isinstance(value, dict):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return [*map(_without_nulls, value)] if isinstance(value, list) else value


# REST


async def _profile(url: str, request: Request) -> Response:
    response = _json(protocol.profile(url))
    response.headers["Cache-Control"] = "public, max-age=60"
    return response


async def _rest(business: _Business, operation: _Operation, request: Request) -> Response:
    named = _AGENT_HEADER.search(request.headers.get("ucp-agent", ""))
    meta = _Meta(_AgentMeta(named[1] if named else ""), request.headers.get("idempotency-key", ""))
    body = decode(await request.body() or b"{}")
    try:
        reply = await business.carry_out(operation, meta, request.path_params.get("id", ""), body)
    except UcpError as error:
        return _json({"code": error.code, "content": str(error)}, error.status)
    return _json(reply, 201 if operation.name.startswith("create") and "id" in reply else 200)


def _json(document: JsonObject, status: int = 200) -> Response:
    return Response(encode(document), status, media_type="application/json")


# MCP


class _McpBinding:
    def __init__(self, business: _Business) -> None:
        self._business, self._operations = business, {each.name: each for each in business.operations}
        self._server: Server[Any] = Server(
            "errands", version=VERSION, on_list_tools=self._list, on_call_tool=self._call
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await answer_over_http(self._server, scope, receive, send)

    async def _list(self, context: object, params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=name, description=inspect.getdoc(operation.run), input_schema=_input_schema(operation))
            for name, operation in self._operations.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def _call(self, context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if not (operation := self._operations.get(params.name)):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name[:80]}.")
        given = params.arguments or {}
        try:
            meta, id = _read(given.get("meta", {}), _Meta), given.get("id", "")
            if "{id}" in operation.path and not (id and isinstance(id, str)):
                raise UcpError(400, "invalid_request", f"{operation.name} needs an `id`, as a string.")
            if operation.name in _NEED_A_KEY and not meta.idempotency_key:
                raise UcpError(400, "invalid_request", f"{operation.name} needs `meta.idempotency-key`.")
            reply = await self._business.carry_out(operation, meta, id, given.get(operation.parameter, {}))
        except UcpError as error:
            data = {"code": error.code, "content": str(error)}
            raise MCPError(_RPC_CODES.get(error.code, _RPC_OTHER), str(error), data) from None
        return types.CallToolResult(content=[types.TextContent(text=encode(reply).decode())], structured_content=reply)


def _input_schema(operation: _Operation) -> JsonObject:
    properties: JsonObject = {"meta": _META, **({"id": {"type": "string"}} if "{id}" in operation.path else {})}
    body = msgspec.json.schema(operation.body) if operation.body else {}
    if body:
        properties[operation.parameter] = {"$ref": body.pop("$ref")}
    return {"type": "object", "properties": properties, "required": [*properties], **body}
