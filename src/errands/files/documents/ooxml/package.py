"""The parts of an Office file and the relationships between them, parsed within the reader's limits."""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from urllib.parse import unquote

import msgspec
from lxml import etree
from lxml.etree import _Element as Element

from errands.files.documents import limits
from errands.files.documents.archive_limits import check_archive, open_archive
from errands.files.documents.builder import DocumentBuilder, abridged
from errands.files.documents.ooxml.equations import write_out_equations
from errands.files.errors import UnreadableError, damaged, declares_entities

__all__ = ["Element", "Package", "PartStream", "Relationship", "attribute", "number", "text_in"]

_BYTES_A_TAG = 16  # Long text costs as if it were this many tags.
_BYTES_A_TAG_SKIPPED = 256


class Relationship(msgspec.Struct, frozen=True):
    """A link from one part to another part, or to an outside address."""

    kind: str  # The last word of the relationship's type, such as "image".
    target: str  # A part's name, or an address outside.
    external: bool


class Package:
    """An Office file: a zip archive of XML parts. `main` names the workbook, document or presentation part."""

    def __init__(self, data: bytes, builder: DocumentBuilder) -> None:
        self.builder = builder
        self.archive = open_archive(data)
        self._links: dict[str, dict[str, Relationship]] = {}
        if broken := check_archive(self.archive, builder):
            builder.note_fault(f"has damaged parts: {abridged(list(broken))}")
        self.main = next(iter(self.linked("", "officeDocument")), "")
        if self.linked(self.main, "vbaProject"):
            builder.note("It holds macros, which were neither run nor read.")

    def links(self, part: str) -> dict[str, Relationship]:
        """A part's relationships, by id."""
        if part not in self._links:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", f"{name}.rels")
            entries = self.tree(listing).findall("Relationship") if self.archive.find(listing) else []
            self._links[part] = {entry.get("Id", ""): _link(entry, folder) for entry in entries}
        return self._links[part]

    def linked(self, part: str, kind: str) -> list[str]:
        """The parts of one kind that a part refers to."""
        links = self.links(part).values()
        return [link.target for link in links if link.kind == kind and self.archive.find(link.target)]

    def target(self, part: str, link_id: str | None) -> str:
        """What one of a part's relationships points to, or "" if it has no such id."""
        link = self.links(part).get(link_id or "")
        return link.target if link else ""

    def first(self, part: str, kind: str) -> Element:
        """The tree of the first such linked part, or an empty one."""
        names = self.linked(part, kind)
        return self.tree(names[0]) if names else etree.Element("none")

    def member(self, name: str) -> zipfile.ZipInfo:
        """A part's entry in the archive. A missing part means that the file is damaged."""
        if member := self.archive.find(name):
            return member
        raise damaged(f"its part {name} is missing" if name else "a part is missing")

    def tree(self, name: str) -> Element:
        """A part without namespaces, which differ between editions of the format. `r:id` becomes `r-id`."""
        member = self.member(name)
        if member.file_size > limits.XML_BYTES:
            raise too_complex(name)
        data = self.archive.read(member)
        if data.count(b"<") > limits.XML_TAGS or not self.count_tags(data):
            raise too_complex(name)
        _refuse_entities(data)
        try:
            root = etree.fromstring(
                data, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
            )
        except etree.XMLSyntaxError as error:
            raise damaged(f"{name} is not valid XML") from error
        return _simplified(root)

    def count_tags(self, data: bytes) -> bool:
        """Count XML that is about to be parsed, and say whether the file is still within its limit."""
        self.builder.tags += max(data.count(b"<"), len(data) // _BYTES_A_TAG)
        return self.builder.tags <= limits.XML_TAGS_IN_ALL


class PartStream:
    """A part that is a long list, such as a sheet's rows. It is parsed in pieces, and a piece may be passed over."""

    def __init__(self, package: Package, name: str, container: str, item: str) -> None:
        self._package = package
        self._name = name
        self._item = item
        self._container = container.encode()
        self._parser = etree.XMLPullParser(["end"], tag=f"{{*}}{item}", resolve_entities=False, remove_comments=True)
        self._pieces = self._split()
        self.complete = True

    def items(self, wanted: Callable[[bytes], bool] = bool) -> Iterator[Element]:
        """The items of each piece that `wanted` accepts. Each is cleared when the next is asked for."""
        for piece, needed in self._pieces:
            if not needed and not wanted(piece):
                continue
            if not self._package.count_tags(piece) and not needed:
                self.complete = False
                return
            for element in self._feed(piece):
                if (parent := element.getparent()) is not None and _local(parent.tag) == self._container.decode():
                    yield element
                    element.clear()
                    parent.remove(element)

    def rest(self) -> Element:
        """Pass over the items that are left, and give all that surrounds them, as `Package.tree` would."""
        for _ in self.items(lambda _: False):
            pass
        try:
            return _simplified(self._parser.close())
        except etree.XMLSyntaxError as error:
            raise damaged(f"{self._name} is not valid XML") from error

    def _feed(self, piece: bytes) -> list[Element]:
        if piece.count(b"<") > limits.XML_TAGS:
            raise too_complex(self._name)
        _refuse_entities(piece)
        try:
            self._parser.feed(piece)
        except etree.XMLSyntaxError as error:
            raise damaged(f"{self._name} is not valid XML") from error
        return [element for _, element in self._parser.read_events() if isinstance(element, Element)]

    def _split(self) -> Iterator[tuple[bytes, bool]]:
        """Pieces that end where an item starts. The first and the last are needed, as they hold more than items."""
        opening = re.compile(rb"<(\w{1,20}:|)" + self._container + rb"[\s>]")
        held, start, first = bytearray(), b"", True
        for chunk in self._package.archive.chunks(self._package.member(self._name)):
            held += chunk
            self._package.builder.tags += len(chunk) // _BYTES_A_TAG_SKIPPED
            if len(held) > limits.XML_BYTES or self._package.builder.tags > 2 * limits.XML_TAGS_IN_ALL:
                raise too_complex(self._name)
            fresh = max(len(held) - len(chunk) - 64, 0)
            if first and not start and (found := opening.search(held, fresh)):
                start = b"<" + found[1] + self._item.encode()
            if start and held.find(b"</" + start[1 : -len(self._item)] + self._container, fresh) >= 0:
                start, first = b"", False
            if start and (cut := max(held.rfind(start + b" ", fresh), held.rfind(start + b">", fresh))) > 0:
                yield bytes(held[:cut]), first
                del held[:cut]
                first = False
        yield bytes(held), True


def attribute(element: Element | None, path: str, name: str = "val") -> str | None:
    """An attribute of the first element at a path."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get(name)


def number(text: str | None, default: float = 0) -> float:
    """The number in an attribute, or `default` if it is missing or malformed."""
    return float(text) if text and re.fullmatch(r"-?\d{1,15}(\.\d+)?([eE]-\d+)?", text) else default


def text_in(element: Element | None) -> str:
    """The bare text under an element, on one line."""
    if element is None:
        return ""
    pieces = (node.text or "" if node.tag == "t" else " " for node in element.iter("t", "p", "br", "tab"))
    return " ".join("".join(pieces).split())


def too_complex(name: str) -> UnreadableError:
    """The error for a part that is over the limits on XML."""
    return UnreadableError(f"has too much XML to read, in {name}; split it or shorten it")


def _link(entry: Element, folder: str) -> Relationship:
    kind, target = entry.get("Type", "").rpartition("/")[2], entry.get("Target", "")
    if entry.get("TargetMode") == "External":
        return Relationship(kind, target, external=True)
    path = posixpath.join("/", folder, unquote(target).replace("\\", "/"))
    return Relationship(kind, posixpath.normpath(path).lstrip("/"), external=False)


def _refuse_entities(data: bytes) -> None:
    if b"<!ENTITY" in (data.replace(b"\0", b"") if b"\0" in data[:4] else data):
        raise declares_entities()


def _simplified(root: Element) -> Element:
    for element in root.iter(etree.Element):
        element.tag = _local(element.tag)
        for name, value in element.items():
            if name.startswith("{"):
                element.set(("r-" if "/relationships}" in name else "") + _local(name), value)
                del element.attrib[name]
    for choice in root.findall(".//AlternateContent[Choice][Fallback]"):  # The fallback repeats the content.
        choice.remove(choice.findall("Fallback")[0])
    write_out_equations(root)
    return root


def _local(tag: object) -> str:
    return str(tag).rpartition("}")[2]
