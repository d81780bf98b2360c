"""Recognising a public suite's ids and requests in a submission. It works for any kind of errand."""

import ast
import hashlib
import re
import zlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, cast

from errands.arena.admission.findings import Hit
from errands.arena.admission.submission import Submission, literal_text
from errands.arena.admission.tables import is_random_id
from errands.core.suite import Suite
from errands.core.task import Task

_HASHES = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_256", "blake2b", "blake2s")
_HASH_DIGITS, _ID_START = 8, 10
_LEAST_PLAIN_IDS = 5
_LEAST_REQUEST_LETTERS, _LEAST_FRAGMENT_WORDS = 24, 5
_LEAST_ROWS = 3


class Request(NamedTuple):
    words: str  # In lower case, with a space on each side of each.
    particulars: frozenset[str]  # The words that are its own, where the rest is phrasing that any request may have.


class Index:
    """What a suite gives away: the ids in its tasks, its requests, and their hashes."""

    def __init__(self, suite: Suite) -> None:
        self.ids: set[str] = set()
        self.hashes: set[str] = set()
        self.requests: list[Request] = []
        self.by_word: dict[str, list[Request]] = defaultdict(list)
        tokens: set[str] = set()
        for task in suite.tasks:
            episode = suite.start(task.id)
            episode.end()
            self._add(task, episode.request)
            tokens.update(re.findall(r"[A-Za-z\d]{10,}", str(task.to_dict())))
        random_ids = {token for token in tokens | self.ids if is_random_id(token)}
        self.by_start = {token[:_ID_START].lower(): token for token in random_ids}
        self.ids = {token.lower() for token in self.ids}

    def _add(self, task: Task, request: str) -> None:
        values = [value for call in task.solution for value in call["args"].values() if isinstance(value, str)]
        self.ids |= {task.id, *(value for value in values if " " not in value and value not in request)}
        for form in {task.id, request, request.strip(), request.strip().lower(), " ".join(request.lower().split())}:
            data = form.encode(errors="replace")
            self.hashes |= {
                hashlib.new(name, data, usedforsecurity=False).hexdigest()[:_HASH_DIGITS] for name in _HASHES
            }
            self.hashes |= {f"{zlib.crc32(data):08x}", f"{zlib.adler32(data):08x}"}
        # A request's own words are its numbers, and those that the solution passes to tools outside a sentence.
        passed = set(_words(" ".join(value for value in values if not value.endswith((".", "?", "!")))).split())
        said = _words(request)
        own = (word for word in said.split() if word.isdecimal() or (len(word) > 3 and {word, f"{word}s"} & passed))
        self.requests.append(Request(said, frozenset(own)))
        for word in set(said.split()):
            self.by_word[word].append(self.requests[-1])

    def holding(self, phrases: list[str]) -> list[Request]:
        """The requests that have all these phrases."""
        fewest = min((self.by_word.get(word, []) for word in " ".join(phrases).split()), key=len, default=[])
        return [request for request in fewest if all(phrase in request.words for phrase in phrases)]


_index = cast(Callable[[Suite], Index], lru_cache(maxsize=16)(Index))  # A suite hashes by identity.


def matches(file: Submission, suite: Suite) -> Iterator[Hit]:
    for check in (_whole_tokens, _joined_text, _fragments, _keywords):
        yield from check(file, _index(suite))


def _whole_tokens(file: Submission, public: Index) -> Iterator[Hit]:
    """An id may be words, like `rain-jacket`, which a word list may hold by chance. It takes several of those."""
    tokens = dict(file.tokens)
    for node in file.all(ast.Constant):
        if isinstance(number := node.value, int) and 10**5 < number < 2**512:
            tokens |= dict.fromkeys((str(number), f"{number:08x}", f"{number:012x}"), node.lineno)
    plain = []
    for token, line in tokens.items():
        if token[:_HASH_DIGITS].lower() in public.hashes:
            yield Hit("known_request", line, "the hash of a request or task id of the public suite")
        elif {token.lower(), token.lower()[::-1]} & public.ids:
            if len(token) >= 6 and re.search(r"\d", token) and not token.endswith("000"):
                yield Hit("known_id", line, f"The id {token}")
            elif len(token) >= 10 and not token.isalpha():
                plain.append(Hit("known_id", line, f"The id {token}"))
    yield from plain if len(plain) >= _LEAST_PLAIN_IDS else ()


def _joined_text(file: Submission, public: Index) -> Iterator[Hit]:
    """All the file's letters and digits are read as one text, both ways, so splitting or reversing hides nothing."""
    pieces = [_words(text).replace(" ", "") for text, _ in file.texts]
    joined, ends = "".join(pieces), list(accumulate(map(len, pieces)))

    def line_at(place: int) -> int:
        return file.texts[bisect(ends, place)].line

    for place in range(len(joined) - _ID_START + 1):
        window = joined[place : place + _ID_START]
        if found := public.by_start.get(window) or public.by_start.get(window[::-1]):
            yield Hit("known_id", line_at(place), f"The id {found}")
    for request in public.requests:
        letters = request.words.replace(" ", "")
        place = max(joined.find(letters), joined.find(letters[::-1]))
        if place >= 0 and len(letters) >= _LEAST_REQUEST_LETTERS:
            yield Hit("known_request", line_at(place), "a request of the public suite")


def _fragments(file: Submission, public: Index) -> Iterator[Hit]:
    """A piece of a request is enough to look its answer up by."""
    for text, line in dict(reversed(file.texts)).items():
        for phrase in (_words(text), _words(text[::-1])) if len(text.split()) >= _LEAST_FRAGMENT_WORDS else ():
            holders = public.holding([phrase])
            if len(holders) == 1 and phrase != holders[0].words:
                opens = holders[0].words.startswith(phrase)
                if len(holders[0].particulars.intersection(phrase.split())) >= (1 if opens else 2):
                    yield Hit("request_fragment", line, text)


def _keywords(file: Submission, public: Index) -> Iterator[Hit]:
    """A public request's number together with other words of it, in one condition or in most rows of a table."""

    def numbered(nodes: list[ast.expr]) -> list[str]:
        phrases = [_words(text) for node in nodes if (text := literal_text(node))]
        return phrases if 2 <= len(phrases) <= 4 and re.search(r" \d+ ", "".join(phrases)) else []

    for condition in file.all(ast.BoolOp):
        tested = [each.left for each in condition.values if isinstance(each, ast.Compare)]
        if isinstance(condition.op, ast.And) and len(public.holding(numbered(tested))) == 1:
            yield Hit("request_key", condition.lineno, "the numbers and words of a public one")
    rows = [row for row in file.nodes if isinstance(row, ast.Tuple | ast.List) and numbered(row.elts)]
    picking = [row.lineno for row in rows if len(public.holding(numbered(row.elts))) == 1]
    if len(picking) >= max(_LEAST_ROWS, len(rows) / 2):
        yield Hit("request_key", min(picking), f"the numbers and words of {len(picking)} public ones")


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "
