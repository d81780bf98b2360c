"""PDF: the text of every page, with comments and form fields. Scanned and illustrated pages are also rendered."""

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice

import pypdfium2 as pdfium
from pypdfium2 import raw

from errands.files.documents import limits, pictures
from errands.files.documents.builder import DocumentBuilder, abridged, one_line
from errands.files.documents.isolated import run_isolated
from errands.files.documents.model import InputFile, OfficeError
from errands.files.documents.pdf_tables import PdfTables
from errands.files.errors import UnreadableError, damaged, encrypted

_FEW_CHARS = 20  # A scan may carry a stamp or a page number as text.
_MANY_PATHS = 20  # More than rules and underlines: a chart, a diagram or a table.
_LARGE_PICTURE = 0.02  # Of the page; more than a logo.
_OBJECTS_SEEN = 2000
_STYLED_PAGES = 10
_LARGEST_SCALE = 2
_TALLEST = 8 * limits.IMAGE_SIDE
_SHEET_WIDTH, _SHEET_HEIGHT, _SHEET_SCALE = 1100, 560, 1.4  # In points: about what a screen shows.
_LETTERS_SEEN = 3000
_ALIKE = 3  # So many different letters of one script are never all the same size.
_SOFT_HYPHEN = re.compile("[\x02\ufffe]")


def read(source: InputFile, builder: DocumentBuilder) -> None:
    """Read a PDF, in a child process."""
    run_isolated(_read, builder, source.data)


def show_pages(source: InputFile, builder: DocumentBuilder) -> None:
    """Show the first pages of a PDF, whatever is on them."""
    run_isolated(_show_first, builder, source.data, "Page")


def render(source: InputFile, builder: DocumentBuilder, unit: str) -> None:
    """Show the first pages of an Office file as LibreOffice lays them out."""
    _render(source, builder, limits.RENDERED_PAGES + 1, _show_first, unit)


def render_sheets(source: InputFile, builder: DocumentBuilder, views: list[tuple[str, bool] | None]) -> None:
    """Show each sheet that has a view: its label, and whether to show all of it or only its top left corner."""
    _render(source, builder, None, _show_sheets, views)


def _render(
    source: InputFile, builder: DocumentBuilder, pages: int | None, show: Callable[..., None], detail: object
) -> None:
    if builder.pictures == "none":
        return
    try:
        run_isolated(show, builder, builder.convert(source.data, source.kind, "pdf", pages), detail)
    except OfficeError as error:
        builder.note(f"Pages were not rendered: {error}.")
    except UnreadableError:
        builder.note("Pages were not rendered: LibreOffice's PDF of them could not be drawn.")


def _show_first(builder: DocumentBuilder, data: bytes, unit: str) -> None:
    document = _open(data)
    for index in range(min(len(document), limits.RENDERED_PAGES)):
        _show(document, index, f"{unit} {index + 1}", builder)
    if len(document) > limits.RENDERED_PAGES:
        builder.note(f"Only the first {limits.RENDERED_PAGES} {unit.lower()}s were rendered.")


def _show_sheets(builder: DocumentBuilder, data: bytes, views: list[tuple[str, bool] | None]) -> None:
    document = _open(data)
    if len(document) != len(views):  # One sheet should be one page.
        _show_first(builder, data, "Page")
        return
    for index, view in enumerate(views):
        if view:
            _show(document, index, view[0], builder, is_whole=view[1])


def _read(builder: DocumentBuilder, data: bytes) -> None:
    document = _open(data)
    scanned: list[int] = []
    illustrated: list[int] = []
    fonts: Counter[str] = Counter()
    boxes: dict[str, None] = {}
    has_text, tables = False, PdfTables()
    with builder.part("The text"):
        for index in range(min(len(document), limits.PDF_PAGES)):
            builder.heading(f"Page {index + 1} of {len(document)}")
            try:
                with closing(document[index]) as page:
                    text = _SOFT_HYPHEN.sub("-\n", tables.text(page.get_textpage(), index))
                    has_text = has_text or bool(text)
                    if _is_scan(page, text):
                        scanned.append(index)
                    elif _is_illustrated(page):
                        illustrated.append(index)
                    if index < _STYLED_PAGES:
                        fonts.update(_fonts(page))
                        boxes |= {} if text.isascii() else dict.fromkeys(_boxed_letters(page))
                    builder.write(text or "[no text]", *dict.fromkeys(_annotations(page)))
            except pdfium.PdfiumError:
                builder.note_fault(f"has a damaged page, {index + 1}, which could not be read")
        builder.section("Fonts, commonest first", [font for font, _ in fonts.most_common(8)], level=1)
    if not (has_text or scanned or illustrated):
        builder.note_empty("has only blank pages")
    if boxes:
        builder.note_fault(f"shows boxes for letters that its font lacks, such as {''.join(boxes)[:12]}")
    if len(document) > limits.PDF_PAGES:
        builder.note_unchecked(f"Only the first {limits.PDF_PAGES:,} of {len(document):,} pages were read.")
    if attached := document.count_attachments():
        builder.note(f"Files attached to the PDF were not read: {attached}.")
    if tables.doubtful:
        pages = _numbers(tables.doubtful)
        builder.note(f"Pages with a table whose blank cells were worked out from where its text lies: {pages}.")
    if scanned:
        builder.note(f"Pages with no readable text, which must be read from images: {_numbers(scanned)}.")
    if not builder.checking:
        # The first page shows the house style. Scans come before the rest, which have at least their text.
        for index in dict.fromkeys([*scanned, *sorted({0, *illustrated, *tables.doubtful})]):
            _show(document, index, f"Page {index + 1}", builder)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise (encrypted() if locked else damaged("it does not open as a PDF")) from error
    document.init_forms()
    return document


