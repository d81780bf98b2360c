"""The pages' addresses, and their three forms."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse, RedirectResponse

from errands.arena.host import versions
from errands.arena.host.arena import Arena
from errands.arena.host.users import identify
from errands.arena.pages import views
from errands.arena.pages.views import View, Visitor, forget, form_of, remember, require_own_site, visitor_of
from errands.arena.shapes import Refusal, ReviewDecision
from errands.viewer.rendering import Pages

Form = Annotated[dict[str, str], Depends(form_of)]
_HEADINGS = {403: "Not for you", 404: "Not found"}


def add_pages(app: FastAPI, arena: Arena) -> None:
    router = APIRouter(include_in_schema=False)
    answer = partial(_answer, arena, Pages(Path(__file__).with_name("templates")))

    @router.get("/")
    def leaderboard(request: Request) -> Response:
        return answer(request, partial(views.leaderboard, arena))

    @router.get("/races/{number}")
    def race(request: Request, number: str) -> Response:
        return answer(request, partial(views.race, arena, number=number))

    @router.get("/versions")
    def version_list(request: Request, page: str = "1") -> Response:
        return answer(request, partial(views.version_list, arena, page=page))

    @router.get("/versions/{number}")
    def version(request: Request, number: str) -> Response:
        return answer(request, partial(views.version, arena, number=number))

    @router.get("/reviews")
    def reviews(request: Request) -> Response:
        return answer(request, partial(views.reviews, arena))

    @router.post("/reviews/{number}")
    def review(request: Request, number: str, form: Form) -> Response:
        return answer(request, partial(_review, arena, number, form))

    @router.get("/sign-in")
    def sign_in_page(request: Request) -> Response:
        return answer(request, lambda _: View("sign_in.html", {"message": None}))

    @router.post("/sign-in")
    def sign_in(request: Request, form: Form) -> Response:
        return answer(request, lambda _: _sign_in(arena, request, form.get("token", "").strip()))

    @router.post("/sign-out")
    def sign_out(request: Request) -> Response:
        return answer(request, lambda _: _sign_out(arena))

    @router.get("/arena.css")
    def stylesheet() -> Response:
        return FileResponse(Path(__file__).with_name("arena.css"), media_type="text/css")

    app.include_router(router)


def _answer(arena: Arena, pages: Pages, request: Request, make: Callable[[Visitor], View | Response]) -> Response:
    visitor, status = visitor_of(arena, request), 200
    try:
        if request.method == "POST":
            require_own_site(request)
        made = make(visitor)
    except Refusal as refusal:
        cause = str(refusal).partition("; `")[0]  # The rest names a command.
        status, message = refusal.status, f"{cause[:1].upper()}{cause[1:]}."
        values: dict[str, object] = {"heading": _HEADINGS.get(status, "That cannot be done"), "message": message}
        made = View("sign_in.html" if status == 401 else "refusal.html", values)
    if isinstance(made, View):
        frame = {"arena": arena.manifest.name, "visitor": visitor, "path": request.url.path, "site": request.base_url}
        made = pages.response(made.template, status, **frame, **made.values)
    made.headers["Cache-Control"] = "no-store"  # A page may hold somebody's code.
    return made


def _review(arena: Arena, number: str, form: dict[str, str], visitor: Visitor) -> Response:
    operator = visitor.in_role("operator")
    visitor.require_proof(form)
    try:
        verdict = msgspec.convert(
            {"decision": form.get("decision"), "reason": form.get("reason", "").strip()}, ReviewDecision
        )
    except msgspec.ValidationError as error:
        raise Refusal(422, "a review needs a decision, and a reason in words, of up to 2,000 characters") from error
    versions.review(arena, operator, views.number_in(number), verdict)
    return RedirectResponse("/reviews", 303)


def _sign_in(arena: Arena, request: Request, token: str) -> Response:
    if not (caller := identify(arena, token)):
        raise Refusal(401, "that token is unknown or revoked; ask the arena's operator for one")
    response = RedirectResponse({"operator": "/reviews", "participant": "/versions"}.get(caller.role, "/"), 303)
    remember(arena, request, response, token)
    return response


def _sign_out(arena: Arena) -> Response:
    response = RedirectResponse("/", 303)
    forget(arena, response)
    return response
