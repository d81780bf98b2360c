"""Members that are chosen as the agent runs, so that no reader can tell which they are."""

import ast
import re
from collections.abc import Iterator
from itertools import islice

from errands.arena.admission.findings import Hit
from errands.arena.admission.names import EPISODE, LISTS, shown
from errands.arena.admission.program import Access, Program
from errands.arena.admission.scopes import Function

_MAX_PARTS = 50
_HANDLER = re.compile(r"_?[A-Za-z]\w*_")
_ASSEMBLING = frozenset({"join", "chr", "decode", "translate", "reversed", "bytes"})


def chosen_members(program: Program) -> Iterator[Hit]:
    """Choosing among its own methods, or a reply's fields, is ordinary. Choosing among those of `os` is not."""
    for access in program.accesses:
        if access.name is None and not access.writes and (holder := _telling_holder(program, access)):
            yield Hit("reflection", access.node.lineno, holder)


def opened_namespaces(program: Program) -> Iterator[Hit]:
    """A module that is handed around, or opened as a dict, gives up all its members."""
    for node, path in program.uses:
        if path in LISTS["guarded"] and not leads_on(program, node, path):
            yield Hit("reflection", node.lineno, path)
        elif path in ("builtins.getattr", "builtins.setattr") and _is_handed_on(program, node):
            yield Hit("reflection", node.lineno, shown(path))
        elif path == EPISODE and namespace(program, node):
            yield Hit("internals", node.lineno, "vars(episode)")
        elif namespace(program, node):
            yield Hit("reflection", node.lineno, f"vars({shown(path)})")
        elif path in ("builtins.globals", "builtins.locals", "builtins.vars") and _opens_top(program, node, path):
            yield Hit("reflection", node.lineno, shown(path))


def leads_on(program: Program, node: ast.expr, path: str) -> bool:
    """Whether this is only a step to a member or to an alias, which is then judged in its place."""
    match parent := program.parent[node]:
        case ast.Attribute(ctx=ast.Store()) if path in LISTS["guarded"]:
            return True
        case ast.Attribute():
            return bool(program.paths(parent))
        case ast.Call(func=function, args=[first, _, *_]) if first is node and path in LISTS["guarded"]:
            asks = {"builtins.getattr", "builtins.hasattr"}.intersection(program.paths(function))
            return bool(asks) and (path != "builtins" or program.is_constant(parent.args[1]))
        case ast.Assign(targets=[ast.Name()]):
            return path in LISTS["guarded"]
    return False


def namespace(program: Program, node: ast.expr) -> ast.expr | None:
    """The `vars(node)` or `node.__dict__` around a node."""
    match parent := program.parent[node]:
        case ast.Attribute(attr="__dict__"):
            return parent
        case ast.Call(args=[only]) if only is node and "builtins.vars" in program.paths(parent.func):
            return parent
    return None


def _is_handed_on(program: Program, function: ast.expr) -> bool:
    if call := program.call_of(function):
        return any(isinstance(argument, ast.Starred) for argument in call.args[:2])
    return not isinstance(program.parent[function], ast.Assign)


def _telling_holder(program: Program, access: Access) -> str | None:
    assert isinstance(access.node, ast.Call)
    if getattr(program.scopes.scope[access.node].node, "name", "") == "__getattr__" and EPISODE in program.paths(
        access.holder
    ):
        return None  # A wrapper passes on what it is asked for, and what it is asked for is judged.
    for path in program.paths(access.holder):
        if path == EPISODE or path in LISTS["guarded"]:
            return shown(path)
    holder, name = access.holder, access.node.args[1]
    if (isinstance(holder, ast.Name) and holder.id in ("self", "cls")) or _names_handler(name):
        return None
    if any(
        isinstance(each, Function | ast.Lambda | ast.Tuple | ast.Constant) for each in _origins(program, holder)[:2]
    ):
        return "getattr"
    for part in (part for origin in _origins(program, name) for part in islice(ast.walk(origin), _MAX_PARTS)):
        match part:
            case ast.Name(id=word) | ast.Attribute(attr=word) if word in _ASSEMBLING:
                return "getattr"
            case ast.Constant(value=str(piece)) if "__" in piece:
                return "getattr"
    return None


def _origins(program: Program, node: ast.expr) -> list[ast.AST]:
    """An expression, and the first few things that are assigned to it if it is a name."""
    if not isinstance(node, ast.Name):
        return [node]
    sources = program.assigned_to(node)[:8]
    return [each for each in sources if isinstance(each, ast.AST) and getattr(each, "value", each) is not None]


def _names_handler(name: ast.expr) -> bool:
    """As in `f"on_{event}"`."""
    match name:
        case (
            ast.JoinedStr(values=[ast.Constant(value=str(start)), *_]) | ast.BinOp(left=ast.Constant(value=str(start)))
        ):
            return bool(_HANDLER.fullmatch(start))
    return False


def _opens_top(program: Program, node: ast.expr, path: str) -> bool:
    """The top level's names include the builtins and every import. Filling in a template with them is harmless."""
    if (call := program.call_of(node)) is None:
        return path != "builtins.vars"
    if call.args or (path != "builtins.globals" and program.scopes.scope[node].outer):
        return False
    match parent := program.parent[call]:
        case ast.keyword(arg=None) | ast.Compare() | ast.BinOp(op=ast.Mod()):
            return False
        case ast.Subscript(ctx=ast.Load()):
            return not _names_handler(parent.slice)
        case ast.Attribute(attr="get") if (lookup := program.call_of(parent)) and lookup.args:
            return not _names_handler(lookup.args[0])
    return True
