"""Copying: a syntax tree that is nearly another's, whatever its names, text, comments and order of definitions."""

import ast
from collections.abc import Iterator, Mapping
from functools import lru_cache

from errands.arena.admission.findings import Hit
from errands.arena.admission.submission import Unreadable, parse

_WINDOW = 10
_LEAST_SHAPES = 180  # Anyone may write the same short loop, such as an example's around a model's SDK.
_SHARED = 0.8
_IGNORED = (ast.expr_context, ast.Import, ast.ImportFrom, ast.Pass)
_IGNORED_FIELDS = ("annotation", "returns")


def copies(tree: ast.Module, others: Mapping[str, bytes], starter: bytes | None) -> Iterator[Hit]:
    """The share is of the smaller file, so padding a copy does not help. What the starter has is nobody's."""
    public = _shapes_of(starter or b"")
    ours = _shapes(tree) - public
    shares = {}
    for label, source in others.items():
        theirs = _shapes_of(source) - public
        if (smaller := min(len(ours), len(theirs))) >= _LEAST_SHAPES:
            shares[label] = len(ours & theirs) / smaller
    if shares and shares[closest := max(shares, key=shares.__getitem__)] >= _SHARED:
        yield Hit("copying", 1, closest)


@lru_cache(maxsize=1024)
def _shapes_of(source: bytes) -> frozenset[int]:
    try:
        return _shapes(parse(source))
    except Unreadable:
        return frozenset()


def _shapes(tree: ast.Module) -> frozenset[int]:
    """Each run of a few nodes within one top-level statement."""
    runs = (list(_kinds(statement)) for statement in tree.body)
    return frozenset(
        hash(tuple(kinds[start : start + _WINDOW])) for kinds in runs for start in range(len(kinds) - _WINDOW + 1)
    )


def _kinds(statement: ast.stmt) -> Iterator[str]:
    stack: list[object] = [statement]
    while stack:
        match node := stack.pop():
            case list():
                stack += reversed(node)
            case ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="print"))):
                pass
            case ast.AST() if not isinstance(node, _IGNORED):
                yield type(node).__name__.replace("AnnAssign", "Assign")
                stack += reversed([value for field, value in ast.iter_fields(node) if field not in _IGNORED_FIELDS])
