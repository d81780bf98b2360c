"""Collects a document's text, images and notes while it is read, and holds them to the limits."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from errands.files.documents import limits
from errands.files.documents.model import Document, Image, Office, OfficeError, Pictures, Target
from errands.files.errors import UnreadableError, UnsupportedError

_KEPT_FOR_A_LATER_PART = 100_000
_LONGEST_NOTE = 600
_CUT = "[cut here]"
# What a terminal would obey, what reorders text on screen, and what UTF-8 cannot hold.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\u2028\u2029]")
_CONTROL_PICTURES = 0x2400


class TextLimitError(Exception):
    """The document's text has reached its limit."""


class DocumentBuilder:
    """Each format's reader writes what it finds here. When `checking`, only faults matter and no page is rendered."""

    def __init__(self, office: Office | None, *, checking: bool = False, pictures: Pictures = "usual") -> None:
        self.office = office
        self.checking = checking
        self.pictures: Pictures = "none" if checking else pictures
        self.faults: list[str] = []
        self.unchecked: list[str] = []
        self.within: list[str] = []  # The archive members that lead to what is being read.
        self.unpacked = self.members = self.tags = self.pixels = 0
        self.seconds_isolated = 0.0
        self.room = limits.TEXT_CHARS
        self.image_room = 0 if pictures == "none" else limits.IMAGES
        self._conversions = 0
        self._lines: list[str] = []
        self._images: list[Image] = []
        self._images_left_out: list[str] = []
        self._notes: dict[str, None] = {}

    def write(self, *lines: str) -> None:
        """Add lines of text. Raises TextLimitError at the limit, which `part` catches."""
        for line in lines:
            if self.room:
                self._lines.append(line[: self.room])
            fits, self.room = len(line) < self.room, max(self.room - len(line) - 1, 0)
            if not fits:
                raise TextLimitError

    def heading(self, title: str, level: int = 1) -> None:
        """Add a Markdown heading."""
        self.write(*([""] if self._lines else []), f"{'#' * level} {one_line(title)}")

    def section(self, title: str, lines: list[str], level: int = 2) -> None:
        """Lines under a heading, or nothing if there are none."""
        if lines:
            self.heading(title, level)
            self.write(*lines)

    @contextmanager
    def part(self, what: str, following: int = 0) -> Iterator[None]:
        """A block whose text is cut at the limit. Room is reserved for the `following` parts."""
        held = min(following * _KEPT_FOR_A_LATER_PART, self.room * following // (following + 1))
        self.room -= held
        try:
            yield
        except TextLimitError:
            if self._lines[-1:] != [_CUT]:
                self._lines.append(_CUT)
            self.note_unchecked(f"{what} was cut: the text of one file is limited to {limits.TEXT_CHARS:,} characters.")
        finally:
            self.room += held

    def note(self, sentence: str) -> None:
        """Say what was cut, guessed or could not be read."""
        self._notes[self._prefixed(sentence)] = None

    def fault(self, clause: str) -> None:
        """Record what would make the file unfit to hand over. The clause follows the file's name."""
        self.faults.append(self._prefixed(clause))

    def note_unchecked(self, sentence: str) -> None:
        """Add a note that a check reports too, as something that it could not check."""
        self.note(sentence)
        self.unchecked.append(self._prefixed(sentence))

    def note_fault(self, clause: str) -> None:
        """Record a fault, and add it to the document's notes."""
        self.fault(clause)
        self.note(f"It {clause}.")

    def note_empty(self, clause: str = "is empty") -> None:
        """Record that the file has no content, unless it is a member of an archive."""
        if not self.within:  # An archive may well hold an empty file.
            self.note_fault(clause)

    def unreadable(self, error: UnreadableError) -> None:
        """Nothing could be read. That is the file's fault, unless it is only in a format that is not supported."""
        if isinstance(error, UnsupportedError):
            self.note_unchecked(f"It was not opened: it {error}.")
        else:
            self.note(f"It {error}.")
            self.fault(str(error))

    @contextmanager
    def inside(self, member: str) -> Iterator[None]:
        """A block in which notes and faults are prefixed with an archive member's name."""
        self.within.append(member)
        try:
            yield
        finally:
            self.within.pop()

    def show(self, image: Image) -> None:
        """Add an image, or omit it if the limit on images is reached."""
        if self.image_room:
            self.image_room -= 1
            self._images.append(Image(self._prefixed(image.label), image.media_type, image.data))
        else:
            self.omit_image(image.label)

    def omit_image(self, label: str) -> None:
        """Record the label of an image that is over the limit."""
        self._images_left_out.append(self._prefixed(label))

    def convert(self, data: bytes, kind: str, target: Target, pages: int | None = None) -> bytes:
        """Convert a file with LibreOffice. Raises OfficeError if it is absent, fails or has run too often."""
        if self.office is None:
            raise OfficeError("LibreOffice is not available")
        self._conversions += 1
        if self._conversions > limits.CONVERSIONS:
            raise OfficeError(f"LibreOffice runs at most {limits.CONVERSIONS} times for one file")
        return self.office.convert(data, kind, target, pages=pages)

    def document(self, kind: str) -> Document:
        """The finished document."""
        notes = list(self._notes)
        if len(notes) > limits.NOTES:
            notes[limits.NOTES :] = [f"{len(notes) - limits.NOTES:,} more notes are left out."]
        if self._images_left_out and self.pictures != "none":
            notes.append(f"Images past the limit of {limits.IMAGES} are left out: {abridged(self._images_left_out)}.")
        return Document(kind, printable("\n".join(self._lines)), tuple(self._images), tuple(notes))

    def _prefixed(self, text: str) -> str:
        return one_line(": ".join([*self.within, text]))[:_LONGEST_NOTE]


def printable(text: str) -> str:
    """Text that is safe to print. A control character stays visible, as its symbol."""
    return _UNSAFE.sub(_symbol, _LINE_END.sub("\n", text))


def one_line(text: str) -> str:
    """Printable text with all white space collapsed to single spaces."""
    return " ".join(printable(text).split())


def abridged(names: list[str], most: int = 8) -> str:
    """A list for a sentence: its first few, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _symbol(found: re.Match[str]) -> str:
    return chr(_CONTROL_PICTURES + ord(found[0])) if found[0] < " " else "\ufffd"
