"""The items of an XML feed, one at a time. Entities of the file's own are refused, and nothing is fetched."""

import codecs
import re
from collections.abc import Iterator
from contextlib import closing
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import Locator

import msgspec

from errands.core.errors import InputError
from errands.files.record import MAX_DEPTH, MAX_RECORD_CHARS, FileRecord, Value, check_size, too_deep, too_large
from errands.files.text import TextFile

_ITEMS = frozenset({"item", "entry", "product"})
_START = re.compile(r"\s*(?:```\w*\s*)?<[?!A-Za-z]")
_DECLARATION = re.compile(r"""\s*<\?xml[^>]*encoding=["']([\w-]{1,40})["']""")
_FENCE = re.compile(r"```\w*\s*")
_BATCH_CHARS = 64 * 1024


def is_xml(head: str) -> bool:
    """Whether a file that starts so holds XML."""
    return bool(_START.match(head))


def declared_encoding(head: str) -> str | None:
    """The code page that the file names, if it is one in which the declaration itself could be written."""
    match = _DECLARATION.match(head)
    try:
        if match and b"<?xml".decode(match[1]) == "<?xml":
            name = codecs.lookup(match[1]).name
            # As in browsers: files that say Latin-1 hold the euro signs and curly quotes of Windows.
            return None if name.startswith(("utf", "ascii")) else {"iso8859-1": "cp1252"}.get(name, name)
    except (LookupError, ValueError):
        pass
    return None


def xml_records(file: TextFile, max_field_bytes: int) -> Iterator[FileRecord]:
    """Each `item`, `entry` or `product`, without namespace prefixes. A repeated element is a list.

    An element with others inside it is a dict, with all of its text under the name "".
    """
    from defusedxml import DefusedXmlException
    from defusedxml.expatreader import create_parser

    parser = create_parser()
    items = _ItemHandler(file, parser, max_field_bytes)
    parser.setContentHandler(items)
    try:
        parser.feed("")
        for batch in _batches(file):
            parser.feed(batch)
            items.count(len(batch))
            yield from items.take()
        parser.close()
        yield from items.take()
    except DefusedXmlException:
        raise InputError(
            f"{items.place()}: declares XML entities, which can expand without limit or read other files; "
            "remove the DOCTYPE"
        ) from None
    except SAXParseException as error:
        raise InputError(
            f"{file.path}, line {error.getLineNumber()}: is not valid XML ({error.getMessage()}); "
            "write & as &amp; and < as &lt;, or export the file again if it is cut short"
        ) from None


def _batches(file: TextFile) -> Iterator[str]:
    """The text from its first tag on, since a parser allows nothing before the declaration."""
    batch, started = "", False
    with closing(file.pieces()) as pieces:
        for piece in pieces:
            if not _FENCE.fullmatch(piece):
                batch += piece if started else piece.lstrip()
                started = started or bool(batch)
            if len(batch) >= _BATCH_CHARS:
                yield batch
                batch = ""
    yield batch


class _Element(msgspec.Struct):
    """An element that is still open, with the text and children seen so far."""

    text: list[str] = []
    children: dict[str, list[Value]] = {}


class _ItemHandler(ContentHandler):
    """Builds each item from the parser's events, and keeps nothing else."""

    def __init__(self, file: TextFile, locator: Locator, limit: int) -> None:
        super().__init__()
        self._path, self._parser, self._limit = file.path, locator, limit
        self._open: list[_Element] = []
        self._done: list[FileRecord] = []
        self._place = ""
        self._depth = 0
        self._unfinished = 0

    def place(self) -> str:
        return f"{self._path}, line {self._parser.getLineNumber()}"

    def count(self, chars: int) -> None:
        self._unfinished = 0 if self._done else self._unfinished + chars
        if self._unfinished > MAX_RECORD_CHARS:
            raise too_large(self.place(), self._limit)

    def take(self) -> list[FileRecord]:
        done, self._done = self._done, []
        return done

    def startElement(self, name: str, attrs: object) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise too_deep(self.place())
        if self._open:
            self._open.append(_Element())
        elif name.rpartition(":")[2].lower() in _ITEMS:
            self._place = self.place()
            self._open.append(_Element())

    def characters(self, content: str) -> None:
        if self._open:
            self._open[-1].text.append(content)

    def endElement(self, name: str) -> None:
        self._depth -= 1
        if not self._open:
            return
        element = self._open.pop()
        fields = {key: values[0] if len(values) == 1 else values for key, values in element.children.items()}
        if not self._open:
            self._done.append(FileRecord(self._place, fields))
            return
        prefix, _, local = name.rpartition(":")
        text = "".join(element.text).strip()
        check_size(self._place, local, text, self._limit)
        if len(self._open) > 1:
            self._open[-1].text.append(f" {text} ")
        values = self._open[-1].children.setdefault(local, [])
        # Google's own `g:title` outranks a plain `title` beside it.
        first = prefix == "g" and local in ("id", "title", "description", "price")
        values.insert(0 if first else len(values), fields | {"": text} if fields else text)
