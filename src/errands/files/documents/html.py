"""HTML: all the text of a page in order, with its headings, lists, tables and links. Nothing is run or fetched."""

import codecs
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from lxml import etree
from lxml.etree import _Element as Element

from errands.files.documents import limits, pictures
from errands.files.documents.builder import DocumentBuilder, one_line
from errands.files.documents.model import InputFile
from errands.files.documents.ooxml.equations import grouped, joined
from errands.files.documents.text import text_of
from errands.files.errors import UnsupportedError

_CHARSET = re.compile(rb"""<meta[^>]{0,200}charset=["']?([\w-]+)""", re.IGNORECASE)
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949", "iso8859-1": "cp1252"}
_STYLE = re.compile(r"(?<![\w-])(font-family|font-size|color|background(?:-color)?|--[\w-]{1,40})\s*:\s*([^;{}]{1,80})")
_END = re.compile(r"</(body|html)\s*>", re.IGNORECASE)
_UNSEEN = {"script", "style", "title"}
_BLOCKS = {
    *("p", "div", "br", "hr", "section", "article", "aside", "header", "footer", "nav", "main", "blockquote"),
    *("ul", "ol", "dl", "dt", "dd", "table", "caption", "figure", "figcaption", "form", "details", "summary"),
    *("address", "fieldset", "option", "text", "center"),
}
_SET_APART = {"button", "label", "select", "textarea"}
_SPANS = {"colspan": "columns", "rowspan": "rows"}
_DRAWING = re.compile(r"innerHTML|document\.write|createRoot|createApp|Plotly\.|echarts\.|d3\.select|vegaEmbed")
_MATH = {"mfrac": "{0}/{1}", "msup": "{0}^{1}", "msub": "{0}_{1}", "msubsup": "{0}_{1}^{2}", "mroot": "root({1}, {0})"}
_MATH |= {"mover": "({0} with {1} above)", "munder": "{0}_{1}", "munderover": "{0}_{1}^{2}"}
_LONGEST_SCRIPT = 100_000
_MOST_TAGS = 1_000_000


def read(source: InputFile, builder: DocumentBuilder) -> None:
    """Read a page's title, text, commonest styles and, where they draw the content, its scripts."""
    data = source.data[: limits.XML_BYTES]
    builder.tags += min(data.count(b"<"), _MOST_TAGS)
    if builder.tags > limits.XML_TAGS_IN_ALL:
        raise UnsupportedError("is past the amount of markup allowed in one file; send it alone")
    markup = "<".join(_decoded(data, builder).split("<", _MOST_TAGS)[:_MOST_TAGS])
    if len(data) < len(source.data) or data.count(b"<") >= _MOST_TAGS:
        builder.note_unchecked("The page is too large to read whole, so its end was cut.")
    markup = _END.sub("", markup)  # Browsers show what follows these, and the parser would drop it.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(markup.encode(errors="replace") or b" ", parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        builder.note_unchecked("The page's markup is broken or too deeply nested, so some of it may be missing.")
    if root is None:
        builder.note_empty()
        return
    for formula in root.findall(".//math"):
        text = _formula(formula)
        formula.clear(keep_tail=True)
        formula.text = text
    lines = _PageText(builder).lines(root)
    scripts = [script.text.strip() for script in root.iter("script") if script.text and script.text.strip()]
    if not lines and not any(True for _ in root.iter("script", "svg", "canvas", "iframe")):
        builder.note_empty("shows nothing")
    if title := one_line(root.findtext("head/title") or ""):
        builder.write(f"Title: {title}", "")
    builder.write(*lines)
    builder.section("Styles, commonest first", _styles(root), level=1)
    # Where scripts draw the page or its charts, they hold the content. Elsewhere they are noise.
    if not lines or _draws(root, scripts):
        builder.section("Scripts", [script for script in scripts if len(script) <= _LONGEST_SCRIPT], level=1)
    if scripts:
        builder.note("The page's scripts were not run, so what they would add is missing.")
    if any(len(script) > _LONGEST_SCRIPT for script in scripts):
        builder.note(f"Scripts of more than {_LONGEST_SCRIPT:,} characters, which are mostly libraries, are not shown.")


