"""A file's theme: the colours and fonts that the rest of it refers to by name."""

import colorsys
import re

from errands.files.documents.ooxml.package import Element, attribute, number

_USUAL_NAMES = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
_WHOLE = 100_000


class Theme:
    """The named colours and the heading and body fonts of an Office file."""

    def __init__(self, root: Element, names: dict[str, str] | None = None) -> None:
        self._names = names or _USUAL_NAMES
        self._colours = {
            str(slot.tag): attribute(slot, "srgbClr") or attribute(slot, "sysClr", "lastClr") or ""
            for slot in root.iterfind("themeElements/clrScheme/*")
        }
        self.heading_font = attribute(root, ".//majorFont/latin", "typeface") or ""
        self.body_font = attribute(root, ".//minorFont/latin", "typeface") or ""

    def named(self, name: str) -> str:
        """A theme colour such as "accent1", as RRGGBB, or ""."""
        return self._colours.get(self._names.get(name, name), "")

    def colour(self, holder: Element | None) -> str:
        """The colour in an element such as `solidFill`, as #RRGGBB, or nothing."""
        if holder is None or (given := next(holder.iterchildren("srgbClr", "schemeClr", "sysClr"), None)) is None:
            return ""
        value = given.get("lastClr") or given.get("val", "")
        scale, offset = number(attribute(given, "lumMod"), _WHOLE), number(attribute(given, "lumOff"))
        return lightened(self.named(value) if given.tag == "schemeClr" else value, scale / _WHOLE, offset / _WHOLE)

    def font(self, name: str) -> str:
        """A font's name, with a reference to the theme's heading or body font resolved."""
        return self.heading_font if name.startswith("+mj") else self.body_font if name.startswith("+mn") else name


def lightened(colour: str, scale: float = 1, offset: float = 0) -> str:
    """RRGGBB as #RRGGBB, with its lightness changed. Anything else, such as "auto", gives nothing."""
    if not re.fullmatch("[0-9A-Fa-f]{6}", colour):
        return ""
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(colour)))
    parts = colorsys.hls_to_rgb(hue, min(max(lightness * scale + offset, 0), 1), saturation)
    return "#" + bytes(round(part * 255) for part in parts).hex().upper()
