import os
import sys

import psutil
import pytest

from errands.core.errors import InputError
from errands.sandbox import Limits, launch, tree
from errands.sandbox.rules import KB, MB
from tests.support.sandbox import begin, confined, eventually, output_of, python, run, shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the probes use Linux's own programs")

SPAWN = """
import os
started = 0
try:
    while started < 24:
        os.posix_spawnp("sleep", ["sleep", "60"], {})
        started += 1
except BlockingIOError:
    pass
print(started, flush=True)
"""


@pytest.fixture(params=["unconfined", "confined"])
def either(request):
    return confined() if request.param == "confined" else None


@pytest.fixture
def watchful(monkeypatch):
    monkeypatch.setattr("errands.sandbox.child.MEMORY_CHECK_SECONDS", 0.02)


def test_one_huge_allocation_fails_at_once(either):
    size = 200 * MB + launch.RESERVED_MEMORY
    reserve = python(f"import mmap; mmap.mmap(-1, {size}, flags=mmap.MAP_PRIVATE)")  # Never touched, so it is free.
    assert run(reserve, either)[0].ok
    assert "Cannot allocate memory" in run(reserve, either, limits=Limits(memory=100 * MB))[1]


@pytest.mark.parametrize(
    "code",
    [
        "import os, time; os.fork(); os.fork(); held = b'x' * 25_000_000; time.sleep(60)",
        "import mmap, time; held = mmap.mmap(-1, 100_000_000); held[::4000] = b'x' * 25_000; time.sleep(60)",
    ],
    ids=["spread over processes", "shared"],
)
def test_memory_that_the_kernels_limit_misses_is_counted(either, watchful, code):
    ended, _ = run(python(code), either, limits=Limits(memory=64 * MB))
    assert (ended.stopped, ended.reason) == ("memory", "was stopped for using more than 64 MB of memory")


def test_memory_that_forks_share_is_counted_once(watchful):
    code = "import os, time; held = b'x' * 40_000_000; os.fork(); os.fork(); time.sleep(0.2)"
    assert run(python(code), limits=Limits(memory=100 * MB))[0].ok


def test_numpy_and_the_openai_sdk_work_within_a_modest_limit(either):
    pytest.importorskip("numpy")
    code = "import numpy, openai; openai.OpenAI(api_key='none'); print(int((numpy.eye(300) @ numpy.eye(300)).sum()))"
    assert output_of(python(code), either, limits=Limits(memory=300 * MB)) == "300\n"


def test_the_process_limit_binds():
    assert output_of(python(SPAWN), limits=Limits(processes=8)) == "24\n"
    assert output_of(python(SPAWN), confined(), limits=Limits(processes=8)) == "7\n"


def test_each_sandbox_has_its_own_count_of_processes():
    with begin(python(SPAWN + "os.wait()"), confined(), limits=Limits(processes=8)) as full:
        assert eventually(lambda: full.output().strip()) == "7"
        assert output_of(python(SPAWN), confined(), limits=Limits(processes=8)) == "7\n"


def test_a_file_cannot_grow_past_its_limit(either, tmp_path):
    write = shell("head -c 100000 /dev/zero >file")
    confinement = either and confined(writable=[tmp_path])
    assert not run(write, confinement, cwd=tmp_path, limits=Limits(file_size=8 * KB))[0].ok
    assert (tmp_path / "file").stat().st_size == 8 * KB
    assert run(write, confinement, cwd=tmp_path)[0].ok


@pytest.mark.parametrize("folder", ["/tmp", "$HOME", "/dev/shm"])
def test_temporary_folders_fill_up(folder):
    write = shell(f"head -c 2000000 /dev/zero >{folder}/file")
    assert run(write, confined())[0].ok
    assert "No space left" in run(write, confined(), limits=Limits(temp_size=MB))[1]


def test_a_program_cannot_raise_its_limits():
    code = "from resource import *\nfor kind in RLIMIT_DATA, RLIMIT_NPROC, RLIMIT_FSIZE:\n"
    code += "  try: setrlimit(kind, (getrlimit(kind)[1] + 1,) * 2)\n  except ValueError: print('refused')"
    assert output_of(python(code), confined()) == "refused\n" * 3


def test_a_limit_above_our_own_is_lowered_and_not_an_error():
    code = """
import resource
from errands.sandbox import Confinement, start
resource.setrlimit(resource.RLIMIT_FSIZE, (51200, 51200))
child = start(["sh", "-c", "ulimit -f"], env={}, confinement=Confinement())
child.wait()
print(child.output(), end="")
"""
    confined()
    assert output_of(python(code), env=os.environ) == "100\n"


@pytest.mark.parametrize("kernel_lists_children", [tree.KERNEL_LISTS_CHILDREN, False])
def test_a_family_is_found_with_or_without_the_kernels_help(monkeypatch, kernel_lists_children):
    monkeypatch.setattr(tree, "KERNEL_LISTS_CHILDREN", kernel_lists_children)
    with begin(shell("(sleep 60 & echo; wait) & wait")) as child:
        eventually(child.output)
        assert [member.pid for member in tree.family(child.pid)] == [
            child.pid,
            *(member.pid for member in psutil.Process(child.pid).children(recursive=True)),
        ]
        assert len(tree.family(child.pid)) == 3
    assert tree.family(child.pid) == []


@pytest.mark.parametrize("value", [0, -1, 1.5, "4G", None])
def test_a_limit_must_be_a_positive_whole_number(value):
    with pytest.raises(InputError, match="the memory limit must be"):
        Limits(memory=value)
