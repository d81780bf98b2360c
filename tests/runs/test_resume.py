import json
import random
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

import errands as api
from errands.runs.writer import RunWriter
from tests.support.command import (
    COMMAND,
    agent_file,
    environment,
    errands,
    errands_json,
    knowing_agent,
    launch,
    verdict_lines,
    wait_until,
)

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def each_episode_once(run):
    """Every line of both files is whole, and no episode is in either twice."""
    for name in ("verdicts.jsonl", "ledgers.jsonl"):
        jobs = [(row["task_id"], row["repeat"]) for row in map(json.loads, (run / name).read_bytes().splitlines())]
        assert len(jobs) == len(set(jobs))
    return len(jobs)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_results_do_not_depend_on_jobs(small_suite, tmp_path, method):
    alone = api.run(small_suite, out=tmp_path / "alone", repeats=3)
    errands(
        "run", small_suite.folder, "--jobs", 3, "--repeats", 3, "--out", tmp_path / "three", ERRANDS_START_METHOD=method
    )
    assert api.load_run(tmp_path / "three").verdicts() == alone.verdicts()


@posix
@pytest.mark.parametrize(("kind", "kills"), [("built in", 20), ("file", 8)])
def test_after_many_kills_resume_gives_the_verdicts_of_an_unbroken_run(small_suite, tmp_path, kind, kills):
    if kind == "file":  # It passes some tasks and fails others, and takes long enough to be caught in the act.
        agent, repeats = knowing_agent(tmp_path, small_suite, "time.sleep(0.01)\ncalls = calls[: 20 - 3 * index]"), 20
    else:
        agent, repeats = "oracle", 400
    out, rng = tmp_path / "broken", random.Random(kind)
    command = ["run", small_suite.folder, "--agent", agent, "--repeats", repeats, "--jobs", 2, "--out", out]
    for kill in range(kills):
        process, before = launch(*(["resume", out] if kill else command)), verdict_lines(out)
        if kill % 4 == 3:
            time.sleep(rng.uniform(0, 0.6))  # While it starts up and mends the files.
        else:
            wait_until(lambda before=before: verdict_lines(out) > before, process)
            time.sleep(rng.uniform(0, 0.01))
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.communicate()
        assert process.returncode == -signal.SIGKILL
        wait_until(lambda children=children: not any(map(is_running, children)))
    assert verdict_lines(out) < 8 * repeats
    errands("resume", out)
    unbroken = api.run(small_suite, agent, out=tmp_path / "unbroken").verdicts()
    assert api.load_run(out).verdicts() == {
        (task, n): unbroken[task, 0] for task, _ in unbroken for n in range(repeats)
    }
    assert each_episode_once(out) == 8 * repeats


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_wherever_the_files_are_cut_nothing_is_lost_or_played_twice(small_suite, tmp_path):
    played = []

    def agent(episode):
        played.append(episode.call("inspect_cart"))

    whole = api.run(small_suite, agent, out=tmp_path / "whole")
    ledgers, verdicts = (
        (whole.path / name).read_bytes().splitlines(True) for name in ("ledgers.jsonl", "verdicts.jsonl")
    )
    cuts = {
        "in a ledger": (b"".join(ledgers[:3]) + ledgers[3][:50], b"".join(verdicts[:3]), 5),
        "before grading": (b"".join(ledgers[:4]), b"".join(verdicts[:3]), 4),
        "in a verdict": (b"".join(ledgers[:4]), b"".join(verdicts[:3]) + verdicts[3][:-1], 4),
    }
    for name, (kept_ledgers, kept_verdicts, still_to_play) in cuts.items():
        out = shutil.copytree(whole.path, tmp_path / name)
        (out / "ledgers.jsonl").write_bytes(kept_ledgers)
        (out / "verdicts.jsonl").write_bytes(kept_verdicts)
        assert api.load_run(out).report()["unscored"] == 5
        played.clear()
        assert api.resume(out, agent).verdicts() == whole.verdicts()
        assert (len(played), each_episode_once(out)) == (still_to_play, 8)


