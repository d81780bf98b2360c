"""The tools that read, write, edit and list files."""

import io
import math

from errands.core.codec import JsonObject
from errands.core.errors import ToolError
from errands.files.workspace import OUTPUT, split
from errands.kinds.desk.tools import pages as web_pages
from errands.kinds.desk.tools.context import ToolContext, shown_pictures

PAGE_CHARACTERS = 8000
PAGE_IMAGES = 4

MAX_EDITED_BYTES = 16 * 1024 * 1024
MAX_LISTED = 1000


def read_file(context: ToolContext, path: str, page: int = 1) -> JsonObject:
    document = context.read(path, "all" if split(path)[:1] == (OUTPUT,) else "usual")
    pages = max(1, math.ceil(len(document.text) / PAGE_CHARACTERS), math.ceil(len(document.images) / PAGE_IMAGES))
    if page > pages:
        raise ToolError(f"The last page of {path} is {pages}.")
    seen: JsonObject = {"path": path, "kind": document.kind, "page": page, "pages": pages}
    if document.notes:
        seen["notes"] = document.notes
    seen["text"] = document.text[(page - 1) * PAGE_CHARACTERS : page * PAGE_CHARACTERS]
    return seen | shown_pictures(document.images[(page - 1) * PAGE_IMAGES : page * PAGE_IMAGES])


def view_image(context: ToolContext, path: str) -> JsonObject:
    if web_pages.can_open(path):
        return web_pages.open_page(context, path)
    document = context.read(path, "all")
    images = document.images
    if not images:
        raise ToolError(f"{path} has no picture to look at. Use read_file, or draw it as a PNG first.")
    notes = [
        *document.notes,
        *[f"It has {len(images)} pictures. read_file pages through them."] * (len(images) > PAGE_IMAGES),
    ]
    return {"path": path} | ({"notes": notes} if notes else {}) | shown_pictures(images[:PAGE_IMAGES])


def write_file(context: ToolContext, path: str, content: str) -> JsonObject:
    data = content.encode()
    context.workspace.write(path, io.BytesIO(data))
    return {"path": path, "bytes": len(data)}


def edit_file(context: ToolContext, path: str, old: str, new: str) -> JsonObject:
    with context.workspace.open(path) as file:
        data = file.read(MAX_EDITED_BYTES + 1)
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text or len(data) > MAX_EDITED_BYTES:
        raise ToolError(f"{path} is not UTF-8 text of at most 16 MB. Change it with run_python.")
    if old not in text and "\r\n" in text:  # A model sees no difference between the two kinds of line end.
        old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
    if not old or old not in text:
        raise ToolError(f"`old` does not occur in {path}. Copy it from the file exactly, spaces included.")
    if (times := text.count(old)) > 1:
        raise ToolError(f"`old` occurs {times} times in {path}. Include more of the text around it.")
    return write_file(context, path, text.replace(old, new))


def list_files(context: ToolContext, path: str = "") -> JsonObject:
    listing = context.workspace.scan(path)
    files = [{"path": name, "bytes": entry.st_size} for name, entry in listing.files.items()]
    notes = [f"{name} {why}." for name, why in listing.strays.items()][:MAX_LISTED]
    if len(files) > MAX_LISTED:
        notes.append(f"{len(files) - MAX_LISTED:,} more files are not shown. List one folder at a time.")
    return {"files": files[:MAX_LISTED]} | ({"notes": notes} if notes else {})
