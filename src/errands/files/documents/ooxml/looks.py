"""How text looks, in few words. Remarks follow the text in braces and never interrupt it."""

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
    text: str
    look: TextStyle


def describe(look: TextStyle, usual: TextStyle | None = None) -> str:
    """What sets a look apart from the usual one."""
    usual = usual or {}
    changed = [key for key in look | usual if look.get(key, "") != usual.get(key, "")]
    return ", ".join(look.get(key) or _OFF.get(key, f"not {key}") for key in changed)


def commonest(runs: Iterable[TextRun]) -> TextStyle:
    letters: Counter[tuple[tuple[str, str], ...]] = Counter()
    for run in runs:
        letters[tuple(item for item in run.look.items() if item[1])] += len(run.text.strip())
    return dict(letters.most_common(1)[0][0]) if letters else {}


def remarks_on(runs: list[TextRun], usual: TextStyle) -> list[str]:
    """How most of a paragraph differs from the usual look, then how its other stretches differ from that."""
    if not any(run.text.strip() for run in runs):
        return []
    main = commonest(runs)
    stretches = [
        (words, "".join(run.text for run in group).strip())
        for words, group in groupby(runs, key=lambda run: describe(run.look, main))
    ]
    spans = [f"{words}: {quoted(text)}" for words, text in stretches if words and text]
    return [describe(main, usual), *spans[:_MOST_SPANS], "and more" if len(spans) > _MOST_SPANS else ""]


def remarked(text: str, remarks: Iterable[str]) -> str:
    said = "; ".join(filter(None, remarks))
    return " ".join(filter(None, [text, said and f"{{{said}}}"]))


def table_row(cells: list[tuple[str, list[str]]]) -> str:
    """A row of texts and their remarks. What is true of every cell is said once."""
    shared = [remark for remark in cells[0][1] if all(remark in own for _, own in cells)] if cells else []
    texts = (remarked(text, (remark for remark in own if remark not in shared)).strip() for text, own in cells)
    return remarked(f"| {' | '.join(texts)} |", shared)


def quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}..."'


def points(size: float) -> str:
    return f"{round(size, 1):g} pt"
