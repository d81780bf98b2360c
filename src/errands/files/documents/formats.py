"""The table of formats. A new format is one module, one line here and, if it is binary, a signature in formats.toml."""

import importlib
import struct
from collections.abc import Callable

import msgspec

from errands.core.errors import ErrandsError
from errands.core.extras import needs_extra
from errands.files.documents.model import Source
from errands.files.documents.reading import Reading
from errands.files.documents.sniffing import binary_kind, text_kind
from errands.files.errors import UnreadableError, UnsupportedError, damaged

# What a value of the wrong shape, deep in a file, comes to.
MALFORMED = (ValueError, LookupError, ArithmeticError, RecursionError, struct.error)


class Format(msgspec.Struct, frozen=True):
    reader: str  # A module of this package, and its function of a source and a reading.
    suffixes: str


FORMATS = {
    "xlsx": Format("ooxml.xlsx:read", "xlsx xlsm xltx xltm"),
    "docx": Format("ooxml.docx:read", "docx docm dotx dotm"),
    "pptx": Format("ooxml.pptx:read", "pptx pptm potx ppsx"),
    "xls": Format("converted:read_workbook", "xls xlt"),
    "xlsb": Format("converted:read_workbook", "xlsb"),
    "ods": Format("converted:read_workbook", "ods"),
    "doc": Format("converted:read_doc", "doc"),
    "odt": Format("converted:read_writing", "odt"),
    "rtf": Format("converted:read_writing", "rtf"),
    "ppt": Format("converted:read_slides", "ppt pps"),
    "odp": Format("converted:read_slides", "odp"),
    "pdf": Format("pdf:read", "pdf"),
    "html": Format("html:read", "html htm xhtml"),
    "notebook": Format("notebook:read", "ipynb"),
    "zip": Format("packed:read_zip", "zip"),
    "gzip": Format("packed:read_gzip", "gz"),
    "png": Format("pictures:read", "png"),
    "jpeg": Format("pictures:read", "jpg jpeg"),
    "gif": Format("pictures:read", "gif"),
    "webp": Format("pictures:read", "webp"),
    "bmp": Format("pictures:read", "bmp"),
    "tiff": Format("pictures:read", "tif tiff"),
    "avif": Format("pictures:read", "avif"),
    "ico": Format("pictures:read", "ico"),
    "csv": Format("text:read_csv", "csv tsv"),
    "json": Format("text:read_json", "json"),
    "xml": Format("text:read_xml", "xml svg"),
    "markdown": Format("text:read", "md markdown"),
    "text": Format("text:read", "txt log py js ts jsx tsx vue php css sh sql r tex yaml yml toml jsonl"),
}
_NAMED = {suffix: kind for kind, known in FORMATS.items() for suffix in known.suffixes.split()}


def read_source(source: Source, reading: Reading) -> str:
    """Read a file into `reading`, and give its kind."""
    try:
        kind = _kind(source, reading)
        module, _, name = FORMATS[kind].reader.partition(":")
        with needs_extra("desk", f"reading {kind} files"):
            read: Callable[[Source, Reading], None] = getattr(importlib.import_module(f"{__package__}.{module}"), name)
        with reading.part("The text"):
            read(msgspec.structs.replace(source, kind=kind), reading)
    except ErrandsError:
        raise
    except MALFORMED as error:
        raise damaged("it holds a value that its format does not allow") from error
    return kind


def _kind(source: Source, reading: Reading) -> str:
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
    if named and kind != named and (named, kind) != ("json", "notebook"):
        if kind == "zip" and named in ("xlsx", "docx", "pptx"):
            raise damaged(f"it is a zip archive with no {named} document in it")
        reading.note(f"It is named .{source.suffix}, but was read as what it holds: {kind}.")
        reading.fault(f"is named .{source.suffix} but holds {kind}; save it in the format that its name promises")
    return kind
