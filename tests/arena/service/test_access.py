"""Every route, with each role and with none."""

import io
import re
import zipfile

from sqlalchemy import select

from errands.arena.cohort import cohort_seed
from errands.arena.db.tables import Base, RaceRow
from errands.arena.shapes import API
from tests.support.arena import agent, outage, refused

EVERYONE = {None, "participant", "validator", "operator"}
USERS, OWNERS = EVERYONE - {None}, {"participant", "operator"}
ALLOWED = {
    "GET /arena": EVERYONE,
    "GET /races": EVERYONE,
    "GET /races/{race}": EVERYONE,
    "GET /races/{race}/archive": EVERYONE,
    "GET /leaderboard": EVERYONE,
    "GET /starter": EVERYONE,
    "GET /me": USERS,
    "GET /suites/{digest}": USERS,
    "GET /versions": OWNERS,
    "GET /versions/{version}": OWNERS,
    "GET /versions/{version}/source": OWNERS,
    "GET /runs/{run}": OWNERS,
    "POST /versions": {"participant"},
    "PUT /me/choice": {"participant"},
    "POST /leases": {"validator"},
    "POST /leases/{lease}/heartbeat": {"validator"},
    "GET /leases/{lease}/source": {"validator"},
    "GET /leases/{lease}/suite": {"validator"},
    "PUT /leases/{lease}/run": {"validator"},
    "POST /leases/{lease}/void": {"validator"},
    "GET /queue": {"operator"},
    "GET /log": {"operator"},
    "GET /users": {"operator"},
    "POST /users": {"operator"},
    "POST /users/{name}/token": {"operator"},
    "DELETE /users/{name}/token": {"operator"},
    "GET /reviews": {"operator"},
    "POST /versions/{version}/review": {"operator"},
    "POST /races": {"operator"},
    "POST /races/{race}/freeze": {"operator"},
    "POST /races/{race}/entries/{version}/drop": {"operator"},
    "POST /races/{race}/close": {"operator"},
    "POST /races/{race}/cancel": {"operator"},
}
HOLDERS = {None: None, "participant": "ann", "validator": "v1", "operator": "operator"}
OUTSIDE_THE_API = ["//", "//docs", "//openapi.json", "//metrics"]


def requests(route, **values):
    """The route's method, and its path with every choice of these values."""
    method, template = route.split()
    paths = [template]
    for name in re.findall(r"{(\w+)}", template):
        paths = [path.replace(f"{{{name}}}", str(value)) for path in paths for value in values[name]]
    return [(method, path) for path in paths]


def readable(reply):
    if reply.headers.get("content-type") != "application/zip":
        return f"{reply.headers}\n{reply.text}"
    with zipfile.ZipFile(io.BytesIO(reply.content)) as packed:
        return "\n".join(packed.read(name).decode(errors="replace") for name in packed.namelist())


def test_each_route_lets_in_its_own_roles_and_no_other(venue):
    paths = venue.http("GET", "//openapi.json").json()["paths"]
    served = {f"{method.upper()} {path.removeprefix(API)}" for path, methods in paths.items() for method in methods}
    assert served == set(ALLOWED)
    gone = venue.token("gone")
    venue.operator.revoke("gone")
    values = {"race": [1], "version": [1], "digest": ["0"], "run": ["0"], "lease": ["0"], "name": ["nobody"]}
    for route, allowed in ALLOWED.items():
        ((method, path),) = requests(route, **values)
        found = {role: venue.http(method, path, name, content=b"?").status_code for role, name in HOLDERS.items()}
        turned_away = {role: status for role, status in found.items() if status in (401, 403)}
        assert turned_away == {role: 403 if role else 401 for role in EVERYONE - allowed}, route
        assert max(found.values()) < 500, route
        assert venue.http(method, path, headers={"Authorization": f"Bearer {gone}"}).status_code == found[None], route
    for header in ("Bearer", f"Basic {venue.token('operator')}", b"Bearer \xff"):
        assert venue.http("GET", "/me", headers={"Authorization": header}).status_code == 401


