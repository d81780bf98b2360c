"""What each page shows a visitor: its template, and that template's values."""

from collections.abc import Mapping
from typing import NamedTuple

from errands.arena.host import race_views, versions
from errands.arena.host.arena import Arena
from errands.arena.pages.listing import excerpt, listing
from errands.arena.pages.visitors import Visitor
from errands.arena.shapes import LARGEST_ID, Entry, Race, Refusal
from errands.arena.standings import Row

_PER_PAGE = 50


class View(NamedTuple):
    template: str
    values: Mapping[str, object]


class Start(NamedTuple):
    """A version in a race, as anyone may know of it."""

    race: Race
    entry: Entry
    row: Row | None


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
    starts = [
        Start(each, entry, next((row for row in _rows(each) if row.version == wanted), None))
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
        if not starts:
            raise
    values = {
        "number": wanted,
        "own": own,
        "code": code,
        "starts": starts,
        "failures": arena.folder.suite(arena.manifest.public_suite).definition.wording.failures,
    }
    return View("version.html", values)


def reviews(arena: Arena, visitor: Visitor) -> View:
    caller = visitor.in_role("operator")
    waiting = versions.list_versions(arena, caller, "review")
    queue = [(each, excerpt(versions.source_of(arena, caller, each.id), each.findings)) for each in waiting[:_PER_PAGE]]
    return View("reviews.html", {"queue": queue, "waiting": len(waiting)})


def _rows(of: Race) -> tuple[Row, ...]:
    return of.standings.leaderboard if of.standings else ()


def number_in(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 11 and 1 <= int(text) <= LARGEST_ID):
        raise Refusal(404, "there is no such page")
    return int(text)
