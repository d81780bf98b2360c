"""Which files a confined program can see and change."""

import os
import sys
import uuid
import venv
from pathlib import Path

import msgspec
import pytest

import errands
from errands.core.errors import InputError
from errands.sandbox import view
from tests.support.sandbox import begin, confined, needs_sandbox, output_of, python, run, shell

SECRET = "the answer is 42"


def plant(path, text=SECRET):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def reads(path, confinement, **options):
    return run(["cat", str(path)], confinement, **options)[0].ok


def is_kept_from(path, confinement):
    return reads(path, None) and not reads(path, confinement)


def writes(path, confinement):
    return run(shell('echo more >>"$1"', path), confinement)[0].ok


@pytest.fixture(params=[0o700, 0o755], ids=["private", "public"])
def folder(request, tmp_path):
    """Root's sandbox runs as another user, so it has to treat the two differently."""
    (made := tmp_path / "folder").mkdir()
    made.chmod(request.param)
    return made


def test_a_shown_file_comes_without_its_neighbours(folder):
    agent, neighbour = plant(folder / "agent.py"), plant(folder / "suite.json")
    agent.chmod(0o600)
    confinement = confined(read_only=[agent])
    assert output_of(["cat", str(agent)], confinement) == SECRET
    assert is_kept_from(neighbour, confinement)
    assert writes(agent, None) and not writes(agent, confinement)


def test_a_shown_folder_can_be_read_and_run_but_not_changed(folder):
    script = plant(folder / "agent.sh", "#!/bin/sh\ncat data/link")
    script.chmod(folder.stat().st_mode)
    plant(folder / "data/words").chmod(0o666)
    (folder / "data/link").symlink_to("words")
    confinement = confined(read_only=[folder])
    assert output_of([str(script)], confinement, cwd=folder) == SECRET
    assert not writes(folder / "data/words", confinement) and not writes(folder / "new", confinement)


def test_a_workspace_is_writable_but_for_its_inputs(folder):
    attachment, draft = plant(folder / "inputs/a.csv"), plant(folder / "output/draft.md", "one\n")
    attachment.chmod(0o600)
    confinement = confined(writable=[folder], read_only=[folder / "inputs"])
    output_of(shell("cat inputs/a.csv >>output/draft.md && mkdir new && touch new/file"), confinement, cwd=folder)
    assert draft.read_text() == "one\n" + SECRET and (folder / "new/file").exists()
    assert not run(shell("echo >inputs/a.csv || rm inputs/a.csv || mv inputs gone"), confinement, cwd=folder)[0].ok
    assert attachment.read_text() == SECRET


@pytest.mark.parametrize("shown_as", ["read_only", "writable"])
def test_hidden_paths_are_hidden_under_what_is_shown(folder, shown_as):
    agent, task, keys = (plant(folder / name) for name in ("agent.py", "runs/one/suite/task", ".env"))
    (folder / "shortcut").symlink_to("runs/one")
    confinement = confined(**{shown_as: [folder]}, hidden=[folder / "runs/one", keys])
    assert reads(agent, confinement)
    assert all(is_kept_from(path, confinement) for path in (task, keys, folder / "shortcut/suite/task"))
    assert not writes(folder / "runs/one/new", confinement)


def test_a_path_is_hidden_under_each_of_its_names(folder, tmp_path):
    task = plant(folder / "suite/task")
    (tmp_path / "alias").symlink_to(folder)
    assert reads(tmp_path / "alias/suite/task", confined(read_only=[tmp_path / "alias"]))
    assert is_kept_from(tmp_path / "alias/suite/task", confined(read_only=[tmp_path / "alias"], hidden=[task.parent]))
    assert is_kept_from(task, confined(read_only=[folder], hidden=[tmp_path / "alias/suite/../suite"]))


def test_the_deepest_rule_decides_and_hiding_wins_a_tie(folder):
    agent, task = plant(folder / "run/agent.py"), plant(folder / "run/task")
    confinement = confined(read_only=[folder, agent, folder / "run"], hidden=[folder / "run"])
    assert reads(agent, confinement) and is_kept_from(task, confinement)


def test_relative_paths_start_from_the_working_folder(folder, monkeypatch):
    agent, task = plant(folder / "agent.py"), plant(folder / "suite/task")
    monkeypatch.chdir(folder)
    confinement = confined(read_only=[Path()], hidden=[Path("suite")])
    assert reads(agent, confinement) and is_kept_from(task, confinement)


def test_a_hidden_folder_that_is_filled_later_stays_hidden(folder):
    go, says_go = os.pipe()
    code = "import os, sys; open(int(sys.argv[1])).read(); print(os.path.exists(sys.argv[2]))"
    confinement = confined(read_only=[folder], hidden=[folder / "runs/new"])
    with begin(python(code, go, folder / "runs/new/task"), confinement, pass_fds=[go]) as child:
        plant(folder / "runs/new/task")
        os.close(go)
        os.close(says_go)
        assert child.wait().ok and child.output() == "False\n"


def test_a_hidden_folder_cannot_be_moved_out_of_hiding(folder):
    task = plant(folder / "runs/one/task")
    assert not run(["mv", "runs", "moved"], confined(writable=[folder], hidden=[task.parent]), cwd=folder)[0].ok
    assert run(["mv", "runs", "moved"], confined(writable=[folder]), cwd=folder)[0].ok


