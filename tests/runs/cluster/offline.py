"""Runs on two real Ray nodes. `test_ray.py` starts this file in a network namespace. It refuses to run elsewhere."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager

import psutil
import pytest

import errands
from errands.runs.replay import replay
from tests.support.command import COMMAND, agent_file, environment, knowing_agent, wait_until
from tests.support.desk import in_turn, turn_of
from tests.support.endpoint import ScriptedEndpoint, call, dead_url, error
from tests.support.own_kind import crashing_suite, kind_file

KEY = "sk-for-the-nodes-0123456789"


@contextmanager
def kept_offline(home):
    """The environment in which Ray starts, for benchmarks/ray_nodes.py too. Yields the stub for its statistics."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Ray may start only where loopback is all there is"
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    # Ray's sockets need a short path.
    with (
        ScriptedEndpoint(error(404)) as stub,
        tempfile.TemporaryDirectory() as short,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_TMPDIR", short)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_REPORT_URL", stub.url)
        yield stub


@contextmanager
def two_nodes():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 80_000_000}
    quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300, "health_check_failure_threshold": 5}
    nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False, "_system_config": quick})
    try:
        nodes.add_node(**node)
        yield nodes
    finally:
        nodes.shutdown()


@pytest.fixture(scope="module", autouse=True)
def statistics_stub(private_cache, tmp_path_factory):
    with kept_offline(tmp_path_factory.mktemp("home")) as stub:
        yield stub


@pytest.fixture(scope="module")
def cluster(statistics_stub):
    with two_nodes() as nodes:
        yield nodes


