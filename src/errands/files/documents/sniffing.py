"""Telling a file's kind from its content. The suffix only chooses among kinds of text."""

import re

import msgspec

from errands.core.data import load_data
from errands.core.extras import needs_extra
from errands.files.documents.archive_limits import open_archive
from errands.files.documents.model import InputFile
from errands.files.documents.text import decode, is_table, is_text
from errands.files.errors import UnreadableError, UnsupportedError
from errands.files.zips import ZipArchive

_HEAD = 64 * 1024
_MARKUP_START = r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*+"
_HTML = re.compile(_MARKUP_START + r"<(!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE | re.DOTALL)
_HTML_TABLE = re.compile(r"\s*<(table|meta|style|div)[\s>]", re.IGNORECASE)
_MAIL_HEADERS = re.compile(r"\s*(From .*\n)?([!-9;-~]+:.*\n([ \t].*\n)*+)++")
_MIME = re.compile(r"^(mime-version|content-transfer-encoding):", re.IGNORECASE | re.MULTILINE)
_MAIN_PART = re.compile(rb'/officeDocument"[^>]*?Target="/?([^"]+)"|Target="/?([^"]+)"[^>]*?/officeDocument"')


class _UnsupportedFormat(msgspec.Struct):
    signature: str
    what: str
    fix: str


class _Signatures(msgspec.Struct):
    signatures: dict[str, str]
    parts: dict[str, str]
    open_document: dict[str, str]
    streams: dict[str, str]
    foreign: list[_UnsupportedFormat]


_SIGNS = load_data(__file__, "formats.toml", _Signatures)


def binary_kind(source: InputFile) -> str | None:
    """The kind of a file that has a signature, or None for text."""
    head = source.data[:_HEAD].decode("latin-1")
    kind = next((kind for kind, sign in _SIGNS.signatures.items() if re.match(sign, head, re.DOTALL)), None)
    if kind == "zip":
        return _zip_kind(open_archive(source.data))
    if kind == "compound":
        with needs_extra("desk", "reading an older Office file"):
            from errands.files.documents.compound import compound_kind
        return compound_kind(source.data, _SIGNS.streams)
    if source.suffix == "pdf" and "%PDF-" in head[:1024]:  # Viewers allow litter before the header.
        return "pdf"
    for foreign in _SIGNS.foreign:
        if kind is None and re.match(foreign.signature, head, re.DOTALL):
            raise UnsupportedError(f"is {foreign.what}, which cannot be read; {foreign.fix}")
    if kind is None and not is_text(source.data[:_HEAD]):
        raise UnsupportedError("is in a binary format that cannot be read; save it as PDF, xlsx, docx, CSV or text")
    return kind


def text_kind(source: InputFile, named: str | None) -> str:
    """The kind of a text file whose suffix names the kind `named`, if any."""
    head = decode(source.data[:_HEAD])[0]
    if (headers := _MAIL_HEADERS.match(f"{head}\n")) and (named == "mail" or _MIME.search(headers[0])):
        return "mail"
    if named in ("markdown", "text", "html"):
        return named
    if _HTML.match(head) or (named in ("xls", "xlsx", "doc") and _HTML_TABLE.match(head)):
        return "html"
    if head.lstrip().startswith("{") and b'"nbformat"' in source.data and re.search('"(cells|worksheets)"', head):
        return "notebook"
    if named in ("csv", "json", "xml", "notebook"):
        return named
    if named in (None, "xls", "xlsx") and is_table(head):
        return "csv"
    if named:
        raise UnreadableError(
            f"is not a real .{source.suffix} file: it holds plain text; save it again, or rename it .txt"
        )
    return "text"


def _zip_kind(archive: ZipArchive) -> str:
    if found := _MAIN_PART.search(_start_of(archive, "_rels/.rels")):
        main = (found[1] or found[2]).decode("latin-1").lower()
        return next((kind for start, kind in _SIGNS.parts.items() if main.startswith(start)), "zip")
    return _SIGNS.open_document.get(_start_of(archive, "mimetype").decode("latin-1").strip(), "zip")


def _start_of(archive: ZipArchive, name: str) -> bytes:
    member = archive.find(name)
    return next(archive.chunks(member), b"")[:4096] if member else b""
