"""The table of formats. A new format is one module, one line here and, if it is binary, a signature in formats.toml."""

import importlib
import struct
from collections.abc import Callable

import msgspec

from errands.core.errors import ErrandsError
from errands.core.extras import needs_extra
from errands.files.documents.builder import DocumentBuilder
from errands.files.documents.model import InputFile
from errands.files.documents.sniffing import binary_kind, text_kind
from errands.files.errors import UnreadableError, UnsupportedError, damaged

# The errors that a malformed value deep in a file can raise.
MALFORMED = (ValueError, LookupError, ArithmeticError, RecursionError, struct.error)


class DocumentFormat(msgspec.Struct, frozen=True):
    """The function that reads a format, and the file suffixes that name it."""

    reader: str  # A module of this package, and its function of an InputFile and a DocumentBuilder.
    suffixes: str


FORMATS = {
    "xlsx": DocumentFormat("ooxml.xlsx:read", "xlsx xlsm xltx xltm"),
    "docx": DocumentFormat("ooxml.docx:read", "docx docm dotx dotm"),
    "pptx": DocumentFormat("ooxml.pptx:read", "pptx pptm potx ppsx"),
    "xls": DocumentFormat("converted:read_workbook", "xls xlt"),
    "xlsb": DocumentFormat("converted:read_workbook", "xlsb"),
    "ods": DocumentFormat("converted:read_workbook", "ods"),
    "doc": DocumentFormat("converted:read_doc", "doc"),
    "odt": DocumentFormat("converted:read_writing", "odt"),
    "rtf": DocumentFormat("converted:read_writing", "rtf"),
    "ppt": DocumentFormat("converted:read_slides", "ppt pps"),
    "odp": DocumentFormat("converted:read_slides", "odp"),
    "pdf": DocumentFormat("pdf:read", "pdf"),
    "html": DocumentFormat("html:read", "html htm xhtml"),
    "notebook": DocumentFormat("notebook:read", "ipynb"),
    "mail": DocumentFormat("mail:read", "eml mbox mht mhtml"),
    "zip": DocumentFormat("archives:read_zip", "zip"),
    "gzip": DocumentFormat("archives:read_gzip", "gz"),
    "png": DocumentFormat("pictures:read", "png"),
    "jpeg": DocumentFormat("pictures:read", "jpg jpeg"),
    "gif": DocumentFormat("pictures:read", "gif"),
    "webp": DocumentFormat("pictures:read", "webp"),
    "bmp": DocumentFormat("pictures:read", "bmp"),
    "tiff": DocumentFormat("pictures:read", "tif tiff"),
    "avif": DocumentFormat("pictures:read", "avif"),
    "ico": DocumentFormat("pictures:read", "ico"),
    "csv": DocumentFormat("text:read_csv", "csv tsv"),
    "json": DocumentFormat("text:read_json", "json"),
    "xml": DocumentFormat("text:read_xml", "xml svg"),
    "markdown": DocumentFormat("text:read", "md markdown"),
    "text": DocumentFormat("text:read", "txt log py js ts jsx tsx vue php css sh sql r tex yaml yml toml jsonl"),
}
_NAMED = {suffix: kind for kind, known in FORMATS.items() for suffix in known.suffixes.split()}


def read_source(source: InputFile, builder: DocumentBuilder) -> str:
    """Read a file into `builder`, and give its kind."""
    try:
        kind = _kind(source, builder)
        module, _, name = FORMATS[kind].reader.partition(":")
        with needs_extra("desk", f"reading {kind} files"):
            read: Callable[[InputFile, DocumentBuilder], None] = getattr(
                importlib.import_module(f"{__package__}.{module}"), name
            )
        with builder.part("The text"):
            read(msgspec.structs.replace(source, kind=kind), builder)
    except ErrandsError:
        raise
    except MALFORMED as error:
        raise damaged("it holds a value that its format does not allow") from error
    return kind


def _kind(source: InputFile, builder: DocumentBuilder) -> str:
    named = _NAMED.get(source.suffix)
    if not source.data:
        if named and not FORMATS[named].reader.startswith("text:"):
            raise damaged("it is empty")
        return named or "text"
    try:
        kind = binary_kind(source) or text_kind(source, named)
    except UnsupportedError as error:
        if named:
            raise UnreadableError(f"does not open as .{source.suffix}: it {error}") from error
        raise
    if named and kind != named and (named, kind) not in (("json", "notebook"), ("text", "mail")):
        if kind == "zip" and named in ("xlsx", "docx", "pptx"):
            raise damaged(f"it is a zip archive with no {named} document in it")
        builder.note(f"It is named .{source.suffix}, but was read as what it holds: {kind}.")
        builder.fault(f"is named .{source.suffix} but holds {kind}; save it in the format that its name promises")
    return kind