class Writer:
    """The machine that writes the run. Its files are in `real`, which it alone sees, at `seen`."""

    def __init__(self, folder, address):
        self.real, self.seen, self.address = folder / "real", folder / "seen", address
        self.real.mkdir()
        self.seen.mkdir()

    def launch(self, *args, **env):
        alone = ["bwrap", "--dev-bind", "/", "/", "--bind", self.real, self.seen, "--chdir", self.seen]
        argv = [*alone, *COMMAND, *args, "--executor", "ray", "--address", self.address, "--json"]
        env = environment(ERRANDS_CACHE=self.seen / "cache", **env)
        return subprocess.Popen(
            list(map(str, argv)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env
        )

    def finish(self, process, status=0):
        out, self.said = process.communicate()
        assert process.returncode == status, self.said
        assert "Traceback" not in self.said
        return json.loads(out)

    def errands(self, *args, status=0, **env):
        return self.finish(self.launch(*args, **env), status)


@pytest.fixture
def writer(cluster, small_suite, tmp_path):
    machine = Writer(tmp_path, cluster.address)
    shutil.copytree(small_suite.folder, machine.real / "suite")
    return machine


def test_a_dead_address_is_named_at_once(tmp_path):
    with dead_url() as url, pytest.raises(errands.InputError, match=r"cannot join Ray at '127\.0\.0\.1:"):
        errands.run(executor="ray", address=url.split("/")[2], out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_with_no_address_a_private_cluster_stays_on_loopback_and_reports_to_nobody(
    small_suite, statistics_stub, tmp_path
):
    plays = {task.to_dict()["goal_text"]: task.solution for task in small_suite.tasks}

    def knowing(episode):
        hosts = {each.laddr.ip for each in psutil.net_connections() if each.status == psutil.CONN_LISTEN}
        assert hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}, hosts
        for step in plays[episode.request]:
            episode.call(step["name"], **step["args"])

    home = os.environ["HOME"]
    run = errands.run(small_suite, agent=knowing, executor="ray", jobs=1, out=tmp_path / "run")
    assert [(result.error, result.verdict.reward) for result in run.standing()] == [(None, 1)] * 8
    assert os.environ["HOME"] == home
    assert not statistics_stub.requests


def test_two_nodes_give_the_verdicts_of_a_local_run(writer, small_suite, tmp_path):
    writer.errands("run", "suite", "--repeats", 3, "--out", "run")
    far, near = errands.load_run(writer.real / "run"), errands.run(small_suite, repeats=3, out=tmp_path / "local")
    assert len(far.verdicts()) == 24
    assert far.verdicts() == near.verdicts()
    assert far.manifest.settings.jobs == 2
    assert replay(far, far.standing())["ok"]


def test_a_desk_run_goes_on_from_a_spent_cap_and_brings_its_files_home(writer):
    errands.compose(1, kind="desk", out=writer.real / "desk")
    appends = [call("run_shell", command=f"echo {n} >> output/log.txt") for n in range(4)]
    with ScriptedEndpoint(in_turn(*appends, call("finish", summary="Done.")), key=KEY) as server:
        model = "--agent", "react", "--model", "m", "--base-url", server.url, "--no-sandbox"  # It cannot nest here.
        first = writer.errands("run", "desk", *model, "--max-tokens", 240, "--out", "run", status=1, OPENAI_API_KEY=KEY)
        assert (first["unscored"], first["usage"]["calls"]) == (1, 2)
        last = writer.errands("resume", "run", "--max-tokens", 6000, OPENAI_API_KEY=KEY)
    assert (last["unscored"], last["usage"]["calls"]) == (0, 5)
    assert list(map(turn_of, server.bodies)) == [0, 1, 2, 3, 4]
    run = errands.load_run(writer.real / "run")
    (result,) = run.standing()
    assert [(run.path / "files" / file.sha256).read_text() for file in result.delivery.files] == ["0\n1\n2\n3\n"]
    assert not any(KEY.encode() in path.read_bytes() for path in run.path.rglob("*") if path.is_file())


def test_a_killed_worker_and_then_a_lost_node_change_no_verdict(writer, cluster, small_suite, tmp_path):
    agent_file(writer.real, f"MARKS = {str(tmp_path)!r}", "beside.py")
    agent = knowing_agent(
        writer.real,
        small_suite,
        """
        from pathlib import Path
        from beside import MARKS
        if index == 1 and not Path(MARKS, "killed").exists():
            Path(MARKS, "killed").touch()
            os.kill(os.getppid(), 9)  # The worker that started this agent.
        node = os.environ["RAY_RAYLET_PID"]
        while index > 1 and not Path(MARKS, "go-on-" + node).exists():
            Path(MARKS, "waiting-on-" + node).touch()
            time.sleep(0.05)
        """,
    )
    # Unconfined, the agent has the worker for its parent, and not bubblewrap.
    process = writer.launch("run", "suite", "--agent", agent.name, "--repeats", 2, "--no-sandbox", "--out", "run")
    wait_until(lambda: (tmp_path / "killed").exists() and len(list(tmp_path.glob("waiting-on-*"))) == 2, process)
    cluster.remove_node(*cluster.worker_nodes, allow_graceful=False)
    # A worker outlives its node for a moment, and could finish its jobs in it, so only the head's may go on.
    (raylet,) = cluster.head_node.all_processes["raylet"]
    (tmp_path / f"go-on-{raylet.process.pid}").touch()
    writer.finish(process)
    assert writer.said.count("a worker of the cluster was lost") > 4  # One worker has no more jobs than that.
    oracle = errands.run(small_suite, agent="oracle", repeats=2, out=tmp_path / "local")
    assert errands.load_run(writer.real / "run").verdicts() == oracle.verdicts()


def test_nodes_get_a_users_kind_as_it_is_now(cluster, tmp_path):
    writer = Writer(tmp_path, cluster.address)
    for name, changes, passed in (("first", [], 2), ("edited", [("hour == first", "hour != first")], 0)):
        kind_file(writer.real, *changes)
        tasks = ["first"] if changes else ["-n", 2]
        process = writer.launch("run", *tasks, "--kind", "meetings.py", "--agent", "oracle", "--out", name)
        assert writer.finish(process)["gate"] == {"passed": passed, "graded": 2}


def test_an_episode_that_ends_its_worker_costs_the_rest_of_its_batch_nothing(cluster, tmp_path):
    writer = Writer(tmp_path, cluster.address)
    crashing = crashing_suite(writer.real, 60, tmp_path)
    writer.errands("run", "suite", "--kind", "meetings.py", "--agent", "oracle", "--out", "run", status=1)
    results = errands.load_run(writer.real / "run").standing()
    assert (len(results), [result.task_id for result in results if not result.is_scored]) == (60, [crashing.id])
