"""Making deliverables for the hard desk tasks, and seeing which checks they fail."""

import contextlib
from functools import cache
from pathlib import Path

import pytest

from errands.kinds.desk.browser import find_browser
from errands.kinds.desk.hard.compose import certified_draft


@cache
def draft_of(family, level=16, seed=0):
    return certified_draft(family, level, seed, 1)


def needs_browser():
    if not find_browser():
        pytest.skip("there is no browser")


def play(folder, draft, ignored=None):
    """The files that the reference play delivers, run in this process, or the play that ignores one decision."""
    (folder / "output").mkdir(exist_ok=True)
    for name, data in draft.attachments.items():
        (folder / "inputs" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "inputs" / name).write_bytes(data)
    args = draft.play(ignored)["args"]
    with contextlib.chdir(folder):
        exec(args["code"], {}) if "code" in args else Path(args["path"]).write_text(args["content"], encoding="utf-8")
    return [folder / "output" / name for name in draft.deliverables]


def faults(draft, *paths):
    return draft.key.faults(draft.key.read({path.name: path for path in paths}))
