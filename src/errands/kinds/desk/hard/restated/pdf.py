"""Writing a plain PDF of text and tables. The same lines always give the same bytes."""

import ctypes
import io
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_WIDTH, _HEIGHT, _MARGIN, _LEADING, _SIZE = 595, 842, 56, 14, 10
_LINE_CHARS, _FIRST_COLUMN, _COLUMN = 98, 150, 100
_LINES_ON_A_PAGE = (_HEIGHT - 2 * _MARGIN) // _LEADING


class PdfLine(NamedTuple):
    cells: Sequence[str] = ()
    is_bold: bool = False


def paragraph(text: str) -> Iterator[PdfLine]:
    yield from (PdfLine([line]) for line in textwrap.wrap(text, _LINE_CHARS, break_on_hyphens=False))
    yield PdfLine()


def as_pdf(lines: Sequence[PdfLine]) -> bytes:
    import pypdfium2
    from pypdfium2 import raw

    with pypdfium2.PdfDocument.new() as document:
        for start in range(0, len(lines), _LINES_ON_A_PAGE):
            page = document.new_page(_WIDTH, _HEIGHT)
            for row, line in enumerate(lines[start : start + _LINES_ON_A_PAGE]):
                for column, cell in enumerate(line.cells):
                    text = raw.FPDFPageObj_NewTextObj(document, b"Helvetica" + b"-Bold" * line.is_bold, _SIZE)
                    characters = ctypes.create_string_buffer(f"{cell}\0".encode("utf-16-le"))
                    raw.FPDFText_SetText(text, ctypes.cast(characters, raw.FPDF_WIDESTRING))
                    left = _MARGIN + (_FIRST_COLUMN + _COLUMN * (column - 1) if column else 0)
                    raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, left, _HEIGHT - _MARGIN - _LEADING * row)
                    raw.FPDFPage_InsertObject(page, text)
            page.gen_content()
        document.save(file := io.BytesIO())
    # The time and the random id give way to text of the same length, so that no offset moves.
    data = re.sub(rb"(?<=/CreationDate\(D:)\d{14}", b"20260105090000", file.getvalue())
    return re.sub(rb"(?<=/ID\[)<\w{32}><\w{32}>", (b"<" + b"0" * 32 + b">") * 2, data)
