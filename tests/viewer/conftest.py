import pytest

import errands
from errands.viewer.app import create_app
from tests.support.browser import serving
from tests.support.viewer import Visitor


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a busy machine the list of runs would otherwise come back before it has read them."""
    monkeypatch.setattr("errands.viewer.app._PATIENCE", 120)


@pytest.fixture(params=[1280, 360], ids=["desktop", "phone"])
def screen(page, request):
    """A tab at each of two widths."""
    page.set_viewport_size({"width": request.param, "height": 700})
    page.emulate_media(reduced_motion="reduce")  # Drawing a pulse in software costs seconds.
    return page


@pytest.fixture(scope="session")
def runs(small_suite, tmp_path_factory):
    """`careful` passes every task. `hasty` makes the same calls, but never speaks to the shopper."""
    root = tmp_path_factory.mktemp("viewer") / "runs"
    plays = {task.goal_text: task.solution for task in small_suite.tasks}

    def careful(episode):
        for call in plays[episode.request]:
            episode.step(call)

    def hasty(episode):
        for call in plays[episode.request]:
            if call["name"] != "message":
                episode.step(call)

    errands.run(small_suite, careful, out=root / "careful")
    errands.run(small_suite, hasty, out=root / "hasty", repeats=2)
    return root


@pytest.fixture(scope="session")
def site(runs):
    with serving(create_app(runs)) as url:
        yield url


@pytest.fixture(scope="session")
def visitor(runs):
    return Visitor(runs)
