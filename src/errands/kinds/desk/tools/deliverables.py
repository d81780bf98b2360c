"""The tools that check and hand over deliverables, and those with which a harness records its stages."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

from errands.core.codec import JsonObject
from errands.files.workspace import OUTPUT, FolderError, FolderScan, TrackedFolder, split
from errands.kinds.desk.grading import Finished, StageStart
from errands.kinds.desk.tools.context import ToolContext


def finish(
    context: ToolContext,
    summary: str,
    files: Sequence[str] = (),
    verified: bool | None = None,
    stopped: bool = False,
    faults: Sequence[str] = (),
) -> Finished:
    missing = tuple(path for path in files if not _deliver(context.workspace, path))
    return Finished(summary, missing, verified, stopped, tuple(faults))


def check_files(context: ToolContext, files: Sequence[str] = ()) -> JsonObject:
    """The checks that need no model."""
    try:
        listing = context.workspace.scan(OUTPUT)
        problems = [f"{path} {why}." for path, why in listing.strays.items()]
    except FolderError as refusal:
        listing, problems = FolderScan({}, [], {}), [str(refusal)]
    for path in dict.fromkeys(files):
        if not _is_delivered(context.workspace, path):
            is_elsewhere = context.workspace.has_file(path)
            problems.append(f"{path} was promised, but {f'is not in {OUTPUT}/' if is_elsewhere else 'does not exist'}.")
    notes: list[str] = []
    for path in listing.files:
        found, remarks = _check(context, path)
        problems += found
        notes += remarks
    return {"ok": not problems, "problems": problems, "notes": notes, "files": list(listing.files)}


def _check(context: ToolContext, path: str) -> tuple[list[str], list[str]]:
    from errands.files.documents import check_document

    try:
        with context.copy_of(path) as copy:
            checked = check_document(copy, office=context.office)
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


def save_snapshot(context: ToolContext) -> JsonObject:
    return {"snapshot": context.workspace.snapshot()}


def restore_snapshot(context: ToolContext, snapshot: str) -> JsonObject:
    context.workspace.restore(snapshot)
    return {"restored": snapshot}


def report_stage(context: ToolContext, stage: str, title: str = "", detail: object = None) -> StageStart:
    return StageStart(stage, title)


def report_note(context: ToolContext, kind: str, detail: object = None) -> JsonObject:
    return {"noted": kind}
