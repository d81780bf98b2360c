"""Measuring text, and shortening it so that what the criteria speak of stays."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, zip_longest

from errands.kinds.desk.judge.wording import phrase

_PASSAGE = re.compile(r".{1,400}\Z|.{1,400}\n|.{1,400}", re.DOTALL)  # Whole lines, where they are short enough.
_TERM = re.compile(r"(?=([\u3040-\u9fff]{2}))|(\d[\d.,]*\d|[^\W_\u3040-\u9fff]{3,})")  # Chinese has no spaces.
_GAP_TOKENS = 18
_BEST_PASSAGES = 20  # For each criterion.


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


def _most_like(criterion: str, passages: Sequence[str]) -> list[int]:
    """A term counts for more the fewer passages have it."""
    likeness: dict[int, float] = {}
    for term in sorted({pair or word for pair, word in _TERM.findall(criterion.casefold())}):
        having = [index for index, passage in enumerate(passages) if term in passage]
        for index in having:
            likeness[index] = likeness.get(index, 0.0) + math.log(len(passages) / len(having))
    return sorted(likeness, key=lambda index: (-likeness[index], index))[:_BEST_PASSAGES]
