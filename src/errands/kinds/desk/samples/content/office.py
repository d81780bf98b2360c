"""Reading Word documents and slide decks, and the charts and pictures in any Office file."""

import io
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from errands.kinds.desk.samples.content.model import (
    MAX_LINE_CHARS,
    MAX_LINES,
    CannotCheck,
    CellTable,
    Chart,
    FileContent,
    TextLine,
    row_lines,
)
from errands.kinds.desk.samples.content.values import number

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_MAX_STYLE_DEPTH, _MAX_HEADING_CHARS, _MAX_SLIDES = 10, 80, 100

SUFFIXES = (".png", ".jpg", ".jpeg")
MAX_PICTURES = 8

_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_PAGE_LINKS = re.compile(r"(word|ppt/slides|xl/drawings)/_rels/(.+)\.rels")
_LEAST_SIDE, _MAX_PIXELS, _MAX_SERIES, _MAX_CHARTS = 200, 40_000_000, 20, 20


def read_docx(data: bytes) -> FileContent:
    """As it reads with every tracked change accepted. Comments are not part of it."""
    import docx

    document = docx.Document(io.BytesIO(data))
    styles = {style.get(f"{_W}styleId"): style for style in document.styles.element.iter(f"{_W}style")}
    lines: list[TextLine] = []
    tables: list[CellTable] = []
    for block in document.element.body.xpath(".//w:p[not(ancestor::w:tbl)] | .//w:tbl[not(ancestor::w:tbl)]"):
        section = lines[-1].section if lines else ""
        if block.tag == f"{_W}tbl":
            rows = [list(map(_words, row.findall(f"{_W}tc"))) for row in block.iter(f"{_W}tr")]
            tables.append(CellTable.of(section, list(filter(any, rows))))
            lines += row_lines(tables[-1])
        elif _words(block):
            lines.append(_paragraph(block, styles, section))
        if len(lines) > MAX_LINES:
            raise CannotCheck("holds far more than was asked for")
    margins: list[Any] = [link for link in document.part.rels.values() if link.reltype.endswith(("/header", "/footer"))]
    lines += [TextLine(_words(part.element), role="margin") for part in dict.fromkeys(m.target_part for m in margins)]
    markup = document.element.body.xpath(".//w:commentReference | .//w:ins | .//w:del | .//w:moveFrom | .//w:moveTo")
    return FileContent(tuple(lines), tuple(tables), markup=len(markup))


def asides(parts: Mapping[str, bytes]) -> str:
    """The words that a Word document holds outside its text."""
    notes = b"".join(parts.get(f"word/{name}.xml", b"") for name in ("comments", "footnotes", "endnotes"))
    deleted = re.findall(rb"<w:delText[^<>]*>([^<]*)", parts.get("word/document.xml", b""))
    words = b" ".join([re.sub(rb"<[^<>]*>", b"", notes.replace(b"</w:p>", b" ")), *deleted])
    return words.decode(errors="replace").strip()


def _words(element: Any) -> str:
    pieces = element.iter(f"{_W}t", f"{_W}p", f"{_W}br", f"{_W}tab")
    return "".join(each.text or "" if each.tag == f"{_W}t" else " " for each in pieces).strip()[:MAX_LINE_CHARS]


def _paragraph(block: Any, styles: dict[str, Any], section: str) -> TextLine:
    """A short paragraph that is all in bold is a heading to its reader, whatever its style."""
    text, runs = _words(block), [run for run in block.iter(f"{_W}r") if _words(run)]
    chain: list[Any] = []
    name = _setting([block], "pPr", "pStyle")
    while name in styles and len(chain) < _MAX_STYLE_DEPTH:
        chain.append(styles[name])
        name = _setting(chain[-1:], "basedOn")
    is_styled = any(_setting([style], "name").lower().startswith(("heading", "title")) for style in chain)
    is_bold = all(_setting([run, *chain], "rPr", "b") in ("on", "1", "true") for run in runs)
    if not is_styled and not (is_bold and len(text) <= _MAX_HEADING_CHARS):
        return TextLine(text, section)
    looks = [*runs[:1], *chain]
    return TextLine(
        text, text, "heading", _setting(looks, "rPr", "rFonts", key="ascii"), _setting(looks, "rPr", "color")
    )


def _setting(holders: list[Any], *path: str, key: str = "val") -> str:
    """From the first holder that sets it. A bare switch is on."""
    found = (holder.find("/".join(_W + step for step in path)) for holder in holders)
    return next((each.get(_W + key, "on") for each in found if each is not None), "")


