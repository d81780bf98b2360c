"""Detects a text file's encoding.

charset-normalizer is asked only about scripts other than Latin. On a mostly ASCII file with a few accents or signs,
such as a catalog, it often takes Windows-1252 for another code page.
"""

import codecs
import re
from collections.abc import Iterable, Sequence

import msgspec

from errands.core.data import load_data


class _CodePages(msgspec.Struct):
    """The candidate code pages and alphabets, from encoding.toml."""

    latin: list[str]
    other: list[str]
    signs: str
    joiners: str
    alphabets: dict[str, str]


_PAGES = load_data(__file__, "encoding.toml", _CodePages)
_ALPHABETS = [frozenset(letters + letters.upper()) for letters in _PAGES.alphabets.values()]
_SAMPLE_WORDS = 1000
# No code page uses a byte below "0" as part of a longer character, so words can be cut there.
_WORD = re.compile(rb"[^\x00-/;<>]{1,400}")
_HIGH_RUN = re.compile(rb"[\x80-\xff](?:[@-~]?[\x80-\xff]){3,}")
_ASCII = bytes(range(128))
_MARKS = (  # UTF-32's mark starts with UTF-16's, so it comes first.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def evident_encoding(head: bytes) -> str | None:
    """The encoding that a file's first bytes give away: by a byte order mark, or by UTF-16's zero bytes."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 10 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def guess_encoding(chunks: Iterable[bytes]) -> str:
    """UTF-8 if the whole file is; otherwise the code page in which its words look most like words."""
    words = _words_unless_utf8(chunks)[:_SAMPLE_WORDS]
    # Code pages seldom make valid UTF-8 by chance. This is damaged UTF-8, and reading it will say where.
    if sum(_decodes(word, "utf-8") for word in words) * 4 >= len(words):
        return "utf-8"
    sample = b" ".join(words)
    in_runs = sum(len(run.translate(None, _ASCII)) for run in _HIGH_RUN.findall(sample))
    if in_runs * 2 > len(sample.translate(None, _ASCII)) and (page := _other_script(sample)):
        return page
    return _latin_page(sample)


def _words_unless_utf8(chunks: Iterable[bytes]) -> Sequence[bytes]:
    """A sample of the words that are not ASCII, or none if all is valid UTF-8."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    valid = True
    words: dict[bytes, None] = {}
    for chunk in chunks:
        if len(words) < _SAMPLE_WORDS and not chunk.isascii():
            words |= dict.fromkeys(word for word in _WORD.findall(chunk) if not word.isascii())
        try:
            decoder.decode(chunk)
        except UnicodeDecodeError:
            valid = False
            decoder.reset()
    return [] if valid and not decoder.getstate()[0] else list(words)


def _other_script(sample: bytes) -> str | None:
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_PAGES.other, preemptive_behaviour=False).best()
    return best.encoding if best else None


def _latin_page(sample: bytes) -> str:
    """The commonest Latin code page, unless the words are far more plausible in another."""

    def cost(page: str) -> int:
        oddness = sum(map(_oddness, sample.decode(page).split(" ")))
        return oddness if page == _PAGES.latin[0] else 2 * oddness + 1

    return min((page for page in _PAGES.latin if _decodes(sample, page)), key=cost)


def _oddness(word: str) -> int:
    """How far a word is from any that a language has: stray signs, capitals in the middle, mixed alphabets."""
    letters = []
    odd = 0
    for before, char, after in zip(f" {word}", word, f"{word[1:]} ", strict=False):
        if char in _PAGES.signs:
            odd += 2 * (before.isalpha() and after.isalpha() and char not in _PAGES.joiners)
        elif not char.isascii() and char.isalpha():
            letters.append(char)
            odd += 2 * (char.isupper() and before.islower()) + (not before.isalpha() and not after.isalpha())
        elif not char.isascii():
            odd += 2
    return odd + min(sum(letter not in alphabet for letter in letters) for alphabet in _ALPHABETS)


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True
