"""A kind that says nothing of the viewer gets every page, and one with a stylesheet gets that on its own pages only."""

from pathlib import Path

import pytest

import errands
from errands.viewer.app import create_app
from tests.support.browser import serving
from tests.support.viewer import Visitor, imported, part, rows, words

KIND = Path(__file__).parents[2] / "examples" / "own_kind.py"


@pytest.fixture(scope="module")
def meetings(private_cache, tmp_path_factory):
    root = tmp_path_factory.mktemp("meetings")
    errands.run(kind=KIND, n=3, agent="oracle", out=root / "oracle")
    errands.run(kind=KIND, n=3, agent=lambda episode: episode.call("book", hour=3), out=root / "early")
    return root


def test_a_users_kind_has_every_page(meetings):
    visitor, task = Visitor(meetings), errands.load_run(meetings / "early").suite.tasks[0]
    assert len(rows(visitor.open("/"))) == 2
    assert "first_free" in words(visitor.open("/runs/early"))
    assert len(rows(visitor.open("/runs/early/episodes", check="first_free"))) == 3
    assert task.request in words(visitor.open("/compare", run=["oracle", "early"]))
    page = visitor.open("/runs/early/episode", task=task.id)
    assert task.request in part(page, "steps")
    assert "It booked 3, not" in part(page, "step-1")
    assert not page.xpath("//link[contains(@href, 'style.css')]")
    visitor.open("/runs/early/style.css", 404)


def test_a_kinds_pages_load_its_own_stylesheet(page, site, runs, tmp_path):
    page.goto(f"{site}/runs/careful/episode?task={errands.load_run(runs / 'careful').suite.tasks[0].id}")
    assert page.locator(".needs li").first.evaluate("each => getComputedStyle(each).display") == "grid"
    imported(tmp_path, "a", "desk", {"files": {"output/notes.md": b"# Notes"}})
    with serving(create_app(tmp_path)) as desk:
        page.goto(f"{desk}/runs/a/file?task=t0&path=output/notes.md")
        assert page.locator(".preview").evaluate("each => getComputedStyle(each).display") == "flex"
        page.goto("about:blank")