def _show(
    document: pdfium.PdfDocument, index: int, label: str, builder: DocumentBuilder, *, is_whole: bool = True
) -> None:
    if not builder.image_room:
        builder.omit_image(label)
        return
    try:
        with closing(document[index]) as page:
            width, height = (max(side, 1) for side in page.get_size())
            if not is_whole:
                crop = (0, max(height - _SHEET_HEIGHT, 0), max(width - _SHEET_WIDTH, 0), 0)
                corner = page.render(scale=_SHEET_SCALE, crop=crop).to_pil()
                pictures.show(corner, f"{label}, top left" if any(crop) else label, builder)
                return
            fitted = width if height > 2.5 * width else max(width, height)
            scale = min((limits.IMAGE_SIDE - 1) / fitted, _TALLEST / height, _LARGEST_SCALE)
            pictures.show(page.render(scale=scale).to_pil(), label, builder)
    except (pdfium.PdfiumError, ValueError):
        builder.note(f"{label} could not be drawn.")


def _is_scan(page: pdfium.PdfPage, text: str) -> bool:
    """There is something on the page, but its text is missing or in a font that names no letters."""
    garbled = sum(not (char.isprintable() or char.isspace()) for char in text) > len(text) / 4
    drawn = any(item.type != raw.FPDF_PAGEOBJ_TEXT or not text for item in _objects(page))
    return garbled or (len(text) < _FEW_CHARS and drawn)


def _is_illustrated(page: pdfium.PdfPage) -> bool:
    paths, area = 0, 0.0
    for item in _objects(page):
        paths += item.type == raw.FPDF_PAGEOBJ_PATH
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = item.get_bounds()
            # Inside a form, a picture's bounds are not in the page's units.
            area += math.inf if item.level else (right - left) * (top - bottom)
    return paths >= _MANY_PATHS or area > _LARGE_PICTURE * math.prod(page.get_size())


def _objects(page: pdfium.PdfPage) -> Iterator[pdfium.PdfObject]:
    return islice(page.get_objects(), _OBJECTS_SEEN)


def _fonts(page: pdfium.PdfPage) -> Iterator[str]:
    """The font, size and colour of a sample of the page's letters."""
    text = page.get_textpage()
    name, matrix, colour = ctypes.create_string_buffer(128), raw.FS_MATRIX(), [ctypes.c_uint() for _ in "rgba"]
    for index in range(0, min(text.count_chars(), 10_000), 5):
        if 1 < raw.FPDFText_GetFontInfo(text, index, name, len(name), None) <= len(name):
            raw.FPDFText_GetMatrix(text, index, matrix)
            raw.FPDFText_GetFillColor(text, index, *colour)
            size = raw.FPDFText_GetFontSize(text, index) * math.hypot(matrix.c, matrix.d)
            font = name.value.decode(errors="replace").rpartition("+")[2]
            yield f"{font}, {round(size, 1):g} pt, #{bytes(part.value for part in colour[:3]).hex().upper()}"


def _boxed_letters(page: pdfium.PdfPage) -> Iterator[str]:
    """The letters that are drawn as a placeholder. The page's text is right even so, but they all have one outline."""
    text, name = page.get_textpage(), ctypes.create_string_buffer(128)
    outlines: defaultdict[tuple[bytes, float, int], dict[str, tuple[float, float]]] = defaultdict(dict)
    for index in range(min(text.count_chars(), _LETTERS_SEEN)):
        letter = chr(min(raw.FPDFText_GetUnicode(text, index), 0x10FFFF))
        if unicodedata.category(letter) not in ("Lo", "Cs") or not (item := raw.FPDFText_GetTextObject(text, index)):
            continue
        raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
        is_drawn = raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
        if b"LastResort" in name.value:
            yield letter
        elif (
            is_drawn and letter.isalpha() and raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(item)) == 1
        ):  # Or the viewer supplies it.
            left, bottom, right, top = text.get_charbox(index)
            script = 0 if unicodedata.east_asian_width(letter) == "W" else ord(letter) >> 7
            group = name.value, raw.FPDFText_GetFontSize(text, index), script
            outlines[group][letter] = round(right - left, 2), round(top - bottom, 2)
    for letters in outlines.values():
        if len(letters) >= _ALIKE and len(set(letters.values())) == 1:
            yield from letters


def _annotations(page: pdfium.PdfPage) -> Iterator[str]:
    for index in range(min(raw.FPDFPage_GetAnnotCount(page), _OBJECTS_SEEN)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        title, contents, value = (
            _string(raw.FPDFAnnot_GetStringValue, annotation, key) for key in (b"T", b"Contents", b"V")
        )
        if kind == raw.FPDF_ANNOT_WIDGET and (form := page.formenv):  # A field may keep both in its parent.
            title = _string(raw.FPDFAnnot_GetFormFieldName, form, annotation) or title
            value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation) or value
        raw.FPDFPage_CloseAnnot(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET and (title or value):
            yield f"[form field {title}: {value}]"
        elif contents and kind not in (raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_LINK):
            yield f"[comment{f' by {title}' if title else ''}: {contents}]"


def _string(get: Callable[..., int], *arguments: object) -> str:
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return one_line(buffer.raw[:-2].decode("utf-16-le", "replace"))


def _numbers(indexes: list[int]) -> str:
    return abridged([str(index + 1) for index in indexes], 20)
