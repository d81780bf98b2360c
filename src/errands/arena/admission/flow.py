"""Where values may go: through variables, attributes, and the arguments and results of the file's own functions.

The order of statements is ignored, and functions and attributes are known by their names alone. So a value may be seen
in a place that it never reaches, which is the safe side for following an alias.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeAlias, TypeVar

from errands.arena.admission.reading import Unreadable
from errands.arena.admission.scopes import Function, Scopes, Variable, bound_name

Place: TypeAlias = Hashable  # An expression, a variable, or a junction such as ("result", "search").
Mark = TypeVar("Mark", bound=Hashable)

ELSEWHERE: Place = "elsewhere"  # The source of whatever cannot be followed.
_MUTATORS = frozenset({"append", "extend", "insert", "reverse", "sort", "pop", "remove", "update", "add", "setdefault"})
_MAX_MARKS = 400_000


class Flow:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self.sources: dict[Place, list[Place]] = defaultdict(list)
        self._sinks: dict[Place, list[Place]] = defaultdict(list)
        self._own = {node.name for node in scopes.nodes if isinstance(node, Function | ast.ClassDef)}
        self._assigned: set[ast.AST] = set()
        for node in scopes.nodes:
            self._follow_statement(node)
            self._follow_expression(node)

    def spread(
        self, seeds: Iterable[tuple[Place, Mark]], derive: Callable[[ast.AST, Mark], Iterable[tuple[Place, Mark]]]
    ) -> dict[Place, list[Mark]]:
        """Carry marks to every place that their values reach. `derive` marks what is made from a marked node."""
        marks: dict[Place, list[Mark]] = {}
        seen: set[tuple[Place, Mark]] = set()
        waiting = list(seeds)
        steps = 0
        while waiting:
            if (steps := steps + 1) > _MAX_MARKS:
                raise Unreadable("too_large", 1, "has more aliases than can be followed")
            if (item := waiting.pop()) in seen:
                continue
            seen.add(item)
            place, mark = item
            marks.setdefault(place, []).append(mark)
            waiting += [(sink, mark) for sink in self._sinks.get(place, ())]
            if isinstance(place, ast.AST) and place in self._scopes.parent:
                waiting += derive(place, mark)
        return marks

    def _link(self, source: Place, sink: Place) -> None:
        self.sources[sink].append(source)
        self._sinks[source].append(sink)

    def _follow_statement(self, node: ast.AST) -> None:
        match node:
            case ast.Assign():
                for target in node.targets:
                    self._assign(target, node.value)
            case ast.AnnAssign() | ast.NamedExpr() if node.value:
                self._assign(node.target, node.value)
            case ast.For() | ast.comprehension():
                for element in _elements(node.iter):
                    self._assign(node.target, element)
            case ast.Return(value=ast.expr() as value) if isinstance(home := self._scopes.scope[node].node, Function):
                self._link(value, ("result", home.name))
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._receive(node)
                self._link(node, self._scopes.variable(node.name, node))
            case ast.ClassDef():
                fields = (each.target for each in node.body if isinstance(each, ast.AnnAssign))
                for position, name in enumerate(each.id for each in fields if isinstance(each, ast.Name)):
                    self._link(("argument", node.name, position), ("attribute", name))
                    self._link(("argument", node.name, name), ("attribute", name))
                self._link(node, self._scopes.variable(node.name, node))
            case _ if node not in self._assigned and (bound := bound_name(node)):
                self._link(node if isinstance(node, ast.alias) else ELSEWHERE, self._scopes.variable(bound, node))

    def _follow_expression(self, node: ast.AST) -> None:
        match node:
            case ast.Name(ctx=ast.Load()):
                variable = self._scopes.variable(node.id, node)
                self._link(variable, node)
                if isinstance(variable.scope.node, ast.ClassDef):
                    self._link(Variable(self._scopes.top, node.id), node)
            case ast.Attribute(ctx=ast.Load()):
                self._link(("attribute", node.attr), node)
                if node.attr in _MUTATORS:
                    self._change(node.value)
            case ast.Subscript(ctx=ast.Store()):
                self._change(node.value)
            case ast.Subscript(value=ast.List(elts=choices) | ast.Tuple(elts=choices) | ast.Dict(values=choices)):
                for choice in choices:
                    self._link(choice, node)
            case ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=key)):
                self._link(("item", self._scopes.variable(name, node), key), node)
            case ast.IfExp():
                self._link(node.body, node)
                self._link(node.orelse, node)
            case ast.BoolOp():
                for value in node.values:
                    self._link(value, node)
            case ast.NamedExpr() | ast.Await():
                self._link(node.value, node)
            case ast.Lambda():
                self._receive(node)
            case ast.Call(func=ast.Lambda() as function):
                self._link(function.body, node)
                for parameter, argument in zip(function.args.args, node.args, strict=False):
                    self._link(argument, self._scopes.variable(parameter.arg, parameter))
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in self._own:
                self._link(("result", name), node)
                for position, argument in enumerate(node.args):
                    self._link(argument, ("argument", name, position))
                for keyword in node.keywords:
                    self._link(keyword.value, ("argument", name, keyword.arg))

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        match target, value:
            case ast.Name(id=name), _:
                self._assigned.add(target)
                self._link(value, variable := self._scopes.variable(name, target))
                if isinstance(variable.scope.node, ast.ClassDef):
                    self._link(variable, ("attribute", name))
                for key, item in _items(value):
                    self._link(item, ("item", variable, key))
                if isinstance(value, ast.Lambda):
                    self._own.add(name)
                    self._link(value.body, ("result", name))
            case ast.Attribute(attr=name), _:
                self._link(value, ("attribute", name))
            case ast.Tuple(elts=targets) | ast.List(elts=targets), ast.Tuple(elts=values) | ast.List(elts=values):
                if len(targets) == len(values):
                    for pair in zip(targets, values, strict=True):
                        self._assign(*pair)

    def _change(self, container: ast.expr) -> None:
        if isinstance(container, ast.Name):
            self._link(ELSEWHERE, self._scopes.variable(container.id, container))

    def _receive(self, function: Function | ast.Lambda) -> None:
        """Join a function's parameters to their defaults and to the arguments of its calls."""
        name, skipped = self._called_as(function)
        given = function.args
        positional = [*given.posonlyargs, *given.args]
        defaults = dict(zip(reversed(positional), reversed(given.defaults), strict=False))
        defaults |= {each: value for each, value in zip(given.kwonlyargs, given.kw_defaults, strict=True) if value}
        for position, parameter in enumerate([*positional, *given.kwonlyargs], -skipped):
            self._assigned.add(parameter)
            variable = self._scopes.variable(parameter.arg, parameter)
            self._link(("argument", name, parameter.arg), variable)
            if 0 <= position < len(positional) - skipped:
                self._link(("argument", name, position), variable)
            if parameter in defaults:
                self._link(defaults[parameter], variable)

    def _called_as(self, function: Function | ast.Lambda) -> tuple[str, int]:
        """The name in a call of this function, and how many leading parameters such a call leaves out."""
        if isinstance(function, ast.Lambda):
            match self._scopes.parent[function]:
                case ast.Assign(targets=[ast.Name(id=name)]):
                    return name, 0
            return "<lambda>", 0
        home = self._scopes.scope[function].node
        static = any(isinstance(each, ast.Name) and each.id == "staticmethod" for each in function.decorator_list)
        if not isinstance(home, ast.ClassDef) or static:
            return function.name, 0
        return home.name if function.name == "__init__" else function.name, 1


def _items(container: ast.expr) -> Iterator[tuple[object, ast.expr]]:
    if isinstance(container, ast.List | ast.Tuple):
        yield from enumerate(container.elts)
    elif isinstance(container, ast.Dict):
        pairs = zip(container.keys, container.values, strict=True)
        yield from ((key.value, value) for key, value in pairs if isinstance(key, ast.Constant))


def _elements(iterable: ast.expr) -> Iterator[ast.expr]:
    """What a loop's variable may be. A starred node stands for any element of what is not written out."""
    if isinstance(iterable, ast.List | ast.Tuple | ast.Set):
        yield from iterable.elts
    else:
        yield ast.Starred(iterable, ast.Load())
