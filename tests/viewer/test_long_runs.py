"""A long run's pages do not wait for its ledgers, and end up as those of a short run."""

import os
import shutil
import threading
import time

import pytest

import errands
from errands.viewer import latest, opened
from tests.support.judge import delivering, oneday_folder, row
from tests.support.viewer import Visitor, words

PAGES = ("/", "/runs/lost", "/runs/lost/episodes", "/compare?run=lost&run=whole&show=tied")


def lost(episode):
    episode.call("find")


@pytest.fixture
def root(small_suite, tmp_path, monkeypatch):
    monkeypatch.setattr(latest, "_QUICK", 0.01)
    errands.run(small_suite, lost, out=tmp_path / "whole")
    shutil.copytree(tmp_path / "whole", tmp_path / "lost")
    return tmp_path


def damage(run):
    """In the middle of a line, and the file keeps its size and its time."""
    data, before = (path := run / "ledgers.jsonl").read_bytes(), path.stat()
    path.write_bytes(data[:90] + b"\0" + data[91:])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def expected(root, monkeypatch):
    """The pages as a short run has them. From here on, every run counts as long."""
    monkeypatch.setattr(opened, "_LONG", 2**30)
    visitor = Visitor(root)
    pages = [words(visitor.open(address)) for address in PAGES]
    monkeypatch.setattr(opened, "_LONG", 0)
    return pages


def settles_on(visitor, pages):
    deadline = time.monotonic() + 30
    while (found := [words(visitor.open(address)) for address in PAGES]) != pages and time.monotonic() < deadline:
        time.sleep(0.05)
    assert found == pages


def test_pages_say_that_the_ledgers_are_being_checked_and_then_show_what_was_found(root, monkeypatch):
    damage(root / "lost")
    pages, may_read, lost_results = expected(root, monkeypatch), threading.Event(), opened.lost_results
    assert "1 episode unscored" in pages[1]
    assert "7 of 7 tool calls failed" in pages[1]
    monkeypatch.setattr(opened, "lost_results", lambda *given: may_read.wait() and lost_results(*given))
    visitor, before = Visitor(root), {path: path.stat().st_mtime_ns for path in root.rglob("*")}
    assert "Checking ledgers" in words(visitor.open("/"))
    for address in (PAGES[1], PAGES[3]):
        assert "while the ledgers are being checked" in words(visitor.open(address))
    may_read.set()
    settles_on(visitor, pages)
    assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == before


def test_the_check_is_kept_for_the_next_viewer_until_the_run_is_damaged_or_resumed(root, monkeypatch):
    settles_on(visitor := Visitor(root), pages := expected(root, monkeypatch))
    with monkeypatch.context() as patch:
        patch.delattr(opened, "lost_results")
        settles_on(Visitor(root), pages)
    for change in (damage, lambda run: errands.resume(run, lost)):
        change(root / "lost")
        before, pages = pages, expected(root, monkeypatch)
        assert pages != before
        settles_on(visitor, pages)
        settles_on(Visitor(root), pages)


def test_a_long_desk_runs_report_is_kept_until_the_run_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(opened, "_LONG", 0)
    run = errands.run(
        oneday_folder(tmp_path / "tasks", [row("t1"), row("t2")], None),
        delivering(notes_md="42"),
        out=tmp_path / "a",
        sandbox=False,
    )
    first = words(Visitor(run.path).open("/runs/a"))
    with monkeypatch.context() as patch:
        patch.delattr("errands.runs.run.Run.report")
        assert words(Visitor(run.path).open("/runs/a")) == first
    (verdicts := run.path / "verdicts.jsonl").write_bytes(verdicts.read_bytes().splitlines(keepends=True)[0])
    assert "Episodes 1 of 2" in words(Visitor(run.path).open("/runs/a"))
