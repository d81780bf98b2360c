"""Changing a workbook's sheets in place. A library that loads and saves it would drop what it does not know."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence

from lxml import etree

from errands.files.documents import limits
from errands.files.documents.builder import DocumentBuilder
from errands.files.documents.model import Office
from errands.files.documents.ooxml.package import Package, too_complex
from errands.files.documents.ooxml.recalculation import Recalculation
from errands.files.documents.ooxml.workbook import SheetCell, SheetReader, Workbook

_ROW = re.compile(rb"<((?:\w{1,20}:)?row)\s([^>]*?\br=\"(\d+)\"[^>]*?|)(/?)>")
_HIDDEN = re.compile(rb'\bhidden="\w*"')
_PLACEHOLDERS = (None, "", 0.0)


def with_saved_results(data: bytes, office: Office) -> bytes | None:
    """The workbook with each formula's current result saved beside it. None if there is nothing to change.

    Raises UnreadableError if it is damaged or too large.
    """
    package = Package(data, DocumentBuilder(office, checking=True))
    book, recalculation, parts = Workbook(package), Recalculation(data, package), {}
    for sheet in book.sheets:
        formulas = (cell for row, _ in SheetReader(book, sheet).rows() for cell in row if cell.formula is not None)
        pairs = ((cell, recalculation.result(sheet, cell)) for cell in formulas)
        if results := {cell.address: fresh for cell, fresh in pairs if _is_better(fresh, cell)}:
            parts[package.member(sheet.part).filename] = _with_results(_part(package, sheet.part), results)
    return _repacked(package, parts) if parts else None


def with_rows_hidden(package: Package, parts: Sequence[str], shown: int) -> bytes:
    """The workbook with only the first rows of these sheets shown. The others still count in its formulas."""

    def hide(row: re.Match[bytes]) -> bytes:
        is_shown = int(row[3] or 0) <= shown
        return row[0] if is_shown else b'<%s hidden="1" %s%s>' % (row[1], _HIDDEN.sub(b"", row[2]), row[4])

    members = map(package.member, parts)
    return _repacked(package, {each.filename: _ROW.sub(hide, package.archive.read(each)) for each in members})


def _is_better(fresh: SheetCell, saved: SheetCell) -> bool:
    """An error may be LibreOffice's alone, as with a macro's function or a link to another file."""
    if fresh is saved or fresh.value is None:
        return False
    return not fresh.is_error or (saved.value in _PLACEHOLDERS and fresh.value != "#NAME?")


def _part(package: Package, name: str) -> bytes:
    if (member := package.member(name)).file_size > limits.XML_BYTES:
        raise too_complex(name)
    return package.archive.read(member)


def _with_results(sheet: bytes, results: Mapping[str, SheetCell]) -> bytes:
    root = etree.fromstring(sheet, etree.XMLParser(resolve_entities=False))
    for element in root.iterfind("{*}sheetData/{*}row/{*}c"):
        if not (cell := results.get(element.get("r", ""))):
            continue
        for old in list(element.iterchildren("{*}v", "{*}is")):
            element.remove(old)
        saved = element.makeelement(f"{str(element.tag)[:-1]}v")
        element.insert(len(element.findall("{*}f")), saved)
        if isinstance(cell.value, bool):
            kind, saved.text = "b", str(int(cell.value))
        elif isinstance(cell.value, float):
            kind, saved.text = "n", repr(cell.value).removesuffix(".0")
        else:
            escaped = re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", _escape, cell.value or "")
            kind, saved.text = "e" if cell.is_error else "str", escaped
        element.set("t", kind)
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def _escape(found: re.Match[str]) -> str:
    return f"_x{ord(found[0]):04X}_"


def _repacked(package: Package, parts: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for member in package.archive.members:
            content = parts.get(member.filename) or package.archive.read(member)
            archive.writestr(zipfile.ZipInfo(member.filename), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()
