import pytest

import errands
from errands.runs.replay import replay
from tests.support.endpoint import ScriptedEndpoint
from tests.support.judge import delivering, oneday_folder, row, scores

# Each has the episodes that it leaves without a score, and those that must be played again.
DAMAGE = {
    "cut in a line": (lambda lines: [*lines[:3], lines[3][:50]], 5, 5),
    "emptied": (lambda lines: [], 8, 8),
    "overwritten": (lambda lines: [*lines[:2], b"\0" * (len(lines[2]) - 1) + b"\n", *lines[3:]], 1, 1),
    "start lost": (lambda lines: [lines[0][7:], *lines[1:]], 8, 1),
}


@pytest.fixture
def played():
    return []


@pytest.fixture
def agent(played):
    return lambda episode: played.append(episode.call("inspect_cart"))


def rewrite(path, change):
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(True))))


@pytest.mark.parametrize(("change", "unscored", "again"), DAMAGE.values(), ids=DAMAGE)
def test_episodes_with_lost_ledgers_are_unscored_and_played_again(
    small_suite, tmp_path, agent, played, change, unscored, again
):
    run = errands.run(small_suite, agent, out=tmp_path / "run")
    whole = run.verdicts()
    rewrite(run.path / "ledgers.jsonl", change)
    assert run.report()["unscored"] == errands.compare(run.path, run.path)["runs"][0]["unscored"] == unscored
    played.clear()
    assert errands.resume(run, agent).verdicts() == whole
    assert (len(played), run.report()["unscored"], replay(run, run.standing())["ok"]) == (again, 0, True)


def test_a_damaged_verdict_is_graded_again_from_its_ledger(small_suite, tmp_path, agent, played):
    run = errands.run(small_suite, agent, out=tmp_path / "run")
    whole = run.verdicts()
    rewrite(run.path / "verdicts.jsonl", lambda lines: [b"{oops\n", *lines[1:]])
    assert (errands.resume(run, agent).verdicts(), len(played)) == (whole, 8)


def test_the_votes_on_a_lost_episode_do_not_score_its_replacement(tmp_path):
    agent, tasks = delivering(notes_md="42"), oneday_folder(tmp_path / "tasks", [row("t1"), row("t2")], None)
    with ScriptedEndpoint(lambda body: scores(True, False, False)) as server:
        run = errands.run(tasks, agent, out=tmp_path / "run", sandbox=False, judge=f"judge@{server.url}")
        rewrite(run.path / "ledgers.jsonl", lambda lines: lines[:1])
        assert run.report()["unscored"] == 1
        server.play(scores(True, True, False))
        report = errands.resume(run, agent).report()
    assert (report["unscored"], report["score"]["mean"]) == (0, 0.75)