class _PageText:
    """Turns a tree into lines. It does not recurse, since unclosed tags nest without end."""

    def __init__(self, builder: DocumentBuilder) -> None:
        self._builder = builder
        self._lines: list[str] = []
        self._words: list[str] = []
        self._links: list[str] = []
        self._marker = ""
        self._lists: list[int | None] = []  # The last number in each open list, or None for bullets.
        self._cells = self._verbatim = self._pictures = 0

    def lines(self, root: Element) -> list[str]:
        for event, element in etree.iterwalk(root, events=("start", "end")):
            if event == "start":
                self._open(element)
                self._words.append("" if element.tag in _UNSEEN else element.text or "")
            else:
                self._close(element)
                self._words.append(element.tail or "")
        self._break()
        return self._lines

    def _open(self, element: Element) -> None:
        tag = str(element.tag)
        self._edge(tag)
        if tag in ("ul", "ol"):
            start = element.get("start", "")
            self._lists.append(None if tag == "ul" else int(start) - 1 if start.isdecimal() else 0)
        elif tag == "li":
            self._marker = self._next_item()
        elif _is_heading(tag):
            self._marker = "#" * int(tag[1]) + " "
        elif tag in ("td", "th") and not _is_layout(element):
            self._words.append("| ")
            self._cells += 1
        elif tag == "pre":
            self._verbatim += 1
        elif tag == "img":
            self._picture(element)
        elif tag == "option" and "selected" in element.attrib:
            self._words.append("[selected] ")
        elif tag == "input" and element.get("type") != "hidden":
            shown = "checked" if "checked" in element.attrib else element.get("value") or element.get("placeholder")
            self._words.append(f" [{element.get('type', 'input')}{f': {shown}' if shown else ''}] ")

    def _close(self, element: Element) -> None:
        tag = str(element.tag)
        if tag in ("td", "th") and not _is_layout(element):
            self._cells -= 1
            spans = [f"{n} {what}" for key, what in _SPANS.items() if (n := element.get(key, "1")) != "1"]
            self._words.append(f" {{spans {', '.join(spans)}}} " if spans else " ")
            self._words.append("|" if element.getnext() is None else "")
        elif tag == "a" and (target := element.get("href", "")).startswith(("http", "mailto:")):
            self._links.append(target)
        if tag == "a" and not element.tail and any(after.tag == "a" for after in islice(element.itersiblings(), 1)):
            self._words.append(" ")  # A menu, which only its style sheet spaces out.
        self._edge(tag)
        if tag in ("ul", "ol"):
            self._lists.pop()
        self._verbatim -= tag == "pre"

    def _edge(self, tag: str) -> None:
        if tag in _BLOCKS or tag in ("li", "tr", "pre") or _is_heading(tag):
            self._break()
        elif tag in _SET_APART:
            self._words.append(" ")

    def _break(self) -> None:
        if self._cells:
            self._words.append(" ")
            return
        text = "".join(self._words)
        text = text.strip("\n") if self._verbatim else " ".join(text.split())
        if text.strip():
            links = [link for link in dict.fromkeys(self._links) if link not in text]
            self._lines.append(self._marker + text + (f" {{links: {' '.join(links)}}}" if links else ""))
            self._marker = ""
        self._words, self._links = [], []

    def _next_item(self) -> str:
        indent = "  " * min(len(self._lists) - 1, 8)
        if not self._lists or (last := self._lists[-1]) is None:
            return f"{indent}- "
        self._lists[-1] = last + 1
        return f"{indent}{last + 1}. "

    def _picture(self, element: Element) -> None:
        address, about = element.get("src", ""), element.get("alt", "")
        head, _, encoded = address.partition(";base64,")
        if head.startswith("data:") and encoded:
            self._pictures += 1
            pictures.embed_base64(encoded, f"Picture {self._pictures}", self._builder)
            self._words.append(f" [Picture {self._pictures}{f': {about}' if about else ''}] ")
        else:
            self._builder.note("Pictures that the page links to were not fetched.")
            self._words.append(f" [picture: {about or address[:100]}] ")


def _formula(node: Element) -> str:
    """MathML in the notation of Office's equations."""
    tag, parts = str(node.tag), [_formula(each) for each in node]
    if tag in _MATH and len(parts) == _MATH[tag].count("{"):
        shape = "{0} atop {1}" if re.fullmatch(r"0[a-z]*", node.get("linethickness", "")) else _MATH[tag]
        return shape.format(*map(grouped, parts))
    if tag == "mfenced":
        return node.get("open", "(") + ", ".join(parts) + node.get("close", ")")
    if tag in ("mtable", "mtr"):
        return f"[{'; '.join(parts)}]" if tag == "mtable" else ", ".join(parts)
    sorts = ("fraction" if each.tag == "mfrac" else "other" for each in node)
    text = (node.text or "").strip() + joined(zip(parts, sorts, strict=True))
    return "" if tag.startswith(("annotation", "mphantom")) else f"√({text})" if tag == "msqrt" else text


def _is_heading(tag: str) -> bool:
    return len(tag) == 2 and tag[0] == "h" and tag[1] in "123456"


def _is_layout(cell: Element) -> bool:
    """A cell that holds tables or headings arranges the page, and is no datum to keep on one line."""
    return next(cell.iter("table", "h1", "h2", "h3"), None) is not None


def _draws(root: Element, scripts: list[str]) -> bool:
    return root.find(".//canvas") is not None or any(_DRAWING.search(script) for script in scripts)


def _styles(root: Element) -> list[str]:
    sheets = [*(sheet.text or "" for sheet in root.iter("style")), *(node.get("style", "") for node in root.iter())]
    found = Counter(f"{name}: {one_line(value)}" for sheet in sheets for name, value in _STYLE.findall(sheet))
    return ["; ".join(rule for rule, _ in found.most_common(20))] if found else []


def _decoded(data: bytes, builder: DocumentBuilder) -> str:
    """Pages are often saved as UTF-8 under their old declaration, so that is believed only when UTF-8 fails."""
    if declared := _CHARSET.search(data[:4096]):
        with suppress(LookupError, UnicodeError):
            encoding = codecs.lookup(declared[1].decode()).name
            for candidate in ("utf-8-sig", _WIDER.get(encoding, encoding)):
                with suppress(UnicodeError):
                    return data.decode(candidate)
    return text_of(data, builder)
