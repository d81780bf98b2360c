"""A submitted file, parsed within limits and indexed for the checks: nodes, variables, imports, text. It is not run."""

import ast
import builtins
import codecs
import re
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from errands.arena.admission.findings import Hit
from errands.core.data import load_data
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
N = TypeVar("N", bound=ast.AST)
Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Variable: TypeAlias = tuple[ast.AST, str]  # The function, class or module that binds a name, and the name.

NAMES = {
    table: {title: frozenset(names.split()) for title, names in lists.items()}
    for table, lists in load_data(__file__, "names.toml", dict[str, dict[str, str]]).items()
}
LISTS = NAMES["lists"]
_BUILTINS = frozenset({*dir(builtins), "__builtins__", "__file__", "help"})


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


class Text(NamedTuple):
    text: str
    line: int


class Submission:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.nodes = list(ast.walk(tree))  # Parents come before their children.
        self._by_kind: dict[type, list[Any]] = {}
        self.parent = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.scope: dict[ast.AST, ast.AST] = {tree: tree}
        self.bindings: dict[Variable, list[ast.AST]] = defaultdict(list)
        for node in self.nodes:
            body = node.body if isinstance(node, Function | ast.ClassDef | ast.Lambda) else []
            inside = set(body) if isinstance(body, list) else {body}
            for child in ast.iter_child_nodes(node):
                self.scope[child] = node if child in inside else self.scope[node]
            if isinstance(node, ast.arg):
                self.bindings[self.parent[self.parent[node]], node.arg].append(node)
            elif name := _bound_name(node):
                self.bindings[self.scope[node], name].append(node)
        self._unsure = {name.id for name in self.all(ast.Name) if isinstance(name.ctx, ast.Del)}
        self._unsure |= {name for each in self.all(ast.Global) for name in each.names}
        self._starred = [self.imported(each)[:-2] for each in self.all(ast.alias) if each.name == "*"]
        self._roots: dict[Variable, str] = {}
        self.paths: dict[ast.AST, str] = {}  # The library name that an expression spells out: `os.path.join`.
        for node in reversed(self.nodes):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                if (variable := self.variable(node)) not in self._roots:
                    self._roots[variable] = self._library_name(variable)
                if self._roots[variable]:
                    self.paths[node] = self._roots[variable]
            elif (found := member(node)) and found[0] in self.paths:
                self.paths[node] = f"{self.paths[found[0]]}.{found[1]}"
            elif isinstance(node, ast.Call) and self.paths.get(node.func) in LISTS["importers"]:
                for module in filter(None, map(literal_text, node.args[:1])):  # The call stands for the module.
                    self.paths[node] = module
                    del self.paths[node.func]

    def all(self, kind: type[N]) -> Iterator[N]:
        if kind not in self._by_kind:
            self._by_kind[kind] = [node for node in self.nodes if isinstance(node, kind)]
        return iter(self._by_kind[kind])

    def variable(self, name: ast.Name) -> Variable:
        scope = self.scope[name]
        while scope is not self.tree and (scope, name.id) not in self.bindings:
            scope = self.scope[scope]
            while isinstance(scope, ast.ClassDef):  # A method does not see its class's names.
                scope = self.scope[scope]
        return scope, name.id

    def imported(self, alias: ast.alias) -> str:
        """The dotted name that one part of an import statement asks for."""
        source = self.parent[alias]
        if isinstance(source, ast.ImportFrom):
            return f"{'.' * source.level}{source.module or ''}.{alias.name}"
        return alias.name

    @cached_property
    def uses(self) -> list[tuple[ast.expr, str]]:
        """Each library name in full: `os.path.join`, but not the `os` and `os.path` within it."""
        holders = {found[0] for node in self.paths if (found := member(node))}
        return [(node, self.paths[node]) for node in self.all(ast.expr) if node in self.paths and node not in holders]

    @cached_property
    def texts(self) -> list[Text]:
        """The string and bytes literals, in the order in which they are written."""
        literals = sorted(self.all(ast.Constant), key=lambda node: (node.lineno, node.col_offset))
        return [Text(text, node.lineno) for node in literals if (text := literal_text(node))]

    @cached_property
    def tokens(self) -> dict[str, int]:
        """Each word that could be an id, in a text or as a name, and the first line that has it."""
        names = [Text(each.arg or "", each.lineno) for each in self.all(ast.keyword)]
        names += [Text(name, getattr(nodes[0], "lineno", 1)) for (_, name), nodes in self.bindings.items()]
        found: dict[str, int] = {}
        for text, line in self.texts + names:
            for token in re.findall(r"[\w-]+", text) + re.findall(r"[^\W_]+", text):
                found.setdefault(token, line)
        return found

    def lines_never_run(self) -> set[int]:
        """Those under `if __name__ == "__main__":` or `if TYPE_CHECKING:`, and in functions named only there."""
        if (self.tree, "__name__") in self.bindings:
            return set()
        guards = [each for each in self.tree.body if isinstance(each, ast.If) and self._is_never_true(each.test)]
        lines = {line for guard in guards for line in _lines(guard.body)}
        named = {name.id for name in self.all(ast.Name) if name.lineno in lines}
        named -= {name.id for name in self.all(ast.Name) if name.lineno not in lines} | LISTS["entries"]
        for function in self.tree.body:
            if isinstance(function, Function) and function.name in named and not function.decorator_list:
                lines.update(line for line in _lines(function.body) if line > function.lineno)
        return lines

    def docstring_lines(self) -> set[int]:
        """Docstrings are as good as comments, unless the file reads them."""
        if any(last_name(node) in ("__doc__", "getdoc") for node in self.nodes):
            return set()
        return {each.lineno for each in self.all(ast.Expr) if isinstance(each.value, ast.Constant)}

    def _is_never_true(self, test: ast.expr) -> bool:
        match test:
            case ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()], comparators=[ast.Constant("__main__")]):
                return True
        return self.paths.get(test) == "typing.TYPE_CHECKING"

    def _library_name(self, variable: Variable) -> str:
        (scope, name), bindings = variable, self.bindings.get(variable, [])
        for alias in bindings:
            if isinstance(alias, ast.alias):
                return self.imported(alias) if alias.asname or "." not in alias.name else name
        if name in _BUILTINS:  # At the top level, only a plain definition is sure to hide a built-in.
            sure = (each for each in bindings if self.tree in (self.parent[each], self.parent.get(self.parent[each])))
            is_hidden = (isinstance(scope, Function | ast.Lambda) or any(sure)) and name not in self._unsure
            return "" if is_hidden else "builtins" if name == "__builtins__" else f"builtins.{name}"
        return f"{self._starred[0]}.{name}" if self._starred and not bindings else ""


def member(node: ast.AST) -> tuple[ast.expr, str] | None:
    """The holder and the name in `holder.name` or `getattr(holder, "name")`."""
    match node:
        case ast.Attribute(value=holder, attr=name):
            return holder, name
        case ast.Call(func=ast.Name(id="getattr" | "hasattr"), args=[holder, ast.Constant(value=str(name)), *_]):
            return holder, name
    return None


def last_name(node: ast.AST) -> str:
    """`join` of both `join` and `os.path.join`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def literal_text(node: ast.AST | None) -> str:
    value = node.value if isinstance(node, ast.Constant) else None
    return value.decode("latin-1") if isinstance(value, bytes) else value if isinstance(value, str) else ""


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(ctx=ast.Store()):
            return node.id
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.ExceptHandler() | ast.MatchAs():
            return node.name
    return None


def _lines(body: list[ast.stmt]) -> range:
    return range(body[0].lineno, (body[-1].end_lineno or 0) + 1)
