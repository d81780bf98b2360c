"""Runs come from strangers, and other sites can call on loopback. Every address here is a socket of the test's own."""

import socket
from decimal import Decimal

import msgspec
import pytest

from errands.catalog.model import Listing, Variant
from errands.core.ledger import Entry
from errands.core.verdict import Verdict
from errands.viewer.app import create_app
from errands.viewer.share import write_page
from tests.support import shop
from tests.support.browser import serving
from tests.support.viewer import Visitor, imported, played

MARKUP = """"'><img src=x onerror=alert(1)><script>alert(2)</script>"""


@pytest.fixture
def trap():
    """The address of a socket that nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(BlockingIOError):
            listener.accept()


def shows_markup_as_text(page, address):
    page.goto(address)
    assert "<script>alert(2)" in page.locator("main").text_content(), address
    assert page.locator("main img, main script").count() == 0, address


def test_markup_in_a_title_a_message_or_a_runs_name_stays_text(page, tmp_path, tmp_path_factory):
    variant = Variant(MARKUP, {"Colour": "Black", "Note": MARKUP}, Decimal(99), True)
    listing = Listing(id="bad", title=MARKUP, brand=MARKUP, category_path=("Rain Jackets",), variants=(variant,))
    catalog, chosen = (
        shop.write(tmp_path_factory.mktemp("catalog"), [*shop.LISTINGS, listing]),
        shop.item("bad", MARKUP),
    )
    calls = shop.say(MARKUP), shop.call("search", query="script"), shop.call(MARKUP), shop.view(chosen)
    task = shop.task(shop.USUAL, goal_text=MARKUP)
    run = played(tmp_path / "runs" / "<img src=x onerror=alert(3)>", task, *calls, *shop.buy(chosen), on=catalog)
    write_page([run], run.report(), tmp_path / "report.html")

    shows_markup_as_text(page, (tmp_path / "report.html").as_uri())
    with serving(create_app(tmp_path / "runs")) as site:
        page.goto(site)
        page.get_by_role("link", name="<img src=x onerror=alert(3)>").click()
        page.wait_for_url("**/runs/*")
        address = page.url
        for view in ("episodes", "episode?task=t"):
            shows_markup_as_text(page, f"{address}/{view}")


def test_markup_anywhere_in_an_archive_stays_text(tmp_path):
    entry = Entry(1, 1, MARKUP, {MARKUP: MARKUP}, msgspec.Raw(msgspec.json.encode({"error": MARKUP})))
    verdict = Verdict(correct=False, reward=0.0, checks={MARKUP: False}, failure=MARKUP, reasons={MARKUP: MARKUP})
    episode = {"task_id": MARKUP, "family": MARKUP, "error": MARKUP, "verdict": verdict, "ledger": [entry]}
    imported(tmp_path, "a", "shop", episode, {"verdict": Verdict(correct=True, reward=1.0)})
    visitor, query = Visitor(tmp_path), dict.fromkeys(("task", "check", "failure", "family", "error", "q"), MARKUP)
    pages = [visitor.open(f"/runs/a{view}", **query) for view in ("", "/episodes", "/episode")]
    pages += [
        visitor.open("/compare", run=["a", "a"], show="tied"),
        visitor.open("/compare/task", run=["a", "a"], task=MARKUP),
        visitor.open("/runs/a/episode", 404, task=MARKUP * 2),
    ]
    for page in pages:
        assert "alert(2)" in page.text_content()
        assert not page.xpath("//main//img | //main//script | //*[@onerror]")


def test_a_deliverable_runs_no_script_and_loads_nothing(page, tmp_path, trap):
    hostile = f"""<link rel=preconnect href={trap}><link rel=stylesheet href="look.css"><h1>Safe</h1>
        <meta http-equiv=refresh content="0;url={trap}"><img src={trap}/a.png><iframe src={trap}></iframe>
        <script>document.querySelector("h1").textContent = "Ran"; alert(1)</script><a href={trap}>away</a>"""
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"><image href="{trap}"/></svg>'
    files = {
        "output/page.html": hostile.encode(),
        "output/look.css": b"h1 { color: rgb(1, 2, 3) }",
        f"output/{MARKUP}.md": f"{MARKUP}\n\n![]({trap}/b.png) [x](javascript:alert(1))\n\n|a|\n|-:|\n|1|".encode(),
        "output/a.svg": drawing.encode(),
    }
    imported(tmp_path, "a", "desk", {"files": files, "answer": MARKUP, "request": MARKUP})
    with serving(create_app(tmp_path)) as site:
        page.goto(f"{site}/runs/a/episode?task=t0")
        heading = page.frame_locator("iframe[sandbox='']").locator("h1")
        assert heading.text_content() == "Safe"
        assert heading.evaluate("node => getComputedStyle(node).color") == "rgb(1, 2, 3)"
        for summary in page.locator(".file > summary").all()[1:]:
            summary.click()
        page.locator(".file .paper table").wait_for()
        page.locator(".pictures img").wait_for()
        assert page.locator("main script, .prose img, a[href^=javascript]").count() == 0

        page.goto(f"{site}/runs/a/frame?task=t0&path=output/page.html")
        assert "/file?" in page.url
        page.frame_locator("iframe").get_by_text("away").click()
        page.goto("about:blank")


def test_the_frame_would_stop_a_script_that_was_not_taken_out(page, tmp_path, trap, monkeypatch):
    hostile = f"<h1>Safe</h1><img src={trap}><script>document.querySelector('h1').textContent = 'Ran'</script>"
    monkeypatch.setattr("errands.kinds.desk.pages.desk_pages.framed", lambda *_: hostile)
    imported(tmp_path, "a", "desk", {"files": {"output/page.html": hostile.encode()}})
    with serving(create_app(tmp_path)) as site, page.expect_console_message(lambda said: "Blocked script" in said.text):
        page.goto(f"{site}/runs/a/file?task=t0&path=output/page.html")
        assert page.frame_locator("iframe").locator("h1").text_content() == "Safe"
    page.complaints[:] = [each for each in page.complaints if not ("Security Policy" in each or "sandboxed" in each)]


def test_a_download_is_never_shown_as_a_page(tmp_path):
    imported(tmp_path, "a", "desk", {"files": {'output/"\r\nX: y.html': b"<h1>"}})
    response = Visitor(tmp_path).client.get("/runs/a/download", params={"task": "t0", "path": 'output/"\r\nX: y.html'})
    assert response.content == b"<h1>"
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["content-disposition"].startswith("attachment")
    assert "x" not in response.headers


def test_no_address_reaches_a_file_outside_the_runs(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("the secret")
    imported(tmp_path, "private", "generic", {"request": "the secret"})
    run = imported(tmp_path / "runs", "a", "desk", {"files": {"output/link.txt": b"once this"}})
    (kept,) = (run / "files").iterdir()
    client = Visitor(tmp_path / "runs").client
    assert client.get("/runs/a/download?task=t0&path=output/link.txt").text == "once this"
    kept.unlink()
    kept.symlink_to(secret)

    paths = (secret, "../../secret.txt", "../../../secret.txt", "run.json", "output/link.txt")
    addresses = [f"/runs/a/{view}?task=t0&path={path}" for view in ("file", "frame", "download") for path in paths]
    addresses += [f"/runs/{key}/episodes" for key in ("..~private", "..%2Fprivate", "%2E%2E", "a~..~..~private")]
    addresses += ["/compare?run=a&run=../private", f"/static/{'..%2F' * 20}{secret}", f"/static/{secret}"]
    for address in addresses:
        response = client.get(address)
        assert (response.status_code, "the secret" in response.text) == (404, False), address


@pytest.mark.parametrize("address", ["/", "/runs/hasty", "/static/errands.css", "/nothing"])
@pytest.mark.parametrize("header", [{"Host": "site.test"}, {"Host": "127.0.0.1.site.test"}, {"Origin": "null"}])
def test_a_foreign_host_or_origin_is_refused(visitor, address, header):
    response = visitor.client.get(address, headers=header)
    assert response.status_code == 403
    assert "hasty" not in response.text


def test_looking_changes_nothing_in_a_run(runs, small_suite):
    def state():
        return {path: path.stat().st_mtime_ns for path in runs.rglob("*")}

    before, visitor = state(), Visitor(runs)
    for view in ("", "/episodes", "/episode"):
        visitor.open(f"/runs/hasty{view}", task=small_suite.tasks[0].id)
    assert state() == before
