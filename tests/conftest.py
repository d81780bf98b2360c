import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.browser import _chromium, page  # noqa: F401

settings.register_profile(
    "errands", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("errands")

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's real files, which lies beside the checkout and never enters it."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real data files in ../shared")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ERRANDS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def pytest_configure(config):
    # A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "opt_in: runs only when asked for, so it may skip even in CI")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI installs all that the tests need, so there a skip means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("ERRANDS_TEST_NO_SKIPS") and not item.get_closest_marker("opt_in"):
        report.outcome = "failed"
        report.longrepr = f"skipped, which ERRANDS_TEST_NO_SKIPS forbids: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def small_suite(private_cache, tmp_path_factory):
    """One task of each family, read back from its folder."""
    import errands

    folder = tmp_path_factory.mktemp("small") / "suite"
    errands.compose(n=8, seed=11, out=folder)
    return errands.load_suite(folder)


@pytest.fixture
def can_sandbox():
    from errands.core.errors import InputError
    from errands.sandbox import require_sandbox

    try:
        require_sandbox()
    except InputError as error:
        pytest.skip(str(error))
