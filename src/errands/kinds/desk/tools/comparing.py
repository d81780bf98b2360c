"""The tools that say how one file differs from another."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath

from errands.core.codec import JsonObject, file_digest
from errands.core.errors import ToolError
from errands.files.documents import Document
from errands.files.documents.differences import TABLES, Differences, compare_documents
from errands.files.workspace import INPUTS, OUTPUT, FolderError
from errands.kinds.desk.tools.context import EARLIER, REFERENCE, ToolContext

_SHOWN_ON_REQUEST, _SHOWN_UNASKED = 25, 8  # Differences of each sort.
_MOST_DELIVERABLES = 10
_MOST_COUNTERPARTS = 3  # In each folder.
_WITHOUT_TEXT = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def compare_files(context: ToolContext, before: str, after: str) -> JsonObject:
    old, new = context.read(before, "none"), context.read(after, "none")
    return {"differences": _told(compare_documents(old, new), old, new, _SHOWN_ON_REQUEST)}


def list_changes(context: ToolContext, since: str = "") -> JsonObject:
    """How each deliverable differs from the files that it may come from, and from itself in the snapshot `since`."""
    changes = [f"{title}\n{text}" for title, text in comparisons(context, (EARLIER, INPUTS))]
    for path, stored in context.workspace.files_of(since).items() if since else ():
        if path.startswith(f"{OUTPUT}/") and not path.lower().endswith(_WITHOUT_TEXT):
            with suppress(ToolError, FolderError), context.copy_of(path) as copy:
                if file_digest(copy) != stored.name and len(changes) < 3 * _MOST_DELIVERABLES:
                    copy.write_bytes(stored.read_bytes())
                    old, new = context.read_copy(copy, path, "none"), context.read(path, "none")
                    told = _told(compare_documents(old, new), old, new, _SHOWN_UNASKED)
                    changes.append(f"{path}, compared with itself before the repair\n{told}")
    return {"changes": changes}


def comparisons(
    context: ToolContext, folders: Sequence[str] = (REFERENCE, EARLIER, INPUTS)
) -> Iterator[tuple[str, str]]:
    """A title and the differences, for each deliverable and each file in these folders that it has a likeness to."""
    candidates = [_files(context, folder) for folder in folders]
    deliverables = [path for path in _files(context, OUTPUT) if not path.lower().endswith(_WITHOUT_TEXT)]
    for path in deliverables[:_MOST_DELIVERABLES]:
        for other in (other for files in candidates for other in _counterparts(path, files)):
            with suppress(ToolError, FolderError):  # That a file does not open is said where it is read or checked.
                old, new = context.read(other, "none"), context.read(path, "none")
                if (found := compare_documents(old, new)).is_related or PurePath(other).name == PurePath(path).name:
                    yield f"{path}, compared with {other}", _told(found, old, new, _SHOWN_UNASKED)


def _files(context: ToolContext, folder: str) -> list[str]:
    try:
        return sorted(context.workspace.scan(folder).files, key=lambda path: path.count("/"))
    except FolderError:
        return []


def _counterparts(path: str, files: Sequence[str]) -> list[str]:
    """The files of the same name, or else those of the same sort."""
    named = [other for other in files if PurePath(other).name == PurePath(path).name]
    return (named or [other for other in files if _sort(other) == _sort(path)])[:_MOST_COUNTERPARTS]


def _sort(path: str) -> str:
    suffix = PurePath(path).suffix.lower().removeprefix(".")
    return "table" if suffix in (*TABLES, "xlsm", "tsv") else suffix


def _told(found: Differences, old: Document, new: Document, most: int) -> str:
    is_cut = any("was cut" in note or "was read only to" in note for note in (*old.notes, *new.notes))
    return found.text(most) + "\nA file is too long to read whole, so its end was not compared." * is_cut
