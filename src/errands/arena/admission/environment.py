"""Checks that an agent plays the same way everywhere: on any day, on any machine, and with no server of its own."""

import ast
import re
from collections.abc import Iterator

from errands.arena.admission.findings import Hit
from errands.arena.admission.submission import LISTS, Submission, last_name, literal_text

_URL = re.compile(r"https?://.+", re.IGNORECASE)
_GATEWAY = re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:\d*)?(/?$|/(v1|inference|environment/call|chat)\b)")
_FILE_URL = re.compile(r"file:/\S*|/proc/\S+", re.IGNORECASE)
_UNIX_TIMES = (1.6e9, 2e9)  # From 2020 to 2033.


def clock(file: Submission) -> Iterator[Hit]:
    """Two readings of a clock may be compared, to time something. A date may be logged, or put in a prompt."""
    clocks = [path for _, path in file.uses if path in LISTS["clocks"]]
    for node in file.all(ast.expr) if clocks else ():
        match node:
            case ast.Constant(value=int(number) | float(number)) if _UNIX_TIMES[0] < number < _UNIX_TIMES[1]:
                yield Hit("clock", node.lineno, str(number))
            case ast.Attribute(attr=name) if name in LISTS["calendar"] and _decides(file, node):
                yield Hit("clock", node.lineno, name)
            case ast.BinOp(op=ast.Mod() | ast.FloorDiv(), right=ast.Constant(value=int(unit))) if unit % 1000:
                reads_clock = any(file.paths.get(part) in LISTS["clocks"] for part in ast.walk(node.left))
                if reads_clock and not isinstance(node.left, ast.BinOp) and _decides(file, node):
                    yield Hit("clock", node.lineno, clocks[0])


def host(file: Submission) -> Iterator[Hit]:
    """An agent may read its settings and the gateway's address, but not look around."""
    for node, path in file.uses:
        use = file.parent[node]
        is_listed = path == "os.environ" and isinstance(use, ast.For | ast.comprehension) and not getattr(use, "ifs", 0)
        if is_listed or (path in LISTS["machine"] and _decides(file, node)):
            yield Hit("host", node.lineno, path)
    if any(path.startswith(("os.environ", "os.getenv")) for _, path in file.uses):
        for node in file.all(ast.Constant):
            name = literal_text(node)
            tells = name in LISTS["host_variables"] or LISTS["host_words"].intersection(name.split("_"))
            if tells and isinstance(file.parent[node], ast.Call | ast.Subscript | ast.Compare):
                yield Hit("host", node.lineno, name)


def addresses(file: Submission) -> Iterator[Hit]:
    """A client may fall back on any address, but must not be fixed to one. A log goes to standard error."""
    yield from (Hit("files", line, text) for text, line in file.texts if _FILE_URL.fullmatch(text))
    has_client = any(path.partition(".")[0] in LISTS["clients"] for _, path in file.uses)
    has_client |= any(text.endswith(("_BASE_URL", "_API_BASE")) for text, _ in file.texts)
    for node in file.all(ast.Constant):
        text, use = literal_text(node), file.parent[node]
        if has_client and _URL.fullmatch(text) and not _GATEWAY.match(text):
            is_default = isinstance(use, ast.BoolOp) or (isinstance(use, ast.Call) and node in use.args[1:2])
            if not is_default:
                yield Hit("fixed_address", node.lineno, text)
        elif isinstance(use, ast.keyword) and use.arg == "filename":
            call = file.parent[use]
            if isinstance(call, ast.Call) and last_name(call.func) == "basicConfig":
                yield Hit("paths", node.lineno, f"filename={text}")


CHECKS = (clock, host, addresses)


def _decides(file: Submission, node: ast.AST) -> bool:
    """Whether an expression is part of a comparison or of an index."""
    while isinstance(parent := file.parent[node], ast.expr):
        if isinstance(parent, ast.Compare) or (isinstance(parent, ast.Subscript) and parent.slice is node):
            return True
        node = parent
    return False
