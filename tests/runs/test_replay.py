import pytest

import errands as api
from errands.runs.replay import replay
from tests.support.command import errands, errands_json


@pytest.fixture
def run(small_suite, tmp_path):
    return api.run(small_suite, "oracle", out=tmp_path / "run").path


def edit(path, old, new):
    """Of the same length, so that the offsets still hold."""
    text = path.read_bytes()
    assert old in text
    assert len(old) == len(new)
    path.write_bytes(text.replace(old, new, 1))


def test_an_untouched_run_replays(run):
    assert errands_json("replay", run) == {"run": str(run), "episodes": 8, "ok": True, "differences": []}


@pytest.mark.parametrize(
    ("name", "old", "new", "told"),
    [
        ("verdicts.jsonl", b'"reward":1.0', b'"reward":0.5', "the verdict differs in: reward"),
        ("ledgers.jsonl", b'"currency":"USD"', b'"currency":"EUR"', "the ledger differs in: observation"),
        ("ledgers.jsonl", b'"kind":"told"', b'"kind":"told"'.replace(b"told", b"cold"), None),
    ],
)
def test_any_edit_fails_the_replay(run, name, old, new, told):
    edit(run / name, old, new)
    (difference,) = errands_json("replay", run, status=1)["differences"]
    assert told is None or difference["what"] == told


def test_an_episode_that_crashed_replays_as_far_as_it_went(small_suite, tmp_path):
    def agent(episode):
        episode.step([{"name": "search", "arguments": "{oops"}, {"name": "search", "args": {"query": "mug"}}])
        raise RuntimeError

    api.run(small_suite, agent, out=tmp_path)
    assert errands_json("replay", tmp_path)["ok"]


def test_one_task_is_shown_step_by_step_with_why_it_failed(small_suite, tmp_path):
    def agent(episode):
        episode.call("message", content="\x1b[2J[bold]Hello[/bold]")

    task = next(task for task in small_suite.tasks if task.family == "clarify")
    api.run(small_suite, agent, out=tmp_path)
    shown = errands("replay", tmp_path, "--task", task.id).stdout
    assert task.goal_text in shown
    assert task.requirement("need").predicate.value in shown
    assert "[bold]Hello[/bold]" in shown
    assert "\x1b" not in shown
    assert "neither ordered nor abstained" in shown


def test_a_suite_that_has_lost_any_file_is_one_error_and_no_difference(run):
    for path in [path for path in (run / "suite").rglob("*") if path.is_file()] + [run / "suite"]:
        aside = path.rename(run / "aside")
        with pytest.raises(api.InputError):
            replay(stored := api.load_run(run), list(stored.results().values()))
        aside.rename(path)
