"""Middleware for every request, a page's too: it identifies the caller, and limits their rate and the body's size."""

import math
import re
from collections import OrderedDict
from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from errands.arena.admission import MAX_SOURCE_BYTES
from errands.arena.host.arena import Arena
from errands.arena.host.users import Caller, identify
from errands.arena.shapes import API, ErrorReply, Refusal
from errands.core.codec import encode
from errands.sandbox.rules import size_text

_SMALL_BODY = 64 * 1024
_UPLOAD = re.compile(rf"{API}/leases/\w+/run")
_ASSETS = re.compile(r"/static/[\w.]+|/arena\.css")  # The page that says "too many requests" needs them too.
_MAX_CALLERS = 100_000


def problem(refusal: Refusal) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
    message = str(refusal).encode(errors="replace").decode()
    return Response(encode(ErrorReply(message)), refusal.status, headers, "application/json")


def caller_of(request: Request) -> Caller | None:
    """Whose bearer token came with the request, if it is one that works."""
    caller: Caller | None = request.state.caller
    return caller


class Guard:
    def __init__(self, app: ASGIApp, arena: Arena, explain: Callable[[Request, Refusal], Response]) -> None:
        self._app, self._arena, self._explain = app, arena, explain
        self._rate = RateLimit(arena.rules.requests_per_minute, arena.rules.burst, arena.clock)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        caller = await run_in_threadpool(identify, self._arena, token.strip()) if scheme.lower() == "bearer" else None
        request.state.caller = caller

        async def refuse(refusal: Refusal) -> None:
            response = await run_in_threadpool(self._explain, request, refusal)
            await response(scope, receive, send)

        # A user has an allowance of their own, so strangers at the same address cannot starve a validator.
        who = caller.name if caller else f"@{request.client.host if request.client else ''}"
        if not _ASSETS.fullmatch(scope["path"]) and (wait := self._rate.wait(who)):
            return await refuse(Refusal(429, f"too many requests; try again in {math.ceil(wait)} s", wait))
        limit = self._largest_body(scope["path"])
        too_large = f"the body is larger than {size_text(limit)}; send less"
        if (declared := request.headers.get("content-length", "")).isdecimal() and float(declared) > limit:
            return await refuse(Refusal(413, too_large))
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise HTTPException(413, too_large)  # FastAPI would take any other error for a malformed body.
            return message

        return await self._app(scope, counted, send)

    def _largest_body(self, path: str) -> int:
        if _UPLOAD.fullmatch(path):
            return self._arena.rules.max_upload_mb * 1024**2
        return MAX_SOURCE_BYTES if path == f"{API}/versions" else _SMALL_BODY


class RateLimit:
    """A token bucket for each caller, kept as the moment at which it will be full again."""

    def __init__(self, per_minute: int, burst: int, clock: Callable[[], float]) -> None:
        self._spacing, self._burst, self._clock = 60 / per_minute, burst, clock
        self._full_at: OrderedDict[str, float] = OrderedDict()

    def wait(self, caller: str) -> float:
        """0 if the call may go ahead, and is counted. Otherwise the seconds until one may."""
        now = self._clock()
        full_at = max(self._full_at.get(caller, now), now)
        wait = full_at - now - (self._burst - 1) * self._spacing
        if wait > self._spacing / 100:  # Not for a rounding error.
            return wait
        self._full_at[caller] = full_at + self._spacing
        self._full_at.move_to_end(caller)
        if len(self._full_at) > _MAX_CALLERS:
            self._full_at.popitem(last=False)
        return 0.0
