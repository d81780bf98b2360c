"""Web pages in the browser: the tool that opens one, and the check that it loads and shows something."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import msgspec

from errands.core.codec import JsonObject
from errands.core.errors import ToolError
from errands.files.documents import Image
from errands.files.workspace import OUTPUT, split
from errands.kinds.desk.browser import NO_BROWSER, WIDTH, BrowserError, Step, Visit, find_browser
from errands.kinds.desk.fonts import font_note
from errands.kinds.desk.tools.context import ToolContext, shown_pictures

_SUFFIXES = (".html", ".htm", ".xhtml")
_SHOWN_CHARACTERS = 6000
_MOST_ADDRESSES = 5
_NEEDED_TO_RUN = ("script", "fetch", "xhr")
# How a page fails for want of a library or of data. Any other error is its own, whatever did not load.
_FOR_WANT = re.compile(r"is not defined|of undefined|is not a function|Failed to fetch|NetworkError")


class PageCheck(NamedTuple):
    """Sentences on what is wrong with a page, and on what could not be checked."""

    problems: list[str]
    unchecked: list[str]


def is_page(path: str) -> bool:
    return PurePath(path).suffix.lower() in _SUFFIXES


def can_open(path: str) -> bool:
    """Whether the file is one that a browser draws, and there is a browser."""
    return (is_page(path) or path.lower().endswith(".svg")) and find_browser() is not None


def open_page(context: ToolContext, path: str, steps: Sequence[JsonObject] = (), width: int = WIDTH) -> JsonObject:
    if not can_open(path):
        raise ToolError(f"{path} is not a web page. Give an .html or .svg file, or use read_file.")
    try:
        visit = visit_page(context, path, msgspec.convert(steps, tuple[Step, ...]), width)
    except BrowserError as error:
        raise ToolError(f"The page was not opened: {error}.") from None
    return {"path": path} | described(visit, _SHOWN_CHARACTERS) | shown_pictures(screenshots(visit))


def visit_page(context: ToolContext, path: str, steps: Sequence[Step] = (), width: int = WIDTH) -> Visit:
    """A deliverable sees only `output/`, as it will once it is handed over. Raises BrowserError."""
    workspace = context.workspace
    with workspace.open(path):  # It refuses a path that leads outside.
        parts = split(path)
    if not (browser := find_browser()):
        raise BrowserError(NO_BROWSER)
    shown = OUTPUT if parts[0] == OUTPUT else ""
    files = [
        (name, found.st_ino, found.st_size, found.st_ctime_ns) for name, found in workspace.scan(shown).files.items()
    ]
    key = (parts, tuple(steps), width, *files)

    def visit() -> Visit:
        found = browser.visit(workspace.root.joinpath(*parts), steps, folder=workspace.root / shown, width=width)
        missing = (name.replace(f"file://{workspace.root}", "..") for name in found.missing)
        return msgspec.structs.replace(found, missing=tuple(missing))

    return visit() if steps else context.visits.get(key, visit)


def described(visit: Visit, characters: int) -> JsonObject:
    """What a model is told of a visit, beside its screenshots."""
    notes = {
        "The page is blank.": visit.is_blank,
        "The page goes on below the last screenshot.": visit.is_cut,
        f"Its text is cut from {len(visit.text):,} characters.": len(visit.text) > characters,
    }
    fields = {
        "failure": visit.failure,
        "uncaught_errors": visit.errors,
        "console": visit.console,
        "missing_files": visit.missing,
        "not_loaded_offline": list(visit.offline)[:_MOST_ADDRESSES],
        "notes": [note for note, holds in notes.items() if holds] + list(filter(None, [font_note(visit.text)])),
        "read": visit.readings,
        "controls": visit.controls,
        "text": visit.text[:characters],
    }
    return {name: value for name, value in fields.items() if value}


def screenshots(visit: Visit) -> list[Image]:
    total = len(visit.screenshots)
    return [Image(f"Screenshot {n} of {total}", "image/jpeg", data) for n, data in enumerate(visit.screenshots, 1)]


def check_page(context: ToolContext, path: str) -> PageCheck:
    """A page fails if it is blank, throws or hangs, unless that may be only because the browser is offline."""
    try:
        visit = visit_page(context, path)
    except BrowserError as error:
        return PageCheck([], [f"{path}: It was not opened: {error}."])
    needed = [address for address, kind in visit.offline.items() if kind in _NEEDED_TO_RUN]
    excused = [error for error in visit.errors if needed and _FOR_WANT.search(error)]
    problems = [f"throws in the browser: {error}" for error in visit.errors if error not in excused]
    problems += [f"does not work in the browser: {visit.failure}"] if visit.failure else []
    problems += [f"needs {name}, which is not delivered" for name in visit.missing if "{" not in name]
    if visit.is_blank and not needed:
        problems.append(" ".join(["is blank in the browser.", *visit.console[:1]]))
    unchecked = list(filter(None, [font_note(visit.text)]))
    if needed:
        result = f" Without that it throws: {excused[0]}" if excused else " Without that it is blank." * visit.is_blank
        unchecked.append(f"It needs the network, for {', '.join(needed[:_MOST_ADDRESSES])}.{result}")
    return PageCheck(*([f"{path}: {each}" for each in found] for found in (problems, unchecked)))
