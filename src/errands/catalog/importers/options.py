"""One spelling for each option's name: "COLOUR", "colour" and "Color" are all "Color"."""

import re
from collections.abc import Container
from itertools import count

from errands.catalog.terms import attribute_key

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_LONGEST_ACRONYM = 3


class OptionNames:
    """Spells each option's name as it was first seen in the import, once tidied."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}

    def spell(self, name: str, taken: Container[str]) -> str:
        """The usual spelling of a name, numbered if the listing already has an option of that name."""
        key = attribute_key(name)
        if key not in self._spellings:
            self._spellings[key] = _WORD.sub(_tidy, name.rstrip(": ") or name)
        spelling = self._spellings[key]
        if spelling not in taken:
            return spelling
        return next(numbered for n in count(2) if (numbered := f"{spelling} {n}") not in taken)


def _tidy(match: re.Match[str]) -> str:
    """Capitalise a word, but leave "RAM" and "iPhone" as they are."""
    word = match[0]
    if word.isascii() and attribute_key(word) != word.lower():
        return attribute_key(word).capitalize()
    return word.capitalize() if word.islower() or (word.isupper() and len(word) > _LONGEST_ACRONYM) else word
