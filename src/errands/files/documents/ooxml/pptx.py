"""PowerPoint decks: each slide's shapes in order, with where they lie, then its notes and comments."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from errands.files.documents import pdf
from errands.files.documents.builder import DocumentBuilder, one_line
from errands.files.documents.model import InputFile
from errands.files.documents.ooxml.graphics import Graphics
from errands.files.documents.ooxml.package import Element, Package, attribute, number, text_in
from errands.files.documents.ooxml.pptx_styles import SlideLayout, SlideMaster, placeholder
from errands.files.documents.ooxml.symbols import in_font, is_private
from errands.files.documents.ooxml.text_styles import (
    TextRun,
    TextStyle,
    commonest,
    describe,
    remarks_on,
    table_row,
    with_remarks,
)
from errands.files.documents.ooxml.theme import Theme

_EMU_A_CM = 360_000
_ROLES = {"ctrTitle": "Title", "title": "Title", "subTitle": "Subtitle", "ftr": "Footer", "dt": "Date"}
_ROLES |= {"sldNum": "Slide number"}
_SPANS = {"gridSpan": "columns", "rowSpan": "rows"}


def read(source: InputFile, builder: DocumentBuilder) -> None:
    """Read a deck's text, and render its first slides."""
    package = Package(source.data, builder)
    root = package.tree(package.main)
    parts = [package.target(package.main, entry.get("r-id")) for entry in root.iterfind("sldIdLst/sldId")]
    graphics = Graphics(package, Theme(package.first(package.main, "theme")))

    @cache
    def master(part: str | None) -> SlideMaster:
        return SlideMaster(package, part)

    @cache
    def layout(part: str | None) -> SlideLayout:
        tree = package.tree(part) if part else package.first("", "none")
        return SlideLayout(tree, master(next(iter(package.linked(part or "", "slideMaster")), None)))

    if parts:
        pdf.render(source, builder, "Slide")
    builder.write(f"Slides: {len(parts)}, each {_measures(root.find('sldSz'), 'cx', 'cy', ' x ')} cm")
    has_content = False
    for position, part in enumerate(parts, 1):
        slide = _Slide(package, part, layout(next(iter(package.linked(part, "slideLayout")), None)), graphics)
        has_content |= slide.has_content()
        builder.heading(slide.title(position))
        for line in slide.lines():
            builder.write(line)
    if not has_content:
        builder.note_empty("has no slide with text or pictures")


