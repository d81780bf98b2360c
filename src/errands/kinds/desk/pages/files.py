"""The files of a desk episode, and making a web page among them safe to show in a frame.

An address in the viewer names one of these files, and never a path on the disk.
"""

import base64
import mimetypes
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from errands.core.extras import needs_extra
from errands.files.documents.text import decode
from errands.files.workspace import INPUTS, FileStore, StoredFile
from errands.kinds.desk.task import DeskTask
from errands.runs.records import FILES, SUITE
from errands.runs.withheld import suite_folder
from errands.viewer.library import NotFound
from errands.viewer.record import Record

MOST_BYTES = 20 * 1024**2  # Of a page, and again of all that is put into it.
_ENDS = re.compile(r"</(body|html)\s*>", re.IGNORECASE)  # A browser reads on after them, and lxml does not.
_ACTIVE = ("script", "iframe", "frame", "object", "embed", "base", "meta", "template", "set", "animate")
_ADDRESSES = ("href", "xlink:href", "src", "srcset", "imagesrcset", "poster", "background", "action", "formaction")


class EpisodeFile(NamedTuple):
    """A deliverable, attachment or reference file of an episode."""

    role: str  # "deliverable", "attachment" or "reference".
    path: str  # As an address gives it.
    file: StoredFile
    place: Path | None  # None if the run does not hold it.

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


def files_of(record: Record) -> list[EpisodeFile]:
    run, task = record.opened.run.path, record.task
    delivery = record.result and record.result.delivery
    found = (
        [EpisodeFile("deliverable", file.path, file, _place(run, run, file)) for file in delivery.files]
        if delivery
        else []
    )
    if isinstance(task, DeskTask):
        given = (("attachment", INPUTS, task.attachments), ("reference", "reference", task.reference.files))
        suite = suite_folder(run)
        top = run if suite == run / SUITE else suite
        for role, folder, files in given:
            found += (EpisodeFile(role, f"{folder}/{file.path}", file, _place(top, suite, file)) for file in files)
    return found


def episode_file(record: Record, path: str) -> tuple[EpisodeFile, Path]:
    kept = next((each for each in files_of(record) if each.path == path), None)
    if kept is None:
        raise NotFound(f"this episode has no file {path!r}")
    if kept.place is None:
        raise NotFound(f"{record.opened.name} names {path!r}, but does not hold it")
    return kept, kept.place


def _place(run: Path, holder: Path, file: StoredFile) -> Path | None:
    """Where the run keeps a file. None if that is outside it, since a stranger's run may hold links."""
    try:
        place = FileStore(holder / FILES).locate(file).resolve(strict=True)
    except (OSError, RuntimeError):
        return None
    return place if place.is_relative_to(run.resolve()) and place.is_file() else None


def framed(page: EpisodeFile, place: Path, beside: Sequence[EpisodeFile]) -> str:
    """The page with its own pictures and stylesheets embedded, and every other address taken out.

    The frame's policy stops scripts. But a browser connects in advance to where a link leads under any policy, and
    that would tell a stranger that their page was being read.
    """
    with needs_extra("desk", "showing a web page"):
        from lxml import etree

    data = head_of(place)
    text = decode(data)[0]
    root = etree.fromstring(_ENDS.sub("", text).encode() + b"\n", etree.HTMLParser(encoding="utf-8", huge_tree=True))
    if root is None:
        return ""
    etree.strip_elements(root, *_ACTIVE, with_tail=False)
    files = _Embedder(page, beside)
    for element in root.iter(etree.Element):
        for name, value in [(str(name), str(value)) for name, value in element.items()]:
            is_outside = name in _ADDRESSES and not value.startswith(("#", "data:"))
            if is_outside and (own := files.embed(value)):
                element.set(name, own)
            elif is_outside or (name.startswith("on") and name.isalpha()):
                del element.attrib[name]
    return etree.tostring(root, method="html", encoding="unicode", doctype="<!doctype html>")


class _Embedder:
    def __init__(self, page: EpisodeFile, beside: Sequence[EpisodeFile]) -> None:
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
