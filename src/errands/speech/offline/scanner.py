"""Turning a message into tags, longest phrase first."""

import re
from functools import cached_property, lru_cache
from itertools import pairwise

from errands.speech.intent import BRAND, Vocabulary
from errands.speech.offline import wordlists
from errands.speech.offline.lexicon import ANY_NUMBER, category_tags
from errands.speech.offline.wordlists import EDGE, GUESS, HINT, NAME, PART, VALUE, Tag
from errands.speech.offline.words import DIGITS, NearWords, root, tokens

_UNKNOWN = Tag("unknown")
_NUMBER = Tag("number")
_TITLE = Tag("title")
_CAPITALIZED = re.compile(r"\b[A-Z]\w*")
_WHEN_INFLECTED = {NAME: HINT, PART: HINT, HINT: GUESS}  # Another form of a word is less sure than the word.
_LONGEST_PART = 12  # Letters in the first half of a compound. A limit keeps reading linear.


@lru_cache(maxsize=256)
def _words_and_pairs(titles: tuple[str, ...]) -> tuple[frozenset[str], frozenset[tuple[str, str]]]:
    """Kept, since a category has a scanner for each extra topic that its tasks bring."""
    words = tokens(" ; ".join(titles))
    return frozenset(words), frozenset(pairwise(words))


class Scanner:
    """Tags the phrases of one category."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        own = category_tags(vocabulary)
        self._tags = wordlists.TAGS | own
        self._beginnings = wordlists.BEGINNINGS | wordlists.beginnings(own)
        self._own = own
        self._title_words, self._title_pairs = _words_and_pairs(vocabulary.titles)

    @cached_property
    def _near(self) -> NearWords:
        """The category's words, the firmest first."""
        words = sorted((-tag.strength, word) for word, tag in self._own.items() if tag.topics and word.isalpha())
        return NearWords(word for _, word in words)

    def scan(self, message: str) -> list[Tag]:
        words = tokens(message)
        known, beginnings = self._tags, self._beginnings
        titled = self._titled(message, words)
        tags: list[Tag] = []
        start, count = 0, len(words)
        while start < count:
            phrase = words[start]
            tag = known.get(phrase)
            end = reach = start + 1
            while phrase in beginnings and reach < count:
                phrase = f"{phrase} {words[reach]}"
                reach += 1
                if phrase in known:
                    tag, end = known[phrase], reach
            if tag is None and words[start] in titled:
                tag = _TITLE
            elif tag is None or tag.strength:
                tag, end = self._in_place(words, start, end, tag, tags[-1] if tags else EDGE)
            tags.append(tag)
            start = end
        return tags

    def _titled(self, message: str, words: list[str]) -> set[str]:
        """The words that are used as in a title. Titles are made of everyday words, so "the room" is no product."""
        found = {word for word in self._title_words.intersection(words) if word.isalpha() and word not in self._tags}
        if not found or message.islower():
            return found
        paired = (word for pair in self._title_pairs.intersection(pairwise(words)) for word in pair)
        return found.intersection((*paired, *tokens(" ".join(_CAPITALIZED.findall(message)))))

    def _in_place(self, words: list[str], start: int, end: int, tag: Tag | None, previous: Tag) -> tuple[Tag, int]:
        """The tag of a keyword or an unknown word where it stands, and where it ends."""
        word = words[start]
        if end == start + 1 and word[0].isdigit():
            tag, end = self._number(words, start, tag)
        elif tag is None and word in DIGITS:
            tag, end = self._number(words, start, self._tags.get(DIGITS[word]))
        elif tag is None:
            return self._unknown(word), end
        if word in self._title_words and self._in_title(words, start, end, tag, previous):
            return _TITLE, end
        return tag, end

    def _number(self, words: list[str], at: int, tag: Tag | None) -> tuple[Tag, int]:
        """A number with an attribute's unit is one of its values, whether or not the catalog has it."""
        unit = words[at + 1] if at + 1 < len(words) else ""
        if measure := self._tags.get(f"{ANY_NUMBER} {unit}"):
            return Tag("term", f"{words[at]} {unit}", measure.strength, measure.topics), at + 2
        return tag or _NUMBER, at + 1

    def _unknown(self, word: str) -> Tag:
        # "Stiffer" is a form of the value "stiff", but a "brush" is none of "brushed".
        if (meant := self._near.inflected(word)) and (root(word) != word or self._tags[meant].strength > VALUE):
            tag = self._tags[meant]
            return Tag("term", word, _WHEN_INFLECTED.get(tag.strength, tag.strength), tag.topics, tag.rivals)
        if meant := wordlists.INFLECTING.inflected(word):
            return wordlists.TAGS[meant]
        if (meant := self._near.misspelled(word)) and self._tags[meant].strength in (VALUE, PART, NAME):
            return self._tags[meant]
        return self._compound(word) or _UNKNOWN

    def _compound(self, word: str) -> Tag | None:
        """Two known words written as one mean the second, if that is a name: "bootmaker"."""
        for cut in range(3, min(len(word) - 3, _LONGEST_PART)):
            if word[:cut] in self._own and (tag := self._own.get(word[cut:])) and tag.strength == NAME:
                return tag
        return None

    def _in_title(self, words: list[str], start: int, end: int, tag: Tag, previous: Tag) -> bool:
        """It stands as in a title, beside something that only a title has: "Trail Light", but not "light jacket"."""
        after = words[end] if end < len(words) else ""
        if (words[end - 1], after) in self._title_pairs:
            is_the_brand = previous.role == "the" and tag.topics == (BRAND,)
            if is_the_brand or after not in self._tags:
                return True
        follows_title = previous is _TITLE or (previous.topics == (BRAND,) and tag.topics != (BRAND,))
        return follows_title and (words[start - 1], words[start]) in self._title_pairs
