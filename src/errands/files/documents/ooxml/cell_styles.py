"""A workbook's cell styles: number formats, fonts, fills, borders and alignment."""

from errands.core.data import load_data
from errands.files.documents.ooxml.package import Element, attribute, number
from errands.files.documents.ooxml.text_styles import TextStyle, describe, points
from errands.files.documents.ooxml.theme import Theme, lightened

_BUILT_IN = load_data(__file__, "cell_styles.toml", dict[str, dict[str, str]])
_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")
_SWITCHES = {"b": "bold", "i": "italic", "u": "underlined", "strike": "struck out"}
_FITTING = ("shrinkToFit", "textRotation")
_SIDES = ("left", "right", "top", "bottom")


class CellStyles:
    """The number format and the description of each style, by the index that cells give."""

    def __init__(self, root: Element, theme: Theme) -> None:
        self._theme = theme
        self._palette = [colour.get("rgb", "") for colour in root.iterfind("colors/indexedColors/rgbColor")]
        self._codes = _BUILT_IN["number_formats"] | {
            entry.get("numFmtId", ""): entry.get("formatCode", "") for entry in root.iterfind("numFmts/numFmt")
        }
        self._parts = {
            "fontId": [self._font(font) for font in root.iterfind("fonts/font")],
            "fillId": [self._fill(fill) for fill in root.iterfind("fills/fill")],
            "borderId": [_border(border) for border in root.iterfind("borders/border")],
        }
        styles = root.findall("cellXfs/xf")
        self._text_styles = {str(n): self._text_style(style) for n, style in enumerate(styles)}
        self._formats = {
            str(n): self._codes.get(style.get("numFmtId", "0"), "General") for n, style in enumerate(styles)
        }
        self._sizes = [number(attribute(font, "sz"), 11) for font in root.iterfind("fonts/font")] or [11]
        self._styles = {str(n): style for n, style in enumerate(styles)}
        self._conditional = root.findall("dxfs/dxf")
        self.usual = self._text_styles.get("0", {})
        self._words = {style: self._describe(style) for style in self._text_styles}

    def code(self, style: str) -> str:
        """A style's number format, such as "0.00%"."""
        return self._formats.get(style, "General")

    def words(self, style: str, *, blank: bool) -> str:
        """How a style differs from the workbook's default. For a blank cell, only its fill is given."""
        return self._text_styles.get(style, {}).get("fill", "") if blank else self._words.get(style, "")

    def scale(self, style: str) -> float:
        """The size of a style's font as a multiple of the default's. 0 if its text shrinks or turns to fit."""
        entry = self._styles.get(style)
        fits = (attribute(entry, "alignment", name) not in (None, "0", "false") for name in _FITTING)
        index = 0 if entry is None else int(number(entry.get("fontId")))
        return 0 if any(fits) or not 0 <= index < len(self._sizes) else self._sizes[index] / (self._sizes[0] or 11)

    def wraps(self, style: str) -> bool:
        """Whether a style's text goes on in further lines."""
        return bool(self._text_styles.get(style, {}).get("wrapped"))

    def conditional(self, index: str | None) -> str:
        """A description of the style that a conditional format applies."""
        if not 0 <= (n := int(number(index, -1))) < len(self._conditional):
            return ""
        style = self._conditional[n]
        text_style = self._font(font) if (font := style.find("font")) is not None else {}
        fill = self._colour(style.find("fill/patternFill/bgColor")) or self._colour(style.find(".//fgColor"))
        return describe(text_style | {"fill": fill and f"fill {fill}"})

    def _describe(self, style: str) -> str:
        code = self.code(style)
        shown = "" if code.lower() == "general" else f"format {code}"
        return ", ".join(filter(None, [describe(self._text_styles[style], self.usual), shown]))

    def _text_style(self, style: Element) -> TextStyle:
        text_style: TextStyle = {}
        for key, text_styles in self._parts.items():
            index = int(number(style.get(key)))
            text_style |= text_styles[index] if 0 <= index < len(text_styles) else {}
        align = attribute(style, "alignment", "horizontal") or "general"
        text_style["align"] = (
            "" if align == "general" else "centred" if align.startswith("center") else f"aligned {align}"
        )
        text_style["wrapped"] = "wrapped" if attribute(style, "alignment", "wrapText") in ("1", "true") else ""
        return text_style

    def _font(self, font: Element) -> TextStyle:
        size, colour = number(attribute(font, "sz")), self._colour(font.find("color"))
        text_style = {"font": attribute(font, "name") or "", "size": points(size) if size else ""}
        for tag, word in _SWITCHES.items():
            if font.find(tag) is not None and attribute(font, tag) not in ("0", "false", "none"):
                text_style[word] = word
        return text_style | {"colour": "" if colour in ("", "#000000") else f"text {colour}"}

    def _fill(self, fill: Element) -> TextStyle:
        if attribute(fill, "patternFill", "patternType") in (None, "none") and fill.find("gradientFill") is None:
            return {}
        colour = self._colour(next(fill.iter("fgColor", "color"), None))
        return {"fill": f"fill {colour}"} if colour else {}

    def _colour(self, colour: Element | None) -> str:
        if colour is None:
            return ""
        slot, index = int(number(colour.get("theme"), -1)), int(number(colour.get("indexed"), -1))
        if 0 <= slot < len(_THEME_ORDER):
            value = self._theme.named(_THEME_ORDER[slot])
        else:
            palette = self._palette or _BUILT_IN["colours"]["indexed"].split()
            value = colour.get("rgb") or (palette[index] if 0 <= index < len(palette) else "")
        tint = number(colour.get("tint"))
        return lightened(value[-6:], 1 - abs(tint), max(tint, 0))


def _border(border: Element) -> TextStyle:
    lines = {side: style for side in _SIDES if (style := attribute(border, side, "style")) not in (None, "none")}
    if len(lines) == len(_SIDES) and len(set(lines.values())) == 1:
        return {"border": f"{lines['top']} border"}
    return {"border": f"border {' '.join(f'{side} {style}' for side, style in lines.items())}"} if lines else {}
