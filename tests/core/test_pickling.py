import pickle
import shutil
import subprocess
import sys

import pytest

import errands
from tests.support.command import environment
from tests.support.own_kind import kind_file

PLAY = """
import pickle, sys
suite = pickle.load(sys.stdin.buffer)
verdict = suite.play(suite.tasks[0].id, suite.tasks[0].solution).verdict()
print(suite.digest, verdict.reward, "check:short" in verdict.checks)
"""


def played_elsewhere(pickled, tmp_path):
    """In a process with an empty cache, as on another machine."""
    env = environment(ERRANDS_CACHE=tmp_path / "other-cache")
    done = subprocess.run([sys.executable, "-c", PLAY], input=pickled, env=env, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().split()


@pytest.mark.parametrize("kind", ["shop", "retail", "desk"])
def test_a_suite_comes_back_from_a_pickle_whole(kind):
    suite = errands.compose(n=2, kind=kind)
    again = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(suite))))
    assert (type(again), again.digest) == (type(suite), suite.digest)
    assert [task.to_dict() for task in again.tasks] == [task.to_dict() for task in suite.tasks]


def test_a_pickle_needs_neither_the_folder_nor_the_cache(tmp_path):
    errands.compose(n=1, out=tmp_path / "suite")
    suite = errands.load_suite(tmp_path / "suite")
    pickled = pickle.dumps(suite)
    shutil.rmtree(tmp_path / "suite")
    assert played_elsewhere(pickled, tmp_path) == [suite.digest, "1.0", "False"]


def test_a_pickle_carries_a_users_kind_and_checks(tmp_path):
    (check := tmp_path / "short.py").write_text("def check_short(task, ledger):\n    return len(ledger) < 50\n")
    suite = errands.compose(n=2, kind=(kind := kind_file(tmp_path)), check=check)
    pickled = pickle.dumps(suite)
    kind.unlink()
    check.unlink()
    assert played_elsewhere(pickled, tmp_path) == [suite.digest, "1.0", "True"]
