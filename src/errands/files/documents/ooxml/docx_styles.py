"""What a Word paragraph inherits from its style, and the numbers that Word puts before list items."""

import re

from errands.files.documents.ooxml.package import Element, attribute, number
from errands.files.documents.ooxml.text_styles import TextStyle, points
from errands.files.documents.ooxml.theme import Theme, lightened

_SWITCHES = {
    "b": "bold",
    "i": "italic",
    "u": "underlined",
    "strike": "struck out",
    "caps": "capitals",
    "smallCaps": "small capitals",
    "vanish": "hidden",
}
_ALIGNMENTS = {"center": "centred", "right": "aligned right", "end": "aligned right", "both": "justified"}
_ORDER: TextStyle = dict.fromkeys(("font", "cjk font", "size", *_SWITCHES.values(), "colour"), "")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5}
_ROMAN |= {"iv": 4, "i": 1}
_DEEPEST = 9


class Styles:
    """A document's named styles, resolved through the styles that they are based on."""

    def __init__(self, root: Element, theme: Theme) -> None:
        self._theme = theme
        self._styles = {style.get("styleId", ""): style for style in root.iterfind("style")}
        defaults = (
            style for style in root.iterfind("style[@type='paragraph']") if style.get("default") in ("1", "true")
        )
        self._default = next((style.get("styleId") for style in defaults), None)
        self._base = _ORDER | self._font(root.find("docDefaults/rPrDefault/rPr"))
        self._base |= _paragraph_format(root.find("docDefaults/pPrDefault/pPr"))
        self._text_styles: dict[str | None, TextStyle] = {}

    def name(self, style: str | None) -> str:
        """The display name for a style's id."""
        return attribute(self._styles.get(style or ""), "name") or style or ""

    def inherited(self, paragraph: Element, path: str) -> str | None:
        """A paragraph's property: its own, or else its style's."""
        holders = [paragraph, *self._chain(attribute(paragraph, "pPr/pStyle") or self._default)]
        return next((value for holder in holders if (value := attribute(holder, f"pPr/{path}")) is not None), None)

    def heading_level(self, paragraph: Element) -> int:
        """A paragraph's heading level from 1, or 0 for body text."""
        name = self.name(attribute(paragraph, "pPr/pStyle")).lower()
        if found := re.fullmatch(r"heading ?([1-9])|title", name):
            return int(found[1] or 1)
        level = int(number(self.inherited(paragraph, "outlineLvl"), _DEEPEST))
        return level + 1 if 0 <= level < _DEEPEST else 0

    def of_paragraph(self, paragraph: Element) -> TextStyle:
        """The text style that a paragraph's runs start from."""
        style = attribute(paragraph, "pPr/pStyle") or self._default
        return self._base | self._of_style(style) | _paragraph_format(paragraph.find("pPr"))

    def of_run(self, run: Element, paragraph: TextStyle) -> TextStyle:
        """A run's text style, given its paragraph's."""
        if (own := run.find("rPr")) is None:
            return paragraph
        return paragraph | self._of_style(attribute(own, "rStyle")) | self._font(own)

    def _of_style(self, name: str | None) -> TextStyle:
        if name not in self._text_styles:
            self._text_styles[name] = {}
            for style in reversed(self._chain(name)):
                self._text_styles[name] |= self._font(style.find("rPr")) | _paragraph_format(style.find("pPr"))
        return self._text_styles[name]

    def _chain(self, name: str | None) -> list[Element]:
        chain: list[Element] = []
        while (style := self._styles.get(name or "")) is not None and len(chain) < 2 * _DEEPEST:
            chain.append(style)
            name = attribute(style, "basedOn")
        return chain

    def _font(self, properties: Element | None) -> TextStyle:
        text_style: TextStyle = {}
        for entry in () if properties is None else properties:
            tag, value = str(entry.tag), entry.get("val", "")
            if tag in _SWITCHES:
                text_style[_SWITCHES[tag]] = "" if value in ("0", "false", "none") else _SWITCHES[tag]
            elif tag == "rFonts":
                text_style |= self._typefaces(entry)
            elif tag == "sz":
                text_style["size"] = points(number(value) / 2)
            elif tag == "color":
                text_style["colour"] = "" if value == "000000" else lightened(value)
            elif tag == "highlight":
                text_style["highlighted"] = "" if value == "none" else f"highlighted {value}"
            elif tag == "vertAlign":
                text_style["raised"] = "" if value == "baseline" else value
            elif tag == "shd" and (words := fill(entry)):
                text_style["fill"] = words
        return text_style

    def _typefaces(self, fonts: Element) -> TextStyle:
        themed = fonts.get("asciiTheme", "")
        latin = self._theme.font("+mj" if themed.startswith("major") else "+mn") if themed else fonts.get("ascii")
        asian = fonts.get("eastAsia")
        return ({"font": latin} if latin else {}) | ({"cjk font": f"CJK in {asian}"} if asian else {})


