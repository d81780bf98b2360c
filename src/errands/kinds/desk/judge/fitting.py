"""Fitting exhibits into the room that one request has."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from errands.kinds.desk.judge.evidence import Exhibit
from errands.kinds.desk.judge.excerpts import excerpt, split, tokens
from errands.kinds.desk.judge.wording import phrase

IMAGE_TOKENS = 1600
_FENCE_TOKENS = 40
_LEAST_TOKENS = 200  # Less than this of a file shows nothing.


class Room(NamedTuple):
    """Tokens of text, and pictures."""

    text: int
    images: int

    @classmethod
    def needed_by(cls, exhibits: Sequence[Exhibit]) -> "Room":
        text = sum(_frame(exhibit) + tokens(exhibit.text) for exhibit in exhibits)
        return cls(text, sum(len(exhibit.images) for exhibit in exhibits))

    def holds(self, other: "Room") -> bool:
        return other.text <= self.text and other.images <= self.images

    def less(self, other: "Room") -> "Room":
        return Room(max(self.text - other.text, 0), max(self.images - other.images, 0))

    def scaled(self, factor: float) -> "Room":
        return Room(int(self.text * factor), int(self.images * factor))


class Fitted(NamedTuple):
    exhibits: list[Exhibit]
    cuts: list[str]  # A sentence for each.


def fit(exhibits: Sequence[Exhibit], room: Room, criteria: Sequence[str]) -> Fitted:
    """Small exhibits stay whole, and the large ones share the rest."""
    if room.holds(Room.needed_by(exhibits)):
        return Fitted(list(exhibits), [])
    shown, cuts = _as_many_as_fit(exhibits, room.text)
    texts = _shares([tokens(each.text) for each in shown], room.text - sum(map(_frame, shown)))
    pictures = _shares([len(each.images) for each in shown], room.images)
    fitted = []
    for exhibit, most_text, most_images in zip(shown, texts, pictures, strict=True):
        text, kept = excerpt(exhibit.text, most_text, criteria)
        if kept < len(exhibit.text):
            cuts.append(phrase("shortened", name=exhibit.name, shown=f"{kept:,}", total=f"{len(exhibit.text):,}"))
        if left_out := len(exhibit.images) - most_images:
            cuts.append(phrase("fewer_pictures", name=exhibit.name, shown=most_images, total=len(exhibit.images)))
            text += "\n" + phrase("pictures_left_out", count=left_out)
        fitted.append(replace(exhibit, text=text, images=exhibit.images[:most_images]))
    return Fitted(fitted, cuts)


def in_parts(exhibits: Sequence[Exhibit], room: Room) -> list[list[Exhibit]]:
    """All of the exhibits, in groups that each fit the room."""
    parts: list[list[Exhibit]] = [[]]
    for piece in (piece for exhibit in exhibits for piece in _pieces(exhibit, room)):
        if parts[-1] and not room.holds(Room.needed_by([*parts[-1], piece])):
            parts.append([])
        parts[-1].append(piece)
    return parts


def _pieces(exhibit: Exhibit, room: Room) -> Iterator[Exhibit]:
    texts = list(split(exhibit.text, room.text - 2 * _frame(exhibit)))
    step = max(room.images, 1)
    albums = [exhibit.images[start : start + step] for start in range(0, len(exhibit.images), step)]
    pieces = max(len(texts), len(albums))
    for n in range(pieces):
        name = exhibit.name if pieces == 1 else phrase("piece_name", name=exhibit.name, piece=n + 1, pieces=pieces)
        yield Exhibit(exhibit.role, name, texts[n] if n < len(texts) else "", albums[n] if n < len(albums) else ())


def _as_many_as_fit(exhibits: Sequence[Exhibit], room: int) -> Fitted:
    """The list of files and the closing message are always shown."""
    shown, dropped = [], list[str]()
    for exhibit in exhibits:
        least = _frame(exhibit) + min(tokens(exhibit.text), _LEAST_TOKENS)
        if least <= room or exhibit.role in ("listing", "answer", "findings"):
            shown.append(exhibit)
            room -= least
        else:
            dropped.append(exhibit.role)
    cuts = [phrase("unshown_files", count=dropped.count(role), role=role) for role in dict.fromkeys(dropped)]
    return Fitted(shown, cuts)


def _shares(sizes: Sequence[int], total: int) -> list[int]:
    """Each size, cut to an even share of what the smaller ones leave."""
    shares, left = [0] * len(sizes), max(total, 0)
    for served, index in enumerate(sorted(range(len(sizes)), key=lambda index: (sizes[index], -index))):
        shares[index] = min(sizes[index], left // (len(sizes) - served))
        left -= shares[index]
    return shares


def _frame(exhibit: Exhibit) -> int:
    return _FENCE_TOKENS + tokens(exhibit.name)
