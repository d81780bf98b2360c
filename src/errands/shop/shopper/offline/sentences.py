"""Cutting a message's marks into sentences."""

import msgspec

from errands.shop.shopper.offline.marks import Mark, roles

_ENDS = roles("stop query line bullet")
_IN_LISTS = roles("a the your any particular taste term number pause colon slash and or example kind product etc")


class Sentence(msgspec.Struct, gc=False):
    """Its marks, without the punctuation that ends it."""

    marks: list[Mark]
    is_query: bool  # It ends in a question mark.
    is_item: bool  # It follows a bullet.


def split_sentences(marks: list[Mark]) -> list[Sentence]:
    """The sentences, none of them empty. A line is a sentence."""
    sentences = []
    start, is_item = 0, False
    for at, mark in enumerate(marks):
        if mark.role in _ENDS:
            if at > start:
                sentences.append(Sentence(marks[start:at], mark.role == "query", is_item))
            elif mark.role == "query" and sentences:
                sentences[-1].is_query = True
            start, is_item = at + 1, mark.role == "bullet"
    if start < len(marks):
        sentences.append(Sentence(marks[start:], False, is_item))
    return sentences


def is_list(marks: list[Mark]) -> bool:
    """It has keywords and what joins them, and no verb."""
    return all(mark.strength or mark.role in _IN_LISTS for mark in marks)
