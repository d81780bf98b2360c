"""The docs' own code runs, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import errands, errands_json, knowing_model
from tests.support.endpoint import ScriptedEndpoint

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_a_reader_gets_from_nothing_to_a_score(tmp_path):
    (tmp_path / "my_agent.py").write_text(blocks("docs/tutorial.md", "python")[0])
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    first, _, second = blocks("docs/tutorial.md", "sh")
    shown = "".join(errands(*shlex.split(line)[1:], cwd=tmp_path).stdout for line in (first + second).splitlines())
    assert "my_agent.py passed 0 of 30" in shown
    assert "crashed" not in shown
    assert blocks("docs/tutorial.md", "console")[0] in shown


def test_the_kind_on_the_page_on_extending_keeps_its_contract(tmp_path):
    _, kind, test = blocks("docs/extending.md", "python")
    (tmp_path / "change.py").write_text(kind)
    done = subprocess.run([sys.executable, "-c", test], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_the_agent_on_a_model_plays_to_the_end(small_suite, tmp_path):
    (tmp_path / "my_agent.py").write_text(blocks("docs/agents.md", "python")[0])
    with ScriptedEndpoint(knowing_model(small_suite)) as server:
        flags = ["--agent", "my_agent.py", "--model", "scripted", "--base-url", server.url]
        assert errands_json("run", small_suite.folder, *flags, cwd=tmp_path)["gate"]["passed"] == 8


def test_the_python_example_runs(tmp_path):
    script = [sys.executable, "-c", blocks("docs/python.md", "python")[0]]
    done = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("{'did_not_finish': 16}\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], link
