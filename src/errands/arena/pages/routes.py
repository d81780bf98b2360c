"""The pages' addresses, and their three forms."""

import re
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse, RedirectResponse

from errands.arena.archive.publishing import public_run
from errands.arena.host import versions
from errands.arena.host.arena import Arena
from errands.arena.host.users import identify
from errands.arena.pages import views
from errands.arena.pages.episodes import add_episode_pages
from errands.arena.pages.views import View, Visitor, forget, form_of, remember, require_own_site, visitor_of
from errands.arena.pages.wheel import WHEEL_NAME, wheel
from errands.arena.shapes import Refusal, ReviewDecision
from errands.arena.standings import p_text
from errands.viewer.addresses import address, key_of
from errands.viewer.rendering import Pages

Form = Annotated[dict[str, str], Depends(form_of)]
_HEADINGS = {403: "Not for you", 404: "Not found", 409: "Nothing was changed", 429: "One moment"}
_LOCAL = re.compile(r"/(?!/|sign-)[\w/.~%?=&+:-]*", re.ASCII)  # An address on this site.


def add_pages(app: FastAPI, arena: Arena) -> Callable[[Request, Refusal], Response]:
    """Returns the function that shows a refusal as a page."""
    router, pages = APIRouter(include_in_schema=False), Pages(Path(__file__).with_name("templates"))
    pages.environment.globals.update(link_to=address, p_text=p_text)
    pages.environment.filters.update(shell=shlex.quote)
    answer = partial(_answer, arena, pages)

    @router.get("/")
    def leaderboard(request: Request) -> Response:
        return answer(request, partial(views.leaderboard, arena))

    @router.get("/races/{number}")
    def race(request: Request, number: str) -> Response:
        return answer(request, partial(views.race, arena, number=number))

    @router.get("/races/{number}/runs/{run}")
    def episodes(request: Request, number: str, run: str) -> Response:
        return answer(request, lambda _: _open_run(arena, number, run))

    @router.get("/operations")
    def operations(request: Request) -> Response:
        return answer(request, partial(views.operations, arena))

    @router.get("/versions")
    def version_list(request: Request, page: str = "1") -> Response:
        return answer(request, partial(views.version_list, arena, page=page))

    @router.get("/versions/{number}")
    def version(request: Request, number: str) -> Response:
        return answer(request, partial(views.version, arena, number=number))

    @router.get("/reviews")
    def reviews(request: Request, decided: str = "") -> Response:
        return answer(request, partial(views.reviews, arena, decided=decided))

    @router.post("/reviews/{number}")
    def review(request: Request, number: str, form: Form) -> Response:
        return answer(request, partial(_review, arena, number, form))

    @router.get("/sign-in")
    def sign_in_page(request: Request) -> Response:
        return answer(request, lambda _: View("sign_in.html", {"message": None}))

    @router.post("/sign-in")
    def sign_in(request: Request, form: Form) -> Response:
        return answer(request, lambda _: _sign_in(arena, request, form))

    @router.post("/sign-out")
    def sign_out(request: Request) -> Response:
        return answer(request, lambda _: _sign_out(arena))

    @router.get("/arena.css")
    def stylesheet() -> Response:
        return FileResponse(Path(__file__).with_name("arena.css"), media_type="text/css")

    if not arena.manifest.install:

        @router.get(f"/{WHEEL_NAME}")
        def release() -> Response:
            return Response(wheel(), media_type="application/zip")

    app.include_router(router)
    add_episode_pages(app, arena)
    return lambda request, refusal: _render(arena, pages, request, visitor_of(arena, request), refusal)


def _answer(arena: Arena, pages: Pages, request: Request, make: Callable[[Visitor], View | Response]) -> Response:
    visitor = visitor_of(arena, request)
    try:
        if request.method == "POST":
            require_own_site(request)
        return _render(arena, pages, request, visitor, make(visitor))
    except Refusal as refusal:
        return _render(arena, pages, request, visitor, refusal)


def _render(
    arena: Arena, pages: Pages, request: Request, visitor: Visitor, made: View | Response | Refusal
) -> Response:
    status = 200
    if isinstance(made, Refusal):
        cause = str(made).partition("; `")[0]  # The rest names a command.
        status, message = made.status, f"{cause[:1].upper()}{cause[1:]}."
        values: dict[str, object] = {"heading": _HEADINGS.get(status, "That cannot be done"), "message": message}
        made = View("sign_in.html" if status == 401 else "refusal.html", values)
    if isinstance(made, View):
        frame = {
            "arena": arena.manifest.name,
            "visitor": visitor,
            "path": request.url.path,
            "site": str(request.base_url).rstrip("/"),
            "back": _way_back(request),
            "signed_out": "signed-out" in request.query_params and not visitor.caller,
        }
        made = pages.response(made.template, status, **frame, **made.values)
    made.headers["Cache-Control"] = "no-store"  # A page may hold somebody's code.
    return made


def _way_back(request: Request) -> str | None:
    """The page to return to after signing in. From the front page, each role has a better place to go."""
    path, query = request.url.path, request.url.query
    if path == "/sign-in":
        wanted = request.query_params.get("next", "")
    else:
        wanted = "" if request.method != "GET" or path == "/" else f"{path}?{query}".rstrip("?")
    return wanted if _LOCAL.fullmatch(wanted) else None


def _open_run(arena: Arena, number: str, run: str) -> Response:
    return RedirectResponse(f"/runs/{key_of(Path(public_run(arena, views.number_in(number), run)))}", 303)


def _review(arena: Arena, number: str, form: dict[str, str], visitor: Visitor) -> View | Response:
    """Overruling an earlier decision takes a second press, on a page that says what will follow."""
    operator = visitor.in_role("operator")
    visitor.require_proof(form)
    # A form with no status is from a page that was loaded before an upgrade.
    fields = {
        "decision": form.get("decision"),
        "reason": form.get("reason", "").strip(),
        "seen": form.get("seen", "review"),
    }
    try:
        verdict = msgspec.convert(fields, ReviewDecision)
    except msgspec.ValidationError as error:
        raise Refusal(422, "a review needs a decision, and a reason in words, of up to 2,000 characters") from error
    version = versions.show_version(arena, operator, views.number_in(number))
    if verdict.seen == version.status != "review" and not form.get("confirmed"):
        return View("confirm.html", {"own": version, "verdict": verdict})
    versions.review(arena, operator, version.id, verdict)
    return RedirectResponse(f"/reviews?decided={version.id}", 303)


def _sign_in(arena: Arena, request: Request, form: dict[str, str]) -> Response:
    if not (caller := identify(arena, token := form.get("token", "").strip())):
        raise Refusal(401, "that token is unknown or revoked; ask the arena's operator for one")
    home = {"operator": "/reviews", "participant": "/versions"}.get(caller.role, "/")
    response = RedirectResponse(_way_back(request) or home, 303)
    remember(arena, request, response, token)
    return response


def _sign_out(arena: Arena) -> Response:
    response = RedirectResponse("/?signed-out", 303)
    forget(arena, response)
    return response
