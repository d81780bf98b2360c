"""One reading of a file: what has been found so far, and how much more may be."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from errands.files.documents import limits
from errands.files.documents.model import Document, Image, Office, OfficeError, Target
from errands.files.errors import UnreadableError, UnsupportedError

_KEPT_FOR_A_LATER_PART = 100_000
_LONGEST_NOTE = 600
_CUT = "[cut here]"
# What a terminal would obey, what reorders text on screen, and what UTF-8 cannot hold.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\u2028\u2029]")
_CONTROL_PICTURES = 0x2400


class TextLimitError(Exception):
    """There is no room for more text."""


class DocumentBuilder:
    """Each format writes what it finds here. When `checking`, only the faults matter and no page is rendered."""

    def __init__(self, office: Office | None, *, checking: bool = False) -> None:
        self.office = office
        self.checking = checking
        self.faults: list[str] = []
        self.unchecked: list[str] = []
        self.within: list[str] = []  # The archive members that lead to what is being read.
        self.unpacked = self.members = self.tags = self.pixels = 0
        self.seconds_apart = 0.0
        self.room = limits.TEXT_CHARS
        self.image_room = limits.IMAGES
        self._conversions = 0
        self._lines: list[str] = []
        self._images: list[Image] = []
        self._images_left_out: list[str] = []
        self._notes: dict[str, None] = {}

    def write(self, *lines: str) -> None:
        for line in lines:
            if self.room:
                self._lines.append(line[: self.room])
            fits, self.room = len(line) < self.room, max(self.room - len(line) - 1, 0)
            if not fits:
                raise TextLimitError

    def heading(self, title: str, level: int = 1) -> None:
        self.write(*([""] if self._lines else []), f"{'#' * level} {one_line(title)}")

    def section(self, title: str, lines: list[str], level: int = 2) -> None:
        """Lines under a heading, or nothing if there are none."""
        if lines:
            self.heading(title, level)
            self.write(*lines)

    @contextmanager
    def part(self, what: str, following: int = 0) -> Iterator[None]:
        """Text that is cut when room runs out. Some is held back, so that one long part cannot hide those after it."""
        held = min(following * _KEPT_FOR_A_LATER_PART, self.room * following // (following + 1))
        self.room -= held
        try:
            yield
        except TextLimitError:
            if self._lines[-1:] != [_CUT]:
                self._lines.append(_CUT)
            self.doubt(f"{what} was cut: the text of one file is limited to {limits.TEXT_CHARS:,} characters.")
        finally:
            self.room += held

    def note(self, sentence: str) -> None:
        """Say what was cut, guessed or could not be read."""
        self._notes[self._placed(sentence)] = None

    def fault(self, clause: str) -> None:
        """Record what would make the file unfit to hand over. The clause follows the file's name."""
        self.faults.append(self._placed(clause))

    def doubt(self, sentence: str) -> None:
        """A note that also limits what a check can vouch for."""
        self.note(sentence)
        self.unchecked.append(self._placed(sentence))

    def flaw(self, clause: str) -> None:
        """A fault that whoever reads the file should also hear of."""
        self.fault(clause)
        self.note(f"It {clause}.")

    def empty(self, clause: str = "is empty") -> None:
        if not self.within:  # An archive may well hold an empty file.
            self.flaw(clause)

    def unreadable(self, error: UnreadableError) -> None:
        """Nothing could be read. That is the file's fault, unless it is only in a format that is not supported."""
        if isinstance(error, UnsupportedError):
            self.doubt(f"It was not opened: it {error}.")
        else:
            self.note(f"It {error}.")
            self.fault(str(error))

    @contextmanager
    def inside(self, member: str) -> Iterator[None]:
        self.within.append(member)
        try:
            yield
        finally:
            self.within.pop()

    def show(self, image: Image) -> None:
        if self.image_room:
            self.image_room -= 1
            self._images.append(Image(self._placed(image.label), image.media_type, image.data))
        else:
            self.leave_out(image.label)

    def leave_out(self, label: str) -> None:
        self._images_left_out.append(self._placed(label))

    def convert(self, data: bytes, kind: str, target: Target, pages: int | None = None) -> bytes:
        if self.office is None:
            raise OfficeError("LibreOffice is not available")
        self._conversions += 1
        if self._conversions > limits.CONVERSIONS:
            raise OfficeError(f"LibreOffice runs at most {limits.CONVERSIONS} times for one file")
        return self.office.convert(data, kind, target, pages=pages)

    def document(self, kind: str) -> Document:
        notes = list(self._notes)
        if len(notes) > limits.NOTES:
            notes[limits.NOTES :] = [f"{len(notes) - limits.NOTES:,} more notes are left out."]
        if self._images_left_out:
            notes.append(f"Images past the limit of {limits.IMAGES} are left out: {some(self._images_left_out)}.")
        return Document(kind, inert("\n".join(self._lines)), tuple(self._images), tuple(notes))

    def _placed(self, text: str) -> str:
        return one_line(": ".join([*self.within, text]))[:_LONGEST_NOTE]


def inert(text: str) -> str:
    """Text that is safe to print. A control character stays visible, as its symbol."""
    return _UNSAFE.sub(_symbol, _LINE_END.sub("\n", text))


def one_line(text: str) -> str:
    return " ".join(inert(text).split())


def some(names: list[str], most: int = 8) -> str:
    """A list for a sentence: its first few, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _symbol(found: re.Match[str]) -> str:
    return chr(_CONTROL_PICTURES + ord(found[0])) if found[0] < " " else "\ufffd"
