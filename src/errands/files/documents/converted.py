"""Older and OpenDocument formats. LibreOffice turns them into current ones; without it, less or nothing is read."""

import io

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from errands.files.documents.apart import apart
from errands.files.documents.archive import check_archive, load_member, open_archive
from errands.files.documents.compound import doc_text
from errands.files.documents.model import InputFile, OfficeError, Target
from errands.files.documents.ooxml import docx, pptx, xlsx
from errands.files.documents.ooxml.addresses import address, span
from errands.files.documents.ooxml.number_formats import general
from errands.files.documents.reading import DocumentBuilder, one_line
from errands.files.errors import UnreadableError, UnsupportedError, damaged, encrypted


def read_workbook(source: InputFile, reading: DocumentBuilder) -> None:
    try:
        xlsx.read(_converted(source, "xlsx", reading), reading, recalculated=True)
    except OfficeError as error:
        apart(_read_values, reading, source.data)
        reading.doubt(f"Only saved values were read, without formulas, formats, comments or charts: {error}.")


def read_doc(source: InputFile, reading: DocumentBuilder) -> None:
    try:
        docx.read(_converted(source, "docx", reading), reading)
    except OfficeError as error:
        if reading.office:
            reading.fault(f"does not open: {error}")
        reading.doubt(f"Only the bare text was read, without headings, styles or pictures: {error}.")
        reading.write(doc_text(source.data))


def read_writing(source: InputFile, reading: DocumentBuilder) -> None:
    docx.read(_converted_or_refused(source, "docx", reading), reading)


def read_slides(source: InputFile, reading: DocumentBuilder) -> None:
    pptx.read(_converted_or_refused(source, "pptx", reading), reading)


def _converted(source: InputFile, target: Target, reading: DocumentBuilder) -> InputFile:
    if source.data.startswith(b"PK"):
        archive = open_archive(source.data)
        if broken := check_archive(archive, reading):
            raise UnreadableError(next(iter(broken.values())))
        if (manifest := archive.find("META-INF/manifest.xml")) and b":encryption-data" in load_member(
            archive, manifest
        ):
            raise encrypted()
    return InputFile(source.name, reading.convert(source.data, source.kind, target), target)


def _converted_or_refused(source: InputFile, target: Target, reading: DocumentBuilder) -> InputFile:
    try:
        return _converted(source, target, reading)
    except OfficeError as error:
        if reading.office:
            raise UnreadableError(f"cannot be read: {error}; save it as .{target}") from error
        raise UnsupportedError(
            f"is a .{source.kind} file, which takes LibreOffice and the sandbox to read; "
            f"install them, or save it as .{target}"
        ) from error


def _read_values(reading: DocumentBuilder, data: bytes) -> None:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for done, about in enumerate(book.sheets_metadata, 1):
            with reading.part(f"Sheet {about.name}", following=len(book.sheet_names) - done):
                reading.heading(
                    f"Sheet: {about.name}{'' if about.visible == SheetVisibleEnum.Visible else ' (hidden)'}"
                )
                _write_sheet(book.get_sheet_by_name(about.name), reading)
    except PasswordError as error:
        raise encrypted() from error
    except CalamineError as error:
        raise damaged("its sheets cannot be read") from error


def _write_sheet(sheet: CalamineSheet, reading: DocumentBuilder) -> None:
    top, left = sheet.start or (0, 0)
    for row, values in enumerate(sheet.to_python(), top + 1):
        cells = [f"{address(row, n)}: {_shown(value)}" for n, value in enumerate(values, left + 1) if value != ""]
        if cells:
            reading.write(" | ".join(cells))
    if merged := sheet.merged_cell_ranges:
        reading.write("Merged: " + ", ".join(span(r + 1, c + 1, r2 + 1, c2 + 1) for (r, c), (r2, c2) in merged))


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return general(value) if isinstance(value, float) else one_line(str(value))
