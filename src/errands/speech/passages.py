"""Splitting a chat message into sentences, each with its place in the message's lists and headings."""

import re
from typing import NamedTuple

_NUMBERED = re.compile(
    r"^[\s#*_>|-]*(?:(?:Q|question|request|number|no\.?)\s*#?)?(\d{1,3})(?:[.):|]|\s+[-\u2013\u2014|])[*_]*(?:\s+|$)",
    re.I,
)
_BULLET = re.compile(r"^\s*(?:[-*\u2022|]|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)[*_\")]*\s+(?=[^a-z])|(?<=\?)\s+"
)
_ASKS = re.compile(
    r"\b(?:let me know|(?:please|just) (?:tell|confirm|share|say|specify|choose|pick|reply)|tell me|"
    r"(?:could|can|would) you|i(?:'d| would| just|'ll)? need to know|(?:few|couple of|some|quick|two|three) "
    r"questions)\b",
    re.I,
)


class Passage(NamedTuple):
    """One sentence."""

    text: str
    block: int  # Sentences of one paragraph or one item of a list share it.
    number: int  # Of the numbered item that it lies in or under, or 0.
    heading: str  # The line that opens its list or section.
    asks: bool


def passages(message: str) -> list[Passage]:
    found: list[Passage] = []
    number, heading, after_gap = 0, "", False
    for block, raw in enumerate(message.replace("\u2019", "'").splitlines()):
        if not (line := raw.strip()):
            after_gap = True
            continue
        is_item, numbered = bool(_BULLET.match(raw)), _NUMBERED.match(raw)
        if numbered:
            number, line = int(numbered[1]), raw[numbered.end() :].strip()
        elif after_gap and not is_item and not (found and _is_heading(found[-1].text)):
            number, heading = 0, ""
        line, after_gap = _BULLET.sub("", line), False
        in_questions = (is_item or bool(numbered)) and bool(_ASKS.search(heading))
        sentences = [each.strip() for each in _SENTENCE_END.split(line) if each.strip()]
        for sentence in sentences:
            is_question = bool(re.search(r"\?[\s*_\")]*(?:\([^()]*\))?[.\s]*$", sentence))
            asks = is_question or in_questions or (bool(_ASKS.search(sentence)) and not _is_heading(sentence))
            found.append(Passage(sentence, block, number, heading, asks))
        if sentences and not numbered and not is_item and (_is_heading(sentences[-1]) or raw.lstrip().startswith("#")):
            heading = sentences[-1]
    return found


def _is_heading(text: str) -> bool:
    return bool(re.search(r":[*_\s]*$|^\*\*[^*]+\*\*$", text))
