"""Reading a customer's words: the parts of a request, cues, values and amounts."""

import re
from collections.abc import Iterable

import msgspec

from errands.core.data import load_data


class _English(msgspec.Struct):
    filler: str
    cues: dict[str, list[str]]


_ENGLISH = load_data(__file__, "english.toml", _English)
_FILLER = frozenset(_ENGLISH.filler.split())
_LIST_ITEM = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+(.*)$", re.M)
_CHAT_LINE = re.compile(r"^([^\W\d]+): (.+)$", re.M)
_AMOUNT = re.compile(r"[$€£¥]\s?(\d[\d,]*(?:\.\d+)?)|(\d[\d,]*(?:\.\d+)?) ?(?:[€£]|USD|EUR|GBP|dollars|euros)")


def parts_of(request: str) -> tuple[str, list[str]]:
    """The text around a request's list, and the list's items. A request with no list is its own one item."""
    items = _LIST_ITEM.findall(request)
    return (_LIST_ITEM.sub("", request), items) if items else (request, [request])


def chat_lines(text: str) -> list[tuple[str, str]]:
    """Who wrote what, in a pasted chat."""
    return _CHAT_LINE.findall(text)


def sentences(text: str) -> list[str]:
    return [each for each in re.split(r"(?<=[.?!])\s+|\n", text) if each]


def question_in(text: str) -> str | None:
    """The first sentence that asks for information, and not for something to be done."""
    asking = (each for each in sentences(text) if each.endswith("?") and len(keywords(each).split()) > 1)
    return next((each for each in asking if not has(each, "favour") and not has(each, "again")), None)


def keywords(text: str) -> str:
    return " ".join(dict.fromkeys(word for word in re.findall(r"\w+", text.lower()) if word not in _FILLER))


def stems(text: str) -> set[str]:
    return {re.sub(r"(?<=\w{3})(?:ing|ed|e?s|e)$", "", word) for word in keywords(text).split()}


def names(text: str, name: str) -> bool:
    """Whether a text has every word of a name."""
    return bool(wanted := stems(name)) and wanted <= stems(text)


def has(text: str, cue: str) -> bool:
    return any(find(text, phrase) for phrase in _ENGLISH.cues[cue])


def find(text: str, phrase: str) -> re.Match[str] | None:
    """A whole word or phrase. One of a letter or two, such as the size M, must have the same case."""
    flags = re.I if len(phrase) > 2 else re.NOFLAG
    return re.search(rf"(?<![\w'\u2019-])(?<!\d\.){re.escape(phrase)}(?![\w'\u2019]|\.\d)", text, flags)


def longest_mentioned(text: str, values: Iterable[str]) -> str | None:
    return max((value for value in values if value and find(text, value)), key=len, default=None)


def is_rejected(text: str, value: str) -> bool:
    """Whether a word such as "not" comes before the value, in its sentence."""
    return any(has(each[: found.start()], "rejection") for each in sentences(text) if (found := find(each, value)))


def amount_in(text: str) -> float | None:
    found = _AMOUNT.search(text)
    return float((found[1] or found[2]).replace(",", "")) if found else None


def number_before(unit: str, text: str) -> int | None:
    found = re.search(rf"(\d+) ?{unit}", text)
    return int(found[1]) if found else None


def quantity_in(text: str) -> int:
    found = re.match(r"(\d+)\s?x ", text)
    return int(found[1]) if found else 1
