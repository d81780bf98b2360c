"""Work at a desk that is no deliverable, and is still not lost."""

import pytest

import errands


def texts(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("sandbox", [None, True])
@pytest.mark.parametrize("status", [0, 3])
def test_a_commands_files_outside_output_are_kept(can_sandbox, tmp_path, sandbox, status):
    (tmp_path / "a.csv").write_text("a\n1\n")
    command = "mkdir src; echo 1 > src/a.py; echo 2 > report.md; echo 3 > output/b.txt; ln -s /etc/passwd link"
    agent = f"cmd:{command}; exit {status}"
    done = errands.do("Write it up", tmp_path / "a.csv", agent=agent, out=tmp_path / "run", sandbox=sandbox)
    assert texts(tmp_path / "run/workspace") == {"src/a.py": "1\n", "report.md": "2\n"}
    assert done.files == (tmp_path / "run/output/b.txt",)


def test_each_episode_of_a_suite_keeps_its_own(tmp_path):
    suite = errands.compose(n=1, kind="desk")
    errands.run(suite, "cmd:echo 1 > notes.txt", repeats=2, out=tmp_path / "run", sandbox=False)
    assert texts(tmp_path / "run/workspace") == {f"{suite.tasks[0].id}-{n}/notes.txt": "1\n" for n in (0, 1)}


def test_refining_keeps_a_copy_of_the_earlier_result(can_sandbox, tmp_path):
    first = errands.do(
        "Draft", agent="cmd:echo one > output/a.txt; echo two > output/b.txt; echo Done", out=tmp_path / "1"
    )
    (tmp_path / "1/output/b.txt").write_text("edited")
    errands.do("Again", from_run=first, agent="cmd:rm output/b.txt; echo new > output/a.txt", out=tmp_path / "2")
    assert texts(tmp_path / "2/output") == {"a.txt": "new\n"}
    assert texts(tmp_path / "2/earlier") == {"answer.md": "Done", "output/a.txt": "one\n", "output/b.txt": "edited"}
