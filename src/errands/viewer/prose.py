"""Untrusted text on a page: shortened, or rendered as Markdown in which nothing loads or runs."""

from functools import cache
from typing import NamedTuple

import msgspec
from markdown_it import MarkdownIt
from markupsafe import Markup

from errands.core.codec import encode

_ONE_LINE = 80
_LONGEST = 6000
_LONGEST_PROSE = 200_000


class Clip(NamedTuple):
    text: str
    cut: int  # How many characters are left out.


def clip(value: object, longest: int = _LONGEST) -> Clip:
    """Text as it is, and anything else as JSON."""
    if isinstance(value, str):
        text = value
    else:
        json = encode(value)
        text = msgspec.json.format(json, indent=0 if len(json) < _ONE_LINE else 2).decode()
    return Clip(text[:longest], max(len(text) - longest, 0))


def brief(value: object, longest: int = 200) -> str:
    """One line."""
    text = value if isinstance(value, str) else encode(value).decode()
    line = " ".join(text[: 4 * longest].split())
    return f"{line[:longest].rstrip()}\u2026" if len(line) > longest or len(text) > 4 * longest else line


def prose(text: str) -> Markup:
    """HTML in the text stays text, and a picture becomes a link to it."""
    shown = clip(text, _LONGEST_PROSE)
    tokens = _markdown().parse(shown.text + (f"\n\n*{shown.cut:,} more characters are left out.*" if shown.cut else ""))
    for token in tokens:
        token.attrs.pop("style", None)  # A table's alignment, which the pages' policy would refuse.
        if token.type.startswith("heading_"):
            token.tag = "h3" if token.tag == "h1" else "h4"  # Below the page's own.
    return Markup(_markdown().renderer.render(tokens, _markdown().options, {}))


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other address would run something, or lead to a page of the viewer."""
        return url.lower().startswith(("https://", "http://", "mailto:"))


@cache
def _markdown() -> MarkdownIt:
    return _Markdown("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")
