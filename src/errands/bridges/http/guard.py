"""What every request goes through before it reaches a route."""

from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from errands.bridges.line import MAX_REQUEST_BYTES
from errands.bridges.oro.wire import Refusal
from errands.core.codec import encode
from errands.core.origins import is_loopback, why_foreign
from errands.models.wire import read_json


def problem(status: int, message: str) -> JSONResponse:
    """Every error has this one shape."""
    return JSONResponse({"error": message}, status)


class Guard:
    """Turns away web pages and large bodies. A body is read as JSON whatever its label, so `curl -d` works."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            _require_local_client(request)
            body = _as_strict_json(await _read(request))
        except Refusal as error:
            return await problem(error.status, str(error))(scope, receive, send)
        except ClientDisconnect:
            return None
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)


def _require_local_client(request: Request) -> None:
    address, _ = request.scope.get("server") or ("", None)
    headers = request.headers
    if reason := why_foreign(headers.get("host", ""), headers.get("origin"), on_loopback=is_loopback(address)):
        raise Refusal(403, reason)


async def _read(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise Refusal(413, f"the body is larger than {MAX_REQUEST_BYTES >> 20} MB; send less")
    return bytes(body)


def _as_strict_json(body: bytes) -> bytes:
    """Python's own parser lets through half an emoji, which no reply could then quote."""
    try:
        return encode(read_json(body)) if body.strip() else b""
    except (ValueError, RecursionError) as error:
        raise Refusal(422, f"the body is not valid JSON ({error}); send one JSON object") from None
