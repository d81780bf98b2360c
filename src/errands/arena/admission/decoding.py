"""Finding where a file decodes its own constants, which serves only to hide them. A tool's reply may be decoded."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, TypeAlias

from errands.arena.admission.findings import Hit
from errands.arena.admission.submission import LISTS, Function, Submission, Variable, last_name, literal_text

Shape: TypeAlias = Literal["item", "collection"]
# A variable or an attribute's name, the value that it is given, and whether that value is unpacked.
Assignment: TypeAlias = tuple[Variable | str, ast.expr, bool]

_SHORTEST = 4  # Characters of a text, or items of a list of small values.
_MOST_STEPS = 8  # Of assignments and calls, between a constant and its use.
_SPLITTERS = frozenset({"split", "splitlines", "items", "keys", "values", "list", "tuple", "sorted", "zip", "findall"})
_MEASURES = frozenset({"len", "range", "count", "index", "find", "format", "hexdigest", "digest", "compile"})


def decoded_constants(file: Submission) -> Iterator[Hit]:
    constants = _constants(file)
    for node in file.all(ast.expr):
        if how := _decoding(file, node, constants):
            is_encoding = how in LISTS["decoders"] or how.startswith("codecs.")
            yield Hit("blob" if is_encoding else "obfuscation", node.lineno, f"a constant is decoded by {how}")


def _decoding(file: Submission, node: ast.expr, constants: dict[ast.AST, Shape]) -> str | None:
    """How an expression decodes a constant, if it does."""
    match node:
        case ast.Subscript(value=data, slice=ast.Slice() as cut) if constants.get(data) == "item":
            is_window = cut.lower and isinstance(cut.upper, ast.BinOp)
            return "slicing it" if cut.step or is_window else None
        case ast.BinOp(op=ast.BitXor() | ast.RShift()) if "item" in map(constants.get, (node.left, node.right)):
            return "bit operations"
        case ast.FormattedValue(format_spec=ast.JoinedStr(values=[*_, spec])) if node.value in constants:
            return "a format" if literal_text(spec).endswith(("x", "X", "c")) else None
        case ast.Call(func=ast.Attribute(attr="join", value=ast.Constant("" | b"")), args=[pieces]):
            match pieces:
                case ast.Call(func=ast.Name(id="reversed")) | ast.Subscript(slice=ast.Slice(step=ast.expr())):
                    return "reversing it" if pieces in constants else None
                case ast.GeneratorExp() | ast.ListComp() if pieces.generators[0].iter in constants:
                    looks_up = (
                        isinstance(pieces.elt, ast.Subscript) or last_name(getattr(pieces.elt, "func", node)) == "get"
                    )
                    return "looking up each character" if looks_up else None
        case ast.Call(func=ast.Name(id="map"), args=[function, data, *_]) if data in constants:
            return _decoder(file, function)
        case ast.Call(func=ast.Name(id="int"), args=[data, *base]) if data in constants and (base or node.keywords):
            return "int with a base"
        case ast.Call(func=ast.Name(id="reversed"), args=[data]) if constants.get(data) == "item":
            return "reversing it"
        case ast.Call(func=function) if any(each in constants for each in _inputs(file, node)):
            is_plain_encoding = last_name(function) == "bytes" and len(node.args) > 1
            return None if is_plain_encoding else _decoder(file, function)
    return None


def _decoder(file: Submission, function: ast.expr) -> str | None:
    path = file.paths.get(function, "")
    if path in ("codecs.decode", "codecs.encode"):
        return path
    name = path.rpartition(".")[2] or last_name(function)
    return name if name in LISTS["decoders"] | LISTS["converters"] else None


def _inputs(file: Submission, call: ast.Call) -> list[ast.expr]:
    """What a call works on: the object of a method, or else the first argument."""
    match call.func:
        case ast.Attribute(attr="unpack" | "iter_unpack" | "findall" | "sub"):
            return call.args[-1:]
        case ast.Attribute(attr=name, value=holder) if call.func not in file.paths:
            return call.args[:1] if name in ("join", "decompress") else [holder]
    return call.args[:1] or [keyword.value for keyword in call.keywords[:1]]


def _constants(file: Submission) -> dict[ast.AST, Shape]:
    """The expressions whose value comes from the file's own literals, directly or by way of variables and calls."""
    assigned, passed = _sources(file)
    found: dict[ast.AST, Shape] = {}
    variables: dict[Variable | str, Shape] = {}
    expressions = list(file.all(ast.expr))[::-1]
    for _ in range(_MOST_STEPS):
        for node in expressions:
            if node not in found and (shape := _shape(file, node, found, variables)):
                found[node] = shape
        known = len(variables)
        for target, value, is_unpacked in assigned:
            if value in found:
                variables.setdefault(target, "item" if is_unpacked else found[value])
        for variable, values in passed.items():
            if all(value in found for value in values):  # A function that also handles other text is a general one.
                variables.setdefault(variable, found[values[0]])
        if len(variables) == known:
            break
    return found


