"""A web page for a sandboxed frame: its own pictures and stylesheets are put into it, and all else is taken out.

It is the frame's policy that keeps scripts from running. But under any policy, a browser connects in advance to where
a link leads, and that would tell a stranger that their page was being read.
"""

import base64
import mimetypes
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from errands.core.extras import needs_extra
from errands.files.encoding import evident_encoding, guess_encoding
from errands.kinds.desk.pages.episode_files import Kept

MOST_BYTES = 20 * 1024**2  # Of a page, and again of all that is put into it.
_ENDS = re.compile(r"</(body|html)\s*>", re.IGNORECASE)  # A browser reads on after them, and lxml does not.
_ACTIVE = ("script", "iframe", "frame", "object", "embed", "base", "meta", "template", "set", "animate")
_ADDRESSES = ("href", "xlink:href", "src", "srcset", "imagesrcset", "poster", "background", "action", "formaction")


def framed(page: Kept, place: Path, beside: Sequence[Kept]) -> str:
    with needs_extra("desk", "showing a web page"):
        from lxml import etree

    data = head_of(place)
    text = data.decode(evident_encoding(data[:4096]) or guess_encoding([data]), errors="replace")
    root = etree.fromstring(_ENDS.sub("", text).encode() + b"\n", etree.HTMLParser(encoding="utf-8", huge_tree=True))
    if root is None:
        return ""
    etree.strip_elements(root, *_ACTIVE, with_tail=False)
    files = _Neighbours(page, beside)
    for element in root.iter(etree.Element):
        for name, value in [(str(name), str(value)) for name, value in element.items()]:
            is_outside = name in _ADDRESSES and not value.startswith(("#", "data:"))
            if is_outside and (own := files.embed(value)):
                element.set(name, own)
            elif is_outside or (name.startswith("on") and name.isalpha()):
                del element.attrib[name]
    return etree.tostring(root, method="html", encoding="unicode", doctype="<!doctype html>")


class _Neighbours:
    def __init__(self, page: Kept, beside: Sequence[Kept]) -> None:
        self._folder, self._room = posixpath.dirname(page.path), MOST_BYTES
        self._places = {each.path: each.place for each in beside if each.place}

    def embed(self, address: str) -> str | None:
        """The picture or stylesheet at an address, if it is one of the episode's files."""
        path = posixpath.normpath(posixpath.join(self._folder, unquote(address.partition("?")[0])))
        media_type = mimetypes.guess_type(path)[0] or ""
        if path not in self._places or not media_type.startswith(("image/", "text/css")):
            return None
        self._room -= self._places[path].stat().st_size
        return embedded(media_type, self._places[path].read_bytes()) if self._room > 0 else None


def head_of(place: Path) -> bytes:
    with place.open("rb") as file:
        return file.read(MOST_BYTES)


def embedded(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
