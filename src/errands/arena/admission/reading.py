"""From a stranger's bytes to a syntax tree of bounded size. Nothing is run."""

import ast
import codecs
import re
import threading
import warnings
from pathlib import Path

from errands.arena.admission.findings import Hit
from errands.core.errors import InputError

MAX_SOURCE_BYTES = 1024 * 1024
_MAX_TOKENS = 150_000  # Some 15,000 lines of code. It bounds the time and memory of all that follows.
_MAX_DEPTH = 500
_MAX_FIELDS = 5_000  # Python 3.11 takes quadratic time over the fields of an f-string.

_COOKIE = re.compile(rb"[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
_TOKEN = re.compile(
    r"""\#[^\r\n]*+
    | \"\"\"(?:[^"\\]++|\\.|"(?!""))*+(?:\"\"\")? | '''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?
    | "(?:[^"\\\r\n]++|\\\r?.)*+"? | '(?:[^'\\\r\n]++|\\\r?.)*+'?
    | \w++ | \S""",
    re.VERBOSE | re.DOTALL,
)
_WARNING_FILTERS = threading.Lock()  # They belong to the whole process.


class Unreadable(Exception):
    def __init__(self, rule: str, line: int, what: str) -> None:
        self.hit = Hit(rule, line, what)


def read_submission(path: Path) -> bytes:
    """A file's bytes, or just enough of them to show that there are too many."""
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}; give the path of the agent's one Python file")
    with path.open("rb") as file:
        return file.read(MAX_SOURCE_BYTES + 1)


def parse(source: bytes) -> ast.Module:
    """The tree that Python would run. Raises Unreadable if there is none, or if it is beyond reason."""
    text = _decode(source)
    _require_few_tokens(text)
    try:
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            _require_shallow(tree)
            compile(text, "agent", "exec", dont_inherit=True)  # The parser alone lets a stray `return` pass.
    except SyntaxError as error:
        raise Unreadable("syntax", error.lineno or 1, error.msg) from error
    except ValueError as error:
        raise Unreadable("syntax", 1, str(error)) from error
    except (RecursionError, MemoryError) as error:
        raise Unreadable("too_large", 1, "is nested too deeply") from error
    return tree


def _decode(source: bytes) -> str:
    if len(source) > MAX_SOURCE_BYTES:
        raise Unreadable("too_large", 1, "is over 1 MB")
    source = source.removeprefix(codecs.BOM_UTF8)
    # Python obeys a declared encoding, and under UTF-7 or unicode_escape what reads as a comment here would be code.
    for number, line in enumerate(source.splitlines()[:2], 1):
        if (cookie := _COOKIE.match(line)) and not _reads_as_utf8(cookie[1].decode(), source):
            raise Unreadable("encoding", number, f"declares the encoding {cookie[1].decode()}")
    try:
        text = source.decode()
    except UnicodeDecodeError as error:
        raise Unreadable("encoding", source.count(b"\n", 0, error.start) + 1, "is not UTF-8") from error
    if (place := text.find("\0")) >= 0:
        raise Unreadable("encoding", text.count("\n", 0, place) + 1, "holds a NUL character")
    return text


def _reads_as_utf8(encoding: str, source: bytes) -> bool:
    name = encoding.lower().replace("_", "-")
    extends_ascii = name in ("ascii", "us-ascii", "latin-1", "latin1", "iso-8859-1", "cp1252")
    return name in ("utf-8", "utf8", "utf-8-sig", "utf-8-unix") or (extends_ascii and source.isascii())


def _require_few_tokens(text: str) -> None:
    tokens = fields = 0
    for token in _TOKEN.finditer(text):
        tokens += 1
        if token[0][0] in "'\"" and "f" in text[max(token.start() - 2, 0) : token.start()].lower():
            fields += token[0].count("{")
            tokens += len(token[0]) // 4 if "{" in token[0] else 0  # Its fields are code.
        if tokens > _MAX_TOKENS or fields > _MAX_FIELDS:
            raise Unreadable("too_large", 1, "has more code than can be checked")


def _require_shallow(tree: ast.Module) -> None:
    level: list[ast.AST] = [tree]
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise Unreadable("too_large", getattr(level[0], "lineno", 1), "is nested too deeply")
