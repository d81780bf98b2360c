"""The jobs of a visitor, an entrant and an operator, in a real browser at a desktop's width and a phone's."""

import os
import re
import zipfile
from importlib.metadata import distributions
from pathlib import Path

import pytest

import errands
from errands.arena.archive.verifying import verify
from errands.arena.host.schedule import advance
from errands.arena.rules import Schedule
from errands.arena.shapes import RunProgress
from tests.support.archives import all_text
from tests.support.arena import Venue, agent, played

DOUBTFUL = agent() + b"import platform\nif platform.node():\n    pass\n"
PRIVATE = "what the agent printed"


@pytest.fixture(scope="module")
def site(tmp_path_factory, retail_suite):
    """Ann won race 1, and kept the title in race 2 against Bob's higher score. Race 3 is open."""
    folder, schedule = tmp_path_factory.mktemp("site") / "arena", Schedule(every=86_400, tasks=6, validators=1)
    with Venue(folder, retail_suite, options={"level": [1, 2]}, schedule=schedule) as venue:
        for entering in ({"ann": 0.5}, {"bob": 0.84, "cat": 0.17}):
            advance(venue.arena)
            venue.enter(**entering)
            venue.now = venue.operator.race().closes.timestamp()
            advance(venue.arena)
            cohort = venue.suite(lease := venue["v1"].claim())
            lines = [played(cohort, task, task.solution, output=PRIVATE) for task in cohort.tasks[:3]]
            lines += [played(cohort, task, [], outcome="agent_error", error=PRIVATE) for task in cohort.tasks[3:]]
            venue.deliver("v1", lease, lines)
            venue.work("v1")
            advance(venue.arena)
        advance(venue.arena)
        yield venue


@pytest.fixture(params=[1280, 375], ids=["desktop", "phone"])
def tab(request, page):
    page.set_viewport_size({"width": request.param, "height": 800})
    return page


def text_of(tab, name):
    """What is visible of a page, which must fit the screen. `ERRANDS_TEST_SCREENSHOTS` names a folder for pictures."""
    tab.wait_for_load_state()  # A click returns before the stylesheets have come.
    width = tab.viewport_size["width"]
    if folder := os.environ.get("ERRANDS_TEST_SCREENSHOTS"):
        tab.screenshot(path=Path(folder, f"arena-{name}-{width}.png"), full_page=True)
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    return " ".join(tab.inner_text("main").split())


def sign_in(tab, venue, name):
    tab.get_by_label("Token").fill(venue.token(name))
    tab.get_by_role("button", name="Sign in").click()
    tab.get_by_text(f"Signed in as {name}").wait_for()


def expect_refusals(tab, *statuses):
    """The browser logs a page whose status is an error."""
    assert [int(each.partition("status of ")[2][:3]) for each in tab.complaints] == [*statuses]
    tab.complaints.clear()


def test_a_visitor_learns_what_this_is_how_to_enter_and_why_the_champion_stays(site, tab):
    tab.goto(site.url)
    text = text_of(tab, "front")
    wanted = [
        "competition of shopping agents",
        "Entries close at 18 Jan 2027, 00:00 UTC",
        f"pip install {site.url}/errands-",
        "def run(episode):",
        "Ask for a token",
        "ann keeps the title: bob scored higher, 0.83 against 0.50, but luck alone could give such a lead",
        "(p = ",
        "Horizon",
        "83%",
    ]
    assert [each for each in wanted if each not in text] == []
    tab.get_by_role("link", name="Race 3").first.click()
    assert "ann defending version 1" in text_of(tab, "open-race")


def test_the_wheel_that_the_front_page_offers_is_this_release_and_names_no_path(site, tmp_path):
    address = re.search(r"pip install \S+(/errands-\S+\.whl)", site.http("GET", "//").text)[1]
    (path := tmp_path / address[1:]).write_bytes(site.http("GET", f"/{address}").content)
    with zipfile.ZipFile(path) as packed:
        packed.extractall(tmp_path / "unpacked")
    (found,) = distributions(path=[str(tmp_path / "unpacked")])
    assert found.version == errands.__version__
    assert "retail" in found.entry_points.select(group="errands.kinds").names
    assert {"errands/arena/pages/arena.css", "errands_taskset/__init__.py"} <= set(map(str, found.files))
    assert found.locate_file("errands/__init__.py").read_bytes() == Path(errands.__file__).read_bytes()
    assert str(Path(errands.__file__).parents[2]) not in all_text(tmp_path / "unpacked")


