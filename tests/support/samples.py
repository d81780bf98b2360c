"""Making deliverables for the generated desk tasks, and seeing which criteria they lose."""

import contextlib
import shutil
from functools import cache

from errands.kinds.desk.samples.checking import check_criteria
from errands.kinds.desk.samples.compose import FAMILIES, compose_desk


@cache
def suite_of(seed):
    return compose_desk(len(FAMILIES), seed)


def task_of(family, seed=0):
    return suite_of(seed).task(f"{family}-{seed}-1")


def solve(folder, family, seed=0, edits=()):
    """The deliverable of the reference solution, run in this process with these (old, new) changes to its source."""
    task = task_of(family, seed)
    for name in ("inputs", "output"):
        (folder / name).mkdir(exist_ok=True)
    for file in task.attachments:
        shutil.copyfile(suite_of(seed).sources[file.sha256], folder / "inputs" / file.path)
    code = task.solution[0]["args"]["code"]
    for old, new in edits:
        assert old in code
        code = code.replace(old, new)
    with contextlib.chdir(folder):
        exec(code, {})
    return folder / task.solution[1]["args"]["files"][0]


def lost(task, *paths):
    """The position of each criterion that was missed, or of each penalty that was incurred, and why."""
    findings = check_criteria(task, {path.name: path for path in paths})
    pairs = enumerate(zip(task.criteria, findings, strict=True))
    return {index: why for index, (criterion, (met, why)) in pairs if met != (criterion.weight > 0)}
