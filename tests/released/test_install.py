"""Installs as a user would, with the newest dependencies and outside the checkout.

ERRANDS_TEST_PYTHONS="python3.11 python3.13" .venv/bin/pytest tests/released/test_install.py
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from errands.arena.pages.wheel import WHEEL_NAME, wheel

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "-q"]


@pytest.mark.opt_in
@pytest.mark.timeout(900)
@pytest.mark.parametrize("python", os.environ.get("ERRANDS_TEST_PYTHONS", "").split())
@pytest.mark.parametrize("source", ["wheel", "git", "arena"])
def test_an_install_runs_the_shop_and_retail_and_names_a_missing_extra(source, python, tmp_path):
    """An arena's wheel is the one that its front page offers. The git URL gives what is committed."""

    def run(*argv, status=0):
        env = os.environ | {"ERRANDS_CACHE": str(tmp_path / "cache")}
        done = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    if source == "wheel":
        run(*UV, "build", "--out-dir", "dist", ROOT)
    elif source == "arena":
        (tmp_path / "dist").mkdir()
        (tmp_path / "dist" / WHEEL_NAME).write_bytes(wheel())
    run(*UV, "venv", "--python", python, "env")
    run(*UV, "pip", "install", "--python", "env", next(tmp_path.glob("dist/*.whl"), f"git+{ROOT.as_uri()}"))
    errands = tmp_path / "env/bin/errands"
    report = json.loads(run(errands, "run", "--out", "run", "--json").stdout)
    assert (report["episodes"], report["unscored"]) == (90, 0)
    run(errands, "replay", "run")
    run(errands, "export", "run", "--format", "parquet", "--out", "dataset")
    assert (
        json.loads(run(errands, "report", "dataset", "--html", "page.html", "--json").stdout)["gate"] == report["gate"]
    )
    retail = json.loads(run(errands, "run", "--kind", "retail", "--out", "retail", "--json").stdout)
    assert (retail["kind"], retail["episodes"], retail["unscored"]) == ("retail", 70, 0)
    assert 0 < retail["pass_rate"]["mean"] < 1
    run(errands, "replay", "retail")
    assert "[arena]" in run(errands, "arena", "init", "arena", status=2).stderr
