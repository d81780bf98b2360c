"""Who is visiting the arena's pages, and what each page shows them.

A browser keeps its token in a cookie, which the pages read and the API never does.
"""

import hashlib
import hmac
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl

from fastapi import Request, Response

from errands.arena.admission import AdmissionFinding
from errands.arena.host import race_views, versions
from errands.arena.host.arena import Arena
from errands.arena.host.users import Caller, identify
from errands.arena.service.guard import caller_of
from errands.arena.shapes import LARGEST_ID, Race, RaceEntry, Refusal, Role
from errands.arena.standings import LeaderboardRow

_PER_PAGE = 50
_MOST_LINES = 5_000
_CONTEXT = 2
_LONGEST_EXCERPT = 300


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
    return View("leaderboard.html", {"about": race_views.about(arena), "races": races, "closed": closed})


def race(arena: Arena, visitor: Visitor, number: str) -> View:
    return View("race.html", {"race": race_views.show_race(arena, number_in(number), is_operator=visitor.is_operator)})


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
        "appearances": appearances,
        "failures": arena.folder.suite(arena.manifest.public_suite).definition.wording.failures,
    }
    return View("version.html", values)


def reviews(arena: Arena, visitor: Visitor) -> View:
    caller = visitor.in_role("operator")
    waiting = versions.list_versions(arena, caller, "review")
    queue = [(each, excerpt(versions.source_of(arena, caller, each.id), each.findings)) for each in waiting[:_PER_PAGE]]
    return View("reviews.html", {"queue": queue, "waiting": len(waiting)})


def _rows(of: Race) -> tuple[LeaderboardRow, ...]:
    return of.standings.leaderboard if of.standings else ()


def number_in(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 11 and 1 <= int(text) <= LARGEST_ID):
        raise Refusal(404, "there is no such page")
    return int(text)


class CodeLine(NamedTuple):
    number: int
    text: str
    findings: tuple[AdmissionFinding, ...]


class CodeListing(NamedTuple):
    lines: list[CodeLine]
    left_out: int


def listing(source: bytes, findings: Iterable[AdmissionFinding]) -> CodeListing:
    lines = _lines(source)
    return CodeListing(_numbered(lines, range(1, _MOST_LINES + 1), findings), max(len(lines) - _MOST_LINES, 0))


def excerpt(source: bytes, findings: tuple[AdmissionFinding, ...]) -> list[CodeLine]:
    """The lines that have findings, with a few around them."""
    near = sorted({each.line + offset for each in findings for offset in range(-_CONTEXT, _CONTEXT + 1)})
    return [
        line._replace(text=line.text[:_LONGEST_EXCERPT] + "\u2026" * (len(line.text) > _LONGEST_EXCERPT))
        for line in _numbered(_lines(source), near, findings)
    ]


def _lines(source: bytes) -> list[bytes]:
    """Bytes are split where Python splits code. Text would also be split at a form feed."""
    return source.removeprefix(b"\xef\xbb\xbf").splitlines() or [b""]


def _numbered(lines: list[bytes], numbers: Iterable[int], findings: Iterable[AdmissionFinding]) -> list[CodeLine]:
    found = tuple(findings)
    return [
        CodeLine(number, _visible(lines[number - 1]), tuple(each for each in found if each.line == number))
        for number in numbers
        if 1 <= number <= len(lines)
    ]


def _visible(line: bytes) -> str:
    """Characters that do not print are spelt out, since those that turn the direction of text can disguise code."""
    text = line.decode(errors="backslashreplace").expandtabs(4)
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