class _Slide:
    """Describes one slide as lines of text."""

    def __init__(self, package: Package, part: str, layout: SlideLayout, graphics: Graphics) -> None:
        self._package = package
        self._part = part
        self._layout = layout
        self._graphics = graphics
        self._root = package.tree(part)

    def has_content(self) -> bool:
        return bool(text_in(self._root)) or next(self._root.iter("blip", "graphicFrame"), None) is not None

    def title(self, position: int) -> str:
        hidden = " (hidden)" if self._root.get("show") in ("0", "false") else ""
        layout, background = self._layout.name, self._layout.background(self._root)
        remarks = [layout and f"layout {layout}", "" if background in ("", "#FFFFFF") else f"background {background}"]
        return with_remarks(f"Slide {position}{hidden}", remarks)

    def lines(self) -> Iterator[str]:
        for holder in self._root.iterfind("cSld/*"):
            yield from self._graphics.lines(holder, self._part) if holder.tag == "bg" else self._shapes(holder)
        fixed = (shape for root in self._layout.roots for shape in root.iter("sp") if placeholder(shape) is None)
        yield from (f"[From the layout: {text}]" for text in map(text_in, fixed) if text)
        notes = [
            text
            for shape in self._package.first(self._part, "notesSlide").iter("sp")
            if attribute(shape, "*/nvPr/ph", "type") not in ("sldNum", "hdr", "ftr", "dt")
            for text in map(text_in, shape.iter("p"))
            if text
        ]
        yield from ["[Speaker notes]", *notes] if notes else []
        for comment in self._package.first(self._part, "comments").iter("cm"):
            yield f"[Comment: {one_line(comment.findtext('text') or text_in(comment))}]"

    def _shapes(self, holder: Element, *, grouped: bool = False) -> Iterator[str]:
        for shape in holder:
            if shape.tag == "grpSp":
                if lines := list(self._shapes(shape, grouped=True)):
                    yield with_remarks("[Group]", ["" if grouped else _place([shape])])
                    yield from (f"  {line}" for line in lines)
            elif shape.tag in ("sp", "pic", "graphicFrame"):
                yield from self._shape(shape, grouped)
            elif shape.tag in ("AlternateContent", "Choice"):
                yield from self._shapes(shape, grouped=grouped)

    def _shape(self, shape: Element, grouped: bool) -> Iterator[str]:
        inheritance = self._layout.inheritance(shape)
        # Inside a group, measures are in the group's own units.
        remarks = ["" if grouped else _place(inheritance), self._layout.fill(shape)]
        remarks.append("hidden" if attribute(shape, "*/cNvPr", "hidden") in ("1", "true") else "")
        for n, line in enumerate(self._graphics.lines(shape, self._part)):
            yield line if n else with_remarks(line, remarks)
        if next(shape.iter("videoFile", "audioFile"), None) is not None:
            self._package.builder.note("Audio and video were not played.")
        if (table := shape.find(".//tbl")) is not None:
            yield from self._table(table, remarks)
        elif text_in(shape):
            paragraphs = self._paragraphs(inheritance)
            usual = commonest(run for _, runs, _ in paragraphs for run in runs)
            yield with_remarks(f"[{_role(shape)}]", [*remarks, describe(usual)])
            yield from (with_remarks(text, [*remarks_on(runs, usual), *links]) for text, runs, links in paragraphs)
        elif shape.tag == "sp" and (placeholder(shape) is not None or remarks[1]):
            yield with_remarks(f"[{_role(shape)}, with no text]", remarks)

    def _paragraphs(self, inheritance: list[Element]) -> list[tuple[str, list[TextRun], list[str]]]:
        """The text, runs and links of each paragraph that has text."""
        found = []
        counts: Counter[int] = Counter()
        for paragraph in inheritance[0].iterfind("txBody/p"):
            levels = self._layout.levels(inheritance, paragraph)
            text_style = self._layout.of_paragraph(levels, inheritance[0])
            runs = [
                TextRun(
                    "\n" if run.tag == "br" else _seen(run),
                    text_style | self._layout.font(run.find("rPr")),
                )
                for run in paragraph.iter("r", "fld", "br")
            ]
            if text := "".join(run.text for run in runs).strip():
                targets = (self._package.target(self._part, link.get("r-id")) for link in paragraph.iter("hlinkClick"))
                links = [f"link: {target}" for target in dict.fromkeys(targets) if target]
                found.append((_marker(paragraph, levels, counts) + text, runs, links))
        return found

    def _table(self, table: Element, remarks: list[str]) -> Iterator[str]:
        rows = [[(cell, self._paragraphs([cell])) for cell in row.iterfind("tc")] for row in table.iterfind("tr")]
        usual = commonest(run for row in rows for _, paragraphs in row for _, runs, _ in paragraphs for run in runs)
        yield with_remarks("[Table]", [*remarks, describe(usual)])
        yield from (table_row([self._cell(cell, paragraphs, usual) for cell, paragraphs in row]) for row in rows)

    def _cell(
        self, cell: Element, paragraphs: list[tuple[str, list[TextRun], list[str]]], usual: TextStyle
    ) -> tuple[str, list[str]]:
        remarks = remarks_on([run for _, runs, _ in paragraphs for run in runs], usual)
        remarks += [f"spans {cell.get(key)} {what}" for key, what in _SPANS.items() if cell.get(key, "1") != "1"]
        return "\n".join(text for text, _, _ in paragraphs).replace("\n", "\\n"), [*remarks, self._layout.fill(cell)]


def _seen(run: Element) -> str:
    """A run names two fonts: one for letters, and one for symbols."""
    letters, symbols = (attribute(run, f"rPr/{name}", "typeface") for name in ("latin", "sym"))
    text = in_font(run.findtext("t") or "", letters)
    return "".join(in_font(char, symbols) if is_private(char) else char for char in text) if symbols else text


def _marker(paragraph: Element, levels: list[Element], counts: Counter[int]) -> str:
    depth = int(number(attribute(paragraph, "pPr", "lvl"))) % 9
    bullet = next((found for entry in levels for found in entry.iterchildren("buNone", "buChar", "buAutoNum")), None)
    numbered = bullet is not None and bullet.tag == "buAutoNum"
    for deeper in range(depth + numbered, 9):
        del counts[deeper]
    if bullet is None or bullet.tag == "buNone":
        return "  " * depth
    counts[depth] += numbered
    return "  " * depth + (f"{counts[depth] - 1 + int(number(bullet.get('startAt'), 1))}. " if numbered else "- ")


def _role(shape: Element) -> str:
    if (holder := placeholder(shape)) is not None:
        return _ROLES.get(holder.get("type", ""), "Body")
    if attribute(shape, "*/cNvSpPr", "txBox") in ("1", "true"):
        return "Text box"
    return f"Shape {attribute(shape, 'spPr/prstGeom', 'prst') or 'freeform'}"


def _place(inheritance: list[Element]) -> str:
    frames = (frame for shape in inheritance for path in ("xfrm[off]", "*/xfrm[off]") for frame in shape.iterfind(path))
    if (frame := next(frames, None)) is None:
        return ""
    return f"{_measures(frame.find('ext'), 'cx', 'cy', ' x ')} cm at {_measures(frame.find('off'), 'x', 'y', ', ')}"


def _measures(element: Element | None, across: str, down: str, between: str) -> str:
    values = (0 if element is None else number(element.get(name)) for name in (across, down))
    return between.join(f"{round(value / _EMU_A_CM, 1):g}" for value in values)
