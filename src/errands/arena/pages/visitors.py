"""Who is looking at a page. A browser keeps its token in a cookie, which the pages read and the API never does."""

import hashlib
import hmac
from typing import NamedTuple
from urllib.parse import parse_qsl

from fastapi import Request, Response

from errands.arena.host.arena import Arena
from errands.arena.host.users import Caller, identify
from errands.arena.service.guard import caller_of
from errands.arena.shapes import Refusal, Role


class Visitor(NamedTuple):
    caller: Caller | None
    proof: str  # Goes into each form. Another site can make the browser send the cookie, but cannot know this.

    @property
    def is_operator(self) -> bool:
        return bool(self.caller and self.caller.role == "operator")

    def in_role(self, *roles: Role) -> Caller:
        if not self.caller:
            raise Refusal(401, "sign in to see this page")
        if self.caller.role not in roles:
            raise Refusal(403, f"this page is for the role {' or '.join(roles)}, and yours is {self.caller.role}")
        return self.caller

    def require_proof(self, form: dict[str, str]) -> None:
        if not (self.proof and hmac.compare_digest(form.get("proof", "").encode(), self.proof.encode())):
            raise Refusal(403, "the form is not from this visit; load its page again")


def visitor_of(arena: Arena, request: Request) -> Visitor:
    if caller := caller_of(request):
        return Visitor(caller, "")
    token = request.cookies.get(_cookie(arena), "")
    caller = identify(arena, token) if token else None
    return Visitor(caller, hashlib.sha256(f"form {token}".encode()).hexdigest() if caller else "")


def remember(arena: Arena, request: Request, response: Response, token: str) -> None:
    secure = request.url.scheme == "https"
    response.set_cookie(_cookie(arena), token, httponly=True, samesite="strict", secure=secure)


def forget(arena: Arena, response: Response) -> None:
    response.delete_cookie(_cookie(arena), httponly=True, samesite="strict")


async def form_of(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


def require_own_site(request: Request) -> None:
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise Refusal(403, "the form was sent from another site; use the arena's own page")


def _cookie(arena: Arena) -> str:
    """Browsers share cookies between the ports of a host, so two arenas need two names."""
    return f"arena_{hashlib.sha256(arena.manifest.id.encode()).hexdigest()[:12]}"
