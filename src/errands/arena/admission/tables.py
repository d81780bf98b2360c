"""Signs of an answer table that need no suite: many ids, a table keyed by requests, or much data that is not words.

These checks count what the file holds, so it makes no difference how the file would read it back.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from string import ascii_lowercase, ascii_uppercase, digits

from errands.arena.admission.findings import Hit
from errands.arena.admission.submission import Submission, last_name, literal_text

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
