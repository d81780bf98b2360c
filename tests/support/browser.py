"""Real Chromium, and real servers for it to visit. `tests/conftest.py` offers `page` to every test."""

import asyncio
import shutil
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",  # With none, Chromium emulates one, which costs more than it saves.
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        yield browser
        browser.close()


@contextmanager
def serving(app):
    """The address of an ASGI application, on a free port of loopback."""
    import uvicorn

    from errands.bridges.http import listen

    server = uvicorn.Server(uvicorn.Config(app, ws="none", log_config=None))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def _running(loop):
    """Playwright leaves its event loop marked as running, which would break `asyncio.run` in every later test."""
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(None)


@pytest.fixture(scope="session")
def _chromium():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium; on Debian, run: apt-get install chromium")
    with launched() as browser:
        loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        yield browser, loop
        asyncio._set_running_loop(loop)


def _is_fault(message):
    """A tab outlives its test's server, and may still ask it for the icon or a refresh. The page is not at fault."""
    is_unanswered = message.text.endswith(("ERR_CONNECTION_REFUSED", "ERR_CONNECTION_RESET"))
    is_own = message.page and urlsplit(message.location["url"]).netloc == urlsplit(message.page.url).netloc
    return message.type == "error" and not (is_unanswered and is_own)


@pytest.fixture
def page(_chromium):
    """A tab. Its test fails if `page.complaints` is left with a console error, a dialog or an outside request."""
    browser, loop = _chromium
    with _running(loop), browser.new_context() as context:
        context.set_default_timeout(20_000)
        tab, complaints = context.new_page(), []
        tab.complaints = complaints

        def refuse(route):
            complaints.append(f"outside request: {route.request.url}")
            route.abort()

        def dismiss(dialog):
            complaints.append(f"dialog: {dialog.message}")
            dialog.dismiss()

        context.route(lambda url: url.startswith("http") and urlsplit(url).hostname != "127.0.0.1", refuse)
        context.on("console", lambda message: _is_fault(message) and complaints.append(message.text))
        context.on("weberror", lambda error: complaints.append(str(error.error)))
        context.on("dialog", dismiss)
        yield tab
    assert not complaints, complaints
