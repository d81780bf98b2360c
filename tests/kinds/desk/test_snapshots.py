"""What saving the workspace after each step costs, and that it misses nothing."""

import io
import json
import os
from collections import Counter

import pytest

from errands.files.workspace import FileStore, TrackedFolder, folder
from tests.support.desk import start_desk


@pytest.fixture
def work(monkeypatch):
    done, add, lstat = Counter(), FileStore.add, os.lstat

    def counted_add(store, path, source):
        file = add(store, path, source)
        done.update(files=1, bytes=file.bytes)
        return file

    monkeypatch.setattr(FileStore, "add", counted_add)
    monkeypatch.setattr(os, "lstat", lambda *args, **options: done.update(looks=1) or lstat(*args, **options))
    return done


def listed(episode):
    return {file["path"] for file in episode.call("list_files")["files"]}


def test_late_steps_that_add_a_file_do_no_more_work_than_early_ones(work):
    episode, batches = start_desk(), []
    for batch in range(6):
        work.clear()
        for step in range(60):
            episode.call("write_file", path=f"output/{batch}-{step}.txt", content=f"{batch} {step}")
        batches.append(work.copy())
    assert batches[-1]["looks"] <= batches[0]["looks"]
    assert all(batches[-1][kind] <= 1.6 * batches[0][kind] for kind in ("files", "bytes"))


def test_a_step_of_code_stores_only_what_it_changed(work):
    episode = start_desk(sandbox=False)
    episode.call("run_shell", command="for n in $(seq 300); do echo $n > $n.txt; done; sleep 0.05")
    work.clear()
    episode.call("run_shell", command="echo new > new.txt")
    assert work["files"] == 3  # The file, its piece of the list, and the list of pieces.


def test_a_large_snapshot_depends_on_the_content_alone_and_is_restored(tmp_path):
    first, second = TrackedFolder(tmp_path), TrackedFolder(tmp_path)
    empty = first.snapshot()
    for n in range(150):
        first.write(f"./a/{n % 3}/{n}.sh", io.BytesIO(b"%d" % n), 0o755 if n % 2 else 0o644)
        saved = first.snapshot(rescan=False)
    second.restore(saved)
    assert second.snapshot() == first.snapshot() == saved
    assert (second.root / "a/2/149.sh").read_text() == "149"
    first.restore(empty)
    assert first.snapshot(rescan=False) == empty


def test_a_snapshot_stored_as_one_long_list_is_restored(tmp_path):
    store, workspace = FileStore(tmp_path), TrackedFolder(tmp_path)
    files = [{"path": f"{n}.txt", "sha256": store.add("", io.BytesIO(b"x")).sha256, "bytes": 1} for n in range(70)]
    whole = json.dumps({"files": files, "folders": ["output"], "programs": []}).encode()
    workspace.restore(store.add("", io.BytesIO(whole)).sha256)
    assert len(workspace.scan().files) == 70


def test_a_change_of_the_same_size_just_after_a_snapshot_is_seen():
    workspace, seen = TrackedFolder(), set()
    for n in range(100, 200):
        (workspace.root / "a.txt").write_text(str(n))
        seen.add(workspace.snapshot())
    assert len(seen) == 100


def test_what_an_agent_writes_between_its_calls_is_saved(tmp_path):
    first = start_desk(snapshots=tmp_path)
    root = first.workspace.folder
    first.call("write_file", path="a.txt", content="a")
    (root / "own.txt").write_text("own")
    first.call("write_file", path="b.txt", content="b")
    again = start_desk(interrupted=first.ledger, snapshots=tmp_path)
    for name in "ab":
        again.call("write_file", path=f"{name}.txt", content=name)
    assert listed(again) == {"a.txt", "b.txt", "own.txt"}


@pytest.mark.parametrize("limit", ["MAX_ENTRIES", "MAX_BYTES"])
def test_a_file_written_beyond_the_limits_is_undone(monkeypatch, limit):
    episode = start_desk()
    episode.call("write_file", path="a.txt", content="one")
    monkeypatch.setattr(folder, limit, 3)
    assert "undone" in episode.call("write_file", path="more/b.txt", content="two")["error"]
    assert listed(episode) == {"a.txt"}