def read_pptx(data: bytes) -> FileContent:
    """A slide's heading is its title, or else its topmost text."""
    import pptx

    slides = pptx.Presentation(io.BytesIO(data)).slides
    if len(slides) > _MAX_SLIDES:
        raise CannotCheck(f"has more than {_MAX_SLIDES} slides")
    lines: list[TextLine] = []
    tables: list[CellTable] = []
    for slide in slides:
        if slide.element.get("show") in ("0", "false"):
            continue
        boxes = [shape for shape in _shapes(slide.shapes) if shape.has_text_frame and shape.text_frame.text.strip()]
        boxes.sort(key=lambda shape: (shape != slide.shapes.title, shape.top or 0))
        title = " ".join(_texts(boxes[0].element)) if boxes else ""
        lines.append(TextLine(title, title, "heading"))
        lines += [TextLine(text, title) for box in boxes[1:] for text in _texts(box.element)]
        for table in slide.element.iter(f"{_A}tbl"):
            rows = [[" ".join(_texts(cell)) for cell in row.iter(f"{_A}tc")] for row in table.iter(f"{_A}tr")]
            tables.append(CellTable.of(title, list(filter(any, rows))))
            lines += row_lines(tables[-1])
        if slide.has_notes_slide:
            lines += [TextLine(text, title, "note") for text in _texts(slide.notes_slide.element)]
    return FileContent(tuple(lines), tuple(tables))


def _shapes(group: Any) -> Iterator[Any]:
    for shape in group:
        yield from _shapes(shape.shapes) if hasattr(shape, "shapes") else [shape]


def _texts(element: Any) -> list[str]:
    paragraphs = ("".join(run.text or " " for run in p.iter(f"{_A}t", f"{_A}br")) for p in element.iter(f"{_A}p"))
    return [text.strip()[:MAX_LINE_CHARS] for text in paragraphs if text.strip()]


def charts(parts: Mapping[str, bytes], tables: Sequence[CellTable]) -> tuple[Chart, ...]:
    from defusedxml.ElementTree import fromstring

    roots = [fromstring(part) for part in _shown(parts, "chart")]
    plots = [(plot, root) for root in roots for plot in root.iterfind(f".//{_C}plotArea/*")]
    plots = [(plot, root) for plot, root in plots if plot.tag.endswith("Chart")]
    return tuple(_chart(plot, root, tables) for plot, root in plots[:_MAX_CHARTS])


def _chart(plot: Any, root: Any, tables: Sequence[CellTable]) -> Chart:
    owners = {part: series for series in plot.iter() for part in series}
    values, labels = [], []
    titles = ["".join(run.text or "" for run in title.iter(f"{_A}t")) for title in root.iter(f"{_C}title")]
    for part in [*plot.iter(f"{_C}val"), *plot.iter(f"{_C}yVal")][:_MAX_SERIES]:
        name = " ".join(text for _, text in _points(owners[part].find(f"{_C}tx"), tables))
        categories = dict(_points(owners[part].find(f"{_C}cat"), tables)[::-1])
        points = [(at, value) for at, text in _points(part, tables) if (value := number(text)) is not None]
        values.append(tuple(value for _, value in points))
        # A bar that is a series of its own is labelled in the legend.
        labels.append(tuple(f"{categories.get(at, '')} {name if len(points) == 1 else ''}" for at, _ in points))
        titles.append(name)
    kind = plot.tag.removeprefix(_C).removesuffix("Chart").removesuffix("3D")
    return Chart(kind, tuple(values), tuple(labels), tuple(titles))


def _points(part: Any, tables: Sequence[CellTable]) -> list[tuple[str, str]]:
    """Each position with its text. A workbook's chart shows the cells that it points at. Any other carries its own."""
    if part is None:
        return []
    sheet, _, area = part.findtext(f".//{_C}f", "").rpartition("!")
    points = [(at.get("idx", ""), v.text or "") for at in part.iter() for v in at.iterfind(f"{_C}v")]
    for table in tables:
        if table.title == sheet.strip("'").replace("''", "'") and (edges := _edges(area)):
            left, top, right, bottom = edges
            cells = [cell for row in table.rows[top - 1 : bottom] for cell in row[left - 1 : right]]
            points = [(str(at), cell) for at, cell in enumerate(cells)]
    return points[:1000]


def _edges(area: str) -> list[int]:
    from openpyxl.utils import range_boundaries

    is_area = re.fullmatch(r"\$?[A-Z]{1,3}\$?\d+(:\$?[A-Z]{1,3}\$?\d+)?", area)
    return [edge or 1 for edge in range_boundaries(area)] if is_area else []


def pictures(parts: Mapping[str, bytes]) -> int:
    return sum(map(_shows_something, _shown(parts, "image")[:MAX_PICTURES]))


def _shown(parts: Mapping[str, bytes], kind: str) -> list[bytes]:
    """The parts that a page uses. A chart that was taken off its slide may well stay in the package."""
    from defusedxml.ElementTree import fromstring

    names = set()
    for name, links in parts.items():
        if page := _PAGE_LINKS.fullmatch(name):
            used = set(re.findall(rb':(?:id|embed)="([^"]{1,40})"', parts.get(f"{page[1]}/{page[2]}", b"")))
            for link in fromstring(links):
                if link.get("Type", "").endswith(f"/{kind}") and link.get("Id", "").encode() in used:
                    names.add(posixpath.normpath(posixpath.join("/", page[1], link.get("Target", "")))[1:])
    return [parts[name] for name in sorted(names) if name in parts]


def read_picture(data: bytes) -> FileContent:
    return FileContent(pictures=int(_shows_something(data)))


def _shows_something(data: bytes) -> bool:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as image:
            if min(image.size) < _LEAST_SIDE or image.width * image.height > _MAX_PIXELS:
                return False
            return image.convert("L").entropy() > 0.1
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False
