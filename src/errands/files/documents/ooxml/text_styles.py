"""Short descriptions of text styles. They follow the text as remarks in braces: `Total {bold}`."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import TypeAlias

import msgspec

# A property and the words for it, such as {"size": "11 pt", "bold": "bold"}. Empty words turn off what is inherited.
TextStyle: TypeAlias = dict[str, str]

_MOST_SPANS = 8
_LONGEST_QUOTE = 40
_OFF = {"colour": "default colour", "align": "left", "fill": "no fill", "font": "default font", "size": "default size"}


class TextRun(msgspec.Struct, frozen=True):
    """A stretch of text in one style."""

    text: str
    text_style: TextStyle


def describe(text_style: TextStyle, usual: TextStyle | None = None) -> str:
    """How a style differs from the usual one, such as "12 pt, bold"."""
    usual = usual or {}
    changed = [key for key in text_style | usual if text_style.get(key, "") != usual.get(key, "")]
    return ", ".join(text_style.get(key) or _OFF.get(key, f"not {key}") for key in changed)


def commonest(runs: Iterable[TextRun]) -> TextStyle:
    """The style that the most characters have."""
    letters: Counter[tuple[tuple[str, str], ...]] = Counter()
    for run in runs:
        letters[tuple(item for item in run.text_style.items() if item[1])] += len(run.text.strip())
    return dict(letters.most_common(1)[0][0]) if letters else {}


def remarks_on(runs: list[TextRun], usual: TextStyle) -> list[str]:
    """How a paragraph's main style differs from the usual one, then how its other runs differ from the main."""
    if not any(run.text.strip() for run in runs):
        return []
    main = commonest(runs)
    stretches = [
        (words, "".join(run.text for run in group).strip())
        for words, group in groupby(runs, key=lambda run: describe(run.text_style, main))
    ]
    spans = [f"{words}: {quoted(text)}" for words, text in stretches if words and text]
    return [describe(main, usual), *spans[:_MOST_SPANS], "and more" if len(spans) > _MOST_SPANS else ""]


def with_remarks(text: str, remarks: Iterable[str]) -> str:
    """The text, followed by its remarks in braces."""
    said = "; ".join(filter(None, remarks))
    return " ".join(filter(None, [text, said and f"{{{said}}}"]))


def table_row(cells: list[tuple[str, list[str]]]) -> str:
    """A row of texts and their remarks. What is true of every cell is said once."""
    shared = [remark for remark in cells[0][1] if all(remark in own for _, own in cells)] if cells else []
    texts = (with_remarks(text, (remark for remark in own if remark not in shared)).strip() for text, own in cells)
    return with_remarks(f"| {' | '.join(texts)} |", shared)


def quoted(text: str) -> str:
    """The start of a text, on one line and in quotes."""
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}..."'


def points(size: float) -> str:
    """A font size, such as "10.5 pt"."""
    return f"{round(size, 1):g} pt"