def test_no_route_shows_a_participant_a_running_races_tasks_or_seed_or_anothers_code(venue):
    versions = venue.start_race(4, 3, ann=0.5, bobs_secret=1)
    lease = venue["v1"].claim()
    cohort = venue.suite(lease)
    venue.deliver("v1", lease, [outage(cohort, task) for task in cohort.tasks])
    forged = venue["v2"].claim()
    venue["v2"].upload(forged.id, lambda: [f'{{"attempt": "{cohort.tasks[0].id}"}}'.encode()])
    venue.work("v1")
    venue["v3"].claim()
    with venue.arena.db.reading() as session:
        seed = session.scalar(select(RaceRow.seed))
    race = venue.operator.race()
    leases = [each.id for entry in race.entries for each in entry.deliveries]
    leases += [version.public.run for version in venue.operator.versions()]
    values = {"race": [1], "version": versions.values(), "run": leases, "lease": leases, "name": ["bobs_secret"]}
    values["digest"] = [cohort.digest, venue.arena.manifest.public_suite]

    def shown(name, role):
        """All that the routes which let this role in have to say, with every id that there is."""
        routes = [route for route, roles in ALLOWED.items() if role in roles and not route.endswith(("/run", "/void"))]
        asked = [each for route in routes for each in requests(route, **values)]
        asked += [("GET", path) for path in OUTSIDE_THE_API]
        return "\n".join(readable(venue.http(method, path, name)) for method, path in asked)

    seeds = [seed, str(int(seed, 16)), str(cohort_seed(seed, [entry.digest for entry in race.entries]))]
    tasks = [cohort.digest, *(task.id for task in cohort.tasks), *(task.goal_text[:60] for task in cohort.tasks)]
    code = agent(1, "bobs_secret").decode().splitlines()[0]
    for seen in (shown("ann", "participant"), shown(None, None)):
        assert [secret for secret in (*seeds, *tasks, code) if secret in seen] == []
    seen = shown("v3", "validator")  # The same search finds the tasks where they may be, and even there no seed.
    assert ([secret in seen for secret in seeds], cohort.tasks[0].id in seen) == ([False] * 3, True)
    assert seed not in venue.http("GET", "/races/1", "operator").text + venue.http("GET", "/log", "operator").text
    (appearance,) = venue["ann"].version(versions["ann"]).races
    assert (appearance.failures, appearance.run_ids) == ({"did_not_finish": 2}, ())

    venue.operator.close_race(force="Enough.")
    seen = shown("ann", "participant")
    assert [secret in seen for secret in (seed, cohort.tasks[0].id, code)] == [True, True, False]


def test_a_run_is_only_for_its_owner(venue, tmp_path):
    versions = venue.enter(ann=1, bob=1)
    theirs = venue["bob"].version(versions["bob"])
    with refused(404):
        venue["ann"].download_run(theirs, tmp_path / "run")
    with refused(404):
        venue["ann"].choose(theirs.id)
    assert not (tmp_path / "run").exists()


def test_a_token_is_stored_only_as_a_hash_and_stops_working_when_it_is_replaced(venue):
    old, new = venue["ann"], venue.operator.new_token("ann")
    with refused(401, "revoked"):
        old.me()
    assert venue.http("GET", "/me", headers={"Authorization": f"bearer {new.token}"}).json()["name"] == "ann"
    with venue.arena.db.reading() as session:
        stored = str([session.execute(select(table)).all() for table in Base.metadata.sorted_tables])
    assert "'ann'" in stored
    assert [token for token in (new.token, *venue.tokens.values()) if token[-32:] in stored] == []


def test_the_last_operator_cannot_be_revoked_and_a_name_is_plain_and_unique(venue):
    with refused(409, "the last operator"):
        venue.operator.revoke("operator")
    with refused(409, "already"):
        venue.operator.add_user("operator", "validator")
    for name in ("", "Ann", "\u0430nn", "ann\n", "../ann", "<b>", "a" * 41, "a\x00"):
        with refused(422, "cannot be a name"):
            venue.operator.add_user(name, "participant")
    venue.operator.add_user("deputy", "operator")
    assert venue.operator.revoke("operator").active is False
