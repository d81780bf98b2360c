"""Turning a message into marks, longest phrase first."""

from itertools import pairwise

from errands.shop.shopper.offline import wordlists
from errands.shop.shopper.offline.lexicon import ANY_NUMBER, category_marks
from errands.shop.shopper.offline.marks import EDGE, HINT, LOOSE, NAME, PART, Mark
from errands.shop.shopper.offline.words import NearWords, tokens
from errands.shop.shopper.reading import BRAND, Vocabulary

_UNKNOWN = Mark("unknown")
_NUMBER = Mark("number")
_TITLE = Mark("title")


class Scanner:
    """Marks the phrases of one category."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        own = category_marks(vocabulary)
        self._marks = wordlists.MARKS | own
        self._beginnings = wordlists.BEGINNINGS | wordlists.beginnings(own)
        self._near = NearWords(phrase for phrase, mark in own.items() if mark.strength > LOOSE and phrase.isalpha())
        title_words = tokens(" ; ".join(vocabulary.titles))
        self._title_words = frozenset(title_words)
        self._title_pairs = frozenset(pairwise(title_words))

    def scan(self, message: str) -> list[Mark]:
        words = tokens(message)
        known, beginnings = self._marks, self._beginnings
        marks: list[Mark] = []
        start, count = 0, len(words)
        while start < count:
            phrase = words[start]
            mark = known.get(phrase)
            end = reach = start + 1
            while phrase in beginnings and reach < count:
                phrase = f"{phrase} {words[reach]}"
                reach += 1
                if phrase in known:
                    mark, end = known[phrase], reach
            if mark is None or mark.strength:
                mark, end = self._in_place(words, start, end, mark, marks[-1] if marks else EDGE)
            marks.append(mark)
            start = end
        return marks

    def _in_place(self, words: list[str], start: int, end: int, mark: Mark | None, previous: Mark) -> tuple[Mark, int]:
        """The mark of a keyword or an unknown word where it stands, and where it ends."""
        word = words[start]
        if end == start + 1 and word[0].isdigit():
            mark, end = self._number(words, start, mark)
        elif mark is None:
            return self._unknown(word), end
        if word in self._title_words and self._in_title(words, start, end, mark, previous):
            return _TITLE, end
        return mark, end

    def _number(self, words: list[str], at: int, mark: Mark | None) -> tuple[Mark, int]:
        """A number with an attribute's unit is one of its values, whether or not the catalog has it."""
        unit = words[at + 1] if at + 1 < len(words) else ""
        if measure := self._marks.get(f"{ANY_NUMBER} {unit}"):
            return Mark("term", f"{words[at]} {unit}", measure.strength, measure.topics), at + 2
        return mark or _NUMBER, at + 1

    def _unknown(self, word: str) -> Mark:
        if word in self._title_words:
            return _TITLE
        if meant := self._near.misspelled(word):
            return self._marks[meant]
        if (meant := self._near.inflected(word)) and (mark := self._marks[meant]).strength in (PART, NAME):
            return Mark("term", word, HINT, mark.topics, mark.rivals)
        return _UNKNOWN

    def _in_title(self, words: list[str], start: int, end: int, mark: Mark, previous: Mark) -> bool:
        """It stands as in a title, beside something that only a title has: "Trail Light", but not "light jacket"."""
        after = words[end] if end < len(words) else ""
        if (words[end - 1], after) in self._title_pairs:
            is_the_brand = previous.role == "the" and mark.topics == (BRAND,)
            if is_the_brand or after not in self._marks:
                return True
        follows_title = previous is _TITLE or (previous.topics == (BRAND,) and mark.topics != (BRAND,))
        return follows_title and (words[start - 1], words[start]) in self._title_pairs
