"""The viewer as a person uses it. The `page` fixture fails a test on any console error or outside request."""

import re

import pytest
from starlette.responses import PlainTextResponse

import errands
from errands.core.codec import encode
from errands.core.verdict import Verdict
from errands.runs.external import OpenRun
from errands.runs.records import Result
from errands.viewer.app import create_app
from tests.support import shop
from tests.support.browser import serving
from tests.support.scores import scored_run
from tests.support.viewer import too_small_to_tap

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
    page.wait_for_url("**/episodes#*")
    page.keyboard.press("/")
    page.keyboard.type("juju")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="No episode matches")).to_be_visible()


def test_the_page_and_the_row_are_kept_by_back_and_by_up(screen, tmp_path):
    scored_run(tmp_path / "a", [number / 100 for number in range(1, 81)])
    with serving(create_app(tmp_path)) as site:
        screen.goto(f"{site}/runs/a/episodes?page=2")
        screen.get_by_role("link", name="t70", exact=True).click()
        screen.wait_for_url("**task=t70")
        screen.go_back()
        expect(screen.locator(":focus")).to_have_text("t70")

        screen.keyboard.press("Enter")
        screen.wait_for_url("**task=t70")
        screen.keyboard.press("]")
        screen.wait_for_url("**task=t71")
        screen.keyboard.press("u")
        expect(screen.locator(".pager")).to_contain_text("Page 2 of 2")
        expect(screen.locator(":focus")).to_have_text("t71")
        expect(screen.locator(":focus")).to_be_in_viewport()


def test_the_runs_keep_their_order_and_the_row_that_was_left(screen, site):
    names = screen.locator("tbody th a")
    screen.goto(site)
    screen.get_by_role("link", name="Run", exact=True).click()
    expect(names).to_have_text(["careful", "hasty"])
    screen.get_by_role("link", name="hasty").click()
    screen.wait_for_url("**/runs/hasty")
    screen.keyboard.press("u")
    expect(names).to_have_text(["careful", "hasty"])
    expect(screen.locator(":focus")).to_have_text("hasty")
    screen.goto(f"{site}/runs/hasty/episodes")
    screen.locator(".brand").click()
    expect(names).to_have_text(["careful", "hasty"])
    is_phone = screen.viewport_size["width"] == 360
    assert not is_phone or too_small_to_tap(screen) == []
    screen.get_by_role("link", name="Newest first" if is_phone else "Started").click()
    expect(names).to_have_text(["hasty", "careful"])


def test_after_back_the_controls_describe_the_list(screen, site):
    screen.goto(f"{site}/runs/hasty/episodes?q=priority")
    screen.get_by_role("searchbox").fill("juju")
    screen.get_by_label("Order").select_option("best")
    screen.get_by_role("button", name="Show").click()
    screen.wait_for_url("**sort=best")
    screen.go_back()
    expect(screen.get_by_role("heading", name="2 episodes")).to_be_visible()
    expect(screen.get_by_role("searchbox")).to_have_value("priority")
    expect(screen.get_by_label("Order")).to_have_value("worst")


def test_a_live_page_says_that_it_has_lost_contact_and_then_goes_on(screen, tmp_path):
    app, is_down = create_app(tmp_path), False

    async def proxy(scope, receive, send):
        await (PlainTextResponse("Bad gateway", 502) if is_down else app)(scope, receive, send)

    suite = shop.seal(shop.task(shop.USUAL, shop.NEED))
    with serving(proxy) as site, OpenRun(suite, tmp_path / "live", "client") as run:
        screen.goto(f"{site}/runs/live")
        screen.context.set_offline(True)
        expect(screen.get_by_role("status")).to_contain_text("The server does not answer")
        expect(screen.locator("h1")).not_to_contain_text("Running")
        is_down = True
        screen.context.set_offline(False)
        expect(screen.get_by_role("status")).to_contain_text("error 502")
        shop.send(run.start("t"), *shop.buy(shop.NORRA))
        is_down = False
        expect(screen.locator(".stats")).to_contain_text("1 passed")
        expect(screen.locator("h1")).to_contain_text("Running")
        expect(screen.get_by_role("status")).to_be_empty()
        screen.goto("about:blank")
    screen.complaints[:] = [each for each in screen.complaints if "Failed to load resource" not in each]


@pytest.mark.parametrize("address", ["/runs/a/episodes", "/runs/a"], ids=["rows with ids", "rows with none"])
def test_the_focus_stays_on_its_row_when_a_live_list_changes(page, tmp_path, address):
    def result(name, error):
        return encode(Result(task_id=name, repeat=0, family="f", verdict=Verdict.of_error("agent_error"), error=error))

    verdicts = scored_run(tmp_path / "a", [1.0]) / "verdicts.jsonl"
    verdicts.write_bytes(result("late", "late") + b"\n")
    page.clock.install()
    with serving(create_app(tmp_path)) as site:
        page.goto(site + address)
        page.get_by_role("link", name="late", exact=True).focus()
        with verdicts.open("ab") as file:
            file.writelines(result(name, "early") + b"\n" for name in ("early", "earlier"))
        page.clock.fast_forward(10_000)
        expect(page.get_by_role("link", name="early", exact=True)).to_be_visible()
        expect(page.locator(":focus")).to_have_text("late")


def test_a_phone_shows_the_scores_the_reasons_and_the_progress(page, site, tmp_path):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{site}/runs/hasty/episodes")
    assert "reward 0.00" in page.locator("[data-row]").first.inner_text()
    page.goto(f"{site}/compare?run=careful&run=hasty")
    assert "100% to 0%" in page.locator(".gaps").inner_text()
    expect(page.locator("#tasks td small").first).to_be_visible()
    verdicts = scored_run(tmp_path / "a", [1.0, 0.0, 1.0]) / "verdicts.jsonl"
    verdicts.write_bytes(verdicts.read_bytes().splitlines(keepends=True)[0])
    with serving(create_app(tmp_path)) as other:
        page.goto(other)
        assert "1 of 3 episodes" in page.locator("[data-row]").inner_text()
        page.goto("about:blank")


def test_every_page_fits_a_phone_and_a_finger_and_follows_the_dark(page, site, small_suite):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    episode = f"/runs/hasty/episode?task={small_suite.tasks[0].id}"
    both = f"/compare/task?run=careful&run=hasty&task={small_suite.tasks[0].id}"
    for address in ("/", "/runs/hasty", "/runs/hasty/episodes", "/compare?run=careful&run=hasty", episode, both):
        page.goto(site + address)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address
        assert too_small_to_tap(page) == [], address
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", colour))) < 60
