from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

import errands
from errands.cli.main import build_app
from errands.core.errors import InputError
from tests.support.scores import scored_run


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scored_run(tmp_path / "old", [1] * 30 + [0] * 10)
    scored_run(tmp_path / "near", [0] + [1] * 29 + [0] * 10)
    scored_run(tmp_path / "worse", [0] * 20 + [1] * 11 + [0] * 9)


def written(words, status=0):
    words = [*words.split(), "--junit", "out/junit.xml", "--markdown", "out/page.md"]
    done = CliRunner().invoke(build_app(words[:1]), words, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return ElementTree.parse("out/junit.xml").getroot(), Path("out/page.md").read_text()


def counts(root):
    assert int(root.get("failures")) == len(root.findall("testsuite/testcase/failure"))
    return [int(root.get(name)) for name in ("tests", "failures", "errors")]


def test_each_episode_is_a_test_and_an_unscored_one_is_an_error(tmp_path):
    scored_run(tmp_path / "mixed", [[1, 1], [1, 0], ["agent_error", "environment_error"]])
    root, page = written("report mixed")
    assert counts(root) == [6, 2, 1]
    assert root.find("testsuite/testcase[error]").get("name") == "t2 (repeat 1)"
    assert "agent: pass rate 50.0%" in page
    assert "**1 episode unscored**" in page


def test_an_unfinished_run_is_not_green(tmp_path):
    verdicts = tmp_path / "old" / "verdicts.jsonl"
    verdicts.write_text("".join(verdicts.read_text().splitlines(keepends=True)[:5]))
    assert counts(written("report old")[0]) == [6, 0, 1]


def test_an_agents_error_stays_text_and_loses_its_keys(small_suite, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", key := "sk-0123456789abcdefghijklmn")

    def crash(episode):
        raise ValueError(f"<img src=x> | [a](http://b) \x1b[31m {key}")

    errands.run(small_suite, crash, out="crashed")
    root, page = written("report crashed")
    assert counts(root) == [8, 8, 0]
    assert "<img src=x>" in root.find("testsuite/testcase/failure").get("message")
    html = MarkdownIt("commonmark").enable("table").render(page)
    assert "&lt;img src=x&gt; | [a](http://b)" in html
    assert key not in page + Path("out/junit.xml").read_text()


@pytest.mark.parametrize(
    ("words", "status", "failures", "heading"),
    [
        ("old near --fail-if-worse 0.05", 0, 0, "is met"),
        ("old near", 0, 1, "No clear difference"),
        ("old worse --fail-if-worse 0.05", 1, 22, "is missed"),
        ("worse old", 0, 1, "old is better than worse"),
    ],
)
def test_a_lost_task_fails_unless_the_gate_is_met(words, status, failures, heading):
    root, page = written(f"compare {words}", status)
    assert counts(root)[1] == failures
    assert heading in page.splitlines()[2]
    assert "| t" in page.partition("| Lost |")[2]


def test_only_its_own_files_are_written_over():
    written("report old")
    assert counts(written("report worse")[0]) == [40, 29, 0]
    Path("out/page.md").write_text("My notes")
    with pytest.raises(InputError, match="did not write"):
        written("report old")
    assert Path("out/page.md").read_text() == "My notes"
