"""A file as a page can show it. It goes through the reader that the judge uses, so it is bounded in the same ways."""

import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from errands.core.errors import InputError
from errands.core.storage import link_or_copy
from errands.files.documents import OfficeError, read_document
from errands.files.documents.formats import MALFORMED
from errands.files.errors import UnreadableError
from errands.formats.builder import safe_name
from errands.kinds.desk.office import find_office
from errands.kinds.desk.pages.frames import embedded, head_of
from errands.kinds.desk.pages.sheets import Sheet, csv_sheet, workbook_sheets
from errands.viewer.prose import Clip, clip

_LONGEST_TEXT = 100_000
_SUFFIX = re.compile(r"\.[A-Za-z0-9]{1,10}$")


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
    pictures = [Picture(each.label, embedded(each.media_type, each.data)) for each in document.images]
    if document.kind == "xml" and suffix.lower() == ".svg":  # As a picture it can neither run nor load anything.
        pictures = [Picture(name, embedded("image/svg+xml", head_of(place)))]
    sheets = _sheets(place, document.kind, document.text)
    return Preview(document.kind, clip(document.text, _LONGEST_TEXT), pictures, sheets, document.notes)


def _sheets(place: Path, kind: str, text: str) -> list[Sheet]:
    if kind == "csv":
        return [csv_sheet(text)]
    office = find_office()
    with suppress(UnreadableError, OfficeError, *MALFORMED):  # Its text is then shown instead.
        if kind == "xlsx":
            return list(workbook_sheets(place.read_bytes(), office))
        if kind in ("xls", "xlsb", "ods") and office:
            return list(workbook_sheets(office.convert(place.read_bytes(), kind, "xlsx"), None))
    return []
