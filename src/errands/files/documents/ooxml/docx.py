"""Word documents: the body in order, then headers, footers, notes and comments."""

from collections.abc import Iterator
from itertools import islice

from errands.files.documents import pdf
from errands.files.documents.builder import DocumentBuilder
from errands.files.documents.model import InputFile
from errands.files.documents.ooxml.docx_paragraphs import Paragraph
from errands.files.documents.ooxml.docx_styles import Numbering, Styles, fill
from errands.files.documents.ooxml.graphics import Graphics
from errands.files.documents.ooxml.package import Element, Package, attribute, number, text_in
from errands.files.documents.ooxml.symbols import is_private
from errands.files.documents.ooxml.text_styles import (
    TextStyle,
    commonest,
    describe,
    quoted,
    remarks_on,
    table_row,
    with_remarks,
)
from errands.files.documents.ooxml.theme import Theme
from errands.files.errors import damaged

_TWIPS_A_CM = 567
_PARAGRAPHS_SAMPLED = 500
_MAY_BE_USUAL = ("font", "cjk font", "size", "colour", "spacing")  # Emphasis is always worth a remark.


def read(source: InputFile, builder: DocumentBuilder) -> None:
    """Read a Word document's text, and render its first pages."""
    package = Package(source.data, builder)
    body = package.tree(package.main).find("body")
    if body is None:
        raise damaged("it has no body")
    reader = _DocxReader(package)
    pdf.render(source, builder, "Page")
    reader.read(body)


class _DocxReader:
    """Writes the parts of one document to its builder."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._builder = package.builder
        self._part = package.main
        theme = Theme(package.first(package.main, "theme"))
        self._styles = Styles(package.first(package.main, "styles"), theme)
        self._numbering = Numbering(package.first(package.main, "numbering"))
        self._graphics = Graphics(package, theme)

    def read(self, body: Element) -> None:
        builder = self._builder
        usual = self._usual(body)
        builder.write(*dict.fromkeys(_page(section) for section in body.iter("sectPr")))
        builder.write(f"Usual style: {describe(usual) or 'none is set'}", "")
        if not text_in(body) and next(body.iter("drawing", "pict", "object", "altChunk", "delText"), None) is None:
            builder.note_empty("has no text or pictures")
        with builder.part("The body", following=1):
            for line in self._blocks(body, usual):
                builder.write(line)
        for kind in ("header", "footer"):
            lines = (line for root in self._parts(kind) for line in self._blocks(root, usual))
            builder.section(f"[{kind.title()}s]", list(dict.fromkeys(lines)), level=1)
        for kind, mark in (("footnote", ""), ("endnote", "end")):
            notes = [
                f"[^{mark}{note.get('id')}]: {self._inline(note)}"
                for root in self._parts(f"{kind}s")
                for note in root.iterfind(kind)
                if note.get("type", "normal") == "normal"
            ]
            builder.section(f"[{kind.title()}s]", notes, level=1)
        builder.section("[Comments]", list(self._comments(body)), level=1)

    def _parts(self, kind: str) -> Iterator[Element]:
        """Each such part. Links are looked up in it until the next is asked for."""
        for self._part in self._package.linked(self._package.main, kind):  # noqa: B020
            yield self._package.tree(self._part)

    def _parsed(self, paragraph: Element) -> Paragraph:
        return Paragraph(paragraph, self._styles, self._package.links(self._part))

    def _usual(self, holder: Element) -> TextStyle:
        """The commonest style of the body text. Only differences from it are remarked on."""
        paragraphs = [p for p in holder.iterfind("p") if not self._styles.heading_level(p)]
        sample = islice(paragraphs if any(map(text_in, paragraphs)) else holder.iter("p"), _PARAGRAPHS_SAMPLED)
        text_style = commonest(run for paragraph in sample for run in self._parsed(paragraph).runs)
        return {key: words for key, words in text_style.items() if key in _MAY_BE_USUAL or words == "justified"}

    def _blocks(self, holder: Element, usual: TextStyle) -> Iterator[str]:
        for block in _within(holder, "p", "tbl", "altChunk"):
            if block.tag == "p":
                text, remarks, floating = self._paragraph(block, usual)
                if text or any(remarks):
                    yield with_remarks(text, remarks)
                yield from floating
            elif block.tag == "tbl":
                yield from self._table(block, usual)
            else:
                yield "[imported content]"
                self._builder.note_unchecked(
                    "Content imported from another file, which Word merges on opening, was not read."
                )

    def _paragraph(self, element: Element, usual: TextStyle) -> tuple[str, list[str], list[str]]:
        """Its text, the remarks on that, and the lines for what is anchored in it."""
        paragraph = self._parsed(element)
        if any(map(is_private, "" if paragraph.text.isascii() else paragraph.text)):
            self._builder.note("Some signs are in a font whose symbols are not known; look at the page's image.")
        if element.find(".//control") is not None:
            self._builder.note("Answers in ActiveX controls were not read; look at the page's image.")
        depth = int(number(self._styles.inherited(element, "numPr/ilvl")))
        marker = self._numbering.marker(self._styles.inherited(element, "numPr/numId"), depth)
        if level := self._styles.heading_level(element):
            marker = f"{'#' * level} {marker.lstrip()}"
        remarks = [*remarks_on(paragraph.runs, usual), *dict.fromkeys(paragraph.remarks)]
        floating = [line for holder in paragraph.floating for line in self._floating(holder, usual)]
        return paragraph.text and marker + paragraph.text, remarks, floating

    def _floating(self, holder: Element, usual: TextStyle) -> Iterator[str]:
        yield from self._graphics.lines(holder, self._part)
        yield from (f"[WordArt: {art.get('string')}]" for art in holder.iter("textpath") if art.get("string"))
        for box in _within(holder, "txbxContent"):
            if lines := list(self._blocks(box, usual)):
                yield from ("[Text box]", *(f"  {line}" for line in lines))

    def _table(self, table: Element, around: TextStyle) -> Iterator[str]:
        usual = self._usual(table) or around
        style = self._styles.name(attribute(table, "tblPr/tblStyle"))
        yield with_remarks("[Table]", [style and f"style {style}", describe(usual, around)])
        for row in _within(table, "tr"):
            line = table_row([self._cell(cell, usual) for cell in _within(row, "tc")])
            yield with_remarks(line, ["deleted row" if row.find("trPr/del") is not None else ""])

    def _cell(self, cell: Element, usual: TextStyle) -> tuple[str, list[str]]:
        texts: list[str] = []
        remarks: list[str] = []
        for block in _within(cell, "p", "tbl"):
            text, own, floating = (
                self._paragraph(block, usual) if block.tag == "p" else ("", [], self._table(block, usual))
            )
            texts += [text, *floating]
            remarks += own
        if (across := attribute(cell, "tcPr/gridSpan")) not in (None, "1"):
            remarks.append(f"spans {across} columns")
        if cell.find("tcPr/vMerge") is not None and attribute(cell, "tcPr/vMerge") != "restart":
            remarks.append("merged with the cell above")
        text = "\\n".join(filter(None, texts)).replace("\n", "\\n")
        return text, list(dict.fromkeys([*remarks, fill(cell.find("tcPr/shd"))]))

    def _inline(self, holder: Element) -> str:
        return " ".join(self._parsed(paragraph).text for paragraph in holder.iter("p"))

    def _comments(self, body: Element) -> Iterator[str]:
        comments = [comment for root in self._parts("comments") for comment in root.iterfind("comment")]
        anchors = _anchors(body) if comments else {}
        for comment in comments:
            anchor = anchors.get(comment.get("id", ""))
            about = f", on {quoted(anchor)}" if anchor else ""
            yield f"{comment.get('author') or 'Someone'}{about}: {self._inline(comment)}"


def _within(holder: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, whatever wraps them: content controls, tracked changes, groups."""
    for child in holder:
        if child.tag in tags:
            yield child
        else:
            yield from _within(child, *tags)


def _anchors(body: Element) -> dict[str, str]:
    """The start of the text that each comment is about."""
    anchors: dict[str, str] = {}
    growing: set[str] = set()
    for node in body.iter("commentRangeStart", "commentRangeEnd", "t"):
        if node.tag == "commentRangeStart":
            growing.add(node.get("id", ""))
        elif node.tag == "commentRangeEnd":
            growing.discard(node.get("id", ""))
        elif node.text:
            anchors |= {key: anchors.get(key, "") + node.text[:100] for key in growing}
            growing = {key for key in growing if len(anchors[key]) < 100}
    return anchors


def _page(section: Element) -> str:
    def measure(path: str, name: str) -> str:
        return f"{round(number(attribute(section, path, name)) / _TWIPS_A_CM, 1):g}"

    if section.find("pgSz") is None:
        return "Page: no size is set"
    margins = ", ".join(f"{side} {measure('pgMar', side)}" for side in ("top", "right", "bottom", "left"))
    columns = int(number(attribute(section, "cols", "num"), 1))
    layout = f"; {columns} columns" if columns > 1 else ""
    return f"Page: {measure('pgSz', 'w')} x {measure('pgSz', 'h')} cm; margins {margins}{layout}"
