"""Starting small programs, inside the sandbox or not, and seeing what became of them."""

import os
import sys
import time

import psutil
import pytest

from errands.core.errors import InputError
from errands.sandbox import Confinement, require_sandbox, start

PATIENCE = 30


def needs_sandbox():
    try:
        require_sandbox()
    except InputError as error:
        pytest.skip(str(error))


def confined(**rules):
    """A confinement, or a skip where the sandbox cannot start."""
    needs_sandbox()
    return Confinement(**rules)


def shell(script, *arguments):
    return ["/bin/sh", "-c", script, "sh", *map(str, arguments)]


def python(code, *arguments):
    return [sys.executable, "-c", code, *map(str, arguments)]


def begin(argv, confinement=None, **options):
    return start(argv, confinement=confinement, **{"env": {"PATH": os.defpath}, **options})


def run(argv, confinement=None, **options):
    """How the program ended, and what it wrote."""
    with begin(argv, confinement, **options) as child:
        ended = child.wait(PATIENCE)
        assert ended, f"still running: {child.output()}"
        return ended, child.output()


def output_of(argv, confinement=None, **options):
    ended, output = run(argv, confinement, **options)
    assert ended.ok, output
    return output


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def alive(processes):
    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if runs(process)]
