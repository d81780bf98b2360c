"""Checking the deliverables, and handing them over."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

from errands.core.codec import JsonObject
from errands.files.workspace import OUTPUT, FolderError, FolderScan, TrackedFolder, split
from errands.kinds.desk.delivery import Finished
from errands.kinds.desk.tools.context import ToolContext


def finish(
    bench: ToolContext,
    summary: str,
    files: Sequence[str] = (),
    verified: bool | None = None,
    stopped: bool = False,
    faults: Sequence[str] = (),
) -> Finished:
    missing = tuple(path for path in files if not _deliver(bench.workspace, path))
    return Finished(summary, missing, verified, stopped, tuple(faults))


def check_files(bench: ToolContext, files: Sequence[str] = ()) -> JsonObject:
    """The checks that need no model."""
    try:
        listing = bench.workspace.scan(OUTPUT)
        problems = [f"{path} {why}." for path, why in listing.strays.items()]
    except FolderError as refusal:
        listing, problems = FolderScan({}, [], {}), [str(refusal)]
    for path in dict.fromkeys(files):
        if not _is_delivered(bench.workspace, path):
            is_elsewhere = bench.workspace.has_file(path)
            problems.append(f"{path} was promised, but {f'is not in {OUTPUT}/' if is_elsewhere else 'does not exist'}.")
    notes: list[str] = []
    for path in listing.files:
        found, remarks = _check(bench, path)
        problems += found
        notes += remarks
    return {"ok": not problems, "problems": problems, "notes": notes, "files": list(listing.files)}


def _check(bench: ToolContext, path: str) -> tuple[list[str], list[str]]:
    from errands.files.documents import check_document

    try:
        with bench.copy_of(path) as copy:
            checked = check_document(copy, office=bench.office)
    except FolderError as refusal:
        return [str(refusal)], []

    def named(sentence: str) -> str:
        """Each starts with the file's name, which becomes its path in the workspace."""
        return path + sentence.replace(str(copy), copy.name).removeprefix(copy.name)

    return list(map(named, checked.problems)), list(map(named, checked.notes))


def _is_delivered(workspace: TrackedFolder, path: str) -> bool:
    """A promise may leave out `output/`, and may be of a folder that holds files."""
    with suppress(FolderError):
        inside = path if split(path)[:1] == (OUTPUT,) else f"{OUTPUT}/{path}"
        return workspace.has_file(inside) or bool(workspace.scan(inside).files)
    return False


def _deliver(workspace: TrackedFolder, path: str) -> bool:
    """A promised file that was left elsewhere is copied to `output/`, since the workspace is about to go."""
    if _is_delivered(workspace, path):
        return True
    with suppress(FolderError), workspace.open(path) as source:
        name = f"{OUTPUT}/{PurePath(path).name}"
        workspace.write(f"{OUTPUT}/{path}" if workspace.has_file(name) else name, source)
        return True
    return False
