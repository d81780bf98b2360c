import json

import pytest
from typer.testing import CliRunner

import errands
from errands.cli.main import build_app
from tests.support import command
from tests.support.scores import scored_run

SCORES = {
    "old": [1] * 10 + [0] * 30,
    "new": [0] + [1] * 29 + [0] * 10,
    "near": [0] + [1] * 12 + [0] * 27,
    "down": ["environment_error"] * 40,
}


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, scores in SCORES.items():
        scored_run(tmp_path / name, scores)


def compare(words, status=0):
    done = CliRunner().invoke(build_app(["compare"]), ["compare", *words.split()], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def rows(words):
    return [" ".join(row.split()) for row in compare(words).stdout.splitlines()]


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("old new", "new is better than old: its pass rate is 47.5 points higher."),
        ("new old", "old is worse than new: its pass rate is 47.5 points lower."),
        ("old near", "No clear difference: the pass rate of near is 5.0 points higher than that of old, which could"),
        ("old old", "No difference was found"),
        ("old down", "No answer yet"),
        ("old new near down", "new is better than old. near is not clearly different from it."),
        ("down new near", "No answer yet"),
    ],
)
def test_the_answer_comes_first(words, answer):
    assert rows(words)[0].startswith(answer)


def test_an_unclear_result_says_how_many_tasks_would_settle_it():
    shown = rows("old near")
    assert "about 314 tasks would settle it" in shown[1]
    assert "Of 40 tasks, near won 3, lost 1 and tied 36." in shown
    assert shown[-1] == "See a loss: errands replay near --task t0"


def test_three_runs_make_an_ablation_table(tmp_path):
    for name, score, seconds in (("direct", 0.5, 60), ("verify", 0.5, 90), ("full", 0.75, 120)):
        scored_run(tmp_path / name, [score] * 30, kind="desk", seconds=seconds)
    assert rows("direct verify full")[2:6] == [
        "run score latency difference 95% interval p won lost",
        "direct 0.500 60.0 s baseline",
        "verify 0.500 90.0 s 0 -0.114 to +0.114 1.000 0 0 unclear",
        "full 0.750 120.0 s +0.250 +0.190 to +0.253 <0.001 30 0 better",
    ]


@pytest.mark.parametrize(("words", "status"), [("old new", 0), ("near old", 0), ("new old", 1), ("old new down", 1)])
def test_the_gate_sets_the_status_and_says_what_the_suite_can_detect(words, status):
    said = compare(f"{words} --fail-if-worse 0.05", status).stderr
    assert f"--fail-if-worse 0.05 is {'missed' if status else 'met'}" in said
    assert "The smallest gap that 40 tasks can detect is about" in said


@pytest.mark.parametrize("margin", ["5", "-0.1", "nan"])
def test_a_margin_is_from_0_to_1(margin):
    assert "write 5 points as 0.05" in compare(f"old new --fail-if-worse {margin}", status=2).stderr


def test_json_alone_goes_to_standard_output():
    done = command.errands("compare", "new", "old", "down", "--json", "--fail-if-worse", 0, status=1)
    assert json.loads(done.stdout) == errands.compare("new", "old", "down")
    assert "warning: down has 40 unscored episodes" in done.stderr
