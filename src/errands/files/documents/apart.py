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
from errands.files.documents.model import Document
from errands.files.documents.reading import DocumentBuilder
from errands.files.errors import UnreadableError, UnsupportedError, damaged

P = ParamSpec("P")


class _IsolatedCall(msgspec.Struct):
    module: str
    function: str
    arguments: tuple[Any, ...]
    checking: bool
    room: int
    image_room: int


class _IsolatedResult(msgspec.Struct):
    document: Document
    faults: list[str]
    unchecked: list[str]
    error: str | None


def apart(
    read: Callable[Concatenate[DocumentBuilder, P], None], reading: DocumentBuilder, *args: P.args, **_: P.kwargs
) -> None:
    """Call `read` elsewhere, with plain values as arguments, and add what it finds to `reading`."""
    job = _IsolatedCall(read.__module__, read.__name__, args, reading.checking, reading.room, reading.image_room)
    command = [sys.executable, "-P", "-m", __name__]  # -P: the working folder may be a stranger's.
    began, patience = time.monotonic(), limits.APART_SECONDS - reading.seconds_apart
    try:
        done = subprocess.run(command, input=msgspec.msgpack.encode(job), capture_output=True, timeout=patience)
    except subprocess.TimeoutExpired:
        raise UnsupportedError(
            f"takes more than {limits.APART_SECONDS} seconds to read; split it or simplify it"
        ) from None
    finally:
        reading.seconds_apart += time.monotonic() - began
    if done.returncode:
        raise damaged("its reader crashed or ran out of memory")
    result = msgspec.msgpack.decode(done.stdout, type=_IsolatedResult)
    if result.error:
        raise UnreadableError(result.error)
    for image in result.document.images:
        reading.show(image)
    for note in result.document.notes:
        (reading.doubt if note in result.unchecked else reading.note)(note)
    for fault in result.faults:
        reading.fault(fault)
    if result.document.text:
        reading.write(result.document.text)


def _work() -> None:
    if sys.platform == "linux":
        import resource

        # The limit on processor time ends this process even if its parent has been killed.
        wanted = {
            resource.RLIMIT_DATA: limits.APART_BYTES,
            resource.RLIMIT_CPU: 2 * limits.APART_SECONDS,
            resource.RLIMIT_CORE: 0,
        }
        for kind, most in wanted.items():
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))
    job = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=_IsolatedCall)
    reading, error = DocumentBuilder(None, checking=job.checking), None
    reading.room, reading.image_room = job.room, job.image_room
    try:
        with reading.part("The text"):
            getattr(importlib.import_module(job.module), job.function)(reading, *job.arguments)
    except UnreadableError as unreadable:
        error = str(unreadable)
    result = _IsolatedResult(reading.document(""), reading.faults, reading.unchecked, error)
    sys.stdout.buffer.write(msgspec.msgpack.encode(result))


if __name__ == "__main__":
    _work()
