"""The tools that check and hand over deliverables, and those with which a harness records its stages."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePath
from typing import NamedTuple

from errands.core.codec import JsonObject, digest, file_digest
from errands.core.errors import ToolError
from errands.files.errors import UnreadableError
from errands.files.workspace import OUTPUT, FolderError, FolderScan, TrackedFolder, split
from errands.files.zips import ZipArchive
from errands.kinds.desk.fonts import RENDERED, font_note
from errands.kinds.desk.grading import Finished
from errands.kinds.desk.tools.context import ToolContext
from errands.kinds.desk.tools.pages import check_page, is_page

_MOST_PAGES = 12
_MOST_WORKBOOKS = 20
_BOXES = "boxes for letters that its font lacks, as Matplotlib warned"


class _FileFindings(NamedTuple):
    """What the checks have found so far, as sentences that start with a file's path."""

    problems: list[str]
    unchecked: list[str]  # What the work cannot be verified without.
    notes: list[str]
    hashes: dict[str, str]


def finish(
    context: ToolContext,
    summary: str,
    files: Sequence[str] = (),
    verified: bool | None = None,
    stopped: bool = False,
    faults: Sequence[str] = (),
    requirements: Sequence[JsonObject] = (),
) -> Finished:
    missing = tuple(path for path in files if not _deliver(context.workspace, path))
    _recalculate(context)
    return Finished(summary, missing, verified, stopped, tuple(faults))


def _recalculate(context: ToolContext) -> None:
    """A workbook that code wrote has no results beside its formulas, so previews and pandas would show blanks."""
    with suppress(FolderError):
        for path, data in recalculated(
            context, context.workspace.scan(OUTPUT).files if context.settings.recalculates else ()
        ):
            context.workspace.write(path, io.BytesIO(data))


def recalculated(context: ToolContext, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Each of these that is a workbook with missing or stale results, and its content with the current ones."""
    for path in [path for path in paths if path.lower().endswith((".xlsx", ".xlsm"))][:_MOST_WORKBOOKS]:
        from errands.files.documents.formats import MALFORMED
        from errands.files.documents.limits import FILE_BYTES
        from errands.files.documents.ooxml.rewriting import with_saved_results

        with suppress(UnreadableError, *MALFORMED), context.workspace.open(path) as file:
            if context.office and (data := with_saved_results(file.read(FILE_BYTES), context.office)):
                yield path, data


def check_files(context: ToolContext, files: Sequence[str] = ()) -> JsonObject:
    """The checks that need no model. Workbooks are recalculated first, so that a verifier's code sees results."""
    _recalculate(context)
    try:
        listing = context.workspace.scan(OUTPUT)
        problems = [f"{path} {why}." for path, why in listing.strays.items()]
    except FolderError as refusal:
        listing, problems = FolderScan({}, [], {}), [str(refusal)]
    for path in dict.fromkeys(files):
        if not _is_delivered(context.workspace, path):
            is_elsewhere = context.workspace.has_file(path)
            problems.append(f"{path} was promised, but {f'is not in {OUTPUT}/' if is_elsewhere else 'does not exist'}.")
    found = _FileFindings(problems, [], [], {})
    for path in listing.files:
        try:
            with context.copy_of(path) as copy:
                _check(context, path, copy, found)
        except FolderError as refusal:
            problems.append(str(refusal))
    pages = sorted(filter(is_page, found.hashes), key=lambda path: path.count("/"))
    for path in pages[:_MOST_PAGES]:
        if not any(problem.startswith(f"{path}: ") for problem in problems):
            page = check_page(context, path)
            problems += page.problems
            found.unchecked.extend(page.unchecked)
    if len(pages) > _MOST_PAGES:
        found.unchecked.append(f"Only {_MOST_PAGES} of the {len(pages):,} pages were opened in the browser.")
    return {
        "ok": not problems,
        "problems": problems,
        "unchecked": found.unchecked,
        "notes": found.notes,
        "files": list(listing.files),
        "digest": digest(found.hashes),
    }


def _check(context: ToolContext, path: str, copy: Path, found: _FileFindings) -> None:
    from errands.files.documents import check_document

    def named(sentence: str) -> str:
        """Each starts with the file's name, which becomes its path in the workspace."""
        return path + sentence.replace(str(copy), copy.name).removeprefix(copy.name)

    checked, suffix = check_document(copy, office=context.office), copy.suffix.lower().removeprefix(".")
    found.problems.extend(map(named, checked.problems))
    found.notes.extend(map(named, checked.notes))
    found.hashes[path] = file_digest(copy)
    if is_certain := context.boxed.get(found.hashes[path]):
        found.problems.append(f"{path}: shows {_BOXES}")
    elif is_certain is not None:
        found.notes.append(f"{path}: It may show {_BOXES}.")
    with suppress(ToolError, UnreadableError):
        if suffix in RENDERED and context.office and (note := font_note(context.read_copy(copy, path, "none").text)):
            found.unchecked.append(f"{path}: {note}")
        if suffix == "zip":
            with copy.open("rb") as file:
                if any(is_page(member.filename) for member in ZipArchive(file).members):
                    found.unchecked.append(f"{path}: The web pages in it were not opened in a browser.")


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


def report_stage(context: ToolContext, stage: str, title: str = "", detail: object = None) -> JsonObject:
    """The date comes through the ledger, so that an episode that is resumed on a later day asks the same again."""
    return {"stage": stage, "title": title, "today": f"{date.today():%A, %Y-%m-%d}"}


def report_note(context: ToolContext, kind: str, detail: object = None) -> JsonObject:
    return {"noted": kind}
