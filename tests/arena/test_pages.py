import re

import pytest

from errands.arena.db.tables import RaceRow
from errands.arena.shapes import NewRace
from tests.support.arena import Venue, agent

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
DOUBTFUL = f"import os\n\nWHO = os.getenv('VALIDATOR_{MARKUP}')  # \u202e\n\ndef run(episode):\n    pass\n".encode()
PAGES = ["/", "/races/1", "/races/2", "/versions", "/versions/1", "/versions/2", "/versions/3", "/reviews", "/sign-in"]
PAGES += ["/operations"]


@pytest.fixture(scope="module")
def busy(tmp_path_factory, public_suite):
    """Race 1 is closed and race 2 is running. Versions 1 (ann) and 2 (bob) race, and 3 (eve) awaits a review."""
    with Venue(tmp_path_factory.mktemp("pages") / "arena", public_suite) as venue:
        venue.start_race(ann=1.0, bob=0.5)
        venue.work("v1")
        venue.operator.close_race()
        venue["eve"].submit(DOUBTFUL)
        venue.operator.open_race(NewRace(4, 1))
        venue.operator.freeze(force=MARKUP)
        venue.lease = venue["v1"].claim()
        venue["v1"].give_up(venue.lease.id, f"it broke at {venue.suite(venue.lease).tasks[0].id} {MARKUP}")
        yield venue


def visit(venue, path, by=None):
    return venue.http("GET", f"/{path}", by)


def sign_in(page, venue, name):
    page.goto(f"{venue.url}/sign-in")
    page.get_by_label("Token").fill(venue.token(name))
    page.get_by_role("button", name="Sign in").click()
    page.get_by_text(f"Signed in as {name}").wait_for()


@pytest.mark.parametrize(
    ("by", "versions", "unraced", "reviews"),
    [
        (None, 401, 401, 401),
        ("v1", 403, 403, 403),
        ("bob", 200, 404, 403),
        ("eve", 200, 200, 403),
        ("operator", 200, 200, 200),
    ],
)
def test_a_page_is_for_those_whom_the_api_would_answer(busy, by, versions, unraced, reviews):
    expected = dict.fromkeys(PAGES, 200) | {"/versions": versions, "/versions/3": unraced, "/reviews": reviews}
    expected["/operations"] = reviews
    assert {path: visit(busy, path, by).status_code for path in PAGES} == expected


@pytest.mark.parametrize("by", [None, "v1", "bob"])
def test_no_page_shows_a_running_race_or_anothers_code(busy, by):
    with busy.arena.db.reading() as session:
        seed = session.get_one(RaceRow, 2).seed
    cohort = busy.suite(busy.lease)
    shown = "".join(visit(busy, path, by).text for path in PAGES)
    secrets = [seed, cohort.digest, *(task.id for task in cohort.tasks), "skill 1.0 ann", "os.getenv", "eve<"]
    assert [secret for secret in secrets if secret in shown] == []
    assert busy.operator.race(1).seed in shown
    assert ("skill 0.5 bob" in shown) == (by == "bob")


def test_an_operator_sees_why_a_run_was_voided_and_any_code(busy):
    assert busy.suite(busy.lease).tasks[0].id in visit(busy, "/races/2", "operator").text
    assert "skill 1.0 ann" in visit(busy, "/versions/1", "operator").text


@pytest.mark.parametrize(
    "path",
    [
        "/races/3",
        "/races/x",
        "/races/" + "9" * 5000,
        "/versions/0",
        "/versions?page=-1",
        "/about",
        "/runs/x",
        "/compare",
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(busy, path):
    response = visit(busy, path, "operator")
    assert (response.status_code, "<h1>Not found</h1>" in response.text) == (404, True)
    assert str(busy.folder) not in response.text


def test_a_race_that_is_under_way_has_no_public_episodes_and_no_archive(busy):
    qualifying = busy.operator.version(1).public.run
    paths = [f"/races/{race}/runs/{run}" for race in (1, 2) for run in (busy.lease.id, qualifying)]
    assert {visit(busy, path, "operator").status_code for path in [*paths, "/api/v1/races/2/archive"]} == {404}


@pytest.mark.parametrize("wanted", ["//site.test", "https://site.test", "/\\site.test", "/sign-out"])
def test_signing_in_leads_only_to_a_page_of_the_arena(busy, wanted):
    response = busy.http("POST", "//sign-in", params={"next": wanted}, data={"token": busy.token("bob")})
    busy.http("POST", "//sign-out")
    assert response.headers["location"] == "/versions"


def test_the_cookie_opens_no_route_of_the_api_and_no_form_without_its_proof(busy):
    cookie = busy.http("POST", "//sign-in", data={"token": busy.token("operator")}).headers["set-cookie"]
    try:
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie
        assert busy.http("GET", "/reviews").status_code == 401
        proof = re.search(r'name="proof" value="(\w+)"', visit(busy, "/reviews").text)[1]
        form = {"decision": "accept", "reason": "fine"}
        for data, headers, status in [
            (form, {}, 403),
            (form | {"proof": "\u00e9"}, {}, 403),
            (form | {"proof": proof}, {"Sec-Fetch-Site": "same-site"}, 403),
            (form | {"proof": proof, "reason": " "}, {}, 422),
        ]:
            assert busy.http("POST", "//reviews/3", data=data, headers=headers).status_code == status
    finally:
        busy.http("POST", "//sign-out")
    assert visit(busy, "/reviews").status_code == 401
    assert busy.http("POST", "//reviews/3", "eve", data=form).status_code == 403
    assert busy.operator.version(3).status == "review"


def test_markup_stays_text_and_every_page_fits_a_phone(busy, page):
    page.set_viewport_size({"width": 360, "height": 700})
    sign_in(page, busy, "operator")
    for path in PAGES:
        page.goto(busy.url + path)
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    for path in ("/races/2", "/versions/3", "/reviews"):
        page.goto(busy.url + path)
        assert MARKUP in page.inner_text("main")
    page.goto(f"{busy.url}/versions/3")
    assert page.inner_text("#L3 code").endswith("\\u202e")
    page.goto(busy.url)
    rows = page.get_by_role("region", name="Standings").locator("tbody tr").all_inner_texts()
    assert [row.split()[:3] for row in rows] == [["1", "ann", "champion"], ["2", "bob", "version"]]


def test_an_operator_settles_a_review_in_the_browser_until_the_token_is_revoked(tmp_path, public_suite, page):
    with Venue(tmp_path / "arena", public_suite) as venue:
        page.goto(venue.url)
        assert "No race has closed yet" in page.inner_text("main")
        venue["ann"].submit(agent())
        venue["eve"].submit(DOUBTFUL)
        sign_in(page, venue, "operator")
        page.get_by_label("Reason").fill("It asks who runs it")
        page.get_by_label("Reason").press("Enter")
        page.get_by_role("button", name="Reject").click()
        page.get_by_text("Nothing awaits a review").wait_for()
        decisions = [(each.action, each.reason) for each in venue.operator.log() if each.subject == "version 2 of eve"]
        assert decisions == [("review", "host"), ("reject", "It asks who runs it")]
        venue.operator.new_token("operator")
        page.goto(venue.url)
        assert page.get_by_role("link", name="Reviews").count() == 0