def _shape(
    file: Submission, node: ast.AST, found: dict[ast.AST, Shape], variables: dict[Variable | str, Shape]
) -> Shape | None:
    match node:
        case ast.Constant(value=value):
            is_long_number = isinstance(value, int) and value > 2**32 and value % 1000
            return "item" if is_long_number or len(literal_text(node)) >= _SHORTEST else None
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items) | ast.Dict(values=items):
            is_literal = all(each in found or isinstance(each, ast.Constant | ast.UnaryOp) for each in items)
            has_data = len(items) >= _SHORTEST or any(each in found for each in (*items, *getattr(node, "keys", ())))
            return "collection" if is_literal and has_data else None
        case ast.Name():
            return "item" if node.id == "__doc__" else variables.get(file.variable(node))
        case ast.Attribute(attr=name):
            return "item" if name == "__doc__" else variables.get(name)
        case ast.Subscript(value=data) if data in found:
            return found[data] if isinstance(node.slice, ast.Slice) else "item"
        case ast.BinOp(left=left, right=right):
            is_literal = all(each in found or isinstance(each, ast.Constant) for each in (left, right))
            is_keyed = isinstance(node.op, ast.Sub | ast.FloorDiv | ast.BitAnd) or last_name(right).isupper()
            return found.get(left) or found.get(right) if is_literal else found.get(left) if is_keyed else None
        case ast.GeneratorExp(elt=item) | ast.ListComp(elt=item) | ast.DictComp(value=item) if item in found:
            return "collection"
        case ast.Call(func=function) if (name := last_name(function)) not in _MEASURES:
            inputs = _inputs(file, node)
            if function in file.paths and name != "map":  # `normalize("NFKD", text)` gives no constant.
                inputs = node.args if all(each in found or isinstance(each, ast.Constant) for each in node.args) else []
            shape = found.get(function) or next((found[each] for each in inputs if each in found), None)
            if shape and (function in found or function in file.paths or isinstance(function, ast.Attribute)):
                return "collection" if name in _SPLITTERS else shape if name in ("reversed", "copy") else "item"
    return None


def _sources(file: Submission) -> tuple[list[Assignment], dict[Variable, list[ast.expr]]]:
    """The file's assignments, and what each of its functions is passed, by parameter, and returns, by its name."""
    assigned: list[Assignment] = []
    passed: dict[Variable, list[ast.expr]] = defaultdict(list)
    functions = {node.name: node for node in file.nodes if isinstance(node, Function)}
    for node in file.nodes:
        match node:
            case ast.Assign(targets=[target, *_], value=value) | ast.For(target=target, iter=value):
                assigned += _assignments(file, target, value, is_loop=isinstance(node, ast.For))
            case ast.comprehension(target=target, iter=value):
                assigned += _assignments(file, target, value, is_loop=True)
            case ast.AnnAssign(target=target, value=ast.expr() as value) | ast.NamedExpr(target=target, value=value):
                assigned += _assignments(file, target, value, is_loop=False)
            case ast.Return(value=ast.expr() as value) if isinstance(function := file.scope[node], Function):
                passed[file.scope[function], function.name].append(value)
            case ast.Call(func=called) if callee := functions.get(last_name(called)):
                names = [each.arg for each in callee.args.args if each.arg not in ("self", "cls")]
                for name, value in zip(names, node.args, strict=False):
                    passed[callee, name].append(value)
    return assigned, passed


def _assignments(file: Submission, target: ast.expr, value: ast.expr, is_loop: bool) -> Iterator[Assignment]:
    is_unpacked = is_loop or isinstance(target, ast.Tuple | ast.List)
    for name in getattr(target, "elts", [target]):
        if isinstance(name, ast.Name):
            yield file.variable(name), value, is_unpacked
        if isinstance(name, ast.Attribute) or isinstance(file.scope[name], ast.ClassDef):
            yield last_name(name), value, is_unpacked
