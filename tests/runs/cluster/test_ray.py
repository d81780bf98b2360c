"""Ray calls out even with statistics off, so it starts only where there is no network but loopback.

The tests themselves are in `offline.py`, which this runs in such a place.
"""

import subprocess
import sys
from pathlib import Path

import pytest

import errands

OFFLINE = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "--die-with-parent"]


def test_runs_on_a_cluster(can_sandbox, tmp_path):
    inner = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--basetemp", tmp_path / "t"]
    done = subprocess.run([*OFFLINE, *inner, Path(__file__).with_name("offline.py")], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("options", "why"),
    [({"executor": "rya"}, "ray"), ({"address": "127.0.0.1:6379"}, "add --executor ray")],
)
def test_a_wrong_choice_is_refused_before_ray_is_started(tmp_path, options, why):
    with pytest.raises(errands.InputError, match=why):
        errands.run(out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
