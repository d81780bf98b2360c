"""The viewer as a person uses it. The `page` fixture fails a test on any console error or outside request."""

import re

import pytest

import errands
from errands.runs.external import OpenRun
from errands.viewer.app import create_app
from tests.support import shop
from tests.support.browser import serving

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)


def test_three_clicks_lead_from_the_runs_to_a_failed_check_and_its_step(page, site, runs):
    page.goto(site)
    page.get_by_role("link", name="hasty").click()
    page.get_by_role("link", name="It learned which wish matters more").click()
    page.get_by_role("link", name="Go to step").first.click()

    step = page.locator(":target")
    expect(step).to_be_in_viewport()
    expect(step).to_contain_text("without having learned which wish matters more")
    verdict = errands.load_run(runs / "hasty").verdicts()[re.search(r"task=(\w+)", page.url)[1], 0]
    assert step.get_attribute("id") == f"step-{verdict.steps['requirement:choice']}"
    expect(page.locator("#mind")).to_contain_text("Never asked")


def test_two_runs_are_ticked_and_compared_task_by_task(page, site, runs):
    page.goto(f"{site}/?sort=name")
    page.get_by_label("Compare careful").check()
    expect(page.get_by_role("button", name="Compare")).to_be_disabled()
    page.get_by_label("Compare hasty").check()
    page.get_by_role("button", name="Compare").click()

    (pair,) = errands.compare(runs / "careful", runs / "hasty")["pairs"]
    expect(page.locator(".stats")).to_contain_text(f"\u2212{-100 * pair['difference']['mean']:.1f}")
    expect(page.locator("#tasks code")).to_have_text(sorted(pair["lost"]))
    page.get_by_role("link", name="Failed 2 of 2").first.click()
    expect(page.locator("#findings")).to_be_visible()


def test_a_live_run_grows_on_each_page_with_no_reload(page, tmp_path):
    page.emulate_media(reduced_motion="reduce")  # Drawing a pulse in software costs seconds.
    suite = shop.seal(shop.task(shop.USUAL, shop.NEED))
    with serving(create_app(tmp_path)) as site:
        page.goto(site)
        expect(page.get_by_role("heading", name="No runs yet")).to_be_visible()
        with OpenRun(suite, tmp_path / "live", "client") as run:
            page.get_by_role("link", name="live").click()
            expect(page.locator("h1")).to_contain_text("Running")
            for _ in range(2):
                shop.send(episode := run.start("t"), *shop.buy(shop.NORRA))
            expect(page.locator(".stats")).to_contain_text("2 passed")

            shop.send(episode := run.start("t"), shop.view(shop.NORRA))
            page.locator("#under-way a").click()
            expect(page.locator("#mind")).to_contain_text("Not asked yet")
            page.locator("#step-1 .raw summary").click()
            shop.send(episode, shop.ASK_SIZE, *shop.buy(shop.NORRA))
            expect(page.locator("#step-2")).to_contain_text("I take size M.")
            expect(page.locator("#heading")).to_contain_text("Passed")
            expect(page.locator("#step-1 .raw")).to_have_attribute("open", "")
        page.goto("about:blank")


def test_the_keyboard_is_enough(page, site):
    page.goto(f"{site}/runs/hasty/episodes")
    page.keyboard.press("j")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.wait_for_url("**/episode?*repeat=1")
    expect(page.locator(".links")).to_contain_text("2 of 16")
    page.keyboard.press("]")
    expect(page.locator(".links")).to_contain_text("3 of 16")
    page.wait_for_load_state()
    page.keyboard.press("u")
    page.wait_for_url("**/episodes")
    page.keyboard.press("/")
    page.keyboard.type("juju")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="No episode matches")).to_be_visible()


def test_every_page_fits_a_phone_and_follows_the_dark(page, site, small_suite):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    episode = f"/runs/hasty/episode?task={small_suite.tasks[0].id}"
    for address in ("/", "/runs/hasty", "/runs/hasty/episodes", "/compare?run=careful&run=hasty", episode):
        page.goto(site + address)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", colour))) < 60
