"""A file as a page can show it. It goes through the reader that the judge uses, so it is bounded in the same ways."""

import base64
import mimetypes
import posixpath
import re
import tempfile
from collections.abc import Sequence
from functools import lru_cache
from html import unescape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from errands.core.errors import InputError
from errands.core.storage import link_or_copy
from errands.desk.office import find_office
from errands.files.documents import read_document
from errands.files.documents.formats import MALFORMED
from errands.files.documents.model import Unreadable
from errands.files.encoding import evident_encoding, guess_encoding
from errands.formats.builder import safe_name
from errands.web.desk.sheets import Sheet, csv_sheet, workbook_sheets
from errands.web.desk.shelves import Kept
from errands.web.prose import Clip, clip

_LONGEST_TEXT = 100_000
_MOST_FRAMED = 20 * 1024**2  # Bytes, of a page and again of all that is put into it.
_SUFFIX = re.compile(r"\.[A-Za-z0-9]{1,10}$")
_TAG = re.compile(r"<(img|link|iframe)\b[^<>]*", re.IGNORECASE)
_REFERENCE = re.compile(r"""\s(?:src|href)\s*=\s*("[^"]*"|'[^']*'|[^\s"']+)""", re.IGNORECASE)


class Picture(NamedTuple):
    label: str
    source: str


class Preview(NamedTuple):
    kind: str = ""
    text: Clip = Clip("", 0)
    pictures: Sequence[Picture] = ()
    sheets: Sequence[Sheet] = ()
    notes: Sequence[str] = ()


@lru_cache(maxsize=16)  # A stored file never changes, and LibreOffice takes seconds.
def preview_of(place: Path, name: str) -> Preview:
    suffix = found[0] if (found := _SUFFIX.search(name)) else ""
    with tempfile.TemporaryDirectory(prefix="errands-preview-") as scratch:
        link_or_copy(
            place, named := Path(scratch, safe_name(name.removesuffix(suffix))[:60] + suffix)
        )  # The reader goes by the suffix too.
        try:
            document = read_document(named, find_office())
        except InputError as error:
            return Preview(notes=[str(error).replace(str(named), name)])
    pictures = [Picture(each.label, _embedded(each.media_type, each.data)) for each in document.images]
    if document.kind == "xml" and suffix.lower() == ".svg":  # As a picture it can neither run nor load anything.
        pictures = [Picture(name, _embedded("image/svg+xml", _head(place)))]
    sheets = _sheets(place, document.kind, document.text)
    return Preview(document.kind, clip(document.text, _LONGEST_TEXT), pictures, sheets, document.notes)


def framed(page: Kept, place: Path, beside: Sequence[Kept]) -> str:
    """A web page with its own pictures and stylesheets put into it, since its frame may load nothing."""
    others, room = {each.path: each.place for each in beside}, _MOST_FRAMED

    def whole(tag: re.Match[str]) -> str:
        nonlocal room
        reference, kind = _REFERENCE.search(tag[0]), tag[1].lower()
        target = unquote(unescape(reference[1].strip("\"'"))) if reference else ""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page.path), target))
        found = others.get(path)
        if reference and found and kind != "iframe" and (room := room - found.stat().st_size) > 0:
            source = _embedded(mimetypes.guess_type(path)[0] or "", found.read_bytes())
            if kind == "img":
                return f'{tag[0][: reference.start(1)]}"{source}"{tag[0][reference.end(1) :]}'
            return f'<link rel="stylesheet" href="{source}"'
        return tag[0] if kind == "img" else "<wbr"  # No policy keeps a <link> from opening a connection in advance.

    data = _head(place)
    return _TAG.sub(whole, data.decode(evident_encoding(data[:4096]) or guess_encoding([data]), errors="replace"))


def _sheets(place: Path, kind: str, text: str) -> list[Sheet]:
    if kind == "csv":
        return [csv_sheet(text)]
    try:
        return list(workbook_sheets(place.read_bytes(), find_office())) if kind == "xlsx" else []
    except (Unreadable, *MALFORMED):  # Its text is shown instead.
        return []


def _head(place: Path) -> bytes:
    with place.open("rb") as file:
        return file.read(_MOST_FRAMED)


def _embedded(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
