"""Who is visiting the arena's pages, and what each page shows them.

A browser keeps its token in a cookie, which the pages read and the API never does.
"""

import hashlib
import hmac
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl

from fastapi import Request, Response

from errands.arena.cohort import catalog_of
from errands.arena.host import race_views, versions, workload
from errands.arena.host.arena import Arena
from errands.arena.host.users import Caller, identify
from errands.arena.pages.code import CodeDiff, diff, excerpt, listing
from errands.arena.pages.wheel import WHEEL_NAME
from errands.arena.service.guard import caller_of
from errands.arena.shapes import LARGEST_ID, Race, RaceEntry, Refusal, Role, Version
from errands.arena.standings import LeaderboardRow

_PER_PAGE = 50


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


class View(NamedTuple):
    template: str
    values: Mapping[str, object]


class RaceAppearance(NamedTuple):
    """The public facts about a version in one race."""

    race: Race
    entry: RaceEntry
    row: LeaderboardRow | None


def leaderboard(arena: Arena, _visitor: Visitor) -> View:
    races = race_views.list_races(arena)[::-1]
    closed = next((race for race in races if race.standings), None)
    public = arena.folder.public_suite
    values = {
        "about": race_views.about(arena),
        "races": races,
        "closed": closed,
        "install": arena.manifest.install,
        "wheel": WHEEL_NAME,
        "is_shopping": catalog_of(public) is not None,
        "task_summary": (type(public.definition).__doc__ or "").partition("\n")[0],
        "example": min((task.request for task in public.tasks), key=lambda request: abs(len(request) - 160)),
        "starter": (arena.folder.starter() or b"").decode(errors="replace"),
    }
    return View("leaderboard.html", values)


def operations(arena: Arena, visitor: Visitor) -> View:
    waiting = versions.list_versions(arena, visitor.in_role("operator"), "review")
    race = next((each for each in race_views.list_races(arena) if not each.ended), None)
    values = {"load": workload.show_workload(arena), "race": race, "waiting": len(waiting), "now": arena.clock()}
    return View("operations.html", values)


def race(arena: Arena, visitor: Visitor, number: str) -> View:
    shown = race_views.show_race(arena, number_in(number), is_operator=visitor.is_operator)
    return View("race.html", {"race": shown, "champion": race_views.about(arena).champion})


def version_list(arena: Arena, visitor: Visitor, page: str = "1") -> View:
    found = versions.list_versions(arena, visitor.in_role("participant", "operator"))[::-1]
    pages = max(-(-len(found) // _PER_PAGE), 1)
    shown = min(number_in(page), pages)
    rows = found[(shown - 1) * _PER_PAGE : shown * _PER_PAGE]
    return View("versions.html", {"versions": rows, "page": shown, "pages": pages, "address": "?page={}".format})


def version(arena: Arena, visitor: Visitor, number: str) -> View:
    """Its owner and the operators see it all. Others see what the races say of it, if it was in any."""
    wanted = number_in(number)
    appearances = [
        RaceAppearance(each, entry, next((row for row in _rows(each) if row.version == wanted), None))
        for each in race_views.list_races(arena)[::-1]
        for entry in each.entries
        if entry.version == wanted
    ]
    own = code = None
    try:
        caller = visitor.in_role("participant", "operator")
        own = versions.show_version(arena, caller, wanted)
        code = listing(versions.source_of(arena, caller, wanted), own.findings)
    except Refusal:
        if not appearances:
            raise
    values = {
        "number": wanted,
        "own": own,
        "code": code,
        "changes": _changes(arena, visitor, own) if own else None,
        "appearances": appearances,
        "failures": arena.folder.public_suite.definition.wording.failures,
    }
    return View("version.html", values)


def reviews(arena: Arena, visitor: Visitor, decided: str = "") -> View:
    """`decided` is the version that has just been settled."""
    caller = visitor.in_role("operator")
    waiting = versions.list_versions(arena, caller, "review")
    queue = [
        (each, excerpt(versions.source_of(arena, caller, each.id), each.findings), _changes(arena, visitor, each))
        for each in waiting[:_PER_PAGE]
    ]
    settled = versions.show_version(arena, caller, number_in(decided)) if decided else None
    return View("reviews.html", {"queue": queue, "waiting": len(waiting), "decided": settled})


def _changes(arena: Arena, visitor: Visitor, of: Version) -> CodeDiff | None:
    """Only for an operator, since it may show another participant's code."""
    if not (visitor.caller and visitor.is_operator and (other := versions.compared_with(arena, of))):
        return None
    return diff(versions.source_of(arena, visitor.caller, of.id), *other)


def _rows(of: Race) -> tuple[LeaderboardRow, ...]:
    return of.standings.leaderboard if of.standings else ()


def number_in(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 11 and 1 <= int(text) <= LARGEST_ID):
        raise Refusal(404, "there is no such page")
    return int(text)
