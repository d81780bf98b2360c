"""Starting workers leaves the program that asked for them as it was. Each script has a process of its own."""

import os
import subprocess
import sys

import pytest

PRELUDE = """
import multiprocessing, signal, sys, threading
from errands.core.processes import Pool, answer_calls

def use_pool():
    with Pool() as pool:
        pool.start(answer_calls)
        assert list(pool.map(abs, [-1])) == [(-1, 1)]
        print("forked" if pool.forks else "spawned")

def in_thread(target):
    thread = threading.Thread(target=target)
    thread.start()
    return thread
"""


@pytest.fixture
def output_of(tmp_path):
    def run(script, method=""):
        (tmp_path / "script.py").write_text(PRELUDE + script)
        environment = os.environ | {"ERRANDS_START_METHOD": method}
        done = subprocess.run([sys.executable, tmp_path / "script.py"], env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    return run


def test_a_program_with_threads_is_never_forked_and_can_still_choose_its_own_start_method(output_of):
    script = """
for _ in range(2):
    in_thread(use_pool).join()
multiprocessing.set_start_method("fork")
in_thread(use_pool).join()
print(multiprocessing.get_start_method())
"""
    assert output_of(script) == ["spawned", "spawned", "spawned", "fork"]


def test_a_program_that_has_chosen_not_to_fork_is_not_forked(output_of):
    assert output_of("multiprocessing.set_start_method('forkserver')\nuse_pool()") == ["spawned"]


def test_threads_that_start_workers_at_once_leave_the_main_module_in_place(output_of):
    script = """
main = sys.modules["__main__"]
first_in, second_in, first_out = (threading.Event() for _ in range(3))

class Pause:
    def __init__(self, reached, awaited):
        self.reached, self.awaited = reached, awaited

    def __reduce__(self):  # It is called in the midst of a start.
        self.reached.set()
        self.awaited.wait(1)
        return int, ()

def start(pause):
    with Pool() as pool:
        pool.start(slice, pause)
    first_out.set()

first = in_thread(lambda: start(Pause(first_in, second_in)))
first_in.wait()
start(Pause(second_in, first_out))
first.join()
print(sys.modules["__main__"] is main)
"""
    assert output_of(script, "spawn") == ["True"]


def test_ctrl_c_does_not_reach_a_worker_that_is_still_starting(output_of):
    script = """
from functools import partial
from operator import itemgetter

class Interrupting:
    def __reduce__(self):
        return signal.raise_signal, (signal.SIGINT,)

class InterruptedServe:
    def __reduce__(self):
        return itemgetter(1), ((Interrupting(), answer_calls),)

signal.signal(signal.SIGINT, signal.default_int_handler)
with Pool() as pool:
    pool.start(InterruptedServe())
    for _, blocked in pool.map(partial(signal.pthread_sigmask, signal.SIG_BLOCK), [()]):
        print(len(blocked), len(signal.pthread_sigmask(signal.SIG_BLOCK, ())))
"""
    assert output_of(script, "spawn") == ["0", "0"]
