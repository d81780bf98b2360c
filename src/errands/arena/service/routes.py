"""The routes. Each docstring is that route's entry in the API's docs."""

from typing import Annotated

from fastapi import Path, Request, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from errands.arena import shapes
from errands.arena.archive import publishing
from errands.arena.host import leases, race_views, races, users, versions, workload
from errands.arena.service.api import ANY_USER, ANYONE, Api, CurrentArena, CurrentCaller, OptionalCaller
from errands.arena.shapes import LARGEST_ID, Refusal, Role

OPERATOR: list[Role] = ["operator"]
PARTICIPANT: list[Role] = ["participant"]
VALIDATOR: list[Role] = ["validator"]
OWNER = PARTICIPANT + OPERATOR
Number = Annotated[int, Path(ge=1, le=LARGEST_ID)]
Hex = Annotated[str, Path(pattern="^[0-9a-f]{1,64}$")]
_PYTHON, _ZIP = "text/x-python", "application/zip"

api = Api()
route = api.route


@route("GET", "/arena", ANYONE)
def show_arena(arena: CurrentArena) -> shapes.About:
    """The arena's rules and its champion."""
    return race_views.about(arena)


@route("GET", "/suites/{digest}", ANY_USER, gives=_ZIP)
def download_suite(arena: CurrentArena, digest: Hex) -> Response:
    """The public suite, or the cohort of a race that is over, as a suite folder."""
    return FileResponse(arena.folder.packed(race_views.disclosed_suite(arena, digest)), media_type=_ZIP)


@route("GET", "/starter", ANYONE, gives=_PYTHON)
def download_starter(arena: CurrentArena) -> Response:
    """An agent to begin with. Sharing its code with other entrants is not copying."""
    if not (starter := arena.folder.starter()):
        raise Refusal(404, "this arena has no starter agent; its operator can put one in its folder as starter.py")
    return Response(starter, media_type=_PYTHON, headers={"Content-Disposition": 'attachment; filename="my_agent.py"'})


@route("GET", "/log", OPERATOR)
def read_log(arena: CurrentArena) -> list[shapes.Event]:
    """Every decision of an operator's, of admission's and of the server's, oldest first."""
    return arena.events()


# Users


@route("GET", "/me", ANY_USER)
def show_caller(caller: CurrentCaller) -> shapes.User:
    """Whose token this is."""
    return shapes.User(caller.name, caller.role, active=True)


@route("GET", "/users", OPERATOR)
def list_users(arena: CurrentArena) -> list[shapes.User]:
    """Everyone."""
    return users.list_users(arena)


@route("POST", "/users", OPERATOR)
def add_user(arena: CurrentArena, caller: CurrentCaller, body: shapes.NewUser) -> shapes.Credentials:
    """Add a user, with a first token."""
    return users.add_user(arena, caller.name, body)


@route("POST", "/users/{name}/token", OPERATOR)
def replace_token(arena: CurrentArena, caller: CurrentCaller, name: str) -> shapes.Credentials:
    """Issue a new token, and revoke the old."""
    return users.new_token(arena, caller.name, name)


@route("DELETE", "/users/{name}/token", OPERATOR)
def revoke_token(arena: CurrentArena, caller: CurrentCaller, name: str) -> shapes.User:
    """Revoke a user's token. A participant is left out of later races; their past versions and runs stay."""
    return users.revoke(arena, caller.name, name)


# Versions


@route("POST", "/versions", PARTICIPANT, takes=_PYTHON)
def submit(arena: CurrentArena, caller: CurrentCaller, body: bytes) -> shapes.Version:
    """Submit one Python file. The same file again gives the same version; another during the cooldown gets 429."""
    return versions.submit(arena, caller.name, body)


@route("GET", "/versions", OWNER)
def list_versions(arena: CurrentArena, caller: CurrentCaller) -> list[shapes.Version]:
    """Your versions, or for an operator everyone's."""
    return versions.list_versions(arena, caller)


@route("GET", "/versions/{version}", OWNER)
def show_version(arena: CurrentArena, caller: CurrentCaller, version: Number) -> shapes.Version:
    """One of your versions."""
    return versions.show_version(arena, caller, version)


@route("GET", "/versions/{version}/source", OWNER, gives=_PYTHON)
def download_source(arena: CurrentArena, caller: CurrentCaller, version: Number) -> Response:
    """The file of one of your versions."""
    return Response(versions.source_of(arena, caller, version), media_type=_PYTHON)


@route("PUT", "/me/choice", PARTICIPANT)
def choose(arena: CurrentArena, caller: CurrentCaller, body: shapes.VersionChoice) -> list[shapes.Version]:
    """Say which of your versions the next freeze takes."""
    return versions.choose(arena, caller, body.version)


@route("GET", "/runs/{run}", OWNER, gives=_ZIP)
def download_run(arena: CurrentArena, caller: CurrentCaller, run: Hex) -> Response:
    """A run of one of your versions, on the public suite or in a race that is over, as a run folder."""
    return FileResponse(arena.folder.packed(versions.run_folder(arena, caller, run)), media_type=_ZIP)


@route("GET", "/reviews", OPERATOR)
def review_queue(arena: CurrentArena, caller: CurrentCaller) -> list[shapes.Version]:
    """The versions that await a review, oldest first."""
    return versions.list_versions(arena, caller, "review")


@route("POST", "/versions/{version}/review", OPERATOR)
def review(arena: CurrentArena, caller: CurrentCaller, version: Number, body: shapes.ReviewDecision) -> shapes.Version:
    """Settle a review, or overrule an earlier decision."""
    return versions.review(arena, caller, version, body)


