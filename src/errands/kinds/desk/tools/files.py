"""The tools that read, write, edit and list files."""

import base64
import io
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from errands.core.codec import JsonObject, file_digest
from errands.core.errors import InputError, ToolError
from errands.kinds.desk.tools.context import ToolContext

if TYPE_CHECKING:
    from errands.files.documents import Document, Image


PAGE_CHARACTERS = 8000
PAGE_IMAGES = 4

MAX_EDITED_BYTES = 16 * 1024 * 1024
MAX_LISTED = 1000


def read_file(context: ToolContext, path: str, page: int = 1) -> JsonObject:
    document = _read(context, path)
    pages = max(1, math.ceil(len(document.text) / PAGE_CHARACTERS), math.ceil(len(document.images) / PAGE_IMAGES))
    if page > pages:
        raise ToolError(f"The last page of {path} is {pages}.")
    seen: JsonObject = {"path": path, "kind": document.kind, "page": page, "pages": pages}
    if document.notes:
        seen["notes"] = document.notes
    seen["text"] = document.text[(page - 1) * PAGE_CHARACTERS : page * PAGE_CHARACTERS]
    return seen | _pictures(document.images[(page - 1) * PAGE_IMAGES : page * PAGE_IMAGES])


def view_image(context: ToolContext, path: str) -> JsonObject:
    images = _read(context, path).images
    if not images:
        raise ToolError(f"{path} has no picture to look at. Use read_file, or draw it as a PNG first.")
    rest = {"notes": [f"It has {len(images)} pictures. read_file pages through them."]} if images[PAGE_IMAGES:] else {}
    return {"path": path} | rest | _pictures(images[:PAGE_IMAGES])


def _read(context: ToolContext, path: str) -> "Document":
    from errands.files.documents import read_document

    with context.copy_of(path) as copy:
        identity = f"{file_digest(copy)} {copy.name}"
        if context.last_read is None or context.last_read[0] != identity:
            try:
                context.last_read = identity, read_document(copy, office=context.office)
            except InputError as error:
                raise ToolError(str(error).replace(str(copy), path)) from None
        return context.last_read[1]


def _pictures(images: Sequence["Image"]) -> JsonObject:
    shown = [
        {"label": image.label, "media_type": image.media_type, "data": base64.b64encode(image.data).decode()}
        for image in images
    ]
    return {"images": shown} if shown else {}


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
