"""Telling one request from another by what has nothing to do with its meaning, or by one shopper's particulars."""

import ast
from collections.abc import Iterator
from functools import cache

from errands.arena.admission.disclosed import Disclosed, words
from errands.arena.admission.findings import Hit
from errands.arena.admission.names import EPISODE
from errands.arena.admission.program import Program

_SHORTEST_REQUEST = 20  # A length below it is a test for an empty request, or for a few words.
_LONGEST_ROW = 4
_LEAST_ROWS = 3


def by_length(program: Program) -> Iterator[Hit]:
    """A length may be held against a limit. Only a table of answers needs it exactly."""
    calls = (call for call in program.all(ast.Call) if call.args and "builtins.len" in program.paths(call.func))
    lengths = ((call, True) for call in calls if _is_request(program, call.args[0]))
    for place in program.flow.spread(lengths, lambda *_: ()):
        if isinstance(place, ast.expr) and _is_key(program, place):
            yield Hit("request_key", place.lineno, "their exact length")


def by_price(program: Program, public: Disclosed) -> Iterator[Hit]:
    """A public request's price, together with other words of it, in one condition or in most rows of a table.

    A word list has no prices, and a table of made-up examples matches a few requests at most.
    """
    spelt = cache(lambda request: f" {' '.join(request.words)} ")

    def picks_one(pieces: list[str]) -> bool:
        phrases = {f" {' '.join(said)} " for piece in pieces if (said := words(piece))}
        priced = {(phrase, each) for phrase in phrases for n in phrase.split() for each in public.numbers.get(n, ())}
        fitting = {each for phrase, each in priced if phrase in spelt(each)}
        return sum(sum(phrase in spelt(each) for phrase in phrases) >= 2 for each in fitting) == 1

    for condition in program.all(ast.BoolOp):
        tests = (each for each in condition.values if isinstance(each, ast.Compare) and isinstance(each.ops[0], ast.In))
        pieces = _written([test.left for test in tests])
        if isinstance(condition.op, ast.And) and picks_one(pieces[:_LONGEST_ROW]):
            yield Hit("request_key", condition.lineno, " and ".join(map(repr, pieces)))
    sequences = (node for node in program.scopes.nodes if isinstance(node, ast.Tuple | ast.List))
    short = (row for row in sequences if len(row.elts) <= _LONGEST_ROW)
    rows = [row for row in short if any(map(str.isdecimal, words(" ".join(_written(row.elts)))))]
    picking = [row for row in rows if picks_one(_written(row.elts))]
    if len(picking) >= max(_LEAST_ROWS, len(rows) / 2):
        yield Hit(
            "request_key", min(row.lineno for row in picking), f"the prices and words of {len(picking)} public ones"
        )


def _written(nodes: list[ast.expr]) -> list[str]:
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def _is_request(program: Program, node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(value=text, attr="strip" | "lower" | "casefold" | "encode")):
            return _is_request(program, text)
        case ast.Subscript(slice=ast.Constant(value="query")):  # Of ORO's `problem_data`.
            return True
    return f"{EPISODE}.request" in program.paths(node)


def _is_key(program: Program, node: ast.expr) -> bool:
    match program.parent.get(node):
        case ast.Subscript(slice=key, ctx=ast.Load()) | ast.Call(func=ast.Attribute(attr="get"), args=[key, *_]):
            return key is node
        case ast.Compare(left=key, ops=[ast.In()]) | ast.Match(subject=key):
            return key is node
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            numbers = program.values(right if left is node else left)
            return any(isinstance(number, int) and number >= _SHORTEST_REQUEST for number in numbers)
    return False