class Numbering:
    """A document's list numbering. Items must be asked for in document order."""

    def __init__(self, root: Element) -> None:
        self._lists = {entry.get("numId"): entry for entry in root.iterfind("num")}
        self._kinds = {entry.get("abstractNumId"): entry for entry in root.iterfind("abstractNum")}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str | None, int]] = set()

    def marker(self, list_id: str | None, depth: int) -> str:
        """The indent and the bullet or number for the next item of a list, or "" outside a list."""
        if (entry := self._lists.get(list_id)) is None or not 0 <= depth < _DEEPEST:
            return ""
        kind = attribute(entry, "abstractNumId")

        def setting(level: int, name: str) -> str | None:
            path = f"lvl[@ilvl='{level}']/{name}"
            return attribute(entry, f"lvlOverride/{path}") or attribute(self._kinds.get(kind), path)

        def start(level: int) -> int:
            return int(number(setting(level, "start"), 1))

        def numeral(found: re.Match[str]) -> str:
            level = int(found[1]) - 1
            return _numeral(counts.get(level, start(level)), setting(level, "numFmt") or "")

        if setting(depth, "numFmt") in ("bullet", None):
            return "  " * depth + "- "
        counts = {level: count for level, count in self._counts.get(kind, {}).items() if level <= depth}
        counts[depth] = counts.get(depth, start(depth) - 1) + 1
        restart = attribute(entry, f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = int(number(restart))
        self._counts[kind] = counts
        self._begun.add((list_id, depth))
        return "  " * depth + re.sub(r"%([1-9])", numeral, (setting(depth, "lvlText") or "")[:100]) + " "


def fill(shading: Element | None) -> str:
    """A description of a background colour, or "" for none or white."""
    colour = "" if shading is None else lightened(shading.get("fill", ""))
    return f"fill {colour}" if colour not in ("", "#FFFFFF") else ""


def _paragraph_format(properties: Element | None) -> TextStyle:
    text_style: TextStyle = {}
    if properties is None:
        return text_style
    if align := attribute(properties, "jc"):
        text_style["align"] = _ALIGNMENTS.get(align, "")
    if (line := attribute(properties, "spacing", "line")) and attribute(properties, "spacing", "lineRule") in (
        None,
        "auto",
    ):
        text_style["spacing"] = f"line spacing {round(number(line) / 240, 2):g}"
    if words := fill(properties.find("shd")):
        text_style["fill"] = words
    return text_style


def _numeral(count: int, form: str) -> str:
    text = str(count)
    if form.endswith("Letter") and 0 < count < 1000:
        text = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif form.endswith("Roman") and 0 < count < 4000:
        text = ""
        for sign, worth in _ROMAN.items():
            times, count = divmod(count, worth)
            text += sign * times
    return text.upper() if form.startswith("upper") else text
