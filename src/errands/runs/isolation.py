"""Where the answers to a run's tasks lie on this machine, and whether its agent can be kept from them."""

import glob
import os
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from errands.core.cache import cache_root
from errands.core.codec import digest
from errands.core.errors import InputError
from errands.core.kind import Kind
from errands.core.storage import read_lines
from errands.core.suite import Suite
from errands.runs.agents import code_of, locate
from errands.runs.options import RunOptions
from errands.runs.records import MANIFEST, SUITE, VERDICTS, AgentInfo

_SUITE_MANIFEST, _TASKS = "suite.json", "tasks.jsonl"
_PLACES = "places"  # In the cache: a link to each suite and run folder that a run has used.
_MOST_FOLDERS = 2000  # Searched from each starting point, the nearest first. Suites and runs do not count.
_MANY_RUNS = 100
_NOT_SEARCHED = (".git", ".venv", "__pycache__", "node_modules", "site-packages")
# What is hidden of a suite or a run that cannot be hidden whole.
_ANSWER_PARTS = ("*.jsonl", "suite", "suite.json", ".suite", "files", "live", "[Aa]ttachments")


class _Row(msgspec.Struct):
    """A line of a suite's tasks, or of a run's verdicts."""

    id: str = ""
    task_id: str = ""


def is_isolated(agent: AgentInfo, settings: RunOptions, kind: Kind, out: Path, *, in_process: bool) -> bool:
    """Whether the agent, and any code that it runs in a workspace, will be unable to read the answers."""
    if agent.kind == "builtin":  # It has only its tools, which run code only in a workspace.
        return not kind.delivers_files or settings.sandbox is not False
    if in_process or settings.sandbox is False:
        return False
    if settings.sandbox:
        return True
    from errands.sandbox import can_mask

    needed = _needed([Path(agent.folder or "."), *code_of(agent)])
    return can_mask() and not any(_holds(folder.resolve(), needed) for folder in (out, cache_root()))


def answer_folders(suite: Suite, out: Path, agent: AgentInfo) -> list[Path]:
    """The suite, the run, the cache and the grading code, and for a user's agent other folders that share a task."""
    own = [path.resolve() for path in (out, suite.folder) if path]
    _remember(own)
    code = _grading_code(suite)
    if agent.kind == "builtin":
        return [*own, cache_root().resolve(), *code]
    starts = {Path(agent.folder or ".").resolve(), *(path.parent for path in (*own, *code_of(agent)))}
    found = {*_remembered(), *(folder for start in starts for folder in _suites_and_runs(start))}
    ids = {task.id for task in suite.tasks}
    others = sorted(each for each in found - set(own) if _shares_a_task(each, ids))
    return [*own, cache_root().resolve(), *code, *others]


def require_apart(suite: Suite, agent: AgentInfo) -> None:
    """Refuse to call an agent isolated when its own file says how it is graded."""
    source, _ = locate(agent)
    own = [source] if source else code_of(agent)
    if shared := {path.resolve() for path in own}.intersection(_grading_code(suite)):
        raise InputError(
            f"{min(shared)} holds both the agent and its grading, which an agent may not read; "
            "put the agent in a file of its own, or give --no-sandbox"
        )


def _grading_code(suite: Suite) -> list[Path]:
    """The user's files that make or grade the tasks, and what Python has compiled of them."""
    files = [file.origin for file in (suite.definition.file, *suite.checks) if file]
    compiled = (path for file in files for path in file.parent.glob(f"__pycache__/{glob.escape(file.stem)}.*.pyc"))
    return [path.resolve() for path in (*files, *compiled) if path.is_file()]


def to_cover(hidden: Iterable[Path], agents_own: Sequence[Path]) -> list[Path]:
    """The `hidden` paths. Of a folder that the agent lives or works in, only the parts that hold answers."""
    needed, paths = _needed(agents_own), []
    for folder in hidden:
        if folder.is_file():  # A kind's file may lie among the modules beside the agent.
            paths.append(folder)
            continue
        parts = [part for name in _ANSWER_PARTS for part in folder.glob(name)] if _holds(folder, needed) else [folder]
        paths += [part for part in parts if not _holds(part, needed)]
    # Each cover slows every start, so a folder that holds many runs and nothing else gets one for all.
    covered = set(paths)
    crowded = [parent for parent, count in Counter(path.parent for path in covered).items() if count > _MANY_RUNS]
    return [each for each in crowded if covered.issuperset(each.iterdir()) and not _holds(each, needed)] + paths


@contextmanager
def reserved(out: Path) -> Iterator[None]:
    """Make the run's folder before the agent is loaded, since only what exists can be covered. Unused, it goes."""
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create {out}: {error.strerror}; choose another --out") from error
    try:
        yield
    finally:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


def _needed(agents_own: Sequence[Path]) -> list[Path]:
    return [path.resolve() for path in (*agents_own, Path(sys.prefix), Path(tempfile.gettempdir()))]


def _holds(folder: Path, paths: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for path in paths)


def _remember(folders: Iterable[Path]) -> None:
    places = cache_root() / _PLACES
    places.mkdir(exist_ok=True)
    for folder in folders:
        with suppress(FileExistsError):
            (places / digest(os.fsencode(folder).hex())).symlink_to(folder)


def _remembered() -> Iterator[Path]:
    for link in (cache_root() / _PLACES).iterdir():
        with suppress(OSError):
            if link.exists():
                yield link.resolve()
            else:
                link.unlink()


def _suites_and_runs(start: Path) -> Iterator[Path]:
    waiting, left = deque([start.resolve()]), _MOST_FOLDERS
    while waiting and left:
        with suppress(OSError), os.scandir(folder := waiting.popleft()) as listing:
            entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
            if {MANIFEST, VERDICTS} <= entries.keys() or {_SUITE_MANIFEST, _TASKS} <= entries.keys():
                yield folder
            else:
                left -= 1
                waiting += (folder / name for name, is_dir in entries.items() if is_dir and name not in _NOT_SEARCHED)


def _shares_a_task(folder: Path, ids: set[str]) -> bool:
    for path in (folder / _TASKS, folder / SUITE / _TASKS, folder / VERDICTS):
        with suppress(OSError, InputError):
            return any((row.id or row.task_id) in ids for _, row in read_lines(path, _Row))
    return False
