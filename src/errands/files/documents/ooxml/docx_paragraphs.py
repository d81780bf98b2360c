"""The text of one Word paragraph, with its tracked changes, links, notes, symbols and form fields."""

import re
from dataclasses import dataclass

from errands.files.documents.ooxml.docx_styles import Styles
from errands.files.documents.ooxml.package import Element, Relationship, attribute, number, text_in
from errands.files.documents.ooxml.symbols import in_font, symbol
from errands.files.documents.ooxml.text_styles import TextRun, TextStyle, quoted

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES = {"ins": "inserted", "del": "deleted", "moveTo": "moved here", "moveFrom": "moved away"}
_NOTES = {"footnoteReference": "", "endnoteReference": "end"}
_OFF = ("0", "false", "off")
_FLOATING = ("drawing", "pict", "object")
_SYMBOL_FIELD = re.compile(r'SYMBOL\s+(0x[0-9A-F]{1,4}|[1-9]\d{0,3})\b(?:.*\\f\s*(?:"([^"]+)"|(\S+)))?', re.IGNORECASE)
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af]")


@dataclass
class _OpenField:
    """A field that has begun: where its text starts, its code, and a form field's settings."""

    start: int
    code: str = ""
    form: Element | None = None


class Paragraph:
    """A parsed paragraph: its text, its styled runs, remarks such as links, and the drawings anchored in it."""

    def __init__(self, element: Element, styles: Styles, links: dict[str, Relationship]) -> None:
        self.runs: list[TextRun] = []
        self.remarks: list[str] = []
        self.floating: list[Element] = []
        self._pieces: list[str] = []
        self._fields: list[_OpenField] = []
        self._styles = styles
        self._links = links
        self._text_style = styles.of_paragraph(element)
        self._walk(element, self._text_style)
        while self._fields:
            self._close_field()
        self.text = "".join(self._pieces).strip()
        for control in (*element.iterancestors("sdt"), *element.iter("sdt")):
            if (
                attribute(control, "sdtPr/showingPlcHdr") not in _OFF
                and control.find("sdtPr/showingPlcHdr") is not None
            ):
                self.remarks.append(f"a prompt, not filled in: {quoted(text_in(control.find('sdtContent')))}")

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
            elif tag == "fldSimple":
                self._mark(node, tag)
                self._fields.append(_OpenField(len(self._pieces), node.get("instr", "")))
                self._walk(node, text_style)
                self._close_field()
            elif not tag.endswith("Pr"):
                self._mark(node, tag)
                self._walk(node, text_style)

    def _text(self, text: str, text_style: TextStyle) -> None:
        self._pieces.append(text := in_font(text, text_style.get("font")))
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
        elif tag == "sym":
            self._pieces.append(symbol(int(node.get("char", "0"), 16), node.get("font")))
        elif tag == "fldChar" and node.get("fldCharType") == "end":
            self._close_field()
        elif tag == "fldChar" and node.get("fldCharType") != "separate":
            self._fields.append(_OpenField(len(self._pieces), form=node.find("ffData")))
        elif tag == "hyperlink" and (link := self._links.get(node.get("r-id", ""))):
            self.remarks.append(f"link: {link.target}")
        elif tag in ("instrText", "fldSimple"):
            if self._fields:
                self._fields[-1].code += node.text or ""
            code = (node.get("instr") or node.text or "").strip()
            if code.startswith(("PAGE", "NUMPAGES", "TOC", "HYPERLINK", "MERGEFIELD")) and not re.search(
                "REF|_Toc", code
            ):
                self.remarks.append(f"field: {code}")

    def _close_field(self) -> None:
        """Most fields save the text that they show. Word works it out for the others."""
        if self._fields and not "".join(self._pieces[(field := self._fields.pop()).start :]).strip():
            self._pieces.insert(field.start, _shown_by(field))


def _shown_by(field: _OpenField) -> str:
    if field.form is not None and (box := field.form.find("checkBox")) is not None:
        state = next((state for name in ("checked", "default") if (state := box.find(name)) is not None), None)
        return "☐" if state is None or state.get("val") in _OFF else "☒"
    if field.form is not None and (menu := field.form.find("ddList")) is not None:
        chosen = int(number(attribute(menu, "result") or attribute(menu, "default")))
        return dict(enumerate(entry.get("val", "") for entry in menu.iterfind("listEntry"))).get(chosen, "")
    if found := _SYMBOL_FIELD.match(field.code.strip()):
        font = found[2] or found[3]
        return symbol(int(found[1], 0), font) if font else chr(int(found[1], 0))
    name, *rest = field.code.split(maxsplit=2) or [""]
    if name.upper() in ("MACROBUTTON", "GOTOBUTTON"):
        return "".join(rest[1:]).strip()
    return f"[equation field: {' '.join(rest).strip()}]" if name.upper() == "EQ" else ""
