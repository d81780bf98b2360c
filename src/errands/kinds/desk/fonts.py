"""Which letters no font in the sandbox can draw. Pictures that are made there show boxes in their place."""

import os
import shutil
import unicodedata
from functools import cache

from msgspec.structs import replace

from errands.files.documents import Document
from errands.sandbox import Confinement, Limits, start
from errands.sandbox.rules import MB

RENDERED = ("xlsx", "xls", "xlsb", "ods", "docx", "doc", "odt", "rtf", "pptx", "ppt", "odp")

_PATIENCE_SECONDS = 60
_EXAMPLES = 8


def font_note(text: str) -> str | None:
    """A sentence on the letters of this text that are drawn as boxes here, if there are any. It needs the sandbox."""
    letters = [char for char in dict.fromkeys(text) if not char.isascii() and unicodedata.category(char)[0] == "L"]
    ranges = _drawable() if letters else ()
    lacking = [char for char in letters if not any(ord(char) in each for each in ranges)] if ranges else []
    if not lacking:
        return None
    return (
        f"No font here has some of its letters, such as {''.join(lacking[:_EXAMPLES])}, so pictures of it show boxes "
        "and its look is unchecked. The reader's machine may have one. To check it, install the Noto fonts."
    )


def with_font_note(document: Document) -> Document:
    """The document, with a note if it was rendered here with letters missing."""
    note = font_note(document.text) if document.kind in RENDERED and document.images else None
    return replace(document, notes=(*document.notes, note)) if note else document


@cache
def _drawable() -> tuple[range, ...]:
    """Fontconfig is asked inside the sandbox, which does not show the fonts in a home folder."""
    if not (program := shutil.which("fc-list", path=os.defpath)):
        return ()
    command, limits = [program, "--format", "%{charset}\n"], Limits(output_kept=16 * MB)
    with start(command, env={}, limits=limits, confinement=Confinement()) as child:
        child.wait(_PATIENCE_SECONDS)
        lines = {line for line in child.output().splitlines() if not line.strip("0123456789abcdef -")}
    spans = {span.partition("-") for line in lines for span in line.split()}
    return tuple(range(int(first, 16), int(last or first, 16) + 1) for first, _, last in spans)
