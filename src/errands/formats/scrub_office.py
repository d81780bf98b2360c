"""Scrubbing the XML of an Office file, where a change of style cuts a sentence, or a key, into several runs of text."""

import html
import re
from xml.sax.saxutils import escape

from errands.models.scrub import Scrubber

_PARAGRAPH_END = re.compile(r"(</(?:w:p|a:p|si|is)>)")
_RUN_TEXT = re.compile(r"<(?P<tag>(?:[wa]:)?t)(?: [^<>]*(?<!/))?>(?P<text>[^<]*)</(?P=tag)>")


def scrub_paragraphs(xml: str, scrubber: Scrubber) -> str:
    """A paragraph that has to change gets all its text in its first run, and so in that run's style."""
    return "".join(_paragraph(part, scrubber) for part in _PARAGRAPH_END.split(xml))


def _paragraph(xml: str, scrubber: Scrubber) -> str:
    texts = [html.unescape(run["text"]) for run in _RUN_TEXT.finditer(xml)]
    if len(texts) < 2 or (clean := scrubber.text(whole := "".join(texts))) == whole:
        return xml
    left = iter([escape(clean)])

    def refill(run: re.Match[str]) -> str:
        spacing = "" if run["tag"] == "a:t" else ' xml:space="preserve"'
        return f"<{run['tag']}{spacing}>{next(left, '')}</{run['tag']}>"

    return _RUN_TEXT.sub(refill, xml)
