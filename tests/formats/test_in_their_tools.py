"""Exports, opened by the real Harbor and the real `datasets`."""

import hashlib
import json
import os
import re
import socket
import subprocess
import zipfile
from pathlib import Path

import httpx2
import pytest

import errands
from tests.support.archives import write_json
from tests.support.command import wait_until

VALIDATE = """
import json, pathlib, sys
from harbor.models.job.config import JobConfig
from harbor.models.job.result import JobResult
from harbor.models.trajectories import Trajectory
from harbor.models.trial.config import TrialConfig
from harbor.models.trial.result import TrialResult

models = {
    "*/result.json": JobResult, "*/config.json": JobConfig,
    "*/*/result.json": TrialResult, "*/*/config.json": TrialConfig,
    "*/*/agent/trajectory.json": Trajectory, "*/*/agent/inference-trajectory.json": Trajectory,
}
root = pathlib.Path(sys.argv[1])
print(json.dumps([len([m.model_validate_json(p.read_text()) for p in root.glob(g)]) for g, m in models.items()]))
"""
SUBSETS = ("trajectories", "inference_trajectories", "tasks", "episodes", "runs", "agents")


@pytest.fixture(scope="module")
def harbor(tmp_path_factory):
    """The `bin` folder of Harbor's own environment, and the variables to run it with."""
    folder = Path(os.environ.get("ERRANDS_TEST_HARBOR") or Path(__file__).parents[2] / ".venv/harbor") / "bin"
    if not (folder / "harbor").exists():
        pytest.skip("needs Harbor; run `make harbor`")
    quiet = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    return folder, {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("home")), **quiet}


@pytest.fixture(scope="module")
def jobs(model_run, oracle_run, desk_run, shared, tmp_path_factory):
    """Ours of both kinds, and other people's trajectories that have been through an import."""
    out = tmp_path_factory.mktemp("harbor") / "jobs"
    errands.export_runs(
        [model_run, oracle_run, desk_run, shared / "data/atif"], out, format="harbor", with_attachment_content=True
    )
    return out


def test_every_file_passes_harbors_own_models(harbor, jobs):
    folder, env = harbor
    done = subprocess.run([folder / "python", "-c", VALIDATE, jobs], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [8, 8, 35, 35, 35, 27]


def test_harbor_view_serves_the_job_a_trial_its_reward_and_its_trajectory(harbor, jobs, model_run, tmp_path):
    folder, env = harbor
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    argv = [folder / "harbor", "view", jobs, "--jobs", "--host", "127.0.0.1", "--port", str(port), "--no-build"]
    log = tmp_path / "log"
    with log.open("w") as out, subprocess.Popen(argv, env=env, stdout=out, stderr=out) as server:
        try:
            wait_until(lambda: re.search(rf"running on http://127.0.0.1:{port}", log.read_text()), server)
            assert server.poll() is None, log.read_text()
            with httpx2.Client(base_url=f"http://127.0.0.1:{port}/api/jobs", trust_env=False, timeout=60) as client:
                listed = client.get(str(client.base_url).rstrip("/")).json()["items"]
                trials = client.get("modelled/trials").json()["items"]
                best = max(trials, key=lambda trial: trial["reward"])
                trial = client.get(f"modelled/trials/{best['name']}").json()
                trajectory = client.get(f"modelled/trials/{best['name']}/trajectory").json()
                verifier = client.get(f"modelled/trials/{best['name']}/verifier-output").json()
        finally:
            server.terminate()
    assert {job["name"]: job["n_total_trials"] for job in listed}.items() >= {"modelled": 16, "desk": 6}.items()
    rewards = sorted((task_id, verdict.reward) for (task_id, _), verdict in model_run.verdicts().items())
    assert sorted((each["task_name"], each["reward"]) for each in trials) == rewards
    assert trial["verifier_result"]["rewards"] == verifier["reward"] == {"reward": 1.0}
    made = [each["function_name"] for step in trajectory["steps"] for each in step.get("tool_calls", ())]
    assert made == [each["name"] for each in model_run.suite.task(best["task_name"]).solution]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    cache = tmp_path_factory.mktemp("datasets")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"HF_HOME": cache, "HF_HUB_OFFLINE": 1, "HF_HUB_DISABLE_TELEMETRY": 1}.items():
            patch.setenv(name, str(value))
        import datasets

        yield lambda path, *name, **how: list(datasets.load_dataset(str(path), *name, split="sample", **how))


def test_datasets_loads_all_six_subsets_streaming_too_and_the_joins_hold(load, model_run, desk_run, tmp_path):
    errands.export_runs(
        [model_run, desk_run],
        out := tmp_path / "dataset",
        format="parquet",
        with_harbor=True,
        with_attachment_content=True,
    )
    rows = {name: load(out, name) for name in SUBSETS}
    assert rows == {name: load(out, name, streaming=True) for name in SUBSETS}
    assert load(out) == rows["trajectories"]
    assert [len(each) for each in rows.values()] == [22, 22, 11, 22, 2, 2]
    episodes = {row["episode_id"]: row for row in rows["episodes"]}
    assert {row["task_id"] for row in episodes.values()} == {row["task_id"] for row in rows["tasks"]}
    assert {(row["eval_run_id"], row["agent_version_id"]) for row in episodes.values()} == {
        (row["run_id"], row["agent_version_id"]) for row in rows["runs"]
    }
    assert {row["agent_version_id"] for row in rows["runs"]} == {row["agent_version_id"] for row in rows["agents"]}
    with zipfile.ZipFile(out / "harbor/recorded-jobs.zip") as packed:
        sources = [json.loads(packed.read(name)) for name in packed.namelist() if "/agent/" in name]
    sources = {each["trajectory_id"]: each for each in sources}
    for name, track in (("trajectories", "environment"), ("inference_trajectories", "inference")):
        for row in rows[name]:
            source, episode = sources[f"{row['episode_id']}/{track}"], episodes[row["episode_id"]]
            assert json.loads(row["atif_json"]) == source
            assert hashlib.sha256(row["atif_json"].encode()).hexdigest() in episode.values()
            assert [row[key] for key in ("task_id", "eval_run_id", "outcome")] == [
                episode[key] for key in ("task_id", "eval_run_id", "outcome")
            ]
            assert [[json.loads(each["arguments_json"]) for each in step["tool_calls"]] for step in row["steps"]] == [
                [each["arguments"] for each in step.get("tool_calls", ())] for step in source["steps"]
            ]
    shop = [row for row in episodes.values() if row["eval_run_id"] == model_run.manifest.id]
    endings = {(row["outcome"], row["verdict_correct"], row["aggregate_reward"]) for row in shop}
    assert endings == {("completed", True, 1.0), ("completed", False, None), ("agent_error", None, None)}


def test_two_exports_of_one_name_do_not_share_their_rows(load, model_run, oracle_run, tmp_path):
    for place, run in (("a", model_run), ("b", oracle_run)):
        errands.export_runs(run, tmp_path / place / "dataset", format="parquet")
    assert [len(load(tmp_path / place / "dataset", "episodes")) for place in "ab"] == [16, 8]
    assert "inference_trajectories" not in (tmp_path / "b/dataset/README.md").read_text()


def test_a_subset_whose_columns_are_all_null_loads(load, tmp_path):
    source = write_json(tmp_path / "bare.json", {"schema_version": "ATIF-v1.0", "steps": []})
    errands.export_runs(source, tmp_path / "bare", format="parquet")
    assert [row["aggregate_reward"] for row in load(tmp_path / "bare", "episodes", streaming=True)] == [None]
