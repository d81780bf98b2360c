"""Fitting evidence into one request to the judge, so that the passages that the criteria speak of stay."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, zip_longest
from typing import Literal, NamedTuple, TypeAlias

import msgspec
from msgspec.structs import replace

from errands.files.documents import Image
from errands.kinds.desk.judge.prompting import phrase

Role: TypeAlias = Literal[
    "attachment", "draft", "reference", "deliverable", "differences", "answer", "listing", "findings"
]

IMAGE_TOKENS = 1600
_WHOLE_TABLE_TOKENS, _PREVIEW_TOKENS = 4000, 700
_FENCE_TOKENS = 40
_LEAST_TOKENS = 200  # Less than this of a file shows nothing.

_PASSAGE = re.compile(r".{1,400}\Z|.{1,400}\n|.{1,400}", re.DOTALL)  # Whole lines, where they are short enough.
_TERM = re.compile(r"(?=([\u3040-\u9fff]{2}))|(\d[\d.,]*\d|[^\W_\u3040-\u9fff]{3,})")  # Chinese has no spaces.
_GAP_TOKENS = 18
_BEST_PASSAGES = 20  # For each criterion.


class EvidenceItem(msgspec.Struct, frozen=True):
    """A file or text that the judge is shown, fenced as data. Nothing in it is trusted, not even its name."""

    role: Role
    name: str
    text: str
    images: tuple[Image, ...] = ()


class Capacity(NamedTuple):
    """An amount that a request can hold or needs: tokens of text, and pictures."""

    text: int
    images: int

    @classmethod
    def needed_by(cls, items: Sequence[EvidenceItem]) -> "Capacity":
        text = sum(_frame(item) + tokens(item.text) for item in items)
        return cls(text, sum(len(item.images) for item in items))

    def holds(self, other: "Capacity") -> bool:
        return other.text <= self.text and other.images <= self.images

    def less(self, other: "Capacity") -> "Capacity":
        return Capacity(max(self.text - other.text, 0), max(self.images - other.images, 0))

    def scaled(self, factor: float) -> "Capacity":
        return Capacity(int(self.text * factor), int(self.images * factor))


class Fitted(NamedTuple):
    items: list[EvidenceItem]
    cuts: list[str]  # A sentence for each.


def fit(items: Sequence[EvidenceItem], room: Capacity, criteria: Sequence[str]) -> Fitted:
    """The evidence, cut to fit. Small items stay whole, and the large ones share the rest."""
    if room.holds(Capacity.needed_by(items)):
        return Fitted(list(items), [])
    shown, cuts = _as_many_as_fit(items, room.text)
    texts = _shares([tokens(each.text) for each in shown], room.text - sum(map(_frame, shown)))
    pictures = _shares([len(each.images) for each in shown], room.images)
    fitted = []
    for item, most_text, most_images in zip(shown, texts, pictures, strict=True):
        text, kept = excerpt(item.text, most_text, criteria)
        if kept < len(item.text):
            cuts.append(phrase("shortened", name=item.name, shown=f"{kept:,}", total=f"{len(item.text):,}"))
        if left_out := len(item.images) - most_images:
            cuts.append(phrase("fewer_pictures", name=item.name, shown=most_images, total=len(item.images)))
            text += "\n" + phrase("pictures_left_out", count=left_out)
        fitted.append(replace(item, text=text, images=item.images[:most_images]))
    return Fitted(fitted, cuts)


def in_parts(items: Sequence[EvidenceItem], room: Capacity) -> list[list[EvidenceItem]]:
    """All of the evidence, in groups that each fit one request."""
    parts: list[list[EvidenceItem]] = [[]]
    for piece in (piece for item in items for piece in _pieces(item, room)):
        if parts[-1] and not room.holds(Capacity.needed_by([*parts[-1], piece])):
            parts.append([])
        parts[-1].append(piece)
    return parts


def _pieces(item: EvidenceItem, room: Capacity) -> Iterator[EvidenceItem]:
    texts = list(split(item.text, room.text - 2 * _frame(item)))
    step = max(room.images, 1)
    image_groups = [item.images[start : start + step] for start in range(0, len(item.images), step)]
    pieces = max(len(texts), len(image_groups))
    for n in range(pieces):
        name = item.name if pieces == 1 else phrase("piece_name", name=item.name, piece=n + 1, pieces=pieces)
        yield EvidenceItem(
            item.role, name, texts[n] if n < len(texts) else "", image_groups[n] if n < len(image_groups) else ()
        )


def _as_many_as_fit(items: Sequence[EvidenceItem], room: int) -> Fitted:
    """The list of files and the closing message are always shown."""
    shown, dropped = [], list[str]()
    for item in items:
        least = _frame(item) + min(tokens(item.text), _LEAST_TOKENS)
        if least <= room or item.role in ("listing", "answer", "findings"):
            shown.append(item)
            room -= least
        else:
            dropped.append(item.role)
    cuts = [phrase("unshown_files", count=dropped.count(role), role=role) for role in dict.fromkeys(dropped)]
    return Fitted(shown, cuts)


def _shares(sizes: Sequence[int], total: int) -> list[int]:
    """Each size, cut to an even share of what the smaller ones leave."""
    shares, left = [0] * len(sizes), max(total, 0)
    for served, index in enumerate(sorted(range(len(sizes)), key=lambda index: (sizes[index], -index))):
        shares[index] = min(sizes[index], left // (len(sizes) - served))
        left -= shares[index]
    return shares


def _frame(item: EvidenceItem) -> int:
    return _FENCE_TOKENS + tokens(item.name)


def tokens(text: str) -> int:
    """An estimate. If it is too low, the endpoint says so and the request is made smaller."""
    return len(text.encode(errors="replace")) // 3 + 1


def split(text: str, most: int) -> Iterator[str]:
    """The whole text, in pieces of about this many tokens at most."""
    piece, size = list[str](), 0
    for passage in _PASSAGE.findall(text):
        if piece and size + tokens(passage) > most:
            yield "".join(piece)
            piece, size = [], 0
        piece.append(passage)
        size += tokens(passage)
    yield "".join(piece)


def excerpt(text: str, most: int, criteria: Sequence[str]) -> tuple[str, int]:
    """The text within this many tokens, with each gap marked, and how many of its characters are kept.

    Its two ends come first, then for each criterion in turn the passages most like it, then the rest from the top.
    """
    if tokens(text) <= most:
        return text, len(text)
    passages: list[str] = _PASSAGE.findall(text)
    folded = [passage.casefold() for passage in passages]
    in_turn = chain.from_iterable(zip_longest(*(_most_like(each, folded) for each in criteria), fillvalue=0))
    kept = set[int]()
    for index in dict.fromkeys(chain((0, len(passages) - 1), in_turn, range(len(passages)))):
        cost = tokens(passages[index]) + (0 if index - 1 in kept else _GAP_TOKENS)
        if cost <= most:
            kept.add(index)
            most -= cost
    runs = groupby(enumerate(passages), key=lambda numbered: numbered[0] in kept)
    joined = [(is_kept, "".join(passage for _, passage in run)) for is_kept, run in runs]
    shown = "".join(run if is_kept else phrase("gap", count=f"{len(run):,}") for is_kept, run in joined)
    return shown, sum(len(passages[index]) for index in kept)


def preview(tables: str, criteria: Sequence[str]) -> str:
    """A workbook or CSV file with only a sample of each long sheet. The judge has code for the rest."""
    sheets = re.split(r"(?m)^(?=# Sheet: )", tables)
    return "".join(
        sheet if tokens(sheet) <= _WHOLE_TABLE_TOKENS else excerpt(sheet, _PREVIEW_TOKENS, criteria)[0]
        for sheet in sheets
    )


def _most_like(criterion: str, passages: Sequence[str]) -> list[int]:
    """A term counts for more the fewer passages have it."""
    likeness: dict[int, float] = {}
    for term in sorted({pair or word for pair, word in _TERM.findall(criterion.casefold())}):
        having = [index for index, passage in enumerate(passages) if term in passage]
        for index in having:
            likeness[index] = likeness.get(index, 0.0) + math.log(len(passages) / len(having))
    return sorted(likeness, key=lambda index: (-likeness[index], index))[:_BEST_PASSAGES]
