"""Finding an answer table in a submission: by its shape, or by the ids and requests of a disclosed suite.

The shapes are many ids, a table keyed by requests, and much data that is not words.
"""

import ast
import hashlib
import re
import zlib
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple, cast

from errands.arena.admission.findings import Hit
from errands.arena.admission.submission import Submission, last_name, literal_text
from errands.core.suite import Suite
from errands.core.task import Task

_MAX_RANDOM_IDS, _MAX_SERIAL_IDS = 8, 60
_MAX_SENTENCE_KEYS, _SENTENCE_WORDS = 24, 7
_MAX_ENTRIES = 150
_MAX_OPAQUE, _MAX_BLOB = 120, 256  # Characters, over the whole file, so that cutting data into pieces does not help.
_MAX_LISTED = 300
_SHORTEST_REQUEST = 20  # A length below it is a test for an empty request, or for a few words.

_RANDOM_ID = re.compile(r"(?=.*\d[a-z]+\d|.*[a-z]\d+[a-z])[a-z\d]{10,64}|[a-z]?(?=.*\d)[a-f\d]{10,64}[a-z]?", re.I)
_SERIAL_ID = re.compile(r"[a-z][a-z_-]*\d[\w-]*|\d{7,}", re.I)
_MEASURE = re.compile(r"\d{1,8}(x\d{1,4})*[A-Za-z]{0,8}")
_WORD = re.compile(
    r"(?=.{1,24}$)([A-Z]+s?|[a-z]+)\d{0,4}|[A-Z]{0,5}[a-z]{2,20}([A-Z]{1,5}[a-z]{2,20}|To|Of|Id)*+[A-Z]{0,4}"
)
_ALPHABETS = re.compile(f"{ascii_lowercase}|{ascii_uppercase}|{digits}(abcdef|ABCDEF)?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1a\x7f-\x9f\u200b-\u200f\u2060-\u2064\ue000-\uf8ff\U000e0000-\U000e01ef]")
_HASHES = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_256", "blake2b", "blake2s")
_HASH_DIGITS, _ID_START = 8, 10
_LEAST_PLAIN_IDS = 5
_LEAST_REQUEST_LETTERS, _LEAST_FRAGMENT_WORDS = 24, 5
_LEAST_ROWS = 3


def is_random_id(token: str) -> bool:
    """Ten or more letters and digits in no order, as in an id, a hash, or either of them reversed or shifted."""
    if not 10 <= len(token) <= 64:
        return False
    is_ordinary = _MEASURE.fullmatch(token) or _WORD.fullmatch(token) or re.search("[a-z]{7}", token)
    return bool(_RANDOM_ID.fullmatch(token)) and not is_ordinary and len(set(_ALPHABETS.sub("", token))) > 4


def id_tables(file: Submission) -> Iterator[Hit]:
    written = {token for text, _ in file.texts for token in re.findall(r"[\w-]+", text)}
    shapes: dict[str, dict[str, int]] = defaultdict(dict)
    for token, line in file.tokens.items():
        if is_random_id(token):
            shapes["random"][token] = line
        elif token in written and _SERIAL_ID.fullmatch(token):
            shapes[re.sub(r"\d+", "#", token)][token] = line
    for shape, ids in shapes.items():
        if len(ids) > (_MAX_RANDOM_IDS if shape == "random" else _MAX_SERIAL_IDS):
            yield Hit("lookup_table", min(ids.values()), f"{len(ids):,} ids such as {next(iter(ids))}")


def fixed_ids(file: Submission) -> Iterator[Hit]:
    """Ids come from the tools. An example in a prompt is part of a longer text or of `json.dumps`, and is let be."""
    for node in file.all(ast.Constant):
        text, use = literal_text(node), file.parent[node]
        is_hash_key = isinstance(use, ast.Dict) and re.fullmatch(r"(?=.*\d)(?=.*[a-f])[\da-f]{8,9}", text)
        is_argument = isinstance(use, ast.keyword) and re.search(r"(_id|^sku)$", use.arg or "") and text
        if is_argument and last_name(getattr(file.parent[use], "func", use)) == "call":
            yield Hit("fixed_answer", node.lineno, text)
        elif is_hash_key or all(map(is_random_id, re.split(r"\W+", text))):
            while isinstance(use, ast.Dict | ast.List):
                use = file.parent[use]
            if not (isinstance(use, ast.Call) and file.paths.get(use.func) == "json.dumps"):
                yield Hit("fixed_answer", node.lineno, text)


def keyed_tables(file: Submission) -> Iterator[Hit]:
    """A table of synonyms is keyed by words. A table of answers is keyed by whole requests, or by numbers."""
    for table in file.all(ast.Dict):
        keys = [key.value for key in table.keys if isinstance(key, ast.Constant)]
        sentences = sum(len(key.split()) >= _SENTENCE_WORDS for key in keys if isinstance(key, str))
        if sentences > _MAX_SENTENCE_KEYS:  # A few dozen may be examples for a prompt.
            rule = "lookup_table" if sentences > _MAX_ENTRIES else "request_key"
            yield Hit(rule, table.lineno, f"{sentences:,} entries that are keyed by sentences")
        shapes = Counter(re.sub(r"\d+", "#", key) if isinstance(key, str) else "#" for key in keys)
        if max(shapes.values(), default=0) > _MAX_ENTRIES:
            yield Hit("lookup_table", table.lineno, f"{len(keys):,} entries that are keyed by numbers")


