"""A submission as the rules see it: its nodes, the text that it holds or builds, and the libraries that it names."""

import ast
import builtins
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

from errands.arena.admission.flow import Flow, Place
from errands.arena.admission.folding import UNKNOWN, Folder
from errands.arena.admission.names import EPISODE, LISTS, member_of
from errands.arena.admission.reading import Unreadable
from errands.arena.admission.scopes import Function, Scopes, Variable, bound_name

N = TypeVar("N", bound=ast.AST)

_BUILTINS = frozenset({*dir(builtins), "__builtins__", "__file__", "help"})
_ACCESSORS = ("getattr", "setattr", "delattr")
_MAX_TEXT = 6_000_000
_LONGEST_ALIAS, _LONGEST_PATH = 3, 8


class Text(NamedTuple):
    text: str
    node: ast.expr
    built: bool  # From pieces, and not written out.

    @property
    def line(self) -> int:
        return self.node.lineno


class Access(NamedTuple):
    """`holder.name`, or the same by getattr, setattr or delattr."""

    node: ast.expr
    holder: ast.expr
    name: str | None  # None if it cannot be worked out.
    writes: bool


class Program:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.scopes = Scopes(tree)
        self.parent = self.scopes.parent
        self.flow = Flow(self.scopes)
        self.values = Folder(self.flow).values
        self.texts = self._find_texts()
        self._verbs = self.flow.spread(self._accessors(), lambda *_: ())
        self._paths = self.flow.spread([*self._libraries(), *self._episodes()], self._members)

    def all(self, kind: type[N]) -> Iterator[N]:
        return (node for node in self.scopes.nodes if isinstance(node, kind))

    def paths(self, node: ast.AST) -> list[str]:
        """The dotted names that a node may stand for: `os.system`, `builtins.eval`, `<episode>`."""
        return self._paths.get(node, [])

    def strings(self, node: ast.expr) -> list[str]:
        return [value for value in self.values(node) if isinstance(value, str)]

    def is_constant(self, node: ast.expr) -> bool:
        return UNKNOWN not in self.values(node)

    def assigned_to(self, node: ast.expr) -> list[Place]:
        """Where the value of a name comes from. For any other expression, nothing."""
        return self.flow.sources.get(self.scopes.variable(node.id, node), []) if isinstance(node, ast.Name) else []

    def call_of(self, function: ast.AST) -> ast.Call | None:
        """The call in which this node is what is called."""
        parent = self.parent.get(function)
        return parent if isinstance(parent, ast.Call) and parent.func is function else None

    @cached_property
    def uses(self) -> list[tuple[ast.expr, str]]:
        """Each expression that names a library, one of its members or the episode."""
        return [(node, path) for node in self.all(ast.expr) for path in self.paths(node)]

    @cached_property
    def accesses(self) -> list[Access]:
        return [access for node in self.all(ast.expr) for access in self._accesses(node)]

    @cached_property
    def own_members(self) -> frozenset[str]:
        """The attributes and methods that the file's classes define."""
        in_classes = (node for node in self.scopes.nodes if isinstance(self.scopes.scope[node].node, ast.ClassDef))
        assigned = (each.name for each in self.accesses if each.writes and EPISODE not in self.paths(each.holder))
        return frozenset(filter(None, (*map(bound_name, in_classes), *assigned)))

    def _accesses(self, node: ast.AST) -> Iterator[Access]:
        match node:
            case ast.Attribute():
                yield Access(node, node.value, node.attr, not isinstance(node.ctx, ast.Load))
            case ast.Call(args=[holder, name, *_]):
                for verb in self._verbs.get(node.func, ()):
                    for value in self.values(name):
                        if isinstance(value, str) or value is UNKNOWN:
                            yield Access(node, holder, None if value is UNKNOWN else value, verb != "getattr")

    def _find_texts(self) -> list[Text]:
        """Children are folded before their parents, so that a long sum needs no deep recursion."""
        texts = []
        for statement in self.tree.body:
            for node in reversed(list(ast.walk(statement))):
                if isinstance(node, ast.Constant | ast.BinOp | ast.JoinedStr | ast.Call | ast.Subscript):
                    for value in self.values(node):
                        if isinstance(value, str | bytes):
                            text = value if isinstance(value, str) else value.decode("latin-1")
                            texts.append(Text(text, node, built=not isinstance(node, ast.Constant)))
        texts = [text for text in texts if not self._is_part_of_sum(text.node)]
        if sum(len(text.text) for text in texts) > _MAX_TEXT:
            raise Unreadable("too_large", 1, "builds more text than can be checked")
        return sorted(texts, key=lambda text: (text.built, text.line))

    def _is_part_of_sum(self, node: ast.expr) -> bool:
        """A prompt that is added up from many pieces is read as its pieces and as a whole, and not at each step."""
        parent = self.parent[node]
        return isinstance(node, ast.BinOp) and isinstance(parent, ast.BinOp) and self.is_constant(parent)

    def _accessors(self) -> Iterator[tuple[Place, str]]:
        for node in self.all(ast.expr):
            match node:
                case ast.Name(id=name) if name in _ACCESSORS and self.scopes.may_be_builtin(node):
                    yield node, name
                case ast.Attribute(attr=name) if name.strip("_") in _ACCESSORS:  # `object.__setattr__`
                    yield node, name.strip("_")

    def _libraries(self) -> Iterator[tuple[Place, str]]:
        starred = []
        for alias in self.all(ast.alias):
            if alias.name == "*":
                starred.append(imported(alias, self.parent[alias]).removesuffix(".*"))
            elif alias.asname or isinstance(self.parent[alias], ast.ImportFrom):
                yield alias, imported(alias, self.parent[alias])
            else:
                yield alias, alias.name.partition(".")[0]
        for name in self.all(ast.Name):
            if not isinstance(name.ctx, ast.Load) or not self.scopes.may_be_builtin(name):
                continue
            if name.id in _BUILTINS:
                yield name, member_of("builtins", name.id)
            elif name.id not in self.scopes.top.bound:
                yield from ((name, member_of(module, name.id)) for module in dict.fromkeys(starred[:8]))

    def _episodes(self) -> Iterator[tuple[Place, str]]:
        """The first parameter of `run`, and of any function that `run` is another name for."""
        functions = [node for node in self.scopes.nodes if isinstance(node, Function | ast.Lambda)]
        homes = self.flow.spread(((each, each) for each in functions), lambda *_: ())
        for function in homes.get(Variable(self.scopes.top, "run"), ()):
            for first in [*function.args.posonlyargs, *function.args.args][:1]:
                yield self.scopes.variable(first.arg, first), EPISODE

    def _members(self, node: ast.AST, path: str) -> Iterator[tuple[Place, str]]:
        parent = self.parent[node]
        # Paths that are not written out are kept short, or `node = node.left` in a loop would make them without end.
        is_written_out = isinstance(node, ast.Attribute) and path.endswith(node.attr)
        if path.count(".") < (1 if path.startswith(EPISODE) else _LONGEST_PATH if is_written_out else _LONGEST_ALIAS):
            for access in self._accesses(parent):
                if access.holder is node and access.name and not access.writes:
                    yield parent, path if access.name == "__class__" else member_of(path, access.name)
        match parent:
            case ast.Call(func=ast.Name(id="type"), args=[only]) if only is node and path == EPISODE:
                yield parent, path
            case ast.Call(args=[name, *_]) if parent.func is node and path in LISTS["importers"]:
                yield from ((parent, module) for module in self.strings(name))
            case ast.Subscript(ctx=ast.Load()) if parent.value is node and path in ("builtins", "sys.modules"):
                for key in self.strings(parent.slice):
                    yield parent, member_of(path, key) if path == "builtins" else key


def imported(alias: ast.alias, statement: ast.AST) -> str:
    """The dotted name that one part of an import statement asks for."""
    if not isinstance(statement, ast.ImportFrom):
        return alias.name
    return member_of("." * statement.level + (statement.module or ""), alias.name)
