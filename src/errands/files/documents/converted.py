"""Older and OpenDocument formats. LibreOffice turns them into current ones; without it, less or nothing is read."""

import io

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from errands.files.documents.archive_limits import check_archive, load_member, open_archive
from errands.files.documents.builder import DocumentBuilder, one_line
from errands.files.documents.compound import doc_text
from errands.files.documents.isolated import run_isolated
from errands.files.documents.model import InputFile, OfficeError, Target
from errands.files.documents.ooxml import docx, pptx, xlsx
from errands.files.documents.ooxml.addresses import address, span
from errands.files.documents.ooxml.number_formats import general
from errands.files.errors import UnreadableError, UnsupportedError, damaged, encrypted


def read_workbook(source: InputFile, builder: DocumentBuilder) -> None:
    """Read an xls, xlsb or ods workbook. Without LibreOffice, only its saved values are read."""
    try:
        xlsx.read(_converted(source, "xlsx", builder), builder, recalculated=True)
    except OfficeError as error:
        run_isolated(_read_values, builder, source.data)
        builder.note_unchecked(f"Only saved values were read, without formulas, formats, comments or charts: {error}.")


def read_doc(source: InputFile, builder: DocumentBuilder) -> None:
    """Read a Word 97 document. Without LibreOffice, only its plain text is read."""
    try:
        docx.read(_converted(source, "docx", builder), builder)
    except OfficeError as error:
        if builder.office:
            builder.fault(f"does not open: {error}")
        builder.note_unchecked(f"Only the bare text was read, without headings, styles or pictures: {error}.")
        builder.write(doc_text(source.data))


def read_writing(source: InputFile, builder: DocumentBuilder) -> None:
    """Read an odt or rtf document, by converting it to docx."""
    docx.read(_converted_or_refused(source, "docx", builder), builder)


def read_slides(source: InputFile, builder: DocumentBuilder) -> None:
    """Read a ppt or odp deck, by converting it to pptx."""
    pptx.read(_converted_or_refused(source, "pptx", builder), builder)


def _converted(source: InputFile, target: Target, builder: DocumentBuilder) -> InputFile:
    if source.data.startswith(b"PK"):
        archive = open_archive(source.data)
        if broken := check_archive(archive, builder):
            raise UnreadableError(next(iter(broken.values())))
        if (manifest := archive.find("META-INF/manifest.xml")) and b":encryption-data" in load_member(
            archive, manifest
        ):
            raise encrypted()
    return InputFile(source.name, builder.convert(source.data, source.kind, target), target)


def _converted_or_refused(source: InputFile, target: Target, builder: DocumentBuilder) -> InputFile:
    try:
        return _converted(source, target, builder)
    except OfficeError as error:
        if builder.office:
            raise UnreadableError(f"cannot be read: {error}; save it as .{target}") from error
        raise UnsupportedError(
            f"is a .{source.kind} file, which takes LibreOffice and the sandbox to read; "
            f"install them, or save it as .{target}"
        ) from error


def _read_values(builder: DocumentBuilder, data: bytes) -> None:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for done, about in enumerate(book.sheets_metadata, 1):
            with builder.part(f"Sheet {about.name}", following=len(book.sheet_names) - done):
                builder.heading(
                    f"Sheet: {about.name}{'' if about.visible == SheetVisibleEnum.Visible else ' (hidden)'}"
                )
                _write_sheet(book.get_sheet_by_name(about.name), builder)
    except PasswordError as error:
        raise encrypted() from error
    except CalamineError as error:
        raise damaged("its sheets cannot be read") from error


def _write_sheet(sheet: CalamineSheet, builder: DocumentBuilder) -> None:
    top, left = sheet.start or (0, 0)
    for row, values in enumerate(sheet.to_python(), top + 1):
        cells = [f"{address(row, n)}: {_shown(value)}" for n, value in enumerate(values, left + 1) if value != ""]
        if cells:
            builder.write(" | ".join(cells))
    if merged := sheet.merged_cell_ranges:
        builder.write("Merged: " + ", ".join(span(r + 1, c + 1, r2 + 1, c2 + 1) for (r, c), (r2, c2) in merged))


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return general(value) if isinstance(value, float) else one_line(str(value))
