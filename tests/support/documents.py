"""Small documents made with the usual libraries, and ways to spoil them."""

import io
import struct
import zipfile
import zlib

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.shared import Pt, RGBColor
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from errands.core.errors import InputError
from errands.files.documents import check_document, read_document

SHEET = "xl/worksheets/sheet1.xml"
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


class Files:
    """Reads and checks bytes under a name."""

    def __init__(self, folder):
        self.folder = folder

    def put(self, name, data):
        (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return self.folder / name

    def read(self, name, data, office=None):
        return read_document(self.put(name, data), office)

    def check(self, name, data, office=None):
        return check_document(self.put(name, data), office)

    def refusal(self, name, data):
        with pytest.raises(InputError) as raised:
            self.read(name, data)
        assert name in str(raised.value)
        assert "\n" not in str(raised.value)
        return str(raised.value)


def saved(document, *options, **named):
    file = io.BytesIO()
    document.save(file, *options, **named)
    return file.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def members_of(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def edited(data, part, old, new):
    members = members_of(data)
    assert old in members[part]
    return zipped(members | {part: members[part].replace(old, new, 1)})


def with_entry(data, name, offset, value, form="<I"):
    """The archive with one field of a member's directory entry overwritten."""
    changed = bytearray(data)
    struct.pack_into(form, changed, data.rindex(name.encode()) - 46 + offset, value)
    return bytes(changed)


def picture(size=(40, 30), kind="PNG", colour="red", mode="RGB"):
    return saved(Image.new(mode, size, colour), kind)


def picture_claiming(width, height):
    data = picture()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def budget():
    book = workbook(["Item", "Cost"], ["Rent", 1200.5], ["Food", 300], ["Total", "=SUM(B2:B3)"])
    sheet = book.active
    sheet.title = "Budget"
    for cell in sheet[1]:
        cell.font, cell.fill = Font(name="Arial", size=12, bold=True), PatternFill("solid", fgColor="1F4E78")
    sheet["B2"].number_format = "$#,##0.00"
    sheet["A2"].comment = Comment("Goes up in May", "Ana")
    sheet["A6"] = "Draft"
    sheet.merge_cells("A6:B6")
    chart = BarChart()
    chart.title = "Costs"
    chart.add_data(Reference(sheet, min_col=2, min_row=1, max_row=3), titles_from_data=True)
    book.create_chartsheet("Picture").add_chart(chart)
    book.create_sheet("Secret").sheet_state = "hidden"
    book["Secret"]["C3"] = "007"
    return saved(book)


def memo():
    document = docx.Document()
    document.add_heading("Findings", 2)
    paragraph = document.add_paragraph("Sales rose by ")
    run = paragraph.add_run("a third")
    run.bold, run.font.size, run.font.color.rgb = True, Pt(14), RGBColor(0xC0, 0, 0)
    paragraph.add_run(" in the north.")
    document.add_comment(run, "Check this", author="Ana")
    for step in ("Count", "Report"):
        document.add_paragraph(step, style="List Number")
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Region"
    table.cell(1, 0).text, table.cell(1, 1).text = "North", "12"
    document.add_paragraph("Due in ")._p.extend(
        [
            parse_xml(f'<w:del {WORD} w:author="Bo"><w:r><w:delText>May</w:delText></w:r></w:del>'),
            parse_xml(f'<w:ins {WORD} w:author="Bo"><w:r><w:t>June</w:t></w:r></w:ins>'),
        ]
    )
    document.add_picture(io.BytesIO(picture()))
    document.sections[0].header.paragraphs[0].text = "Acme Ltd"
    document.sections[0].footer.paragraphs[0].text = "Private"
    return saved(document)


def deck():
    slides = pptx.Presentation()
    slide = slides.slides.add_slide(slides.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Plan", "Hire two"
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    inner = slide.shapes.add_group_shape().shapes.add_group_shape()
    inner.shapes.add_textbox(0, 0, Cm(3), Cm(1)).text = "Deep inside"
    slide = slides.slides.add_slide(slides.slide_layouts[6])
    slide._element.set("show", "0")
    data = CategoryChartData()
    data.categories = ["Q1", "Q2"]
    data.add_series("Sales", [4.4, 7])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, Cm(9), Cm(9), data)
    slide.shapes.add_table(1, 2, 0, Cm(10), Cm(9), Cm(2)).table.cell(0, 1).text = "Owner"
    for left in (10, 15):
        slide.shapes.add_picture(io.BytesIO(picture()), Cm(left), 0)
    return saved(slides)


def pdf(*pages, trailer="", annotations=""):
    """A PDF with one line of text on each page. PDFium rebuilds the index that it lacks."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for n, text in enumerate(pages):
        content = f"BT /F 12 Tf 20 100 Td ({text}) Tj ET" if text else ""
        page = f"/MediaBox[0 0 300 200]/Resources{font}/Contents {4 + 2 * n} 0 R/Annots[{annotations}]"
        objects += [f"<</Type/Page/Parent 2 0 R{page}>>", f"<</Length {len(content)}>>stream\n{content}\nendstream"]
    body = "".join(f"{n} 0 obj\n{entry}\nendobj\n" for n, entry in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def compound(stream, content=b""):
    """A compound file with one stream: a header, the table of sectors, the directory and eight sectors of data."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def entry(name, kind, child, start, size):
        encoded = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", encoded, len(encoded), kind, 1, free, free, child, start, size)

    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10I", 0, 1, 1, 0, 4096, end, 0, end, 0, 0)
    table = struct.pack("<10I", 0xFFFFFFFD, end, *range(3, 10), end)
    directory = entry("Root Entry", 5, 1, end, 0) + entry(stream, 2, free, 2, 4096)
    return header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory.ljust(512, b"\0") + content.ljust(4096)


def inflated(empty_row, count):
    """Seven real rows, and then so many empty ones."""
    rows = b"".join(empty_row.replace(b"#", b"%d" % n) for n in range(8, 8 + count))
    return edited(saved(workbook(*([n, "real"] for n in range(7)))), SHEET, b"</sheetData>", rows + b"</sheetData>")
