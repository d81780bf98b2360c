"""Counting tokens without a tokenizer, erring on the high side, and cutting text to a count."""

import re
from collections.abc import Sequence
from functools import lru_cache

from errands.agents.messages import count_images
from errands.core.codec import JsonObject, encode
from errands.models.apis.chat import LAYOUTS, without
from errands.models.memo import Memo

IMAGE_TOKENS = 2000
_MESSAGE_TOKENS = 8  # What a chat template puts around a message.
_CHEAP = re.compile(r"(?<=[a-z]{6})[a-z]{1,2}| ?[a-z]{1,3}| {2,3}")  # A long word is likelier to be a rare one.


def count(text: str) -> int:
    """A token for every three small letters or spaces, and one for each other byte, which is the most that it can cost.

    Digits, punctuation, capitals and other scripts are where "four characters a token" goes wrong.
    """
    rest, pieces = _CHEAP.subn("", text)
    return max(pieces + len(rest.encode(errors="replace")), (len(text) + 2) // 3)


_count_again = lru_cache(maxsize=1024)(count)  # A message that is kept is counted again when older ones go.


class RequestSize:
    """Counts the tokens of one conversation's requests, and goes through only what is new in each."""

    def __init__(self) -> None:
        self._memo = Memo()
        self._tools: tuple[Sequence[JsonObject], int] = (), 0

    def __call__(self, messages: Sequence[JsonObject], tools: Sequence[JsonObject]) -> int:
        if tools != self._tools[0]:
            self._tools = tools[:], count_tools(tools)
        return sum(self._memo.each(_count_message, messages)) + self._tools[1]


def count_messages(messages: Sequence[JsonObject]) -> int:
    return sum(map(_count_message, messages))


def count_tools(tools: Sequence[JsonObject]) -> int:
    return _count_again(encode(tools).decode()) if tools else 0


def _count_message(message: JsonObject) -> int:
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = encode([part for part in content if part.get("type") != "image_url"]).decode()
    rest = encode(without(message, "content", *LAYOUTS)).decode()
    # Encrypted reasoning is several characters for each token that it stands for.
    sealed = sum(len(encode(message[name])) // 4 for name in LAYOUTS if name in message)
    return _MESSAGE_TOKENS + sealed + _count_again(content) + _count_again(rest) + IMAGE_TOKENS * count_images(message)


def head(text: str, tokens: int) -> str:
    """A beginning of the text that has at most this many tokens, and not many fewer."""
    text = text[: max(tokens, 0) * 3]
    while (found := count(text)) > max(tokens, 0):
        text = text[: len(text) * tokens // found]
    return text


def cut(text: str, tokens: int, gap: str) -> str:
    """The text within this many tokens, with `gap` for its middle. The end stays, since errors and totals are there."""
    if len(text) <= tokens * 3 and count(text) <= tokens:
        return text
    spare = tokens - count(gap)
    while spare > 0:
        short = head(text, spare * 2 // 3) + gap + head(text[::-1], spare // 3)[::-1]
        if (over := count(short) - tokens) <= 0:
            return short
        spare -= over
    return head(text, tokens)


def fair_share(sizes: Sequence[int], total: int) -> int:
    """The highest limit on each size that keeps their sum within the total, so that short texts stay whole."""
    for index, size in enumerate(sorted(sizes)):
        share = max(total, 0) // (len(sizes) - index)
        if size > share:
            return share
        total -= size
    return max(sizes, default=0)
