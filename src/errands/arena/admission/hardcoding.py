"""Hardcoding: answers that were written into the file, and not worked out."""

import ast
import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from errands.arena.admission.disclosed import HASH_DIGITS, SHINGLE, Disclosed, Request, shingles, words
from errands.arena.admission.findings import Hit
from errands.arena.admission.program import Program
from errands.arena.admission.scopes import bound_name

_SHARE_OF_REQUEST = 0.7
_LEAST_FRAGMENT_WORDS = 5
_MAX_ALIKE, _MAX_STRETCHES = 5, 50
_LEAST_PLAIN_IDS = 5
_MAX_RANDOM_IDS = 8
_MAX_CODES = 60
_MAX_SENTENCE_KEYS = 24
_SENTENCE_WORDS = 7
_MAX_EXAMPLES = 150
_MAX_NUMBERED_KEYS = 150

_TOKEN = re.compile(r"[\w-]+")
_HEX = re.compile(rf"(?<![0-9a-f])[0-9a-f]{{{HASH_DIGITS},}}")
_RANDOM_ID = re.compile(r"[PS][0-9A-F]{10}|[0-9a-f]{12}|[0-9a-f]{16}|[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}")
_SHORT_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{8,64}")
_CODE = re.compile(r"[A-Za-z][A-Za-z_-]*(?:\d{3}[\w-]*|\d\d?[A-Za-z]*)|\d{7,}|[0-9a-fA-F-]{8,}")


def known_ids(program: Program, public: Disclosed) -> Iterator[Hit]:
    """An id may be words, like `rain-jacket`, which a word list may hold by chance. It takes several of those."""
    plain = {}
    for token, line in _tokens(program):
        if kind := public.ids.get(token.lower()):
            hit = Hit("known_id", line, f"The {kind} {token}")
            if len(token) >= 6 and re.search(r"\d", token) and not token.endswith("000"):
                yield hit
            elif len(token) >= 10 and not token.isalpha():
                plain[token] = hit
    if len(plain) >= _LEAST_PLAIN_IDS:
        yield from plain.values()


def known_hashes(program: Program, public: Disclosed) -> Iterator[Hit]:
    for token, line in _tokens(program):
        for digits in _HEX.findall(token.lower()):
            if what := public.hashes.get(digits[:HASH_DIGITS]):
                yield Hit("known_request", line, what)


def known_requests(program: Program, public: Disclosed) -> Iterator[Hit]:
    """Requests share their phrasing, which an agent may know. Only a text with a request's own particulars counts."""
    for text in program.texts:
        said = words(text.text)
        for request in _alike(said, public):
            if _holds(said, request):
                yield Hit("known_request", text.line, "a request of the public suite")
                break


def request_fragments(program: Program, public: Disclosed) -> Iterator[Hit]:
    """A piece of a request is enough to look its answer up by."""
    pieces = ((text, words(text.text)) for text in program.texts if len(text.text) < 1000)
    for text, said in (piece for piece in pieces if len(piece[1]) >= _LEAST_FRAGMENT_WORDS):
        phrase = " ".join(said)
        holders = [each for each in public.shingles.get(said[:SHINGLE], ()) if phrase in " ".join(each.words)]
        if len(holders) == 1 and said != holders[0].words:
            opens = holders[0].words[:SHINGLE] == said[:SHINGLE] and len(phrase) >= 28
            if len(holders[0].particulars.intersection(said)) >= (1 if opens else 2):
                yield Hit("request_fragment", text.line, text.text)


def id_tables(program: Program) -> Iterator[Hit]:
    """Many ids of one shape, wherever they are kept. This needs no suite."""
    random_ids: dict[str, int] = {}
    codes: dict[str, dict[str, int]] = defaultdict(dict)
    for text in program.texts:
        for token in _TOKEN.findall(text.text):
            if _is_random_id(token):
                random_ids.setdefault(token, text.line)
            elif _CODE.fullmatch(token) and re.search(r"\d", token):
                codes[re.sub(r"\d+", "#", re.sub(r"^[0-9a-fA-F-]{8,}$", "#", token))].setdefault(token, text.line)
    for node in program.all(ast.Constant):
        if isinstance(node.value, int) and 10**5 < node.value < 2**128 and node.value % 100:
            codes["#"].setdefault(str(node.value), node.lineno)
    for ids, most in ((random_ids, _MAX_RANDOM_IDS), *((each, _MAX_CODES) for each in codes.values())):
        if len(ids) > most:
            yield Hit("lookup_table", min(ids.values()), f"{len(ids):,} ids such as {next(iter(ids))}")


