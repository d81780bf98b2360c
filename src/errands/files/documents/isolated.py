"""Running part of a reading in a process of its own.

PDFium and calamine are native code. On a bad file they may crash, loop or ask for all memory, and PDFium must not be
used from two threads.
"""

import importlib
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

import msgspec

from errands.files.documents import limits
from errands.files.documents.builder import DocumentBuilder
from errands.files.documents.model import Document
from errands.files.errors import UnreadableError, UnsupportedError, damaged

P = ParamSpec("P")


class _IsolatedCall(msgspec.Struct):
    """The function and arguments that are sent to the child process, with the limits that remain."""

    module: str
    function: str
    arguments: tuple[Any, ...]
    checking: bool
    room: int
    image_room: int


class _IsolatedResult(msgspec.Struct):
    """What the child process sends back."""

    document: Document
    faults: list[str]
    unchecked: list[str]
    error: str | None


def run_isolated(
    read: Callable[Concatenate[DocumentBuilder, P], None], builder: DocumentBuilder, *args: P.args, **_: P.kwargs
) -> None:
    """Call `read` in a child process, with plain values as arguments, and add its result to `builder`."""
    job = _IsolatedCall(read.__module__, read.__name__, args, builder.checking, builder.room, builder.image_room)
    command = [sys.executable, "-P", "-m", __name__]  # -P: the working folder may be a stranger's.
    began, timeout = time.monotonic(), limits.ISOLATED_SECONDS - builder.seconds_isolated
    try:
        done = subprocess.run(command, input=msgspec.msgpack.encode(job), capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise UnsupportedError(
            f"takes more than {limits.ISOLATED_SECONDS} seconds to read; split it or simplify it"
        ) from None
    finally:
        builder.seconds_isolated += time.monotonic() - began
    if done.returncode:
        raise damaged("its reader crashed or ran out of memory")
    result = msgspec.msgpack.decode(done.stdout, type=_IsolatedResult)
    if result.error:
        raise UnreadableError(result.error)
    for image in result.document.images:
        builder.show(image)
    for note in result.document.notes:
        (builder.note_unchecked if note in result.unchecked else builder.note)(note)
    for fault in result.faults:
        builder.fault(fault)
    if result.document.text:
        builder.write(result.document.text)


def _work() -> None:
    if sys.platform == "linux":
        import resource

        # The limit on processor time ends this process even if its parent has been killed.
        wanted = {
            resource.RLIMIT_DATA: limits.ISOLATED_BYTES,
            resource.RLIMIT_CPU: 2 * limits.ISOLATED_SECONDS,
            resource.RLIMIT_CORE: 0,
        }
        for kind, most in wanted.items():
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))
    job = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=_IsolatedCall)
    builder, error = DocumentBuilder(None, checking=job.checking), None
    builder.room, builder.image_room = job.room, job.image_room
    try:
        with builder.part("The text"):
            getattr(importlib.import_module(job.module), job.function)(builder, *job.arguments)
    except UnreadableError as unreadable:
        error = str(unreadable)
    result = _IsolatedResult(builder.document(""), builder.faults, builder.unchecked, error)
    sys.stdout.buffer.write(msgspec.msgpack.encode(result))


if __name__ == "__main__":
    _work()
