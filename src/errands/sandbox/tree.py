"""Finding all the processes that a child has started, measuring their memory, and killing them."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from errands.sandbox.rules import MARK

KERNEL_LISTS_CHILDREN = Path(f"/proc/self/task/{os.getpid()}/children").exists()
PATIENCE_SECONDS = 5
CLOCK_SLACK_SECONDS = 60


def family(pid: int) -> list[psutil.Process]:
    """A process and its descendants; empty if it has gone."""
    try:
        head = psutil.Process(pid)
        if not KERNEL_LISTS_CHILDREN:
            return [head, *head.children(recursive=True)]
    except psutil.Error:
        return []
    # psutil reads every process on the machine to find children, too much to do often for each of many agents.
    found = {pid: head}
    waiting = [pid]
    while waiting:
        for child in _children(waiting.pop()) - found.keys():
            with suppress(psutil.Error):
                found[child] = psutil.Process(child)
                waiting.append(child)
    return list(found.values())


def uses_more_than(pid: int, limit: int) -> bool:
    """Resident sizes are quick to read but count shared pages many times, so they only settle a "no"."""
    members = family(pid)
    return sum(map(_resident, members)) > limit and sum(map(_share, members)) > limit


def sweep(leader: int | None, mark: str, since: float) -> None:
    """Kill the family of `leader` and of every process that carries `mark`, and wait until they have gone."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    members = set(family(leader) if leader else ())
    while time.monotonic() < deadline:
        members.update(member for pid in _marked(mark, since) for member in family(pid))
        members = {member for member in members if _kill(member)}
        if not members:
            return
        time.sleep(0.002)


def _children(pid: int) -> set[int]:
    children: set[int] = set()
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                children.update(map(int, (thread / "children").read_bytes().split()))
    return children


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _share(process: psutil.Process) -> int:
    """Its memory with each shared page divided among the sharers, where the platform can tell."""
    try:
        return int(getattr(process.memory_full_info(), "pss", 0)) or _resident(process)
    except psutil.Error:
        return _resident(process)


def _marked(mark: str, since: float) -> list[int]:
    marked = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.create_time() >= since - CLOCK_SLACK_SECONDS and process.environ().get(MARK) == mark:
                marked.append(pid)
    return marked


def _kill(process: psutil.Process) -> bool:
    """Whether it was still there to kill."""
    try:
        process.kill()
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
