"""Opening what earlier releases stored, and comparing what is said of it now with what they said."""

import json
import tarfile
from functools import cache
from pathlib import Path

import pytest

from tests.support.endpoint import call, say

ARCHIVES = Path(__file__).parents[1] / "released"
FAILURES, SECOND = "0.1-failures.tar.xz", "0.2.tar.xz"


def unpack(archive, folder):
    with tarfile.open(ARCHIVES / archive) as packed:
        packed.extractall(folder, filter="data")
    return folder


@cache
def said_of(archive):
    """What the release that wrote an archive said of each part."""
    with tarfile.open(ARCHIVES / archive) as packed:
        return json.load(packed.extractfile("expected.json"))


def within(now, then):
    """What is said now, without the keys that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: within(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(within, now, then))
    return pytest.approx(now) if isinstance(now, float) else now


def unworded(verdict):
    """A verdict's fields in format 1, but for the wording of its reasons, which may improve."""
    fields = ("outcome", "correct", "reward", "checks", "metrics", "failure", "steps", "untriggered", "advisory")
    return {name: verdict[name] for name in fields} | {name: sorted(verdict[name]) for name in ("reasons", "remarks")}


def knowing_visitor(suite):
    """A scripted model that plays each retail task's solution."""

    def answer(body):
        request = next(message["content"] for message in body["messages"] if message["role"] == "user")
        solution = next(task.solution for task in suite.tasks if task.request in request)
        steps = [call(step["name"], **step["args"]) for step in solution] + [say("Goodbye.")]
        return steps[min(sum(message["role"] == "assistant" for message in body["messages"]), len(solution))]

    return answer
