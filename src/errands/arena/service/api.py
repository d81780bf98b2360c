"""Declaring a route: the roles that may call it, and a body and a reply that are msgspec values."""

import inspect
from collections.abc import Awaitable, Callable, Collection
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi
from starlette.concurrency import run_in_threadpool

from errands.arena.host.arena import Arena
from errands.arena.host.users import Caller
from errands.arena.service.guard import caller_of
from errands.arena.shapes import API, ErrorReply, Refusal, Role
from errands.core.codec import JsonObject, encode

F = TypeVar("F", bound=Callable[..., Any])
ANYONE: tuple[Role, ...] = ()
ANY_USER: tuple[Role, ...] = get_args(Role)
_JSON = "application/json"
_REFERENCE = "#/components/schemas/{name}"


async def _arena(request: Request) -> Arena:
    arena: Arena = request.app.state.arena
    return arena


async def _caller(request: Request) -> Caller | None:
    return caller_of(request)


CurrentArena = Annotated[Arena, Depends(_arena)]
CurrentCaller = Annotated[Caller, Depends(_caller)]
OptionalCaller = Annotated[Caller | None, Depends(_caller)]


class Api:
    """No route can be added without saying who may call it. The role is checked before the body is read."""

    def __init__(self) -> None:
        self.router = APIRouter(prefix=API)
        self._shapes: list[Any] = [ErrorReply]

    def route(
        self, method: str, path: str, roles: Collection[Role], *, takes: str | None = None, gives: str | None = None
    ) -> Callable[[F], F]:
        """A parameter called `body` is the request's. `takes` and `gives` are media types other than JSON."""

        def add(handler: F) -> F:
            signature = inspect.signature(handler)
            body = signature.parameters.get("body")
            content = self._content(gives, signature.return_annotation)
            described: JsonObject = {
                "x-roles": list(roles),
                "security": [{"token": []}] if roles else [],
                "responses": {
                    "200": {"description": "Done", "content": content},
                    "4XX": {"description": "Refused", "content": self._content(None, ErrorReply)},
                },
            }
            if body or takes:
                described["requestBody"] = {"content": self._content(takes, body and body.annotation)}
            self.router.add_api_route(
                path,
                _endpoint(handler, signature),
                methods=[method],
                name=handler.__name__,
                operation_id=handler.__name__,
                description=inspect.getdoc(handler),
                dependencies=[Depends(_requiring(roles))] if roles else [],
                response_class=Response,
                openapi_extra=described,
            )
            return handler

        return add

    def document(self, app: FastAPI) -> JsonObject:
        document = get_openapi(
            title=app.title, version=app.version, description=app.description, routes=self.router.routes
        )
        _, schemas = msgspec.json.schema_components(self._shapes, ref_template=_REFERENCE)
        document["components"] = {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        }
        for operations in document["paths"].values():
            for operation in operations.values():
                operation["responses"].pop("422", None)  # FastAPI's own kind of error, which is never sent.
        return document

    def _content(self, media_type: str | None, shape: Any) -> JsonObject:
        if media_type:
            return {media_type: {}}
        self._shapes.append(shape)
        (schema,), _ = msgspec.json.schema_components([shape], ref_template=_REFERENCE)
        return {_JSON: {"schema": schema}}


def _requiring(roles: Collection[Role]) -> Callable[[Request], Awaitable[None]]:
    async def check(request: Request) -> None:
        if not (caller := caller_of(request)):
            raise Refusal(401, "the token is missing, unknown or revoked; ask the arena's operator for one")
        if caller.role not in roles:
            raise Refusal(403, f"this takes the role {' or '.join(roles)}, and the token's is {caller.role}")

    return check


def _reading(shape: Any) -> Callable[[Request], Awaitable[Any]]:
    async def read(request: Request) -> Any:
        body = await request.body()
        try:
            return body if shape is bytes else msgspec.json.decode(body.strip() or b"{}", type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Refusal(422, f"the request is wrong: {str(error)[:200]}; /docs shows what to send") from error

    return read


def _endpoint(handler: Callable[..., Any], signature: inspect.Signature) -> Callable[..., Awaitable[Response]]:
    """The handler as FastAPI wants it, which would otherwise look for pydantic's models."""

    async def endpoint(**given: Any) -> Response:
        is_async = inspect.iscoroutinefunction(handler)
        reply = await (handler(**given) if is_async else run_in_threadpool(handler, **given))
        return reply if isinstance(reply, Response) else Response(encode(reply), media_type=_JSON)

    parameters = [
        each.replace(annotation=Annotated[Any, Depends(_reading(each.annotation))]) if each.name == "body" else each
        for each in signature.parameters.values()
    ]
    vars(endpoint)["__signature__"] = signature.replace(parameters=parameters, return_annotation=Response)
    return endpoint