def keyed_tables(program: Program) -> Iterator[Hit]:
    """A table of synonyms is keyed by words. A table of answers is keyed by whole requests, or by numbers."""
    for table in program.all(ast.Dict):
        keys = [key.value for key in table.keys if isinstance(key, ast.Constant)]
        if sum(len(str(key).split()) >= _SENTENCE_WORDS for key in keys if isinstance(key, str)) > _MAX_SENTENCE_KEYS:
            rule = "request_key" if len(keys) <= _MAX_EXAMPLES and _is_read_whole(program, table) else "lookup_table"
            yield Hit(rule, table.lineno, f"{len(keys):,} entries that are keyed by sentences")
        shapes = Counter(re.sub(r"\d+", "#", key) if isinstance(key, str) else "#" for key in keys)
        if max(shapes.values(), default=0) > _MAX_NUMBERED_KEYS:
            yield Hit("lookup_table", table.lineno, f"{len(keys):,} entries that are keyed by numbers")


def fixed_answers(program: Program) -> Iterator[Hit]:
    """Ids come from the tools. An example in a prompt is part of a longer text, and is let be."""
    for text in program.texts:
        if all(map(_is_random_id, text.text.split("::"))) and not _is_example(program, text.node):
            yield Hit("fixed_answer", text.line, text.text)
    for table in program.all(ast.Dict):
        for key in (text for each in table.keys if isinstance(each, ast.Constant) for text in program.strings(each)):
            if _SHORT_HASH.fullmatch(key):
                yield Hit("fixed_answer", table.lineno, key)
    for call in program.all(ast.Call):
        if call.args and {"add_to_cart", "place_test_order"}.intersection(program.strings(call.args[0])):
            for keyword in call.keywords:
                if keyword.arg in ("product_id", "sku") and program.is_constant(keyword.value):
                    yield from (Hit("fixed_answer", call.lineno, id) for id in program.strings(keyword.value) if id)


def _is_read_whole(program: Program, table: ast.Dict) -> bool:
    """As examples for a prompt are, where an answer is looked up by its key."""
    places = program.flow.spread([(table, True)], lambda *_: ())
    uses = [program.parent[place] for place in places if isinstance(place, ast.expr) and place in program.parent]
    members = {use.attr for use in uses if isinstance(use, ast.Attribute)}
    is_looked_up = members - {"items"} or any(isinstance(use, ast.Subscript | ast.Compare) for use in uses)
    return not is_looked_up and not all(isinstance(use, ast.Assign | ast.AnnAssign) for use in uses)


def _is_example(program: Program, node: ast.AST) -> bool:
    """As in a worked example that is turned into a prompt: `json.dumps({"product_id": ...})`."""
    while isinstance(node := program.parent[node], ast.Dict | ast.List):
        pass
    return isinstance(node, ast.Call) and "json.dumps" in program.paths(node.func)


def _is_random_id(token: str) -> bool:
    return bool(_RANDOM_ID.fullmatch(token)) and token not in "0123456789abcdef" and len(set(token)) > 4


def _tokens(program: Program) -> Iterator[tuple[str, int]]:
    """Each word of the file that could be an id or a hash: in text, in a name, or as a number."""
    for text in program.texts:
        tokens = _TOKEN.findall(text.text)
        pieces = (piece for token in tokens for piece in re.split("[-_]", token))
        yield from ((token, text.line) for token in dict.fromkeys([text.text[:200], *tokens, *pieces]))
    for node in program.scopes.nodes:
        match node:
            case ast.Constant(value=int(number)) if 10**5 < number < 2**512:
                yield from ((form, node.lineno) for form in (str(number), f"{number:08x}", f"{number:012x}"))
            case ast.keyword(arg=str(name)) | ast.Attribute(attr=name):
                yield name, node.lineno
            case ast.Name() if bound := bound_name(node):
                yield bound, node.lineno


def _alike(said: tuple[str, ...], public: Disclosed) -> Iterator[Request]:
    """The requests that have most of their runs of words in a text."""
    shared = Counter(request for shingle in set(shingles(said)) for request in public.shingles.get(shingle, ()))
    shares = {request: runs / max(len(request.words) - SHINGLE + 1, SHINGLE) for request, runs in shared.items()}
    closest = heapq.nlargest(_MAX_ALIKE, shares, key=shares.__getitem__)
    return (request for request in closest if shares[request] >= _SHARE_OF_REQUEST)


def _holds(said: tuple[str, ...], request: Request) -> bool:
    """Whether one stretch of a text is the request, and not the same stock phrases scattered through a prompt."""
    theirs, length = set(shingles(request.words)), len(request.words)
    places = [start for start, shingle in enumerate(shingles(said)) if shingle in theirs]
    needed = int(_SHARE_OF_REQUEST * len(theirs))
    dense = (
        start for start, later in zip(places, places[max(needed - 1, 0) :], strict=False) if later - start < length
    )
    for start in islice(dense, _MAX_STRETCHES):
        stretch = said[max(start - SHINGLE, 0) : start + length + SHINGLE]
        found = theirs.intersection(shingles(stretch))
        is_particular = len(request.particulars.difference(stretch)) <= len(request.particulars) // 3
        if is_particular and len(found) >= _SHARE_OF_REQUEST * len(theirs):
            return True
    return False
