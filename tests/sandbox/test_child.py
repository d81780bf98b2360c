"""What holds for every child, confined or not."""

import os
import socket
import subprocess
import sys
import threading
import tracemalloc
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from errands.core.errors import InputError
from errands.sandbox import Limits
from errands.sandbox.rules import KB, MB
from tests.support.sandbox import PATIENCE, alive, begin, confined, eventually, output_of, python, run, shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the probes use Linux's own programs")


@pytest.fixture(params=["unconfined", "confined"])
def either(request):
    return confined() if request.param == "confined" else None


class Sleepers:
    """A script that leaves a child, a child in a session of its own, and a daemon whose parent has gone."""

    def __init__(self):
        self.seconds = f"60.{uuid.uuid4().int}"
        self.script = f"sleep {self.seconds} & setsid sleep {self.seconds} & (setsid sleep {self.seconds} &); "

    def running(self):
        return alive(p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", self.seconds])

    def all_three(self):
        return eventually(lambda: len(found := self.running()) == 3 and found)


def test_status_and_both_streams_come_back(either):
    ended, output = run(shell("echo out; echo err >/dev/stderr; exit 3"), either)
    assert (ended.status, ended.stopped, ended.ok, output) == (3, None, False, "out\nerr\n")
    assert ended.reason == "exited with status 3"


def test_a_crash_names_its_signal(either):
    ended, _ = run(shell("kill -SEGV $$"), either)
    assert (ended.status, ended.reason) == (139, "exited with status 139 (SIGSEGV)")


def test_a_missing_program_is_the_programs_failure(either):
    ended, output = run(["no-such-program"], either)
    assert ended.status == 127
    assert "no-such-program" in output


def test_arguments_arrive_untouched(either):
    words = ["", "two words", "$HOME", "'\"`", "--bind", "naïve\n"]
    assert output_of(["printf", "[%s]", *words], either) == "".join(f"[{word}]" for word in words)


def test_large_input_arrives_whole_and_need_not_be_read(either):
    assert output_of(shell("cat /dev/stdin | wc -c"), either, stdin=b"x" * MB).strip() == str(MB)
    assert run(["true"], either, stdin=b"x" * MB)[0].ok


def test_only_the_given_environment_is_passed(either, monkeypatch):
    monkeypatch.setenv("PLANTED", "secret")
    assert output_of(shell('echo "$GIVEN/$PLANTED"'), either, env={"GIVEN": "a b=c"}) == "a b=c/\n"


def test_it_talks_over_an_inherited_socket_which_ends_with_it(either):
    ours, theirs = socket.socketpair()
    code = "import os, sys; fd = int(sys.argv[1]); os.write(fd, os.read(fd, 9).upper())"
    with ours, begin(python(code, theirs.fileno()), either, pass_fds=[theirs.fileno()]):
        theirs.close()
        ours.settimeout(PATIENCE)
        ours.sendall(b"ping")
        assert (ours.recv(9), ours.recv(9)) == (b"PING", b"")


def test_a_descriptor_that_was_not_passed_is_not_inherited(either, tmp_path):
    with (tmp_path / "marker").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        listing = ["ls", "-l", "/proc/self/fd/"]
        assert "marker" in output_of(listing, either, pass_fds=[file.fileno()])
        assert "marker" not in output_of(listing, either)


def test_a_hang_is_waited_out_then_killed_with_its_whole_tree(either):
    sleepers = Sleepers()
    with begin(shell(sleepers.script + "wait"), either) as child:
        started = sleepers.all_three()
        assert child.wait(0.01) is None
        ended = child.kill()
        assert not alive(started)
    assert (ended.status, ended.stopped) == (137, "killed")
    assert child.kill() == child.wait() == ended


def test_what_a_program_leaves_behind_ends_with_it(either):
    sleepers = Sleepers()
    go, says_go = os.pipe()
    with begin(
        shell(sleepers.script + f"exec {sys.executable} -Sc 'open({go}).read()'"), either, pass_fds=[go]
    ) as child:
        started = sleepers.all_three()
        os.close(go)
        os.close(says_go)
        assert child.wait(PATIENCE).ok
        assert not alive(started)


def test_killing_one_child_spares_another(either):
    with begin(["sleep", "60"], either) as first, begin(["sleep", "60"], either) as second:
        first.kill()
        assert second.wait(0.05) is None


def test_a_child_outlives_the_thread_that_started_it(either):
    with ThreadPoolExecutor(1) as pool:
        child = pool.submit(begin, ["sleep", "60"], either).result()
    with child:
        assert child.wait(0.1) is None


PARENT = """
import os, sys, threading
from errands.sandbox import Confinement, start
options = {"env": {}, "confinement": Confinement() if sys.argv[2] == "True" else None}
thread = threading.Thread(target=start, args=[["sh", "-c", sys.argv[1]]], kwargs=options)
thread.start()
thread.join()
if os.fork():  # The fork outlives its parent, as a pool's worker would.
    print(flush=True)
sys.stdin.read()
"""


def test_the_whole_tree_dies_when_the_parent_is_killed(either):
    sleepers = Sleepers()
    command = python(PARENT, sleepers.script + "wait", either is not None)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        started = sleepers.all_three()
        parent.kill()
        assert eventually(lambda: not alive(started))


def test_a_flood_is_stopped_and_costs_little_memory(either):
    run(["true"], either)  # Imports are not the flood's cost.
    tracemalloc.start()
    ended, output = run(["yes"], either, limits=Limits(output_kept=KB, output_allowed=32 * MB))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (ended.stopped, ended.reason) == ("output", "was stopped for writing more than 32 MB of output")
    assert len(output) == KB
    assert peak < 4 * MB


@pytest.mark.parametrize(("text", "stopped"), [("0123456789", None), ("0123456789!", "output")])
def test_the_allowance_is_exact_even_for_a_program_that_ends_first(either, text, stopped):
    ended, output = run(["printf", text], either, limits=Limits(output_kept=4, output_allowed=10))
    assert (ended.stopped, output) == (stopped, text[-4:])


def test_a_reset_renews_the_allowance_and_parts_one_episodes_output_from_the_next(either):
    ours, theirs = socket.socketpair()
    code = """
import os, sys
fd = int(sys.argv[1])
while letter := os.read(fd, 1):
    os.write(1, letter * 600)
    os.write(fd, b".")
"""
    limits = Limits(output_allowed=1000)
    with ours, theirs, begin(python(code, theirs.fileno()), either, pass_fds=[theirs.fileno()], limits=limits) as child:
        ours.settimeout(PATIENCE)
        for letter in "abcdef":
            ours.sendall(letter.encode())
            ours.recv(1)
            assert (child.output(), child.output_size()) == (letter * 600, 600)
            child.reset_output()
        ours.sendall(b"yz")
        assert child.wait(PATIENCE).stopped == "output"


def test_output_that_is_not_text_is_still_shown(either):
    assert output_of(["printf", r"\0a\377"], either) == "\0a\ufffd"


def test_many_starts_from_many_threads_leave_nothing_behind(either):
    me = psutil.Process()
    run(["true"], either)
    before = me.num_fds(), threading.active_count(), len(me.children())
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda n: output_of(["echo", str(n)], either), range(12)))
    assert outputs == [f"{n}\n" for n in range(12)]
    now = lambda: (me.num_fds(), threading.active_count(), len(me.children()))  # noqa: E731
    assert eventually(lambda: all(after <= earlier for after, earlier in zip(now(), before, strict=True)))


@pytest.mark.parametrize(
    ("argv", "options", "message"),
    [
        ([], {}, "command is empty"),
        (["echo", "a\0b"], {}, "NUL"),
        (["echo", "x" * 4 * MB], {}, "too long"),
        (["true"], {"env": {"A": "b\0--bind"}}, "variable 'A'"),
        (["true"], {"env": {"A=B": "c"}}, "variable 'A=B'"),
    ],
    ids=["empty", "nul", "long", "value", "name"],
)
def test_a_bad_command_is_refused(either, argv, options, message):
    with pytest.raises(InputError, match=message):
        begin(argv, either, **options)


def test_it_starts_in_the_given_folder_which_must_exist(either, tmp_path):
    assert output_of(["pwd"], either, cwd=tmp_path) == f"{tmp_path}\n"
    with pytest.raises(InputError, match="no such folder"):
        begin(["pwd"], either, cwd=tmp_path / "absent")
