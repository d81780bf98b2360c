import io
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress

import pytest

from errands.files.workspace import FolderError, TrackedFolder, folder


@pytest.fixture
def workspace():
    made = TrackedFolder()
    yield made
    made.close()


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "note.txt").write_text("private")
    return tmp_path / "outside"


def write(workspace, path, text="text"):
    workspace.write(path, io.BytesIO(text.encode()))


def read(workspace, path):
    with workspace.open(path) as file:
        return file.read().decode()


@pytest.mark.parametrize(
    "path", ["", ".", "output", "a\0b", "a\nb", "x" * 300, "d/" * 40 + "x", "inputs/a", "./INPUTS/a", "file/x"]
)
def test_a_path_that_cannot_be_a_file_is_refused(workspace, path):
    write(workspace, "file")
    with pytest.raises(FolderError):
        write(workspace, path)
    with pytest.raises(FolderError):
        read(workspace, path)
    assert list(workspace.scan().files) == ["file"]


def test_a_hard_link_counts_only_if_all_its_names_are_inside(workspace, outside):
    write(workspace, "draft.txt", "mine")
    os.link(workspace.root / "draft.txt", workspace.root / "output/own.txt")
    os.link(outside / "note.txt", workspace.root / "output/other.txt")
    assert read(workspace, "output/own.txt") == "mine"
    with pytest.raises(FolderError, match="hard link"):
        read(workspace, "output/other.txt")
    listing = workspace.scan("output")
    assert (list(listing.files), list(listing.strays)) == (["output/own.txt"], ["output/other.txt"])
    write(workspace, "output/other.txt", "new")
    assert (outside / "note.txt").read_text() == "private"


def test_swapping_a_folder_for_a_link_while_it_is_read_shows_nothing_outside(workspace, outside):
    write(workspace, "real/note.txt", "mine")
    (workspace.root / "link").symlink_to(outside)
    stop = threading.Event()

    def swap():
        while not stop.is_set():
            for name in ("real", "link"):
                (workspace.root / name).rename(workspace.root / "here").rename(workspace.root / name)

    swapper, seen = threading.Thread(target=swap), []
    swapper.start()
    while len(seen) < 20:
        with suppress(FolderError):
            seen.append(read(workspace, "here/note.txt"))
    stop.set()
    swapper.join()
    assert set(seen) == {"mine"}


def test_a_snapshot_is_named_by_its_content_and_restores_it_elsewhere(tmp_path):
    first, second = TrackedFolder(tmp_path), TrackedFolder(tmp_path)
    write(first, "output/a.txt", "one")
    first.write("run.sh", io.BytesIO(b"true"), 0o755)
    first.make_folder("empty")
    saved = first.snapshot()
    write(first, "output/a.txt", "two")
    assert first.snapshot() != saved
    second.attach("given.txt", io.BytesIO(b"given"))
    write(second, "stale/b.txt")
    second.restore(saved)
    assert list(second.scan().files) == ["inputs/given.txt", "output/a.txt", "run.sh"]
    assert (read(second, "output/a.txt"), second.snapshot()) == ("one", saved)
    assert os.access(second.root / "run.sh", os.X_OK)


@pytest.mark.parametrize("snapshot", ["", "../work", "0" * 64])
def test_an_unknown_snapshot_changes_nothing(workspace, snapshot):
    write(workspace, "a.txt")
    with pytest.raises(FolderError, match="no snapshot"):
        workspace.restore(snapshot)
    assert read(workspace, "a.txt") == "text"


def test_too_many_files_or_bytes_are_refused(workspace, monkeypatch):
    with (workspace.root / "sparse").open("wb") as file:
        file.truncate(folder.MAX_BYTES + 1)
    with pytest.raises(FolderError, match="2 GB"):
        workspace.snapshot()
    monkeypatch.setattr(folder, "MAX_ENTRIES", 1)
    with pytest.raises(FolderError, match="files and folders"):
        workspace.snapshot()


def test_closing_removes_any_tree_and_nothing_that_a_link_points_at(outside):
    workspace = TrackedFolder()
    (workspace.root / "link").symlink_to(outside)
    deep = "import os\nfor _ in range(1200): os.mkdir('d'); os.chdir('d')\nos.mkdir('shut', 0)"
    subprocess.run([sys.executable, "-c", deep], cwd=workspace.root, check=True)
    assert len(workspace.scan().strays) == 2
    workspace.close()
    assert not workspace.root.parent.exists()
    assert (outside / "note.txt").read_text() == "private"


def test_the_workspace_of_a_killed_process_goes_and_that_of_a_live_one_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    live = TrackedFolder()
    dies = "import os; from errands.files.workspace import TrackedFolder; kept = TrackedFolder(); os._exit(0)"
    subprocess.run([sys.executable, "-c", dies], env=os.environ | {"TMPDIR": str(tmp_path)}, check=True)
    assert len(list(tmp_path.iterdir())) == 2
    new = TrackedFolder()
    assert set(tmp_path.resolve().iterdir()) == {live.root.parent, new.root.parent}
