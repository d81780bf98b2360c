"""Fetching a page as text, or a file as it is."""

import codecs
import mimetypes
import re
import warnings
from contextlib import suppress
from pathlib import PurePosixPath

import msgspec

from errands.files.encoding import evident_encoding, guess_encoding
from errands.kinds.desk.web.download import PUBLIC_WEB, Policy, download
from errands.kinds.desk.web.transfer import MEGABYTE, one_line

MAX_HTML = 2 * MEGABYTE
MAX_ELEMENTS = 30_000  # Finding the main text among more takes too long, so such a page is given whole and plain.
NO_TEXT = "[The page has no text. It may need JavaScript, which is not run.]"
CUT = "[The page is very long, and only its first part was read.]"
_HTML = ("text/html", "application/xhtml+xml")
_UNSTATED = ("", "application/octet-stream", "binary/octet-stream", "application/download")
_TEXT = re.compile(r"text/.*|application/(.*\+)?(json|xml|javascript|yaml|x-ndjson)")
_HTML_START = re.compile(rb"\s*<(!doctype html|html|head|body)", re.IGNORECASE)
_META_CHARSET = re.compile(rb"""<meta[^<>]{1,200}charset=["']?([\w-]+)""", re.IGNORECASE)
_NOT_FOR_PAGES = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7")  # Slow, or not Unicode.
_HEAD = 4096


class Fetched(msgspec.Struct, frozen=True):
    """A page has `text`. A file that is not text, such as a PDF, has `data` instead, and its name as `title`."""

    url: str  # After redirects.
    title: str
    text: str
    media_type: str
    data: bytes | None = None


def fetch_page(url: str, *, policy: Policy = PUBLIC_WEB) -> Fetched:
    """What is at a public http or https address. HTML is reduced to its main text, as Markdown with links."""
    response, data = download(url, policy)
    place = str(response.url)
    name = one_line(PurePosixPath(response.url.path).name or response.url.host)
    media_type = _media_type(response.headers.get("content-type", ""), name, data)
    if media_type in _HTML:
        title, text = _read_html(_decoded(data, response.charset_encoding), place)
        return Fetched(place, title or name, text, media_type)
    if _TEXT.fullmatch(media_type):
        return Fetched(place, name, _decoded(data, response.charset_encoding), media_type)
    return Fetched(place, name, "", media_type, data)


def _media_type(header: str, name: str, data: bytes) -> str:
    if data.startswith(b"%PDF-"):
        return "application/pdf"
    stated = one_line(header.partition(";")[0]).lower()
    if stated not in _UNSTATED:
        return stated
    if _HTML_START.match(data[:_HEAD]):
        return "text/html"
    by_name, packing = mimetypes.guess_type(name)
    return by_name if by_name and not packing else "application/octet-stream"


def _decoded(data: bytes, stated: str | None) -> str:
    """Pages misstate their encoding, so one that the bytes do not fit is passed over."""
    head = data[:_HEAD]
    meta = _META_CHARSET.search(head)
    likely = None if data.isascii() else "utf-8"  # Other encodings seldom make valid UTF-8.
    for encoding in filter(None, (evident_encoding(head), likely, stated, meta and meta[1].decode())):
        with suppress(LookupError, ValueError):
            return data.decode(_as_browsers_read(encoding))
    return data.decode(guess_encoding([data]), errors="replace")


def _as_browsers_read(encoding: str) -> str:
    name = codecs.lookup(encoding).name
    return "cp1252" if name == "iso8859-1" else "ascii" if name in _NOT_FOR_PAGES else name


def _read_html(html: str, url: str) -> tuple[str, str]:
    with warnings.catch_warnings(action="ignore"):  # It warns of a proxy library that its own downloader lacks.
        import trafilatura

    tree = trafilatura.load_html(html[:MAX_HTML])
    if tree is None:  # A fragment, which trafilatura does not take for HTML.
        tree = trafilatura.load_html(f"<html><body>{html[:MAX_HTML]}</body></html>")
    if tree is None:
        return "", NO_TEXT
    title = one_line(tree.findtext(".//title"))
    text = None
    if tree.xpath("count(//*)") <= MAX_ELEMENTS:
        with suppress(ValueError):  # A broken <base> or link does not spoil the text.
            tree.make_links_absolute(url, handle_failures="discard")
        text = trafilatura.extract(tree, url=url, output_format="markdown", include_links=True, favor_recall=True)
    text = text or trafilatura.html2txt(tree) or NO_TEXT
    return title, f"{text}\n\n{CUT}" if len(html) > MAX_HTML else text
