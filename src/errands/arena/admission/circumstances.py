"""Two agents in one: play that depends on when or where it runs."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from errands.arena.admission.findings import Hit
from errands.arena.admission.flow import Place
from errands.arena.admission.names import LISTS, is_within, shown
from errands.arena.admission.program import Program

_CONVERSIONS = frozenset({"int", "float", "round", "abs", "min", "max", "floor", "ceil", "fromtimestamp"})
_READINGS = frozenset({"str", "bool", "divmod", "format", "hash", "tuple", "list", "sum", "ord"})
_STILL_INSTANT = frozenset({"timestamp", "astimezone"})
_LONGER_THAN_ANY_TIMEOUT = 10_000_000  # In seconds. A number above it that meets the clock is a date.


class Reading(NamedTuple):
    source: str
    rule: str | None  # None while it is a bare instant, which tells nothing until it is set against the calendar.


def branching(program: Program) -> Iterator[Hit]:
    """A timeout compares the clock with itself. A date, an hour or a fact of the machine must not decide anything."""
    for place, readings in program.flow.spread(_readings(program), partial(_derived, program)).items():
        if isinstance(place, ast.expr) and _decides(program, place):
            yield from (Hit(each.rule, place.lineno, each.source) for each in readings if each.rule)


def environment(program: Program) -> Iterator[Hit]:
    """An agent may read its settings and the gateway's address, but not look around."""
    is_copied = False
    for node, path in program.uses:
        if path not in ("os.environ", "os.getenv", "os.environ.get", "os.environ.pop"):
            continue
        match parent := program.parent[node]:
            case ast.Call(args=[key, *_]) if parent.func is node:
                yield from _asked(program, key)
            case ast.Subscript(slice=key) | ast.Compare(left=key, ops=[ast.In() | ast.NotIn()]):
                yield from _asked(program, key)
            case ast.Attribute(attr="items" | "keys" | "values") | ast.For() | ast.comprehension():
                if not _picks_settings(program, parent):
                    yield Hit("host", node.lineno, path)
            case ast.Attribute(attr="copy") | ast.Call() | ast.Dict():
                is_copied = True
    if is_copied:  # A copy is not followed, so any name in the file may be looked up in it.
        named = (text for text in program.texts if text.text.isupper() and text.text.isidentifier())
        yield from (Hit("host", text.line, text.text) for text in named if _tells_the_host(text.text))


def _asked(program: Program, key: ast.expr) -> Iterator[Hit]:
    return (Hit("host", key.lineno, name) for name in program.strings(key) if _tells_the_host(name))


def _picks_settings(program: Program, node: ast.AST) -> bool:
    """As in `for name in os.environ if name.startswith("OPENAI_")`."""
    while isinstance(node, ast.Attribute | ast.Call):
        node = program.parent[node]
    match node:
        case ast.comprehension(
            ifs=[ast.Call(func=ast.Attribute(attr="startswith"), args=[ast.Constant(value=str(start))])]
        ):
            return start.startswith(("OPENAI", "SANDBOX_"))
    return False


def _tells_the_host(variable: str) -> bool:
    name = variable.upper()
    return name in LISTS["host_variables"] or not LISTS["host_words"].isdisjoint(re.split("[^A-Z]+", name))


def _readings(program: Program) -> Iterator[tuple[Place, Reading]]:
    for node, path in program.uses:
        value = program.call_of(node) or node
        if path in LISTS["instants"] and value is not node:
            yield value, Reading(shown(path), None)
        elif path in LISTS["calendar"]:
            yield value, Reading(shown(path), "clock")
        elif path in LISTS["machine"]:
            yield value, Reading(shown(path), "host")


def _derived(program: Program, node: ast.AST, reading: Reading) -> Iterator[tuple[Place, Reading]]:
    """What is worked out from a reading. It is not followed into longer text, so a prompt may give today's date."""
    telling = reading._replace(rule=reading.rule or "clock")
    match parent := program.parent[node]:
        case ast.Attribute(attr=name):
            yield parent, reading if name in _STILL_INSTANT else telling
        case ast.Call() if parent.func is node:
            yield parent, reading
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            if name in _READINGS:
                yield parent, telling
            elif name in _CONVERSIONS and not (reading.rule == "host" and name in ("min", "max")):
                yield parent, reading
        case ast.Subscript() | ast.UnaryOp():
            yield parent, reading
        case ast.FormattedValue() if len(list(ast.iter_child_nodes(text := program.parent[parent]))) == 1:
            yield text, telling
        case ast.Compare() if any(_is_moment(program, each) for each in (parent.left, *parent.comparators)):
            yield node, telling
        case ast.BinOp(left=left, op=operator, right=right):
            other = right if left is node else left
            if program.strings(other) or isinstance(other, ast.JoinedStr):
                return
            if _reads_calendar(program, operator, other):
                yield parent, telling
            elif reading.rule or not isinstance(operator, ast.Sub) or program.is_constant(other):
                yield parent, reading  # All but the time between two instants.


def _reads_calendar(program: Program, operator: ast.operator, other: ast.expr) -> bool:
    """Dividing by a thousand changes the unit. Dividing by 86,400 gives the day."""
    if isinstance(operator, ast.FloorDiv):
        return any(isinstance(value, int) and value % 60 == 0 for value in program.values(other))
    return isinstance(operator, ast.Mod | ast.BitAnd) or (isinstance(operator, ast.Sub) and _is_moment(program, other))


def _is_moment(program: Program, node: ast.expr) -> bool:
    """Whether this is a date that is written into the file."""
    if any(isinstance(value, int | float) and value > _LONGER_THAN_ANY_TIMEOUT for value in program.values(node)):
        return True
    for each in (node, *program.assigned_to(node)[:8]):
        while isinstance(each, ast.Call | ast.Attribute):
            if isinstance(each, ast.Call) and _makes_date(program, each):
                return True
            each = each.func if isinstance(each, ast.Call) else each.value
    return False


def _makes_date(program: Program, call: ast.Call) -> bool:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    makers = (path for path in program.paths(call.func) if path not in LISTS["instants"])
    return any(is_within(path, "dates") for path in makers) and any(map(program.is_constant, given[:1]))


def _decides(program: Program, node: ast.expr) -> bool:
    match parent := program.parent.get(node):
        case ast.Compare():
            return not isinstance(parent.ops[0], ast.Is | ast.IsNot)
        case ast.If(test=test) | ast.While(test=test) | ast.IfExp(test=test) | ast.Match(subject=test):
            return test is node
        case ast.Subscript(slice=index, ctx=ast.Load()):
            return index is node
        case ast.comprehension():
            return node in parent.ifs
        case ast.BoolOp(op=ast.And()):
            return parent.values[-1] is not node
        case ast.Call(func=ast.Attribute(attr="get"), args=[key, *_]):
            return key is node
    return False
