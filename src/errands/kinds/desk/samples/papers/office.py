"""Word documents and slide decks."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

from errands.kinds.desk.samples.papers.model import (
    MAX_LINE_CHARS,
    MAX_LINES,
    Grid,
    Line,
    Paper,
    Unopened,
    row_lines,
)

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_MAX_STYLE_DEPTH, _MAX_HEADING_CHARS, _MAX_SLIDES = 10, 80, 100


def read_docx(data: bytes) -> Paper:
    """As it reads with every tracked change accepted. Comments are not part of it."""
    import docx

    document = docx.Document(io.BytesIO(data))
    styles = {style.get(f"{_W}styleId"): style for style in document.styles.element.iter(f"{_W}style")}
    lines: list[Line] = []
    grids: list[Grid] = []
    for block in document.element.body.xpath(".//w:p[not(ancestor::w:tbl)] | .//w:tbl[not(ancestor::w:tbl)]"):
        section = lines[-1].section if lines else ""
        if block.tag == f"{_W}tbl":
            rows = [list(map(_words, row.findall(f"{_W}tc"))) for row in block.iter(f"{_W}tr")]
            grids.append(Grid.of(section, list(filter(any, rows))))
            lines += row_lines(grids[-1])
        elif _words(block):
            lines.append(_paragraph(block, styles, section))
        if len(lines) > MAX_LINES:
            raise Unopened("holds far more than was asked for")
    margins: list[Any] = [link for link in document.part.rels.values() if link.reltype.endswith(("/header", "/footer"))]
    lines += [Line(_words(part.element), role="margin") for part in dict.fromkeys(m.target_part for m in margins)]
    markup = document.element.body.xpath(".//w:commentReference | .//w:ins | .//w:del | .//w:moveFrom | .//w:moveTo")
    return Paper(tuple(lines), tuple(grids), markup=len(markup))


def asides(parts: Mapping[str, bytes]) -> str:
    """The words that a Word document holds outside its text."""
    notes = b"".join(parts.get(f"word/{name}.xml", b"") for name in ("comments", "footnotes", "endnotes"))
    deleted = re.findall(rb"<w:delText[^<>]*>([^<]*)", parts.get("word/document.xml", b""))
    words = b" ".join([re.sub(rb"<[^<>]*>", b"", notes.replace(b"</w:p>", b" ")), *deleted])
    return words.decode(errors="replace").strip()


def _words(element: Any) -> str:
    pieces = element.iter(f"{_W}t", f"{_W}p", f"{_W}br", f"{_W}tab")
    return "".join(each.text or "" if each.tag == f"{_W}t" else " " for each in pieces).strip()[:MAX_LINE_CHARS]


def _paragraph(block: Any, styles: dict[str, Any], section: str) -> Line:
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
        return Line(text, section)
    looks = [*runs[:1], *chain]
    return Line(text, text, "heading", _setting(looks, "rPr", "rFonts", key="ascii"), _setting(looks, "rPr", "color"))


def _setting(holders: list[Any], *path: str, key: str = "val") -> str:
    """From the first holder that sets it. A bare switch is on."""
    found = (holder.find("/".join(_W + step for step in path)) for holder in holders)
    return next((each.get(_W + key, "on") for each in found if each is not None), "")


def read_pptx(data: bytes) -> Paper:
    """A slide's heading is its title, or else its topmost text."""
    import pptx

    slides = pptx.Presentation(io.BytesIO(data)).slides
    if len(slides) > _MAX_SLIDES:
        raise Unopened(f"has more than {_MAX_SLIDES} slides")
    lines: list[Line] = []
    grids: list[Grid] = []
    for slide in slides:
        if slide.element.get("show") in ("0", "false"):
            continue
        boxes = [shape for shape in _shapes(slide.shapes) if shape.has_text_frame and shape.text_frame.text.strip()]
        boxes.sort(key=lambda shape: (shape != slide.shapes.title, shape.top or 0))
        title = " ".join(_texts(boxes[0].element)) if boxes else ""
        lines.append(Line(title, title, "heading"))
        lines += [Line(text, title) for box in boxes[1:] for text in _texts(box.element)]
        for table in slide.element.iter(f"{_A}tbl"):
            rows = [[" ".join(_texts(cell)) for cell in row.iter(f"{_A}tc")] for row in table.iter(f"{_A}tr")]
            grids.append(Grid.of(title, list(filter(any, rows))))
            lines += row_lines(grids[-1])
        if slide.has_notes_slide:
            lines += [Line(text, title, "note") for text in _texts(slide.notes_slide.element)]
    return Paper(tuple(lines), tuple(grids))


def _shapes(group: Any) -> Iterator[Any]:
    for shape in group:
        yield from _shapes(shape.shapes) if hasattr(shape, "shapes") else [shape]


def _texts(element: Any) -> list[str]:
    paragraphs = ("".join(run.text or " " for run in p.iter(f"{_A}t", f"{_A}br")) for p in element.iter(f"{_A}p"))
    return [text.strip()[:MAX_LINE_CHARS] for text in paragraphs if text.strip()]