@posix
def test_ctrl_c_leaves_a_run_that_can_be_resumed_and_blames_no_agent(small_suite, tmp_path):
    go, out = tmp_path / "go", tmp_path / "run"
    agent = knowing_agent(
        tmp_path, small_suite, f"while index > 2 and not os.path.exists({str(go)!r}): time.sleep(0.01)"
    )
    process = launch("run", small_suite.folder, "--agent", agent, "--jobs", 2, "--out", out)
    wait_until(lambda: verdict_lines(out) == 3, process)
    assert "another process" in errands("resume", out, status=2).stderr
    process.send_signal(signal.SIGINT)
    _, stderr = process.communicate()
    assert (process.returncode, stderr) == (1, f"warning: Interrupted. To finish the run: errands resume {out}\n")
    assert errands_json("report", out)["outcomes"] == {"completed": 3}
    go.touch()
    assert errands_json("resume", out)["outcomes"] == {"completed": 8}


@posix
def test_a_worker_process_that_is_killed_costs_no_episode(small_suite, tmp_path):
    process = launch(
        "run", small_suite.folder, "--agent", "oracle", "--repeats", 100, "--jobs", 2, "--out", tmp_path, "--json"
    )
    wait_until(lambda: verdict_lines(tmp_path) > 0, process)
    psutil.Process(process.pid).children()[0].kill()
    stdout, stderr = process.communicate()
    assert "a worker process ended" in stderr
    assert (process.returncode, json.loads(stdout)["outcomes"]) == (0, {"completed": 800})


def test_a_second_writer_in_the_same_process_is_refused(small_suite, tmp_path):
    run = api.run(small_suite, "oracle", out=tmp_path)
    with RunWriter(run), pytest.raises(api.InputError, match="being written"):
        api.resume(run)
    assert api.resume(run).report()["episodes"] == 8


def test_resume_refuses_a_changed_agent_or_suite(small_suite, tmp_path):
    agent = agent_file(tmp_path, "def run(episode): pass")
    run = api.run(small_suite, agent, out=tmp_path / "run")
    agent.write_text("def run(episode): episode.call('inspect_cart')")
    with pytest.raises(api.InputError, match=r"agent\.py has changed"):
        api.resume(run)
    shutil.rmtree(run.path / "suite")
    api.compose(n=2, seed=12, out=run.path / "suite")
    with pytest.raises(api.InputError, match="not the suite that this run began with"):
        api.resume(run)


def test_an_agent_that_has_moved_is_taken_if_it_is_the_same(small_suite, tmp_path):
    agent = knowing_agent(tmp_path, small_suite)
    out = api.run(small_suite, agent, out=tmp_path / "run").path
    for name in ("ledgers.jsonl", "verdicts.jsonl"):
        (out / name).write_bytes(b"")
    moved = agent.rename(tmp_path / "moved.py")
    with pytest.raises(api.InputError, match="--agent"):
        api.resume(out)
    with pytest.raises(api.InputError, match="has changed"):
        api.resume(out, "oracle")
    assert errands_json("resume", out, "--agent", moved)["gate"]["passed"] == 8


def test_a_run_can_be_moved_and_outlives_its_suite_and_the_cache(small_suite, tmp_path):
    suite = shutil.copytree(small_suite.folder, tmp_path / "suite")
    run = api.run(suite, out=tmp_path / "run")
    shutil.rmtree(suite)
    moved = run.path.rename(tmp_path / "elsewhere")
    assert errands_json("replay", moved, ERRANDS_CACHE=tmp_path / "cache")["episodes"] == 8


@posix
def test_a_full_disk_gives_a_clear_error_and_a_run_that_can_be_resumed(small_suite, tmp_path):
    import resource

    out = api.run(small_suite, "oracle", out=tmp_path / "run").path
    for name in ("ledgers.jsonl", "verdicts.jsonl"):
        (out / name).write_bytes(b"")
    done = subprocess.run(
        [*COMMAND, "resume", out],
        env=environment(PYTHONDONTWRITEBYTECODE=1),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)),
    )
    assert done.returncode == 1
    fix = f"make room, then run `errands resume {out}`"
    assert done.stderr == f"error: cannot write to {out}/ledgers.jsonl: File too large; {fix}\n"
    assert each_episode_once(out) < 8
    assert errands_json("resume", out)["gate"] == {"passed": 8, "graded": 8}


def test_a_script_with_no_main_guard_runs_once_when_its_workers_are_spawned(small_suite, tmp_path):
    script = f"import errands\nprint(errands.run({str(small_suite.folder)!r}, 'oracle', jobs=2).report()['gate'])"
    argv = [sys.executable, agent_file(tmp_path, script, "script.py")]
    done = subprocess.run(argv, cwd=tmp_path, env=environment(ERRANDS_START_METHOD="spawn"), capture_output=True)
    assert done.stdout == b"{'passed': 8, 'graded': 8}\n", done.stderr
