import subprocess
import sys

import pytest

import errands

AS_ON_WINDOWS = """
import sys
sys.modules.update(fcntl=None, resource=None)
from errands.cli.main import main
sys.platform = "win32"
main()
"""


def test_on_windows_a_command_points_to_wsl_in_one_line(tmp_path):
    done = subprocess.run([sys.executable, "-c", AS_ON_WINDOWS, "run"], capture_output=True, text=True, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert "WSL 2" in line


def test_on_windows_the_python_api_points_to_wsl(monkeypatch):
    refusal = pytest.raises(errands.InputError, match="WSL 2")
    with monkeypatch.context() as patch, refusal:
        patch.setattr(sys, "platform", "win32")
        errands.load_suite("suite")
