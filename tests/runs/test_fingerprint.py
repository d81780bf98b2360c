import importlib
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from threading import Barrier

import pytest

import errands
from errands.runs import runner

RUN = "\ndef run(episode): pass\n"
PYTHON = f"cmd:{sys.executable} -B"
AGENTS = {
    "import": ("a.py", {"a.py": "import b" + RUN, "b.py": "import c", "c.py": ""}, "c.py"),
    "late import": (
        "a.py",
        {"a.py": "def run(episode):\n from lib.deep import c", "lib/deep/c.py": ""},
        "lib/deep/c.py",
    ),
    "dynamic": ("a.py", {"a.py": "__import__('B'.lower())" + RUN, "b.py": ""}, "b.py"),
    "prompt": ("a.py", {"a.py": "open('prompts/p.md').read()" + RUN, "prompts/p.md": ""}, "prompts/p.md"),
    "module": ("pkg.a:run", {"pkg/__init__.py": "", "pkg/a.py": "from . import b" + RUN, "pkg/b.py": ""}, "pkg/b.py"),
    "command": (f"{PYTHON} a.py", {"a.py": "import b", "b.py": ""}, "b.py"),
    "command -m": (f"{PYTHON} -m pkg", {"pkg/__main__.py": "from . import b", "pkg/b.py": ""}, "pkg/b.py"),
    "shell": ("cmd:cd sub && sh a.sh", {"sub/a.sh": '. "$PWD/b.sh"', "sub/b.sh": ""}, "sub/b.sh"),
    "javascript": ("cmd:true a.js", {"a.js": "require('./lib')", "lib/index.js": ""}, "lib/index.js"),
}


@pytest.fixture
def start(small_suite, tmp_path, monkeypatch):
    """Write the files, and play a run that is then cut after its first episode."""
    monkeypatch.chdir(tmp_path)

    def start(agent, files, kept=1):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return cut(errands.run(small_suite, agent, out=tmp_path / "run").path, kept)

    return start


def cut(run, kept=1):
    for path in (run / "ledgers.jsonl", run / "verdicts.jsonl"):
        path.write_bytes(b"".join(path.read_bytes().splitlines(True)[:kept]))
    return run


@pytest.mark.parametrize(("agent", "files", "part"), AGENTS.values(), ids=AGENTS)
def test_a_change_to_any_part_of_the_agent_is_refused_until_it_is_undone(start, tmp_path, agent, files, part):
    run = start(agent, files)
    (tmp_path / part).write_text("X=1")
    with pytest.raises(errands.InputError, match=f"has changed since .* in {part}"):
        errands.resume(run)
    (tmp_path / part).write_text("")
    assert errands.resume(run).report()["unscored"] == 0


def test_a_module_that_a_function_uses_is_part_of_it(start, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_helper.py").write_text("def think(): pass")
    helper = importlib.import_module("own_helper")

    def agent(episode):
        helper.think()

    run = start(agent, {})
    (tmp_path / "own_helper.py").write_text("def think(): return 1")
    with pytest.raises(errands.InputError, match=r"own_helper\.py"):
        errands.resume(run, agent)


def test_what_the_agent_writes_or_never_uses_does_not_block_it(start, tmp_path):
    source = """def run(episode):
    for name in ("a.log", "old.txt", "new.json", "scratch.py"):
        with open(name, "a") as file:
            file.write("#")
"""
    run = start("a.py", {"a.py": source, "old.txt": "", "scratch.py": "", "other.py": ""})
    for _ in range(2):
        for name in ("other.py", "old.txt", "new.json"):
            with (tmp_path / name).open("a") as file:
                file.write("#")
        assert errands.resume(cut(run)).report()["unscored"] == 0


def test_a_part_may_change_while_nothing_is_scored(start, tmp_path):
    run = start("a.py", {"a.py": "import b" + RUN, "b.py": ""}, kept=0)
    (tmp_path / "b.py").write_text("X=1")
    assert errands.resume(run).report()["unscored"] == 0
    (tmp_path / "b.py").write_text("")
    with pytest.raises(errands.InputError, match="has changed"):
        errands.resume(run)


def test_a_run_with_no_record_of_the_parts_resumes(start):
    run = start("a.py", {"a.py": "import b" + RUN, "b.py": ""})
    (run / "agent.json").unlink()
    assert errands.resume(run).report()["unscored"] == 0


def test_two_runs_begun_in_one_second_get_a_folder_each(small_suite, tmp_path, monkeypatch):
    both, now = Barrier(2), datetime.now()

    class Clock:
        @staticmethod
        def now():
            return now

    def suite():
        both.wait()
        return small_suite

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "datetime", Clock)
    arguments = small_suite.definition, suite, "oracle", runner.RunOptions(), None
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(runner.start_run, *arguments, isolate=True) for _ in "ab"]
    assert len({run.result().path for run in runs}) == 2
