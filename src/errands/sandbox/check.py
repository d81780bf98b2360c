"""Finding out, before any work is done, whether the sandbox can start here."""

import re
import sys
from functools import cache
from pathlib import Path

import msgspec

from errands.core.data import load_data
from errands.core.errors import InputError
from errands.sandbox.child import start
from errands.sandbox.launch import StartError
from errands.sandbox.rules import Confinement, Limits, Mask

PATIENCE_SECONDS = 60
UNLIMITED = 3
PROBE = f"""
import os
try:
    os.fork()
except BlockingIOError:
    os._exit(0)
os._exit({UNLIMITED})
"""


class Remedy(msgspec.Struct, frozen=True):
    pattern: str
    advice: str


@cache
def require_sandbox() -> None:
    """Raise InputError, with the cause and the fix, unless Python runs in the sandbox. Success is remembered."""
    try:
        _probe()
    except StartError as error:
        remedies = load_data(__file__, "remedies.toml", dict[str, list[Remedy]])["remedy"]
        advice = next(remedy.advice for remedy in remedies if re.search(remedy.pattern, str(error)))
        raise InputError(f"{str(error).rstrip('.')}; {advice}") from error


@cache
def can_mask() -> bool:
    """Whether bubblewrap can hide a folder from a program here. That asks less of a machine than the sandbox does."""
    try:
        with start(["/bin/sh", "-c", ":"], env={}, confinement=Mask([Path(__file__).parent])) as child:
            return (child.wait(PATIENCE_SECONDS) or child.kill()).ok
    except StartError:
        return False


def _probe() -> None:
    with start([sys.executable, "-c", PROBE], env={}, limits=Limits(processes=1), confinement=Confinement()) as child:
        ended = child.wait(PATIENCE_SECONDS) or child.kill()
    if ended.status == UNLIMITED:
        raise StartError("the sandbox cannot start: its process limit does not bind this user")
    if not ended.ok:
        last_line = "".join(child.output().strip().splitlines()[-1:])
        raise StartError(f"the sandbox cannot start: Python {ended.reason} inside it: {last_line}")