# Races


@route("GET", "/races", ANYONE)
def list_races(arena: CurrentArena) -> list[shapes.Race]:
    """Every race, oldest first."""
    return race_views.list_races(arena)


@route("GET", "/races/{race}", ANYONE)
def show_race(arena: CurrentArena, caller: OptionalCaller, race: Number) -> shapes.Race:
    """One race."""
    return race_views.show_race(arena, race, is_operator=bool(caller and caller.role == "operator"))


@route("GET", "/races/{race}/archive", ANYONE, gives=_ZIP)
def download_archive(arena: CurrentArena, race: Number) -> Response:
    """The archive of a published race, which `errands arena verify` takes as it is."""
    path = publishing.archive_of(arena, race)
    return FileResponse(path, media_type=_ZIP, filename=path.name)


@route("GET", "/leaderboard", ANYONE)
def leaderboard(arena: CurrentArena) -> shapes.Race | None:
    """The race that closed last, or null."""
    return race_views.last_closed(arena)


@route("POST", "/races", OPERATOR)
def open_race(arena: CurrentArena, caller: CurrentCaller, body: shapes.NewRace) -> shapes.Race:
    """Check that the catalog can supply a fresh cohort, draw a seed, and publish the commitment to it."""
    return races.open_race(arena, caller.name, body)


@route("POST", "/races/{race}/freeze", OPERATOR)
def freeze_race(arena: CurrentArena, caller: CurrentCaller, race: Number, body: shapes.Override) -> shapes.Race:
    """Fix each participant's version, compose the cohort, and hand out the runs."""
    return races.freeze(arena, caller.name, race, body.force)


@route("POST", "/races/{race}/entries/{version}/drop", OPERATOR)
def drop_entry(
    arena: CurrentArena, caller: CurrentCaller, race: Number, version: Number, body: shapes.GivenReason
) -> shapes.Race:
    """Take a version out of a running race."""
    return races.drop(arena, caller.name, race, version, body.reason)


@route("POST", "/races/{race}/close", OPERATOR)
def close_race(arena: CurrentArena, caller: CurrentCaller, race: Number, body: shapes.Override) -> shapes.Race:
    """Work out the standings, and reveal the seed."""
    return races.close(arena, caller.name, race, body.force)


@route("POST", "/races/{race}/cancel", OPERATOR)
def cancel_race(arena: CurrentArena, caller: CurrentCaller, race: Number, body: shapes.GivenReason) -> shapes.Race:
    """End a race with no standings, and reveal the seed."""
    return races.cancel(arena, caller.name, race, body.reason)


# Leases


@route("GET", "/queue", OPERATOR)
def show_queue(arena: CurrentArena) -> shapes.Workload:
    """The validators, with their last contact, and the runs that are due."""
    return workload.show_workload(arena)


@route("POST", "/leases", VALIDATOR)
def claim(arena: CurrentArena, caller: CurrentCaller, body: shapes.Claim) -> shapes.Lease | None:
    """The lease that you hold, or a new one, or null if there is no work for you."""
    return leases.claim(arena, caller.name, body.errands_version)


@route("POST", "/leases/{lease}/heartbeat", VALIDATOR)
def heartbeat(arena: CurrentArena, caller: CurrentCaller, lease: Hex, body: shapes.RunProgress) -> shapes.Lease:
    """Keep a lease, and optionally say how far its run has come. One that has ended gets 409."""
    return leases.heartbeat(arena, caller.name, lease, body)


@route("GET", "/leases/{lease}/source", VALIDATOR, gives=_PYTHON)
def leased_source(arena: CurrentArena, caller: CurrentCaller, lease: Hex) -> Response:
    """The agent of a lease that you hold."""
    return Response(leases.leased_source(arena, caller.name, lease), media_type=_PYTHON)


@route("GET", "/leases/{lease}/suite", VALIDATOR, gives=_ZIP)
def leased_suite(arena: CurrentArena, caller: CurrentCaller, lease: Hex) -> Response:
    """The suite of a lease that you hold, as a suite folder."""
    return FileResponse(arena.folder.packed(leases.leased_suite(arena, caller.name, lease)), media_type=_ZIP)


@route("PUT", "/leases/{lease}/run", VALIDATOR, takes="application/jsonl")
async def upload(arena: CurrentArena, caller: CurrentCaller, lease: Hex, request: Request) -> shapes.LeaseOutcome:
    """Upload `{"attempt", "verdict"}` for each attempt, one a line. A repeat gets the first answer, a late one 409."""
    if done := await run_in_threadpool(leases.earlier_delivery, arena, caller.name, lease):
        return done
    uploading: set[str] = request.app.state.uploading
    if lease in uploading:
        raise Refusal(429, "an upload for this lease is still being graded; send it again in a moment", wait=1)
    uploading.add(lease)
    try:
        with arena.folder.scratch() as scratch, (scratch / "upload").open("w+b") as file:
            async for chunk in request.stream():
                file.write(chunk)
            file.seek(0)
            return await run_in_threadpool(leases.deliver, arena, caller.name, lease, file)
    finally:
        uploading.remove(lease)


@route("POST", "/leases/{lease}/void", VALIDATOR)
def give_up(arena: CurrentArena, caller: CurrentCaller, lease: Hex, body: shapes.GivenReason) -> shapes.LeaseOutcome:
    """Give back a lease whose run you cannot deliver."""
    return leases.give_up(arena, caller.name, lease, body.reason)
