"""Removing keys and local paths from a deliverable: plain text, and the text inside zips, which Office files are."""

import codecs
import html
import io
import re
import zipfile
from xml.sax.saxutils import escape

from errands.files.errors import UnreadableError
from errands.files.zips import ZIP_ERRORS, ZipArchive
from errands.models.scrub import Scrubber

_MOST_UNPACKED = 1024**3  # Bytes.
_NESTING = 3
_BROKEN = (UnreadableError, RuntimeError, *ZIP_ERRORS)
_PARAGRAPH_END = re.compile(r"(</(?:w:p|a:p|si|is)>)")
_RUN_TEXT = re.compile(r"<(?P<tag>(?:[wa]:)?t)(?: [^<>]*(?<!/))?>(?P<text>[^<]*)</(?P=tag)>")


def scrub_file(data: bytes, scrubber: Scrubber, depth: int = 0) -> bytes:
    """The same object if there is nothing to remove, or nothing that can be read."""
    if data.startswith(b"PK\x03\x04"):
        return _scrub_zip(data, scrubber, depth) if depth < _NESTING else data
    if not (encoding := _encoding(data)):
        return data
    text = data.decode(encoding)
    clean = scrubber.text(
        scrub_paragraphs(text, scrubber) if depth and "schemas.openxmlformats" in text[:4096] else text
    )
    return data if clean == text else clean.encode(encoding, errors="replace")


def _encoding(data: bytes) -> str | None:
    """Latin-1 stands for any code page: keys are ASCII, and every other byte comes back as it was."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_wide and (b"\0" in data[:8192] or data.startswith(b"%PDF-")):
        return None
    try:
        data.decode(encoding := "utf-16" if is_wide else "utf-8")
    except UnicodeError:
        return None if is_wide else "latin-1"
    return encoding


def _scrub_zip(data: bytes, scrubber: Scrubber, depth: int) -> bytes:
    before, packed = scrubber.removed.total(), io.BytesIO()
    try:
        old = ZipArchive(io.BytesIO(data))
        if old.size > _MOST_UNPACKED:
            return data
        with zipfile.ZipFile(packed, "w") as new:
            for member in old.zip.infolist():
                clean = zipfile.ZipInfo(scrubber.text(member.filename), member.date_time)
                clean.compress_type, clean.external_attr = member.compress_type, member.external_attr
                # Read by any method of compression, since a member that is not read keeps its keys.
                new.writestr(clean, scrub_file(old.zip.read(member), scrubber, depth + 1))
    except _BROKEN:
        return data
    return data if scrubber.removed.total() == before else packed.getvalue()


def scrub_paragraphs(xml: str, scrubber: Scrubber) -> str:
    """A paragraph that has to change gets all its text in its first run, and so in that run's style."""
    return "".join(_paragraph(part, scrubber) for part in _PARAGRAPH_END.split(xml))


def _paragraph(xml: str, scrubber: Scrubber) -> str:
    texts = [html.unescape(run["text"]) for run in _RUN_TEXT.finditer(xml)]
    if len(texts) < 2 or (clean := scrubber.text(whole := "".join(texts))) == whole:
        return xml
    left = iter([escape(clean)])

    def refill(run: re.Match[str]) -> str:
        spacing = "" if run["tag"] == "a:t" else ' xml:space="preserve"'
        return f"<{run['tag']}{spacing}>{next(left, '')}</{run['tag']}>"

    return _RUN_TEXT.sub(refill, xml)
