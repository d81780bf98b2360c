"""A submission's syntax tree, indexed for the checks: its nodes, its variables, its imports and its text."""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias, TypeVar

from errands.core.data import load_data

N = TypeVar("N", bound=ast.AST)
Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Variable: TypeAlias = tuple[ast.AST, str]  # The function, class or module that binds a name, and the name.

NAMES = {
    table: {title: frozenset(names.split()) for title, names in lists.items()}
    for table, lists in load_data(__file__, "names.toml", dict[str, dict[str, str]]).items()
}
LISTS = NAMES["lists"]
_BUILTINS = frozenset({*dir(builtins), "__builtins__", "__file__", "help"})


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