def test_a_hasty_visitor_gets_a_page_and_a_live_one_outlasts_the_wait(tab, retail_suite, tmp_path):
    with Venue(tmp_path / "arena", retail_suite, options={"level": [1]}, requests_per_minute=6, burst=40) as venue:
        venue.start_race(1, ann=1)
        tab.clock.install()
        tab.goto(f"{venue.url}/races/1")
        tab.get_by_role("heading", name="Race 1 running").wait_for()
        while venue.http("GET", "/arena").status_code != 429:
            pass
        tab.clock.run_for(10_000)
        tab.get_by_role("heading", name="Race 1 No contact").wait_for()
        text_of(tab, "no-contact")
        venue.work("v1")
        venue.operator.close_race()
        venue.now += 10
        tab.clock.run_for(10_000)
        tab.get_by_role("heading", name="Race 1 closed").wait_for()
        assert tab.inner_text("#stale") == ""
        for link in ("Download the archive", "Leaderboard"):
            tab.get_by_role("link", name=link).click()
            assert "Too many requests; try again in 10 s." in text_of(tab, "too-many")
        expect_refusals(tab, 429, 429, 429)
        assert venue.http("GET", "//runs/race-1-ann-v1-by-v1").headers["retry-after"] == "10"


def test_a_visitor_reads_a_closed_races_episodes_and_verifies_its_archive(site, tab, tmp_path):
    tab.goto(site.url)
    tab.get_by_role("link", name="See the episodes").click()
    text_of(tab, "closed-race")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download the archive").click()
    download.value.save_as(tmp_path / "race.zip")
    assert verify(tmp_path / "race.zip", site.operator.race(2).commitment).verified
    tab.get_by_role("link", name="Episodes", exact=True).first.click()
    tab.wait_for_url("**/runs/race-2-ann-v1-by-v1")
    run, cohort = tab.url, site.arena.folder.suite(site.operator.race(2).cohort)
    shown = text_of(tab, "run")
    for task in (cohort.tasks[-1], cohort.tasks[0]):
        tab.goto(f"{run}/episode?task={task.id}")
        shown += text_of(tab, "episode")
    assert (" ".join(cohort.tasks[0].request.split()[:5]) in shown, PRIVATE in shown) == (True, False)
    assert str(site.folder) not in shown
    tab.locator("a.brand").click()
    tab.wait_for_url("**/races/2")


def test_an_entrant_signs_in_where_they_were_and_tells_progress_and_rejections_apart(tab, retail_suite, tmp_path):
    with Venue(tmp_path / "arena", retail_suite) as venue:
        venue["ann"].submit(b"import subprocess\n" + DOUBTFUL)
        venue["ann"].submit(agent())
        venue["v1"].heartbeat(venue["v1"].claim().id, RunProgress(1, 4))
        tab.goto(f"{venue.url}/versions/1")
        sign_in(tab, venue, "ann")
        expect_refusals(tab, 401)
        text = text_of(tab, "rejected")
        assert ("rejects: subprocess" in text, "for review: host" in text) == (True, True)
        tab.get_by_role("link", name="Versions").click()
        assert "1 of 4 episodes played" in text_of(tab, "qualifying")
        tab.get_by_role("button", name="Sign out").click()
        tab.get_by_text("You are signed out").wait_for()


def test_an_operator_finds_a_dead_validator_and_cannot_overturn_a_rejection_unawares(tab, retail_suite, tmp_path):
    with Venue(tmp_path / "arena", retail_suite, options={"level": [1]}) as venue:
        venue.start_race(2, 2, ann=1)
        venue.work("v1")
        venue["v2"].claim()
        venue.now += 3600
        doubtful = venue["ann"].submit(DOUBTFUL).id
        tab.goto(f"{venue.url}/races/1")
        tab.get_by_role("link", name="Sign in").click()
        sign_in(tab, venue, "operator")
        text = text_of(tab, "stuck")
        assert ("from v2 (silent since" in text, "expired v2" in text, "held" in text) == (True, True, False)
        tab.get_by_role("link", name="Operations").click()
        assert "v2 silent 1 h 0 min ago" in text_of(tab, "operations")

        tab.get_by_role("link", name="Reviews").click()
        assert "Changes from version 1 of ann" in text_of(tab, "review")
        assert tab.locator(".diff .good").all_inner_texts()[-3:] == [
            "+import platform",
            "+if platform.node():",
            "+    pass",
        ]
        venue.operator.review(doubtful, "reject", "It asks where it runs.")
        tab.get_by_label("Reason").fill("Harmless")
        tab.get_by_role("button", name="Accept").click()
        assert "has become rejected (It asks where it runs.) since you looked" in text_of(tab, "stale")
        expect_refusals(tab, 409)
        tab.goto(f"{venue.url}/versions/{doubtful}")
        tab.get_by_label("Reason").fill("Harmless")
        tab.get_by_role("button", name="Accept").click()
        assert "This overturns that decision" in text_of(tab, "confirm")
        assert venue.operator.version(doubtful).status == "rejected"
        tab.get_by_role("button", name="Yes, accept it").click()
        assert "Version 2 of ann is accepted" in text_of(tab, "accepted")

        venue.operator.close_race(force="Enough.")
        venue.operator.review(1, "reject", "It cheated.")
        tab.goto(venue.url)
        text = text_of(tab, "vacant")
        assert "This page names nobody to ask for a token" in text
        assert ("ann former champion" in text, "has since been withdrawn" in text) == (True, True)