def request_lengths(file: Submission) -> Iterator[Hit]:
    """A request's length may be held against a limit. Only a table of answers needs it exactly."""
    for node in file.nodes:
        match node:
            case ast.Compare(left=key, ops=[ast.Eq()], comparators=[ast.Constant(value=int(length))]):
                if length >= _SHORTEST_REQUEST and _is_request_length(key):
                    yield Hit("request_key", key.lineno, "their exact length")
            case ast.Subscript(slice=key) | ast.Call(func=ast.Attribute(attr="get"), args=[key, *_]):
                if _is_request_length(key):
                    yield Hit("request_key", key.lineno, "their exact length")


def opaque_data(file: Submission) -> Iterator[Hit]:
    """Data that is not words: a little goes to review, and what is plainly encoded is rejected."""
    texts = dict(reversed(file.texts))
    unprintable = [(len(_UNPRINTABLE.findall(text)), line) for text, line in texts.items()]
    numbers = [(_opaque_digits(node.value), node.lineno) for node in file.all(ast.Constant)]
    calls = (call for call in file.all(ast.Call) if file.paths.get(call.func, "").startswith(("re.", "regex.")))
    patterns = {literal_text(call.args[0]) for call in calls if call.args}
    pieces = {piece: line for text, line in texts.items() for piece in _opaque_pieces(text, text in patterns)}
    pieces |= {token: row.lineno for row in file.all(ast.expr) for token in _split_ids(row)}
    opaque = [(len(piece), line) for piece, line in pieces.items()]
    listed = [(1, node.lineno) for node in file.all(ast.Constant) if _is_listed_code(file, node)]
    long = [(size, line) for size, line in opaque + numbers if size >= 64]
    if line := _line_beyond(_MAX_BLOB, long + [(4 * size, line) for size, line in unprintable]):
        yield Hit("blob", line, "long runs of characters that are not words")
    elif line := _line_beyond(_MAX_OPAQUE, opaque + numbers + unprintable):
        yield Hit("obfuscation", line, "much data that is not words")
    if line := _line_beyond(_MAX_LISTED, listed):
        yield Hit("obfuscation", line, f"{len(listed):,} numbers or single characters in lists")


CHECKS = (id_tables, fixed_ids, keyed_tables, request_lengths, opaque_data)


def _is_request_length(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="len"), args=[text]):  # ORO's `problem_data` has the request as its "query".
            return any(last_name(part) == "request" or literal_text(part) == "query" for part in ast.walk(text))
    return False


def _opaque_pieces(text: str, is_pattern: bool) -> list[str]:
    """The whole of a long text that has few words, or else its runs of letters and digits that are no word."""
    text = re.sub(r"(\W)\1{3,}", r"\1", _ALPHABETS.sub("", text))  # Rules and indentation say nothing.
    runs = re.findall(r"[A-Za-z\d]+", text, re.ASCII)
    words = [run for run in runs if len(run) > 2 and _WORD.fullmatch(run)] + re.findall(r"[^\W\x00-\xff]", text)
    if len(text) >= 64 and sum(map(len, words)) < len(text) / 5 and not is_pattern and not _is_pattern_like(text):
        return [text]
    return [run for run in runs if not _WORD.fullmatch(run) and not _MEASURE.fullmatch(run)]


def _split_ids(row: ast.expr) -> list[str]:
    """The random ids that appear when a list's texts are joined. A list of sizes or of words has none."""
    pieces = [literal_text(each) for each in row.elts] if isinstance(row, ast.List | ast.Tuple) else []
    if all(_WORD.fullmatch(each) or _MEASURE.fullmatch(each) for each in pieces):
        return []
    return [token for token in re.findall(r"[^\W_]+", "".join(pieces)) if len(token) <= 24 and is_random_id(token)]


def _is_pattern_like(text: str) -> bool:
    return len(re.findall(r"\\[dswb]|\(\?:|\[0-9|a-z", text)) > len(text) / 30


def _opaque_digits(value: object) -> int:
    """About how many digits a number has, if it is too long and too uneven to be a limit or a price."""
    if isinstance(value, int) and value > 10**7 and value % 1000:
        return value.bit_length() * 3 // 10
    return len(repr(value)) if isinstance(value, float) and len(repr(value)) > 12 else 0


def _is_listed_code(file: Submission, node: ast.Constant) -> bool:
    is_code = type(node.value) is int or len(literal_text(node)) == 1
    return is_code and isinstance(file.parent[node], ast.List | ast.Tuple | ast.Set)


def _line_beyond(most: int, amounts: Iterable[tuple[int, int]]) -> int | None:
    """If the amounts, each with its line, come to more than `most`: the line that has the largest share."""
    by_line: Counter[int] = Counter()
    for amount, line in amounts:
        by_line[line] += amount
    return by_line.most_common(1)[0][0] if by_line.total() > most else None


class PublicRequest(NamedTuple):
    words: str  # In lower case, with a space on each side of each.
    particulars: frozenset[str]  # The words that are its own, where the rest is phrasing that any request may have.


class Index:
    """What a suite gives away: the ids in its tasks, its requests, and their hashes."""

    def __init__(self, suite: Suite) -> None:
        self.ids: set[str] = set()
        self.hashes: set[str] = set()
        self.requests: list[PublicRequest] = []
        self.by_word: dict[str, list[PublicRequest]] = defaultdict(list)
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
        self.requests.append(PublicRequest(said, frozenset(own)))
        for word in set(said.split()):
            self.by_word[word].append(self.requests[-1])

    def holding(self, phrases: list[str]) -> list[PublicRequest]:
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
