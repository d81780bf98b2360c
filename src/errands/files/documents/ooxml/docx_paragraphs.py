"""The text of one Word paragraph, with its tracked changes, links, notes and equations."""

import re

from errands.files.documents.ooxml.docx_styles import Styles
from errands.files.documents.ooxml.package import Element, Relationship, attribute
from errands.files.documents.ooxml.text_styles import TextRun, TextStyle

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES = {"ins": "inserted", "del": "deleted", "moveTo": "moved here", "moveFrom": "moved away"}
_NOTES = {"footnoteReference": "", "endnoteReference": "end"}
_FLOATING = ("drawing", "pict", "object")
# What goes before and after each part of an equation.
_MATH = {"num": ("(", ")/"), "den": ("(", ")"), "sup": ("^(", ")"), "sub": ("_(", ")"), "rad": ("√(", ")")}
_MATH |= {"d": ("(", ")")}
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af]")


class Paragraph:
    """A parsed paragraph: its text, its styled runs, remarks such as links, and the drawings anchored in it."""

    def __init__(self, element: Element, styles: Styles, links: dict[str, Relationship]) -> None:
        self.runs: list[TextRun] = []
        self.remarks: list[str] = []
        self.floating: list[Element] = []
        self._pieces: list[str] = []
        self._styles = styles
        self._links = links
        self._text_style = styles.of_paragraph(element)
        self._walk(element, self._text_style)
        self.text = "".join(self._pieces).strip()

    def _walk(self, parent: Element, text_style: TextStyle) -> None:
        for node in parent:
            tag = str(node.tag)
            if tag in ("t", "delText"):
                self._text(node.text or "", text_style)
            elif tag == "r":
                self._walk(node, self._styles.of_run(node, self._text_style))
            elif tag in _FLOATING:
                self.floating.append(node)
            elif tag in _CHANGES:
                self._between(f"[{_CHANGES[tag]} by {node.get('author') or 'someone'}: ", node, "]", text_style)
            elif tag in _MATH:
                self._between(_MATH[tag][0], node, _MATH[tag][1], text_style)
            elif not tag.endswith("Pr"):
                self._mark(node, tag)
                self._walk(node, text_style)

    def _text(self, text: str, text_style: TextStyle) -> None:
        self._pieces.append(text)
        self.runs.append(TextRun(text, text_style if _CJK.search(text) else text_style | {"cjk font": ""}))

    def _between(self, before: str, node: Element, after: str, text_style: TextStyle) -> None:
        start = len(self._pieces)
        self._walk(node, text_style)
        if len(self._pieces) > start:
            self._pieces[start:] = [before, *self._pieces[start:], after]

    def _mark(self, node: Element, tag: str) -> None:
        if tag == "br" and node.get("type") == "page":
            self.remarks.append("page break")
        if tag in _SIGNS:
            self._pieces.append(_SIGNS[tag])
        elif tag in _NOTES:
            self._pieces.append(f"[^{_NOTES[tag]}{node.get('id')}]")
        elif tag == "nary":
            self._pieces.append(attribute(node, "naryPr/chr") or "∫")
        elif tag == "sym":
            self._pieces.append(f"[{node.get('font')} symbol {node.get('char')}]")
        elif tag == "fldChar" and (box := node.find("ffData/checkBox")) is not None:
            state = next((state for name in ("checked", "default") if (state := box.find(name)) is not None), None)
            self._pieces.append("☐" if state is None or state.get("val") in ("0", "false") else "☒")
        elif tag == "hyperlink" and (link := self._links.get(node.get("r-id", ""))):
            self.remarks.append(f"link: {link.target}")
        elif tag in ("instrText", "fldSimple"):
            code = (node.get("instr") or node.text or "").strip()
            if code.startswith(("PAGE", "NUMPAGES", "TOC", "HYPERLINK", "MERGEFIELD")) and not re.search(
                "REF|_Toc", code
            ):
                self.remarks.append(f"field: {code}")
