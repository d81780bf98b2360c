"""Which variable each name in a file stands for."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass(eq=False)
class Scope:
    node: ast.AST
    outer: "Scope | None"
    bound: set[str] = field(default_factory=set)
    globals: set[str] = field(default_factory=set)
    nonlocals: set[str] = field(default_factory=set)


class Variable(NamedTuple):
    scope: Scope
    name: str


class Scopes:
    """Every node of a tree, with its parent and its scope. No step recurses, since a stranger chose the depth."""

    def __init__(self, tree: ast.Module) -> None:
        self.top = Scope(tree, None)
        self.nodes: list[ast.AST] = []  # In the order of the source, each before its children.
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope: dict[ast.AST, Scope] = {}
        self._visit(tree)
        self._settled = _settled_lines(tree, self.nodes)

    def variable(self, name: str, at: ast.AST) -> Variable:
        """The variable that `name` means at a node. A name that nothing binds belongs to the top level."""
        scope = start = self.scope[at]
        while scope.outer and name not in scope.globals:
            visible = scope is start or not isinstance(scope.node, ast.ClassDef)
            if visible and name in scope.bound and name not in scope.nonlocals:
                return Variable(scope, name)
            scope = scope.outer
        return Variable(self.top, name)

    def may_be_builtin(self, name: ast.Name) -> bool:
        """Outside a function, a name that is bound late, or only perhaps, still falls through to the builtin."""
        if not isinstance(self.variable(name.id, name).scope.node, ast.Module | ast.ClassDef):
            return False
        return self._settled.get(name.id, name.lineno + 1) > name.lineno

    def _visit(self, tree: ast.Module) -> None:
        outside: dict[ast.AST, Scope] = {}  # Parts of a definition that are worked out before its scope is entered.
        stack: list[tuple[ast.AST, Scope]] = [(tree, self.top)]
        while stack:
            node, scope = stack.pop()
            scope = self.scope[node] = outside.get(node, scope)
            self.nodes.append(node)
            self._declare(node, scope)
            if isinstance(node, Function | ast.Lambda | ast.ClassDef | Comprehension):
                outside.update(dict.fromkeys(_header(node), scope))
                scope = Scope(node, scope)
            elif isinstance(node, ast.NamedExpr):
                outside[node.target] = _around_comprehensions(scope)
            for child in reversed(list(ast.iter_child_nodes(node))):
                if child._fields or child._attributes:  # Operators and contexts are shared, and have no one parent.
                    self.parent[child] = node
                    stack.append((child, scope))

    def _declare(self, node: ast.AST, scope: Scope) -> None:
        if isinstance(node, ast.Global):
            scope.globals.update(node.names)
            self.top.bound.update(node.names)
        elif isinstance(node, ast.Nonlocal):
            scope.nonlocals.update(node.names)
        elif name := bound_name(node):
            scope.bound.add(name)


def bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            return node.id
        case ast.arg():
            return node.arg
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
    return None


def _header(node: Function | ast.Lambda | ast.ClassDef | Comprehension) -> Iterator[ast.AST]:
    if isinstance(node, ast.ClassDef):
        yield from (*node.decorator_list, *node.bases, *node.keywords)
    elif isinstance(node, Comprehension):
        yield node.generators[0].iter
    else:
        yield from filter(None, (*node.args.defaults, *node.args.kw_defaults))
        parameters = (each for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg))
        yield from (each.annotation for each in parameters if each.annotation)
        if isinstance(node, Function):
            yield from filter(None, (*node.decorator_list, node.returns))


def _around_comprehensions(scope: Scope) -> Scope:
    while scope.outer and isinstance(scope.node, Comprehension):
        scope = scope.outer
    return scope


def _settled_lines(tree: ast.Module, nodes: list[ast.AST]) -> dict[str, int]:
    """For each name that the top level binds for certain and for good, the first line on which that holds."""
    lines: dict[str, int] = {}
    for statement in tree.body:
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names = [statement.name]
            case ast.Import() | ast.ImportFrom():
                names = [bound_name(alias) or "" for alias in statement.names]
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr()):
                names = [name]
            case _:
                names = []
        for name in names:
            lines.setdefault(name, (statement.end_lineno or statement.lineno) + 1)
    for node in nodes:
        if isinstance(node, ast.ExceptHandler) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)):
            lines.pop(bound_name(node) or "", None)
    return lines
