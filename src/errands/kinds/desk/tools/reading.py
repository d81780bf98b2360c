"""Reading documents and looking at pictures."""

import base64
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


def read_file(bench: ToolContext, path: str, page: int = 1) -> JsonObject:
    document = _read(bench, path)
    pages = max(1, math.ceil(len(document.text) / PAGE_CHARACTERS), math.ceil(len(document.images) / PAGE_IMAGES))
    if page > pages:
        raise ToolError(f"The last page of {path} is {pages}.")
    seen: JsonObject = {"path": path, "kind": document.kind, "page": page, "pages": pages}
    if document.notes:
        seen["notes"] = document.notes
    seen["text"] = document.text[(page - 1) * PAGE_CHARACTERS : page * PAGE_CHARACTERS]
    return seen | _pictures(document.images[(page - 1) * PAGE_IMAGES : page * PAGE_IMAGES])


def view_image(bench: ToolContext, path: str) -> JsonObject:
    images = _read(bench, path).images
    if not images:
        raise ToolError(f"{path} has no picture to look at. Use read_file, or draw it as a PNG first.")
    rest = {"notes": [f"It has {len(images)} pictures. read_file pages through them."]} if images[PAGE_IMAGES:] else {}
    return {"path": path} | rest | _pictures(images[:PAGE_IMAGES])


def _read(bench: ToolContext, path: str) -> "Document":
    from errands.files.documents import read_document

    with bench.copy_of(path) as copy:
        identity = f"{file_digest(copy)} {copy.name}"
        if bench.last_read is None or bench.last_read[0] != identity:
            try:
                bench.last_read = identity, read_document(copy, office=bench.office)
            except InputError as error:
                raise ToolError(str(error).replace(str(copy), path)) from None
        return bench.last_read[1]


def _pictures(images: Sequence["Image"]) -> JsonObject:
    shown = [
        {"label": image.label, "media_type": image.media_type, "data": base64.b64encode(image.data).decode()}
        for image in images
    ]
    return {"images": shown} if shown else {}
