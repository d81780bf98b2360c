"""What a confined program is cut off from, other than files, and how a sandbox fails."""

import errno
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from errands.core.errors import InputError
from errands.sandbox import Confinement, StartError, require_sandbox, seccomp
from tests.support.sandbox import begin, confined, needs_sandbox, output_of, python, run, shell

ROOT = Path(__file__).resolve().parents[2]


def test_the_environment_is_empty_but_for_what_is_passed(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "planted-key")
    names = {line.split("=")[0] for line in output_of(["env"], confined(), env={"GIVEN": "1"}).splitlines()}
    assert names - {"SHLVL", "_"} == {"GIVEN", "HOME", "PATH", "PWD"}
    assert "planted-key" not in output_of(shell("cat /proc/[0-9]*/environ"), confined())


def test_the_passed_environment_is_not_on_a_command_line():
    with begin(["sleep", "60"], confined(), env={"TOKEN": "planted-token"}) as child:
        assert "planted-token" not in str(psutil.Process(child.pid).cmdline())


def test_other_processes_are_out_of_sight_and_reach():
    with begin(["sleep", "60"]) as other:
        probe = shell(f"test -e /proc/{other.pid} || kill -0 {other.pid}")
        assert run(probe)[0].ok and not run(probe, confined())[0].ok


def test_a_program_is_not_root_and_has_no_capabilities():
    status = dict(line.split(":", 1) for line in output_of(["cat", "/proc/self/status"], confined()).splitlines())
    assert {int(status[name], 16) for name in ("CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb")} == {0}
    assert "0" not in status["Uid"].split() + status["Gid"].split()
    assert status["NoNewPrivs"].strip() == "1"


def test_a_program_cannot_make_itself_a_user_namespace():
    confinement = confined()
    assert run(["unshare", "--user", "true"])[0].ok
    assert "not permitted" in run(["unshare", "--user", "true"], confinement)[1]


def test_only_ordinary_socket_families_get_past_the_filter():
    confinement = confined()
    probe = python("import socket\ntry: socket.socket(200)\nexcept OSError as error: print(error.errno)")
    assert (int(output_of(probe)), int(output_of(probe, confinement))) == (errno.EAFNOSUPPORT, errno.EPERM)


def test_memory_that_no_limit_would_count_cannot_be_had():
    confinement = confined()
    number = seccomp.ABSENT["memfd_create"][seccomp.ARCHITECTURES[platform.machine()][1]]
    probe = python(f"import ctypes; print(ctypes.CDLL(None).syscall({number}, b'name', 0) > 0)")
    assert (output_of(probe), output_of(probe, confinement)) == ("True\n", "False\n")


def test_threads_pools_terminals_and_names_still_work():
    code = """
import asyncio, getpass, multiprocessing, os, socket
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(abs, [-1, -2]), asyncio.run(asyncio.to_thread(getpass.getuser)), socket.gethostbyname("localhost"))
os.openpty()
"""
    assert output_of(python(code), confined()) == "[1, 2] sandbox 127.0.0.1\n"


def test_a_program_that_imitates_a_failed_sandbox_is_still_a_failed_program():
    ended, output = run(shell("echo 'bwrap: No permissions to create new namespace' >&2; exit 1"), confined())
    assert ended.status == 1 and output.startswith("bwrap:")


@pytest.mark.parametrize("forwards", [{}, {8000: Path("unused")}])
def test_a_sandbox_that_cannot_be_built_raises_and_leaves_no_process(forwards):
    confinement = confined(hidden=[Path("/bin/sh")], forwards=forwards)
    before = set(psutil.Process().children())
    with pytest.raises(StartError, match=r"the sandbox cannot start: .*/bin/sh"):
        begin(["true"], confinement)
    assert set(psutil.Process().children()) <= before


@pytest.fixture
def check():
    """`require_sandbox` without its memory of success."""
    needs_sandbox()
    return require_sandbox.__wrapped__


def test_the_check_explains_a_missing_bubblewrap(check, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="bwrap is not on the PATH; install the bubblewrap package"):
        check()


def test_the_check_explains_another_system(check, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(InputError, match="it needs Linux; use a Linux machine"):
        check()
    with pytest.raises(StartError):
        begin(["true"], Confinement())


def test_the_check_explains_an_old_bubblewrap(check, monkeypatch, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: Unknown option --size' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"Unknown option --size; install bubblewrap 0\.8"):
        check()


def test_the_check_explains_refused_user_namespaces():
    """The sandbox itself is a place where they are refused."""
    confinement = confined(read_only=[bwrap := Path(shutil.which("bwrap"))])
    probe = python("import errands.sandbox as sandbox; sandbox.require_sandbox()")
    last_line = run(probe, confinement, env={"PATH": str(bwrap.parent)})[1].splitlines()[-1]
    assert "InputError: the sandbox cannot start: bwrap:" in last_line
    assert "user namespaces are refused here" in last_line


@pytest.mark.opt_in
def test_the_check_notices_a_root_whom_the_process_limit_does_not_bind(check, monkeypatch):
    if os.geteuid() != 0 or Path("/proc/self/uid_map").read_text().split()[1] != "0":
        pytest.skip("needs root")
    monkeypatch.setattr("errands.sandbox.root.must_step_down", lambda: False)
    with pytest.raises(InputError, match="process limit does not bind"):
        check()


@pytest.mark.opt_in
def test_all_of_this_holds_for_an_ordinary_user_too():
    """Root takes another path through the code, so under root these tests run a second time, as user 1000."""
    needs_sandbox()
    if os.geteuid() != 0:
        pytest.skip("needs root; the other tests have just run as an ordinary user")
    # In a mount namespace of its own, the user reaches an interpreter or a checkout that lies in a closed folder.
    needed = sorted({Path(sys.base_prefix), Path(sys.prefix), ROOT})
    closed = {Path("/tmp")} | {up for path in needed for up in path.parents if not up.stat().st_mode & 0o001}
    view = ["--dev-bind", "/", "/"]
    view += [word for folder in sorted(closed) for word in ("--perms", "1777", "--tmpfs", folder)]
    view += [word for path in needed for word in ("--dir", path, "--ro-bind", path, path)]
    user = ["setpriv", "--reuid=1000", "--regid=1000", "--clear-groups", "--inh-caps=-all"]
    same_for_any_user = "unconfined or openai or public or test_the_check or is_refused or whatever or runs_the_same"
    tests = [sys.executable, "-m", "pytest", "-pno:cacheprovider", "tests/sandbox", "-k", f"not ({same_for_any_user})"]
    env = {"PATH": os.environ["PATH"], "HOME": "/tmp/home", "ERRANDS_TEST_NO_SKIPS": "1"}
    result = subprocess.run(["bwrap", *view, *user, *tests], cwd=ROOT, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
