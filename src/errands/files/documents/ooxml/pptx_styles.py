"""What a shape on a slide inherits from its layout, the master and the theme."""

from errands.files.documents.ooxml.package import Element, Package, attribute, number
from errands.files.documents.ooxml.text_styles import TextStyle, points
from errands.files.documents.ooxml.theme import Theme

_SWITCHES = {"b": "bold", "i": "italic", "u": "underlined", "strike": "struck out"}
_ALIGNMENTS = {"ctr": "centred", "r": "aligned right", "just": "justified"}
_ON_MASTER = {"ctrTitle": "title", "title": "title", "dt": "dt", "ftr": "ftr", "sldNum": "sldNum"}


class SlideMaster:
    """A slide master, with its theme."""

    def __init__(self, package: Package, part: str | None) -> None:
        self.root = package.tree(part) if part else package.first("", "none")
        names = self.root.find("clrMap")
        self.theme = Theme(package.first(part or "", "theme"), None if names is None else dict(names.items()))


class SlideLayout:
    """A slide layout and its master, from which a slide's shapes inherit position and style."""

    def __init__(self, root: Element, master: SlideMaster) -> None:
        self.name = attribute(root, "cSld", "name") or ""
        self.theme = master.theme
        self.roots = [root, master.root]

    def background(self, slide: Element) -> str:
        """A slide's background: a colour, "picture", "gradient or pattern", or "" if none is set."""
        found = (entry for root in (slide, *self.roots) for entry in root.iterfind("cSld/bg/*"))
        if (background := next(found, None)) is None:
            return ""
        colour = self.theme.colour(background) or self.theme.colour(background.find("solidFill"))
        return colour or ("picture" if background.find("blipFill") is not None else "gradient or pattern")

    def inheritance(self, shape: Element) -> list[Element]:
        """The shape, and the placeholders that it stands for in the layout and the master."""
        if (own := placeholder(shape)) is None:
            return [shape]
        layout, master = (
            [(other, found) for other in root.iter("sp") if (found := placeholder(other)) is not None]
            for root in self.roots
        )
        in_layout = [other for other, found in layout if found.get("idx", "0") == own.get("idx", "0")]
        return [shape, *in_layout[:1], *[other for other, found in master if _role(found) == _role(own)][:1]]

    def levels(self, inheritance: list[Element], paragraph: Element) -> list[Element]:
        """The properties that bear on a paragraph, nearest first."""
        level = f"lvl{int(number(attribute(paragraph, 'pPr', 'lvl'))) % 9 + 1}pPr"
        own = placeholder(inheritance[0])
        style = {"title": "titleStyle", "body": "bodyStyle"}.get("" if own is None else _role(own), "otherStyle")
        found = [
            paragraph.find("pPr"),
            *(shape.find(f"txBody/lstStyle/{level}") for shape in inheritance),
            self.roots[1].find(f"txStyles/{style}/{level}"),
        ]
        return [entry for entry in found if entry is not None]

    def of_paragraph(self, levels: list[Element], shape: Element) -> TextStyle:
        """A paragraph's text style, from the properties that `levels` found."""
        text_style: TextStyle = dict.fromkeys(("font", "size", *_SWITCHES.values(), "colour"), "")
        shape_colour = self.theme.colour(shape.find("style/fontRef"))
        for entry in reversed(levels):
            text_style |= self.font(entry.find("defRPr"))
            if shape_colour and next(entry.iterancestors("otherStyle"), None) is not None:
                text_style["colour"] = shape_colour
            if align := entry.get("algn"):
                text_style["align"] = _ALIGNMENTS.get(align, "")
        return text_style

    def font(self, properties: Element | None) -> TextStyle:
        """The text style that a run's properties set."""
        if properties is None:
            return {}
        text_style = {
            word: "" if value in ("0", "false", "none", "noStrike") else word
            for key, word in _SWITCHES.items()
            if (value := properties.get(key))
        }
        if name := attribute(properties, "latin", "typeface"):
            text_style["font"] = self.theme.font(name)
        if size := number(properties.get("sz")):
            text_style["size"] = points(size / 100)
        if colour := self.theme.colour(properties.find("solidFill")):
            text_style["colour"] = "" if colour == "#000000" else colour
        return text_style

    def fill(self, shape: Element) -> str:
        """A description of a shape's or a cell's fill colour, or ""."""
        if shape.find("spPr/noFill") is not None:
            return ""
        colour = self.theme.colour(next(shape.iterfind("*/solidFill"), None))
        if not colour and attribute(shape, "style/fillRef", "idx") not in (None, "0"):
            colour = self.theme.colour(shape.find("style/fillRef"))
        return colour and f"fill {colour}"


def placeholder(shape: Element) -> Element | None:
    """The element that marks a shape as a placeholder, if it is one."""
    return shape.find("*/nvPr/ph")


def _role(holder: Element) -> str:
    return _ON_MASTER.get(holder.get("type", ""), "body")