def test_a_link_left_in_a_workspace_leads_nowhere(folder, tmp_path):
    task = plant(tmp_path / "suite/task")
    (folder / "inputs").symlink_to(task.parent)
    assert is_kept_from(folder / "inputs/task", confined(writable=[folder]))
    with pytest.raises(InputError, match="symbolic link in a writable folder"):
        begin(["true"], confined(writable=[folder], read_only=[folder / "inputs"]))


def test_files_that_a_workspace_links_to_or_hides_keep_their_owner(folder, tmp_path):
    outside, other, hidden = plant(tmp_path / "outside"), plant(tmp_path / "other"), plant(folder / "run/task")
    (folder / "hard").hardlink_to(outside)
    (folder / "soft").symlink_to(other)
    output_of(["true"], confined(writable=[folder], hidden=[hidden.parent]))
    assert {path.stat().st_uid for path in (outside, other, hidden, hidden.parent)} == {os.getuid()}


@pytest.mark.parametrize("marker", [Path(msgspec.__file__), Path("/usr/include/stdio.h"), Path("/usr/bin/yes")])
def test_parts_of_the_interpreter_and_the_system_can_be_hidden(marker):
    marker = marker if marker.exists() else Path("/usr/bin/env")
    assert reads(marker, confined())
    assert not reads(marker, confined(hidden=[marker if marker.parent.name == "bin" else marker.parent]))


def test_home_is_hidden_even_under_a_shown_folder(folder, monkeypatch):
    marker, agent = plant(folder / "me/.netrc"), plant(folder / "me/agent.py")
    monkeypatch.setenv("HOME", str(marker.parent))
    assert is_kept_from(marker, confined())
    assert is_kept_from(marker, confined(read_only=[folder]))
    assert reads(agent, confined(read_only=[folder, agent]))


def test_the_working_folder_is_hidden_even_under_usr(monkeypatch):
    folder = next(path for path in sorted(Path("/usr/share").iterdir()) if path.is_dir() and any(path.iterdir()))
    assert output_of(["ls", "-A", str(folder)], confined())
    monkeypatch.chdir(folder)
    assert output_of(["ls", "-A", str(folder)], confined()) == ""


@pytest.mark.parametrize("working", ["/", "/usr", "/usr/lib", sys.prefix, Path(errands.__file__).parent / "core"])
def test_python_runs_whatever_the_working_folder(working, monkeypatch):
    monkeypatch.chdir(working)
    assert output_of(python("import errands.core.errors as errors; print(errors.__name__)"), confined())


def test_the_packages_are_there_without_the_checkout():
    code = "import sys, errands, msgspec; print(sys.prefix, errands.__file__, msgspec.__file__)"
    assert output_of(["python", "-c", code], confined(), env={}) == output_of(python(code))
    assert is_kept_from(Path(__file__), confined())
    assert is_kept_from(Path(__file__).parents[2] / "pyproject.toml", confined())


def test_a_project_that_is_its_own_environment_shows_only_its_packages(tmp_path):
    needs_sandbox()
    project = tmp_path / "project"
    venv.create(project, symlinks=True)
    plant(project / "pyproject.toml"), plant(project / "suite/task"), plant(project / "mine/__init__.py", "")
    packages = next(project.glob("lib/python*/site-packages"))
    folders = (project, Path(errands.__file__).parents[1], Path(msgspec.__file__).parents[1])
    plant(packages / "editable.pth", "".join(f"{folder}\n" for folder in folders))
    code = """
import sys
from errands.sandbox import Confinement, start
probe = "import mine, os, sys; print(os.path.exists(sys.prefix + '/suite/task'))"
for confinement in None, Confinement():
    child = start([sys.executable, "-c", probe], env={}, confinement=confinement)
    child.wait()
    print(child.output(), end="")
"""
    assert output_of([str(project / "bin/python"), "-c", code]) == "True\nFalse\n"


def test_packages_behind_a_setuptools_import_hook_are_found(tmp_path, monkeypatch):
    finder = type(sys)("__editable___mine_1_0_finder")
    finder.MAPPING = {"mine": str(tmp_path / "mine")}
    monkeypatch.setitem(sys.modules, finder.__name__, finder)
    assert tmp_path / "mine" in view.interpreter_paths()


def test_etc_holds_nothing_of_the_machines_own():
    listing = shell("ls /etc; cat /etc/passwd")
    assert {"shadow", "root"} <= set(output_of(listing).replace(":", " ").split())
    assert not {"shadow", "root", "ssh", "machine-id", "resolv.conf"} & set(
        output_of(listing, confined()).replace(":", " ").split()
    )


def test_only_the_private_folders_are_writable():
    rows = [line.split() for line in output_of(["cat", "/proc/self/mounts"], confined()).splitlines()]
    writable = {place for _, place, _, flags, *_ in rows if flags.startswith("rw")}
    devices = {f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty", "pts")}
    assert writable - devices == {"/tmp", "/dev/shm", "/proc"}


@pytest.mark.parametrize("place", ["/tmp", "$HOME", "/dev/shm"])
def test_temporary_folders_belong_to_one_sandbox(place):
    name = uuid.uuid4().hex
    assert output_of(shell(f"echo mine >{place}/{name} && cat {place}/{name}"), confined()) == "mine\n"
    assert not run(shell(f"cat {place}/{name}"), confined())[0].ok
    assert not Path(os.path.expandvars(place), name).exists()


@pytest.mark.parametrize(("name", "message"), [("absent", "does not exist"), ("/", "its own"), ("loop", "form a loop")])
def test_a_path_that_cannot_be_shown_is_refused(tmp_path, name, message):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match=message):
        begin(["true"], confined(read_only=[tmp_path / name]))
