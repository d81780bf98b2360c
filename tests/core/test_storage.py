import os
import resource
import subprocess
import sys
import time

import pytest

import errands
from errands.core.cache import cached_folder
from errands.core.storage import new_folder
from tests.support.command import COMMAND, environment
from tests.support.judge import oneday_folder, row
from tests.support.shelves import catalog_of, kettles

BUILDER = """
import sys
from pathlib import Path
from errands.core.cache import cached_folder
from errands.core.storage import new_folder

def build(folder):
    (folder / "half").write_text("x")
    print(flush=True)
    sys.stdin.read()

with new_folder(Path(sys.argv[1])) as out:
    cached_folder(Path(sys.argv[1]).name, build)
"""


def partials(folder):
    return list(folder.glob(".partial-*"))


def test_a_killed_process_has_its_scratch_cleared_and_a_live_one_keeps_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ERRANDS_CACHE", str(cache := tmp_path / "cache"))

    def begin(name):
        argv = [sys.executable, "-c", BUILDER, tmp_path / name]
        process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    with begin("live") as live, begin("killed") as killed:
        killed.kill()
        killed.wait()
        assert len(partials(tmp_path)) == len(partials(cache)) == 2
        with new_folder(tmp_path / "next"):
            cached_folder("next", lambda folder: None)
        assert len(partials(tmp_path)) == len(partials(cache)) == 1
        live.stdin.close()
    assert (live.returncode, (cache / "live/half").read_text()) == (0, "x")


def test_scratch_from_another_machine_is_cleared_only_after_a_day_without_change(tmp_path):
    names = [".partial-00000000-0123456789ab", ".partial-00000000-ba9876543210", ".partial-my own notes"]
    idle, busy, users = folders = [tmp_path / name for name in names]
    for folder in folders:
        folder.mkdir()
    (busy / "growing").touch()
    for folder in folders:
        os.utime(folder, (then := time.time() - 25 * 3600, then))
    with new_folder(tmp_path / "next"):
        assert (idle.exists(), busy.exists(), users.exists()) == (False, True, True)


@pytest.mark.parametrize("edited", ["catalog", "suite", "run"])
def test_an_edit_of_one_listings_file_reaches_no_other(tmp_path, edited):
    catalog = catalog_of(tmp_path, kettles())
    errands.compose(catalog=catalog.folder, n=1).save(tmp_path / "suite")
    errands.run(tmp_path / "suite", "oracle", out=tmp_path / "run")
    folders = {"catalog": catalog.folder, "suite": tmp_path / "suite/catalog", "run": tmp_path / "run/suite/catalog"}
    with (folders.pop(edited) / "listings.jsonl").open("r+b") as file:
        file.write(b"edited")
    assert [type(catalog)(folder).manifest.listings for folder in folders.values()] == [35, 35]


def test_a_desk_suite_shares_no_file_with_its_runs(tmp_path):
    tasks = oneday_folder(tmp_path / "tasks", [row(attachment_filenames=["a.txt"])])
    errands.load_suite(tasks).save(tmp_path / "suite")
    errands.load_suite(tmp_path / "suite").save(tmp_path / "copy")
    next((tmp_path / "suite/files").iterdir()).write_text("edited")
    assert [path.read_text() for path in errands.load_suite(tmp_path / "copy").sources.values()] == ["a.txt"]


def without_room(*args, cwd, room, stdout=subprocess.PIPE):
    """The error of a command that can write no file larger than `room`."""
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        cwd=cwd,
        env=environment(PYTHONDONTWRITEBYTECODE=1),
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode in (1, 2), done.stderr
    assert not partials(cwd)
    return done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("words", "place"),
    [
        ("run run/suite --out new", "new/suite/catalog/listings.jsonl"),
        ("export run --format parquet --out new", "new"),
        ("export run --format harbor --out new", "new/run/"),
        ("export run --format chat --out new", "new/chat.jsonl"),
        ("catalog import hats.csv --currency USD --out new", "new"),
    ],
)
def test_a_write_that_finds_no_room_names_its_file(small_suite, tmp_path, words, place):
    errands.run(small_suite, "oracle", out=tmp_path / "run")
    (tmp_path / "hats.csv").write_text("title,price,category\nRed hat,10,Hats\n")
    assert without_room(*words.split(), cwd=tmp_path, room=500).startswith(f"error: cannot write to {place}")


def test_output_that_finds_no_room_is_named(tmp_path):
    with (tmp_path / "out.txt").open("w") as file:
        assert "cannot write to standard output" in without_room("--help", cwd=tmp_path, room=0, stdout=file)


def test_a_database_that_finds_no_room_is_not_called_damaged(tmp_path):
    said = without_room("arena", "init", "new", cwd=tmp_path, room=10_000)
    assert "arena.db" in said
    assert "check that its disk has room" in said
